"""From a revision to the paper's labels and skeletons."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from storytool.draft import mark_draft
from storytool.errors import InputError
from storytool.models.rewriter.customizer import Skeleton, skeleton_of
from storytool.models.rewriter.fields import Fields, WholeWalk
from storytool.story import apply_edits
from storytool.words import folded_words, plain, split_words
from storytool_train.corpus import Ending, Revision
from storytool_train.labels import outside_lcs

AUGMENTED_SHARE = 0.2


@dataclass(frozen=True)
class Pair:
    """A changed story, and its `new` ending."""

    fields: Fields
    new: str

    @classmethod
    def of(cls, row: Revision | Ending) -> "Pair":
        if isinstance(row, Ending):
            raise InputError('This model learns only rewrites. Take out use = "end".')
        story = row.story
        found = list(map(Fields.of, WholeWalk(mark_draft(story))))
        if not found or not found[0].ending.words:
            raise InputError("Nothing follows the change. Give more of the story.")
        (fields,) = found
        cut = max([story.ending_start, *(word.end for word in fields.counterfactual.words)])
        edits = [edit.moved(-cut) for edit in row.edits if edit.start >= cut]
        return cls(fields, plain(apply_edits(story.draft[cut:], edits)))

    @property
    def causal(self) -> list[bool]:
        """For each word of the old ending."""
        return outside_lcs(folded_words(self.fields.ending.text), folded_words(self.new))

    @property
    def skeleton(self) -> Skeleton:
        """The new ending's own, as in the paper's code."""
        blanks = outside_lcs(folded_words(self.new), folded_words(self.fields.ending.text))
        return skeleton_of(split_words(self.new), blanks)


def augmented(skeleton: Skeleton, vocabulary: Sequence[str], chance: random.Random) -> Skeleton:
    """One of four at random: as it is, with more blanks, with words replaced, or shuffled."""
    background = [word for word in skeleton if word is not None]

    def struck() -> bool:
        return chance.random() < AUGMENTED_SHARE

    ways: list[Sequence[str | None]] = [
        background,
        [None if struck() else word for word in background],
        [f" {chance.choice(vocabulary)}" if struck() else word for word in background],
        chance.sample(background, len(background)),
    ]
    words = iter(chance.choice(ways))
    return [None if word is None else next(words) for word in skeleton]
