"""The calls to the API, from a branch and a request to edits that the writer may accept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from storytool.draft import mark_draft
from storytool.progress import Progress
from storytool.repl.branch import Branch, Request, Wording
from storytool.repl.compare import edits_between
from storytool.repl.numbered import apart, numbered
from storytool.results import Skeleton
from storytool.story import Edit, Story, apply_edits, invert_edits
from storytool.warm.client import Client
from storytool.words import find_phrase, folded_words

# How many results to look through for one that the writer has not seen.
_ALTERNATIVES = 3


@dataclass
class Suggester:
    client: Client
    freedom: float
    effort: str
    seed: int
    _seen: set[Wording] = field(default_factory=set)
    _tries: int = 0

    def preload(self, progress: Progress) -> None:
        self.client.call("preload", progress=progress)

    def skeleton(self, story: Story, request: Request, progress: Progress) -> Skeleton:
        return self.client.skeleton(story, **self._steering(story, request), progress=progress)

    def best(self, branch: Branch, request: Request, progress: Progress) -> list[Edit]:
        return self._candidates(branch, request, progress, n=1, seed=self.seed)[0]

    def another(
        self, branch: Branch, request: Request, progress: Progress, number: int | None = None
    ) -> Sequence[Edit] | None:
        """Suggestions with a wording not yet seen; with `number`, for that sentence alone."""
        story = numbered(branch.text)
        waiting = story.group(branch.waiting)
        self._seen |= {story.wording(*group) for group in waiting.items()}
        self._tries += 1
        seed = self.seed + self._tries
        for edits in self._candidates(branch, request, progress, n=_ALTERNATIVES, seed=seed):
            groups = {n: one for n, one in story.group(edits).items() if number in (None, n)}
            if {story.wording(*group) for group in groups.items()} - self._seen:
                return apart(chain(*(groups if number is None else waiting | groups).values()))
        return None

    def _candidates(
        self, branch: Branch, request: Request, progress: Progress, **options: Any
    ) -> list[list[Edit]]:
        options |= {"effort": self.effort, "progress": progress}
        if request.ending_sentences:
            ending = self.client.end(
                branch.text,
                sentences=request.ending_sentences,
                start=request.ending_start,
                **options,
            )
            candidates = [[insertion] for insertion in ending.insertions]
        else:
            story = branch.story(request)
            rewrite = self.client.rewrite(story, **self._steering(story, request), **options)
            opening = rewrite.text.removesuffix(rewrite.ending)
            others = (edits_between(branch.text, opening + one) for one in rewrite.alternatives)
            candidates = [rewrite.edits, *others]
        rejected = branch.rejected(request)
        return [unrejected(branch.text, edits, rejected) for edits in candidates]

    def _steering(self, story: Story, request: Request) -> dict[str, Any]:
        # A wish may have nothing left to match, once its sentence is accepted.
        keep, blank = steerable(story, request.keep), steerable(story, request.blank)
        return {"keep": keep, "blank": blank, "freedom": self.freedom}


def steerable(story: Story, phrases: Sequence[str]) -> list[str]:
    """Those of the phrases that stand where the model may edit."""
    if not phrases:
        return []
    words = ["" if word.locked else word.folded for one in mark_draft(story) for word in one.words]
    return [one for one in phrases if list(islice(find_phrase(words, folded_words(one)), 1))]


def unrejected(text: str, edits: Iterable[Edit], rejected: set[Wording]) -> list[Edit]:
    story = numbered(text)
    groups = story.group(story.as_suggestions(edits)).items()
    return [edit for group in groups if story.wording(*group) not in rejected for edit in group[1]]


def cut_short(story: Story, end: int) -> Story:
    """The draft up to `end`, with the changes made in that part."""
    undos = [undo for undo in invert_edits(story.changes) if undo.end <= end]
    earlier = apply_edits(story.draft[:end], undos)
    return Story(earlier, tuple(invert_edits(undos)), changes_made=True)
