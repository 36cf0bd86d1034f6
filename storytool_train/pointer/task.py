"""The pointer-generator in the training loop."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from storytool.errors import InputError
from storytool.models.manifest import ENDER, find_trained, parts_of
from storytool.models.pointer.ender import PointerEnder
from storytool.models.pointer.network import Architecture, Generator
from storytool.models.pointer.spelling import Spelling, fold, split_pieces
from storytool.models.pointer.stored import read_ender, read_training, write_ender
from storytool.models.pointer.vocabulary import END, UNKNOWN, Vocabulary
from storytool.progress import Progress
from storytool_train.corpus import Ending, Revision
from storytool_train.mixture import Mixture
from storytool_train.pointer.examples import Buckets, Example, like_batches
from storytool_train.pointer.objective import Objective
from storytool_train.recipe import PointerRecipe
from storytool_train.task import Task

Pieces = tuple[list[str], list[str]]


class PointerTask(Task):
    def __init__(
        self, recipe: PointerRecipe, folders: Sequence[Path], device: torch.device, _: Progress
    ) -> None:
        super().__init__()
        self.settings, batch = recipe.model, recipe.schedule.batch
        if any(source.use != "end" for source in (*recipe.train, *recipe.dev)):
            raise InputError('This model learns only endings. Give each source use = "end".')
        wanted = Architecture(*(getattr(self.settings, one.name) for one in fields(Architecture)))
        earlier = self._earlier(recipe.start_from) if recipe.start_from else None
        self.stories: dict[Revision | Ending, Pieces] = {}
        self.mixture = Mixture(recipe, folders, self._admit)
        dev = [self.stories[row] for row in self.mixture.dev]
        self.stories = {row: self.stories[row] for row in self.mixture.rows}
        self.earlier_legs = read_training(earlier) if earlier else []
        self.ender = self._go_on(earlier, wanted) if earlier else self._begin(wanted)
        self.generator = self.ender.generator.to(device).train()
        self.generator.dropout.p = self.settings.dropout
        self.objective = Objective(self.generator, self.settings)
        self.buckets = Buckets(
            lambda number: self._encode(self.stories[self.mixture[number]]),
            batch=batch,
            epoch=len(self.stories),
        )
        self.dev = like_batches(list(map(self._encode, dev)), batch)
        if self.settings.coverage_weight:
            self.provisional_steps = int(self.settings.coverage_after * recipe.schedule.steps)

    def begin_step(self, step: int) -> None:
        self.objective.covering = step >= self.provisional_steps
        attention = self.generator.attention
        # Coverage that an earlier leg has learnt is always part of the attention.
        attention.uses_coverage = bool(self.objective.coverage_weight or attention.coverage.any())

    def forward(self, examples: Sequence[Example]) -> Tensor:
        return self.objective.loss(examples)

    def example(self, number: int) -> Example:
        return self.buckets[number]

    def evaluate(self) -> dict[str, float]:
        return self.objective.scores(self.dev)

    def export(self, folder: Path, record: dict[str, Any]) -> None:
        write_ender(folder / ENDER, self.ender, [*self.earlier_legs, record])

    def data_digest(self) -> str:
        return self.mixture.digest

    def _admit(self, row: Revision | Ending) -> None:
        assert isinstance(row, Ending)
        plot = split_pieces(row.story)
        if len(plot) > self.settings.plot_words:
            raise InputError(
                f"The plot has over {self.settings.plot_words} words and marks. "
                "Leave it out, or raise model.plot_words."
            )
        self.stories[row] = plot, split_pieces(row.ending)

    def _encode(self, story: Pieces) -> Example:
        return Example.of(fold(story[0]), fold(story[1]), self.ender.vocabulary)

    def _begin(self, wanted: Architecture) -> PointerEnder:
        whole = [plot + ending for plot, ending in self.stories.values()]
        counts = Counter(word for pieces in whole for word in fold(pieces))
        vocabulary = Vocabulary.commonest(counts, wanted.vocabulary)
        generator = Generator(replace(wanted, vocabulary=len(vocabulary)))
        endings = (ending for _, ending in self.stories.values())
        generator.output.bias.data = _log_frequencies(endings, vocabulary)
        return PointerEnder(generator, vocabulary, Spelling.learn(whole, vocabulary.ids))

    def _earlier(self, name: str) -> Path:
        folder = find_trained(name)
        if folder / ENDER not in parts_of(folder):
            raise InputError(f"{name} holds no pointer-generator. Start from one that does.")
        return folder / ENDER

    def _go_on(self, folder: Path, wanted: Architecture) -> PointerEnder:
        """With the earlier model's vocabulary and spelling."""
        ender = read_ender(folder, torch.device("cpu"))
        if ender.generator.architecture != replace(wanted, vocabulary=len(ender.vocabulary)):
            raise InputError(
                f"{folder} does not fit this recipe. "
                "Keep its embedding, hidden, pointer and plot_words."
            )
        return ender


def _log_frequencies(endings: Iterable[list[str]], vocabulary: Vocabulary) -> Tensor:
    """As the output's first bias, they spare the steps that would go to learning them."""
    ids = [
        one
        for ending in endings
        for one in (*(vocabulary.ids.get(word, UNKNOWN) for word in fold(ending)), END)
    ]
    return (torch.tensor(ids).bincount(minlength=len(vocabulary)) + 1).log()
