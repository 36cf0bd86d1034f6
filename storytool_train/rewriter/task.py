"""The paper's sketcher and customizer in the training loop."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from storytool.errors import InputError
from storytool.models.device import choose_kernel
from storytool.models.manifest import CUSTOMIZER, SKETCHER, BaseName, find_trained, parts_of
from storytool.models.rewriter.fields import check_tokens
from storytool.models.rewriter.sketcher import BACKGROUND, CAUSAL, Reading
from storytool.models.rewriter.stored import PartManifest
from storytool.progress import Progress
from storytool.words import plain_words
from storytool_train.adapter import adapted_linear, load_trained, write_trained
from storytool_train.corpus import Ending, Revision
from storytool_train.evaluation.metrics import label_agreement
from storytool_train.mixture import Mixture
from storytool_train.recipe import Recipe
from storytool_train.rewriter.examples import Pair, augmented
from storytool_train.task import Task


class _FineTuning(Task):
    """Trains every weight or, given a `rank`, adapters beside the frozen 8-bit layers."""

    PART: ClassVar[str]
    # The keys of the recipe's model that the network needs in use too.
    SETTINGS: ClassVar[set[str]] = set()

    def __init__(
        self, recipe: Recipe, folders: Sequence[Path], device: torch.device, progress: Progress
    ) -> None:
        super().__init__()
        self.seed, self.model = recipe.seed, recipe.model
        base = BaseName.of(self.model.base, self.model.revision)
        settings = self.model.model_dump(include=self.SETTINGS)
        self.manifest = PartManifest(self.PART, base, settings, [])
        self.network: Any = self.manifest.pretrained(progress).to(device).train()
        self.mixture = Mixture(recipe, folders, self._admit)
        self.dev = [self._encode(Pair.of(row), None) for row in self.mixture.dev]
        for module in self.network.modules():
            if isinstance(module, nn.Dropout):
                module.p = self.model.dropout
        if rank := self.model.rank:
            self.network.trunk.requires_grad_(False)
            self.network.table.requires_grad_(False)
            kernel = choose_kernel(device)
            self.network.swap_linears(lambda _, matrix: adapted_linear(matrix, rank, kernel))
        if recipe.start_from:
            self._start_from(find_trained(recipe.start_from) / self.PART)

    def example(self, number: int) -> Any:
        return self._encode(Pair.of(self.mixture[number]), random.Random(f"{self.seed} {number}"))

    def passes(self, examples: Sequence[Any]) -> Iterator[Sequence[Any]]:
        size = self.model.pass_examples
        return (examples[first : first + size] for first in range(0, len(examples), size))

    @torch.no_grad()
    def evaluate(self) -> dict[str, float]:
        return {"loss": sum(self(part).item() for part in self.passes(self.dev)) / len(self.dev)}

    def export(self, folder: Path, record: dict[str, Any]) -> None:
        ours = self.manifest
        described = PartManifest(self.PART, ours.base, ours.settings, [*ours.training, record])
        write_trained(folder / self.PART, self.network, described.to_json())

    def data_digest(self) -> str:
        return self.mixture.digest

    def _admit(self, row: Revision | Ending) -> None:
        self._encode(Pair.of(row), None)

    def _encode(self, pair: Pair, chance: random.Random | None) -> Any:
        """With no `chance`, nothing is augmented."""
        raise NotImplementedError

    def _start_from(self, folder: Path) -> None:
        if folder not in parts_of(folder.parent):
            raise InputError(f"{folder.parent} holds no {self.PART}. Start from one that does.")
        earlier = PartManifest.read(folder)
        if earlier.base != self.manifest.base or not load_trained(folder, self.network):
            raise InputError(f"{folder} does not fit this recipe. Keep its base and rank.")
        self.manifest.training.extend(earlier.training)


Labelled = tuple[Reading, list[bool]]


class SketcherTask(_FineTuning):
    PART = SKETCHER

    def forward(self, examples: Sequence[Labelled]) -> Tensor:
        return self._loss(*self._predict(examples))

    @torch.no_grad()
    def evaluate(self) -> dict[str, float]:
        logits, labels = map(
            torch.cat, zip(*map(self._predict, self.passes(self.dev)), strict=True)
        )
        found, wanted = logits.argmax(1) == CAUSAL, labels == CAUSAL
        causal = label_agreement(zip(found.tolist(), wanted.tolist(), strict=True), True)
        return {
            "loss": self._loss(logits, labels).item() / len(self.dev),
            "precision": causal.precision,
            "recall": causal.recall,
            "F1": causal.f1,
        }

    def _predict(self, examples: Sequence[Labelled]) -> tuple[Tensor, Tensor]:
        logits = self.network([reading for reading, _ in examples])
        labels = [CAUSAL if one else BACKGROUND for _, causal in examples for one in causal]
        return logits, torch.tensor(labels, device=logits.device)

    def _loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Equation 3."""
        weights = logits.new_empty(2)
        weights[CAUSAL], weights[BACKGROUND] = (
            self.model.causal_weight,
            1 - self.model.causal_weight,
        )
        return cross_entropy(logits, labels, weights, reduction="sum")

    def _encode(self, pair: Pair, chance: random.Random | None) -> Labelled:
        return self.network.reading(pair.fields), pair.causal


Prompted = tuple[list[int], list[int]]


class CustomizerTask(_FineTuning):
    PART = CUSTOMIZER
    SETTINGS: ClassVar = {"skeleton"}

    def forward(self, examples: Sequence[Prompted]) -> Tensor:
        """Equation 4."""
        states = self.network([prompt + answer[:-1] for prompt, answer in examples])
        answering = [
            own[len(prompt) - 1 :][: len(answer)]
            for own, (prompt, answer) in zip(states, examples, strict=True)
        ]
        wanted = torch.tensor(
            [one for _, answer in examples for one in answer], device=states.device
        )
        return cross_entropy(self.network.table(torch.cat(answering)), wanted, reduction="sum")

    @cached_property
    def _vocabulary(self) -> list[str]:
        texts = {row.story.text for row in self.mixture.rows if isinstance(row, Revision)}
        return sorted({word for text in texts for word in plain_words(text)})

    def _encode(self, pair: Pair, chance: random.Random | None) -> Prompted:
        answer = self.network.answer(pair.new)
        if chance and self.model.augment:
            skeleton = augmented(pair.skeleton, self._vocabulary, chance)
            return self.network.prompt(pair.fields, skeleton), answer
        prompt = self.network.prompt(pair.fields, pair.skeleton)
        check_tokens(len(prompt) + len(answer))
        return prompt, answer
