"""8-bit weights, and the rotation that makes 8-bit activations safe.

A few of the backbone's activations are hundreds of times larger than the rest, and rounding a row
to its largest value would wipe the rest out. Rotating blocks of columns by a Hadamard matrix
spreads the outliers. Weights are stored rotated the same way, so products are unchanged.
"""

import math
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

ROTATION_BLOCK = 128


@cache
def _hadamard(size: int, device: torch.device) -> Tensor:
    # A tensor made under inference mode could not be used for training later.
    with torch.inference_mode(False):
        matrix = torch.ones(1, 1)
        while len(matrix) < size:
            matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
        return (matrix / math.sqrt(size)).to(device)


def rotate(rows: Tensor) -> Tensor:
    """Rotate [rows, columns]. Rotating twice gives the rows back."""
    size = math.gcd(rows.shape[1], ROTATION_BLOCK)
    return (rows.reshape(-1, size) @ _hadamard(size, rows.device)).view(rows.shape)


def row_scales(rows: Tensor, levels: int) -> Tensor:
    """[rows, 1]: the step at which each row just fits -levels..levels."""
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest.clamp_(min=1e-20).div_(levels)


@dataclass(frozen=True)
class Int8Weight:
    """Rotated int8 `codes`, [outputs, inputs], with a float32 scale for each output."""

    codes: Tensor
    scales: Tensor

    @classmethod
    def quantize(cls, weight: Tensor) -> "Int8Weight":
        codes, scales = [], []
        for rows in weight.split(1024):  # a part at a time stays in the processor's cache
            rotated = rotate(rows.float())
            scales.append(row_scales(rotated, 127))
            codes.append(rotated.div_(scales[-1]).round_().to(torch.int8))
        return cls(torch.cat(codes), torch.cat(scales).flatten())

    def rows(self, indices: Tensor) -> Tensor:
        return rotate(self.codes[indices] * self.scales[indices, None])

    def to(self, device: torch.device) -> "Int8Weight":
        return Int8Weight(self.codes.to(device), self.scales.to(device))
