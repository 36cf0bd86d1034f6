"""The paper's losses, for a batch of stories."""

from collections.abc import Iterable, Sequence
from math import exp
from statistics import mean

import torch
from torch import Tensor

from storytool.models.pointer.network import Generator, Memory, Reading, Step
from storytool.models.pointer.search import greedy, roll_out, sample
from storytool_train.pointer.examples import Example
from storytool_train.pointer.rewards import REWARDS
from storytool_train.recipe import PointerGenerator


class Objective:
    def __init__(self, generator: Generator, settings: PointerGenerator) -> None:
        self.generator, self.settings = generator, settings
        self.reward = REWARDS[settings.reward]
        self.covering = True

    @property
    def coverage_weight(self) -> float:
        return self.settings.coverage_weight if self.covering else 0.0

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Equation 12, summed over the stories. One encoding serves all its parts."""
        memory, first = self.generator.encode([one.plot for one in examples])
        mixed = self._mixed(self.generator.read(memory, first, [one.ending for one in examples]))
        if not (share := self.settings.reinforcement):
            return mixed.sum()
        return (share * self._self_critical(examples, memory, first) + (1 - share) * mixed).sum()

    @torch.no_grad()
    def scores(self, batches: Iterable[Sequence[Example]]) -> dict[str, float]:
        """`loss` is the mixed loss or, with reinforcement, minus the greedy endings' reward."""
        readings: list[Reading] = []
        examples: list[Example] = []
        written: list[list[int]] = []
        for batch in batches:
            memory, first = self.generator.encode([one.plot for one in batch])
            examples += batch
            readings.append(self.generator.read(memory, first, [one.ending for one in batch]))
            written += roll_out(self.generator, memory, first, greedy)
        reading = Reading._make(map(torch.cat, zip(*readings, strict=True)))
        words = sum(len(one.ending) for one in examples)
        reward = 100 * mean(self._rewards(examples, written))
        return {
            "loss": -reward if self.settings.reinforcement else self._mixed(reading).mean().item(),
            "perplexity": exp(-reading.log_probability.sum().item() / words),
            "coverage": reading.coverage_loss.mean().item(),
            "relevance": reading.relevance.mean().item(),
            "reward": reward,
        }

    def _mixed(self, reading: Reading) -> Tensor:
        """Equations 6 and 10. As printed, equation 6 would reward attending to a word twice."""
        return (
            -reading.log_probability
            + self.coverage_weight * reading.coverage_loss
            - self.settings.semantic_weight * reading.relevance
        )

    def _self_critical(self, examples: Sequence[Example], memory: Memory, first: Step) -> Tensor:
        """Equation 11. Samples are drawn with no gradient and then read, which costs less."""
        baselines = roll_out(self.generator, memory, first, greedy)
        samples = roll_out(self.generator, memory, first, sample)
        baseline, sampled = (
            first.hidden.new_tensor(self._rewards(examples, one)) for one in (baselines, samples)
        )
        return (baseline - sampled) * self.generator.read(memory, first, samples).log_probability

    def _rewards(self, examples: Sequence[Example], endings: Sequence[list[int]]) -> list[float]:
        words = [one.extended.decode(ids) for one, ids in zip(examples, endings, strict=True)]
        return self.reward(words, [one.reference for one in examples])
