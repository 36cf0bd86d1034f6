"""A trainable backbone: frozen int8 layers with low-rank adapters beside them.

peft's layers need a float or bitsandbytes base. Ours runs the base through the CPU's int8 kernels
in both directions, which is more than twice as fast as float32.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

from storytool.models.backbone import VOCABULARY, Backbone
from storytool.models.base import BaseModel
from storytool.models.int8 import Int8Weight
from storytool.models.kernels import Kernel, Vocabulary
from storytool_train.recipe import Adapter

# An adapter's output is this multiple of what its matrices give. Exports fold it into `up`.
GAIN = 2.0


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, layer: "FrozenLinear") -> Tensor:
        context.layer = layer
        return layer.forwards(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        rows = _largest_rows(gradient, context.layer.gradient_share)
        passed = context.layer.backwards(gradient[rows])
        return passed.new_zeros(len(gradient), passed.shape[1]).index_copy_(0, rows, passed), None


def _largest_rows(gradient: Tensor, share: float) -> Tensor:
    """The fewest rows that hold this share of the squared gradient. Most tokens hold little."""
    squares, order = gradient.norm(dim=1).square().sort()
    return order[squares.cumsum(0) >= (1 - share) * squares.sum()]


class FrozenLinear(nn.Module):
    """Passes gradients back through a second, transposed int8 copy of the weight."""

    def __init__(self, forwards: nn.Module, backwards: nn.Module, gradient_share: float) -> None:
        super().__init__()
        self.gradient_share = gradient_share
        self.forwards, self.backwards = forwards, backwards

    def forward(self, rows: Tensor) -> Tensor:
        return _FrozenProduct.apply(rows, self)


class AdaptedLinear(nn.Module):
    def __init__(self, frozen: FrozenLinear, outputs: int, inputs: int, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Parameter((torch.rand(rank, inputs) * 2 - 1) / math.sqrt(inputs))
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, rows: Tensor) -> Tensor:
        return self.frozen(rows).addmm_(rows @ self.down.T, self.up.T, alpha=GAIN)


def adapted_backbone(
    base: BaseModel, model: Adapter, *, kernel: Kernel, device: torch.device
) -> Backbone:
    """Layers under `first_layer` get no adapter, and so cost no backward pass."""

    def linear(name: str) -> nn.Module:
        matrix = base.matrix(name).to(device)
        weight = Int8Weight.quantize(matrix)
        if name != VOCABULARY and int(name.split(".")[1]) < model.first_layer:
            return kernel(weight)
        transposed = Int8Weight.quantize(matrix.T.contiguous())
        frozen = FrozenLinear(kernel(weight), kernel(transposed), model.gradient_share)
        if name == VOCABULARY:
            return Vocabulary(weight, frozen)
        return AdaptedLinear(frozen, len(matrix), matrix.shape[1], model.rank).to(device)

    return Backbone(
        base.shape, tap=model.tap, linear=linear, vector=lambda name: base.vector(name).to(device)
    )
