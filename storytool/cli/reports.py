"""Run each story through the API, and report its result in the form that was asked for."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from typing import Any

import click

from storytool import show
from storytool.cli.batch import outcomes
from storytool.cli.group import EDITS_FOUND, FAILED, command_progress
from storytool.cli.inputs import Prose, Stories
from storytool.cli.outputs import Output
from storytool.cli.review import review
from storytool.errors import InputError
from storytool.manuscript import Manuscript
from storytool.read import Record, plot_from_record, story_from_record
from storytool.results import Ending, Rewrite, Skeleton
from storytool.story import Edit, Story, apply_edits, invert_edits
from storytool.warm.client import Client

# Past this many words, a skeleton is a list of the affected sentences.
LONG_TEXT_WORDS = 400


class Report:
    """`read` and `ask` may run in any thread, and `report` runs in the main one."""

    def __init__(self, options: dict[str, Any], output: Output) -> None:
        self.client = Client(**{name: options.pop(name) for name in ("model", "device", "warm")})
        self.progress = command_progress()
        self.options: dict[str, Any] = options | {"progress": self.progress}
        self.output = output
        self.status = 0
        self._place: str | None = None
        self._gap = ""

    def run(self, stories: Stories) -> None:
        with self.output.printing():
            if isinstance(stories, Prose):
                self.client.refuse_other_languages(stories.story.input, stories.name, self.progress)
                self.report(stories.story, self.ask(stories.story))
            elif not sum(self._report_batch(stories)):
                # Leaving from in here, a batch with no result does not replace the file of -o.
                click.get_current_context().exit(self.status)
        click.get_current_context().exit(self.status)

    def read(self, fields: dict[str, Any]) -> Story:
        return story_from_record(fields)

    def ask(self, story: Story) -> Any:
        raise NotImplementedError

    def report(self, story: Story, result: Any, /) -> None:
        raise NotImplementedError

    def note(self, message: str) -> None:
        show.print_note(f"{self._place}: {message}" if self._place else message)

    def lines(self, story: Story) -> Manuscript:
        return (
            self.output.prose.manuscript if self.output.prose else Manuscript([""], [story.input])
        )

    def separate(self, text: str = "\n") -> None:
        """Call before printing `text`: results have a blank line between them."""
        if self._gap:
            show.print_text(self._gap)
        self._gap = "\n" if text.endswith("\n") or show.on_terminal() else "\n\n"

    def deliver(self, result: Any, edits: Sequence[Edit], *, quiet: bool = False) -> bool:
        """Save and print as the options say. True if that leaves the story itself to be printed."""
        if self.output.saves:
            self.output.save(edits)
        if self.output.as_json:
            fields = asdict(result)
            fields.pop("insertions", None)  # an ending's bookkeeping
            show.print_json(fields)
        elif self.output.diff:
            self.output.print_diff(edits)
        return not (quiet or self.output.saves or self.output.as_json or self.output.diff)

    def print(self, text: str, edits: Sequence[Edit] = (), own: Collection[Edit] = ()) -> None:
        """`edits` are those that made `text`, and `own` the writer's among them."""
        if show.in_colour():
            self.separate()
            show.print_coloured_edits(apply_edits(text, invert_edits(edits)), edits, own)
            return
        # Prose comes back to the byte; a story from JSON is a line of output.
        text += "" if self.output.prose or text.endswith("\n") else "\n"
        self.separate(text)
        show.print_text(text)

    def _report_batch(self, records: Iterator[Record]) -> Iterator[bool]:
        """For each story, whether it had a result."""
        with closing(outcomes(self._work, records, self.progress.cancel)) as done:
            for record, outcome in done:
                self._place = record.place
                with self.progress.aside():
                    if isinstance(outcome, InputError):
                        self._report_error(record, outcome)
                    else:
                        self.report(*outcome)
                yield not isinstance(outcome, InputError)

    def _work(self, record: Record) -> tuple[Story, Any]:
        story = self.read(record.fields())
        self.client.refuse_other_languages(story.text, "The story", self.progress)
        return story, self.ask(story)

    def _report_error(self, record: Record, error: InputError) -> None:
        if not record.place:
            raise error
        self.status = FAILED
        show.print_note(f"Error: {record.place}: {error}")
        if self.output.as_json:
            show.print_json({"id": record.id, "error": f"{record.place}: {error}"})


class RewriteReport(Report):
    def __init__(
        self, options: dict[str, Any], output: Output, *, check: bool, review: bool
    ) -> None:
        super().__init__(options, output)
        self.check, self.review = check, review

    def ask(self, story: Story) -> Rewrite:
        return self.client.rewrite(story, **self.options)

    def report(self, story: Story, rewrite: Rewrite) -> None:
        own = set(story.changes_to_input)
        if rewrite.text == story.draft:
            self.note("Found nothing else to change." if story.changes else "No change was found.")
        elif self.check:
            count = len(set(rewrite.edits) - own)
            self.note(f"{count} edit{'s' * (count != 1)} to make.")
            self.status = self.status or EDITS_FOUND
        elif self.review:
            if self.output.prose and not (self.output.in_place or self.output.path):
                self.note("The result will be printed. To save it, use -i or -o FILE.")
            rewrite = review(story, rewrite, self.lines(story).place)
        if self.deliver(rewrite, rewrite.edits, quiet=self.check):
            self.print(rewrite.text, rewrite.edits, own)
            for ending in rewrite.alternatives:
                self.print(rewrite.text.removesuffix(rewrite.ending) + ending)


class EndReport(Report):
    def read(self, fields: dict[str, Any]) -> Story:
        story_id, text = plot_from_record(fields)
        return Story(text, (), story_id)

    def ask(self, story: Story) -> Ending:
        return self.client.end({"id": story.id, "text": story.text}, **self.options)

    def report(self, story: Story, ending: Ending) -> None:
        if self.deliver(ending, [ending.edit]):
            self.print(ending.text, [ending.edit])
            for other in ending.alternatives:
                self.print(ending.text_with(other))


class SkeletonReport(Report):
    def ask(self, story: Story) -> Skeleton:
        return self.client.skeleton(story, **self.options)

    def report(self, story: Story, skeleton: Skeleton) -> None:
        if not skeleton.sentences:
            self.note(
                "Found no word that depends on the change."
                if story.changes
                else "No change was found."
            )
        if not self.deliver(skeleton, ()):
            return
        self.separate()
        lines = self.lines(story)
        if len(story.input.split()) > LONG_TEXT_WORDS or len(lines.parts) > 1:
            for sentence in skeleton.sentences:
                place = f"{lines.place(sentence.start)}: "
                if show.in_colour():
                    show.print_shaded_words(story, skeleton, (sentence.start, sentence.end), place)
                else:
                    show.print_text(f"{place}{sentence.skeleton}\n")
        elif show.in_colour() and skeleton.words:
            show.print_shaded_words(story, skeleton, (skeleton.words[0].start, len(story.input)))
        else:
            show.print_text(skeleton.skeleton.strip() + "\n")
