"""What the text logic asks of a family of models."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from storytool.sketch import Sketch
from storytool.windows import Window


@dataclass(frozen=True)
class Fill:
    """A sentence's new wording, in plain spelling. An empty one drops the sentence."""

    text: str
    log_probability: float


class Sketcher(Protocol):
    def sketch(self, window: Window) -> list[list[float]]:
        """For each sentence, each word's probability of being causal."""


class Customizer(Protocol):
    def customize(
        self, window: Window, sketches: Sequence[Sketch], chance: random.Random | None
    ) -> dict[int, Fill]:
        """A fill for each sentence with a blank, by position. With `chance`, sampled."""


@dataclass(frozen=True)
class Models:
    sketcher: Sketcher
    customizer: Customizer
