"""What the text logic asks of a family of models. Any number of threads may ask at once."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from storytool.plot import Plot
from storytool.progress import Progress
from storytool.sentences import Sentence
from storytool.sketch import Sketch
from storytool.windows import Walk, Window


@dataclass(frozen=True)
class Fill:
    """New text, in plain spelling, and how good the model thinks it: the higher the better."""

    text: str
    score: float


@dataclass(frozen=True)
class Search:
    """How to look for a result.

    An alternative has a `chance`, and steers away from the wordings that earlier results `used`,
    which are counted by their sentence's offset and their text. The `seed` is for a model that
    samples its first result too.
    """

    wide: bool = False
    seed: int = 0
    chance: random.Random | None = None
    used: Counter[tuple[int, str]] = field(default_factory=Counter)


class Sketcher(Protocol):
    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        """For each sentence, each word's probability of being causal."""


class Customizer(Protocol):
    def customize(
        self, window: Window, sketches: Sequence[Sketch], search: Search, progress: Progress
    ) -> Iterator[tuple[int, Fill]]:
        """The position and wording of each sentence with a blank, and perhaps of others.

        An empty wording drops its sentence.
        """


class Ender(Protocol):
    def end(self, plot: Plot, count: int, chance: random.Random, progress: Progress) -> list[Fill]:
        """`count` tries at an ending. Each begins with `plot.begun`."""


@dataclass(frozen=True)
class Models:
    sketcher: Sketcher
    customizer: Customizer
    ender: Ender
    walk: Callable[[Sequence[Sentence]], Walk] = Walk
