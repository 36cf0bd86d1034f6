"""Run each story through the API, and report its result in the form that was asked for."""

from dataclasses import asdict
from typing import Any

import click

from storytool import api, show
from storytool.cli.group import EDITS_FOUND, FAILED
from storytool.cli.inputs import Prose
from storytool.errors import InputError
from storytool.manuscript import Manuscript
from storytool.read import Record, story_from_record
from storytool.story import Story

# Past this many words, a skeleton is a list of the affected sentences.
LONG_TEXT_WORDS = 400


class Report:
    def __init__(self, options: dict[str, Any], *, as_json: bool) -> None:
        self.options, self.as_json = options, as_json
        self.status = 0
        self._place: str | None = None
        self._gap = ""

    def run(self, stories: Prose | list[Record]) -> None:
        if isinstance(stories, Prose):
            self.report(stories.story, stories.manuscript)
        else:
            for record in stories:
                self._report_record(record)
        click.get_current_context().exit(self.status)

    def report(self, story: Story, manuscript: Manuscript | None) -> None:
        """`manuscript` is None for a story that came as JSON."""
        raise NotImplementedError

    def note(self, message: str) -> None:
        show.print_note(f"{self._place}: {message}" if self._place else message)

    def separate(self, text: str = "\n") -> None:
        """Call before printing `text`: results have a blank line between them."""
        if self._gap:
            show.print_text(self._gap)
        self._gap = "\n" if text.endswith("\n") or show.on_terminal() else "\n\n"

    def print(self, text: str, manuscript: Manuscript | None) -> None:
        # Prose comes back to the byte; a story from JSON is a line of output.
        text += "" if manuscript or text.endswith("\n") else "\n"
        self.separate(text)
        show.print_text(text)

    def _report_record(self, record: Record) -> None:
        self._place = record.place
        try:
            self.report(story_from_record(record.parsed()), None)
        except InputError as error:
            if not record.place:
                raise
            self.status = FAILED
            show.print_note(f"Error: {record.place}: {error}")
            if self.as_json:
                show.print_json({"id": record.id, "error": f"{record.place}: {error}"})


class RewriteReport(Report):
    def __init__(self, options: dict[str, Any], *, as_json: bool, check: bool) -> None:
        super().__init__(options, as_json=as_json)
        self.check = check

    def report(self, story: Story, manuscript: Manuscript | None) -> None:
        rewrite = api.rewrite(story, **self.options)
        if rewrite.text == story.draft:
            self.note("Found nothing else to change." if story.changes else "No change was found.")
        elif self.check:
            count = len(set(rewrite.edits) - set(story.changes))
            self.note(f"{count} edit{'s' * (count != 1)} to make.")
            self.status = self.status or EDITS_FOUND
        if self.as_json:
            show.print_json(asdict(rewrite))
        if self.as_json or self.check:
            return
        if show.on_terminal():
            self.separate()
            show.print_coloured_rewrite(story, rewrite)
        else:
            self.print(rewrite.text, manuscript)
        for ending in rewrite.alternatives:
            self.print(rewrite.text[: len(rewrite.text) - len(rewrite.ending)] + ending, manuscript)


class SkeletonReport(Report):
    def report(self, story: Story, manuscript: Manuscript | None) -> None:
        skeleton = api.skeleton(story, **self.options)
        if not skeleton.sentences:
            self.note(
                "Found no word that depends on the change."
                if story.changes
                else "No change was found."
            )
        if self.as_json:
            show.print_json(asdict(skeleton))
            return
        self.separate()
        lines = manuscript or Manuscript([""], [story.input])
        if len(story.input.split()) > LONG_TEXT_WORDS or len(lines.parts) > 1:
            for sentence in skeleton.sentences:
                place = f"{lines.place(sentence.start)}: "
                if show.on_terminal():
                    show.print_shaded_words(story, skeleton, (sentence.start, sentence.end), place)
                else:
                    show.print_text(f"{place}{sentence.skeleton}\n")
        elif show.on_terminal() and skeleton.words:
            show.print_shaded_words(story, skeleton, (skeleton.words[0].start, len(story.input)))
        else:
            show.print_text(skeleton.skeleton.strip() + "\n")
