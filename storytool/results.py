"""What the API returns. The fields are those that `--json` prints."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from storytool.sketch import Sketch, blank_out
from storytool.story import Edit, Story, apply_edits, invert_edits


@dataclass(frozen=True)
class Rewrite:
    """`edits`, applied to the input, give `text`. `alternatives` are other `ending`s."""

    id: Any
    text: str
    ending: str
    edits: list[Edit]
    alternatives: list[str]


@dataclass(frozen=True)
class SkeletonWord:
    text: str
    start: int
    end: int
    causal: float
    blank: bool


@dataclass(frozen=True)
class AffectedSentence:
    """A sentence with a blank: where it stands in the input, and its skeleton."""

    start: int
    end: int
    skeleton: str


@dataclass(frozen=True)
class Skeleton:
    id: Any
    skeleton: str
    words: list[SkeletonWord]
    sentences: list[AffectedSentence]


@dataclass(frozen=True)
class Ending:
    """`text` is the story with `ending`, which has no joining space.

    `insertions` are edits of the input: one that puts `ending` in, and one for each alternative.
    """

    id: Any
    text: str
    ending: str
    alternatives: list[str]
    insertions: list[Edit]

    @property
    def edit(self) -> Edit:
        return self.insertions[0]

    def text_with(self, alternative: str) -> str:
        story = apply_edits(self.text, invert_edits([self.edit]))
        return apply_edits(story, [self.insertions[1 + self.alternatives.index(alternative)]])


def describe_ending(story_id: Any, text: str, additions: Sequence[str]) -> Ending:
    insertions = [Edit.at(len(text.rstrip()), "", addition) for addition in additions]
    ending, *others = (addition.lstrip() for addition in additions)
    return Ending(story_id, apply_edits(text, insertions[:1]), ending, others, insertions)


def describe_skeleton(story: Story, sketches: Sequence[Sketch]) -> Skeleton:
    """The words of the writer's changes are left out: they have no place in the input."""
    changed = invert_edits(story.changes)
    change_ends = [change.end for change in changed]

    def follows_change(start: int, end: int) -> bool:
        nearest = bisect_right(change_ends, start)
        return nearest > 0 and (nearest == len(changed) or end <= changed[nearest].start)

    shown = [
        (index, word, causal, blank)
        for index, sketch in enumerate(sketches)
        for word, causal, blank in zip(
            sketch.sentence.words, sketch.causal, sketch.blanks, strict=True
        )
        if follows_change(word.start, word.end)
    ]
    spans = story.in_input(Edit.at(word.start, word.text, "") for _, word, _, _ in shown)
    words = []
    by_sentence: dict[int, list[SkeletonWord]] = {}
    for (index, word, causal, blank), span in zip(shown, spans, strict=True):
        words.append(SkeletonWord(word.text, span.start, span.end, round(causal, 4), blank))
        by_sentence.setdefault(index, []).append(words[-1])
    affected = [
        AffectedSentence(own[0].start, own[-1].end, sketches[index].skeleton)
        for index, own in by_sentence.items()
        if any(word.blank for word in own)
    ]
    skeleton = blank_out(story.draft, [word for _, word, _, blank in shown if blank])
    return Skeleton(story.id, story.ending(skeleton), words, affected)
