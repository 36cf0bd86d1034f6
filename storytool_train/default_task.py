"""Training the default models: one adapter on the shared backbone, and the sketcher's head."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from storytool.errors import InputError
from storytool.models.base import BaseModel
from storytool.models.device import choose_kernel
from storytool.models.manifest import BaseName, Manifest, find_trained
from storytool.models.prompts import Prompts
from storytool.models.sketch_head import SketchHead
from storytool.progress import Progress
from storytool.windows import WINDOW_WORDS
from storytool_train.adapter import adapted_backbone, load_trained, write_trained
from storytool_train.corpus import Ending
from storytool_train.examples import Continuing, Example, Rewriting, dev_examples, split_passes
from storytool_train.labels import half_mended, label_windows
from storytool_train.mixture import Mixture
from storytool_train.objective import Objective
from storytool_train.recipe import DefaultRecipe
from storytool_train.task import Task

# Small windows are cheap, and show the model what it meets far into a manuscript.
WINDOW_SIZES = (70, 110, WINDOW_WORDS)


class DefaultTask(Task):
    def __init__(
        self,
        recipe: DefaultRecipe,
        folders: Sequence[Path],
        device: torch.device,
        progress: Progress,
    ) -> None:
        super().__init__()
        self.recipe, model = recipe, recipe.model
        self.mixture = Mixture(recipe, folders)
        self.base_name = BaseName.of(model.base, model.revision)
        base = BaseModel.fetch(self.base_name, progress)
        if not model.first_layer < model.tap <= base.shape.layers:
            raise InputError(
                f"model.tap must be above first_layer, and at most {base.shape.layers}."
            )
        self.prompts = Prompts(base.tokenizer_file)
        self.dev = dev_examples(self.mixture.dev, self.prompts)
        self.backbone = adapted_backbone(base, model, kernel=choose_kernel(device), device=device)
        self.head = SketchHead(base.shape.width).to(device)
        self.objective = Objective(
            self.backbone, self.head, self.prompts, model.causal_weight, model.pass_tokens
        )
        self.earlier_legs: list[dict[str, Any]] = []
        if recipe.start_from:
            self._start_from(find_trained(recipe.start_from))

    def forward(self, examples: Sequence[Example]) -> Tensor:
        return self.objective.loss(examples)

    def example(self, number: int) -> Example:
        chance, row = random.Random(f"{self.recipe.seed} {number}"), self.mixture[number]
        if isinstance(row, Ending):
            return Continuing.of(row, self.prompts)
        windows = list(label_windows(row, window_words=chance.choice(WINDOW_SIZES)))
        if not windows:
            return self.example(number + 1)
        weights = [2 if any(map(any, labelled.causal)) else 1 for labelled in windows]
        (labelled,) = chance.choices(windows, weights)
        if chance.random() < self.recipe.model.mended_share:
            labelled = half_mended(labelled, chance)
        return Rewriting.of(labelled, self.prompts, chance.getrandbits(32))

    def passes(self, examples: Sequence[Example]) -> Iterator[Sequence[Example]]:
        return split_passes(examples, self.recipe.model.pass_tokens)

    def rate_factor(self, parameter_name: str) -> float:
        return self.recipe.model.head_rate if parameter_name.startswith("head.") else 1.0

    def evaluate(self) -> dict[str, float]:
        return self.objective.scores(self.dev)

    def export(self, folder: Path, record: dict[str, Any]) -> None:
        described = Manifest(self.base_name, self.recipe.model.tap, [*self.earlier_legs, record])
        write_trained(folder, self, described.to_json())

    def data_digest(self) -> str:
        return self.mixture.digest

    def _start_from(self, folder: Path) -> None:
        """Layers that the earlier model left alone start with an adapter that does nothing."""
        earlier = Manifest.read(folder)
        same = (earlier.base, earlier.tap) == (self.base_name, self.recipe.model.tap)
        if not same or not load_trained(folder, self):
            raise InputError(
                f"{folder} does not fit this recipe. Keep its base, rank and tap, "
                "and do not raise first_layer."
            )
        self.earlier_legs = earlier.training
