"""A trainable backbone: frozen int8 layers with low-rank adapters beside them.

peft's layers need a float or bitsandbytes base. Ours runs the base through the CPU's int8 kernels
in both directions, which is more than twice as fast as float32.
"""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from storytool.files import write_atomically
from storytool.models.backbone import VOCABULARY, Backbone
from storytool.models.base import BaseModel
from storytool.models.int8 import Int8Weight
from storytool.models.kernels import Kernel, Vocabulary
from storytool.models.manifest import MANIFEST, WEIGHTS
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


def frozen_linear(matrix: Tensor, kernel: Kernel, gradient_share: float) -> FrozenLinear:
    forwards, backwards = (Int8Weight.quantize(one) for one in (matrix, matrix.T.contiguous()))
    return FrozenLinear(kernel(forwards), kernel(backwards), gradient_share)


def adapted_linear(
    matrix: Tensor, rank: int, kernel: Kernel, gradient_share: float = 1.0
) -> AdaptedLinear:
    frozen = frozen_linear(matrix, kernel, gradient_share)
    return AdaptedLinear(frozen, len(matrix), matrix.shape[1], rank).to(matrix.device)


def adapted_backbone(
    base: BaseModel, model: Adapter, *, kernel: Kernel, device: torch.device
) -> Backbone:
    """Layers under `first_layer` get no adapter, and so cost no backward pass."""

    def linear(name: str) -> nn.Module:
        matrix = base.matrix(name).to(device)
        if name == VOCABULARY:
            frozen = frozen_linear(matrix, kernel, model.gradient_share)
            return Vocabulary(Int8Weight.quantize(matrix), frozen)
        if int(name.split(".")[1]) < model.first_layer:
            return kernel(Int8Weight.quantize(matrix))
        return adapted_linear(matrix, model.rank, kernel, model.gradient_share)

    return Backbone(
        base.shape, tap=model.tap, linear=linear, vector=lambda name: base.vector(name).to(device)
    )


def write_trained(folder: Path, model: nn.Module, manifest: str) -> None:
    """The weights that were trained, in float16, and their manifest."""
    weights = {
        name: (parameter.detach() * _gain(name)).half().cpu()
        for name, parameter in model.named_parameters()
        if parameter.requires_grad
    }
    write_atomically(folder / WEIGHTS, save(weights))
    write_atomically(folder / MANIFEST, manifest.encode())


def load_trained(folder: Path, model: nn.Module) -> bool:
    """Says whether the weights fit. Those that the folder lacks stay as they are."""
    weights, ours = load_file(folder / WEIGHTS), dict(model.named_parameters())
    if not all(name in ours and ours[name].shape == one.shape for name, one in weights.items()):
        return False
    model.load_state_dict(
        {name: one.float() / _gain(name) for name, one in weights.items()}, strict=False
    )
    return True


def _gain(parameter_name: str) -> float:
    return GAIN if parameter_name.endswith(".up") else 1.0
