"""What 8 bits cost: a model's loss from its checkpoint, and from its 16-bit weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from storytool.models.backbone import Backbone
from storytool.models.checkpoint import Checkpoint, Trained
from storytool.models.default import DefaultModel
from storytool.models.device import choose_kernel
from storytool.models.load import pull
from storytool.models.manifest import find_trained
from storytool.models.prompts import Prompts
from storytool.models.store import Slot
from storytool.progress import Progress
from storytool_train.corpus import Ending, Revision
from storytool_train.examples import dev_examples
from storytool_train.objective import Objective


class _SixteenBitLinear(nn.Module):
    """bfloat16 weights in float32 arithmetic, which most processors do far faster."""

    def __init__(self, matrix: Tensor) -> None:
        super().__init__()
        self.matrix = matrix.bfloat16()

    def forward(self, rows: Tensor) -> Tensor:
        return rows @ self.matrix.float().T

    def rows(self, indices: Tensor) -> Tensor:
        return self.matrix[indices].float()


def sixteen_bit_model(trained: Trained, device: torch.device) -> DefaultModel:
    backbone = Backbone(
        trained.base.shape,
        tap=trained.manifest.tap,
        linear=lambda name: _SixteenBitLinear(trained.merged(name).to(device)),
        vector=lambda name: trained.base.vector(name).to(device),
    )
    return DefaultModel(backbone, trained.head().to(device), Prompts(trained.base.tokenizer_file))


def compare_precisions(
    name: str, rows: Sequence[Revision | Ending], device: torch.device, progress: Progress
) -> tuple[dict[str, float], dict[str, float]]:
    """The dev scores in 16 bits, and in 8."""

    def scores(model: DefaultModel) -> dict[str, float]:
        objective = Objective(model.backbone, model.head, model.prompts)
        return objective.scores(dev_examples(rows, model.prompts))

    pull(name, progress)
    sixteen = scores(sixteen_bit_model(Trained(find_trained(name), progress), device))
    return sixteen, scores(Checkpoint(Slot.of(name).folder).load(device, choose_kernel(device)))
