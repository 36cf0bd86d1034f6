"""The pointer-generator's examples, in batches of like length."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from storytool.models.pointer.vocabulary import END, ExtendedVocabulary, Vocabulary

# Batches that are drawn together and sorted. More would save little, and mix less.
POOL_BATCHES = 100
# Plots within this many words of each other are sorted by their endings' length.
PLOT_BAND = 3


@dataclass(frozen=True)
class Example:
    """`plot` and `ending` are ids in `extended`; `reference` is the ending's folded words."""

    extended: ExtendedVocabulary
    plot: list[int]
    ending: list[int]
    reference: Sequence[str]

    @classmethod
    def of(cls, plot: Sequence[str], ending: Sequence[str], vocabulary: Vocabulary) -> "Example":
        extended = ExtendedVocabulary(vocabulary, plot)
        return cls(extended, extended.encode(plot), [*extended.encode(ending), END], ending)

    @property
    def size(self) -> tuple[int, int]:
        return len(self.plot) // PLOT_BAND, len(self.ending)


def like_batches(examples: Sequence[Example], batch: int) -> list[list[Example]]:
    ordered = sorted(examples, key=lambda example: example.size)
    return [ordered[first : first + batch] for first in range(0, len(ordered), batch)]


class Buckets:
    """A stream of examples, reordered so that little of each batch is padding."""

    def __init__(self, stream: Callable[[int], Example], *, batch: int, epoch: int) -> None:
        self._stream, self._batch = stream, batch
        # A pool longer than an epoch would sort a story's copies into one batch.
        self._size = batch * max(1, min(POOL_BATCHES, epoch // batch))
        self._first = -1
        self._pool: list[Example] = []

    def __getitem__(self, number: int) -> Example:
        first = number - number % self._size
        if first != self._first:
            drawn = [self._stream(one) for one in range(first, first + self._size)]
            batches = like_batches(drawn, self._batch)
            random.Random(first).shuffle(batches)
            self._first, self._pool = first, [example for batch in batches for example in batch]
        return self._pool[number - first]
