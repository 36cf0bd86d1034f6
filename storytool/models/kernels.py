"""Linear layers over 8-bit weights, one for each kind of processor.

Each row of activations has its own scale, so a result never depends on what shares its pass.
"""

import os
import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

from storytool.models.int8 import Int8Weight, rotate, row_scales

Kernel = Callable[[Int8Weight], nn.Module]

# fbgemm takes its weights only as a type of tensor that torch has deprecated.
warnings.filterwarnings("ignore", message=".*quantized tensor.*", module=__name__)
# oneDNN keeps a kernel for each size of pass. Its own limit would come to hundreds of megabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "100")


class _IntegerLinear(nn.Module):
    """Multiplies int8 weights by unsigned activations, `levels` either side of `zero`."""

    def __init__(self, *, levels: int) -> None:
        super().__init__()
        self.levels, self.zero = levels, levels + 1

    def forward(self, rows: Tensor) -> Tensor:
        rotated = rotate(rows)
        scales = row_scales(rotated, self.levels)
        return self.multiply(rotated.div_(scales)).mul_(scales)

    def multiply(self, steps: Tensor) -> Tensor:
        raise NotImplementedError


class OnednnLinear(_IntegerLinear):
    """The fastest, and the quickest to load, where the processor has VNNI."""

    def __init__(self, weight: Int8Weight) -> None:
        super().__init__(levels=127 if _sums_exactly() else 63)
        self.packed = torch.ops.onednn.qlinear_prepack(weight.codes, None)
        self.scales = weight.scales.clone()
        self.zeros = torch.zeros(len(weight.scales), dtype=torch.long)

    def multiply(self, steps: Tensor) -> Tensor:
        codes = steps.add_(self.zero + 0.5).to(torch.uint8)
        return _onednn_product(codes, self.zero, self.packed, self.scales, self.zeros)


class FbgemmLinear(_IntegerLinear):
    """For AVX2, whose 16-bit partial sums overflow unless activations keep to 7 bits."""

    def __init__(self, weight: Int8Weight) -> None:
        super().__init__(levels=63)
        zeros = torch.zeros(len(weight.scales), dtype=torch.long)
        tensor = torch._make_per_channel_quantized_tensor(
            weight.codes, weight.scales.double(), zeros, 0
        )
        self.packed = torch.ops.quantized.linear_prepack(tensor, None)

    def multiply(self, steps: Tensor) -> Tensor:
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        return product(steps, 1.0, self.zero, self.packed)


class PortableLinear(nn.Module):
    """int8 weights and float activations: torch has this on every processor, ARM included."""

    def __init__(self, weight: Int8Weight) -> None:
        super().__init__()
        self.codes, self.scales = weight.codes.clone(), weight.scales.clone()

    def forward(self, rows: Tensor) -> Tensor:
        return torch._weight_int8pack_mm(rotate(rows), self.codes, self.scales)


class BitsandbytesLinear(nn.Module):
    """LLM.int8 without its outlier columns, which the rotation makes needless."""

    def __init__(self, weight: Int8Weight) -> None:
        # Imported late: on some CPUs, importing bitsandbytes goes to the network for a kernel.
        from bitsandbytes.nn import Int8Params, Linear8bitLt

        super().__init__()
        outputs, inputs = weight.codes.shape
        self.layer = Linear8bitLt(
            inputs, outputs, bias=False, has_fp16_weights=False, threshold=0.0, device="meta"
        ).eval()
        self.layer.weight = Int8Params(
            weight.codes, requires_grad=False, CB=weight.codes, SCB=weight.scales * 127
        )

    def forward(self, rows: Tensor) -> Tensor:
        rotated = rotate(rows)
        # bitsandbytes works in float16, whose range the backbone's outliers can exceed.
        scales = row_scales(rotated, 1)
        return self.layer(rotated.div_(scales).half()).float().mul_(scales)


class Vocabulary(nn.Module):
    """The tied table of token embeddings: `rows` looks tokens up, and calling it gives logits."""

    def __init__(self, weight: Int8Weight, linear: nn.Module) -> None:
        super().__init__()
        self.rows = Int8Weight(weight.codes.clone(), weight.scales.clone()).rows
        self.linear = linear

    def forward(self, rows: Tensor) -> Tensor:
        return self.linear(rows)


def _onednn_product(
    codes: Tensor, zero: int, packed: Tensor, scales: Tensor, zeros: Tensor
) -> Tensor:
    return torch.ops.onednn.qlinear_pointwise(
        codes, 1.0, zero, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
    )


@cache
def _sums_exactly() -> bool:
    """Whether oneDNN is really using VNNI, which ONEDNN_MAX_CPU_ISA can turn off."""
    packed = torch.ops.onednn.qlinear_prepack(torch.full((16, 64), 127, dtype=torch.int8), None)
    codes = torch.full((1, 64), 255, dtype=torch.uint8)
    product = _onednn_product(codes, 0, packed, torch.ones(16), torch.zeros(16, dtype=torch.long))
    return product[0, 0].item() == 64 * 255 * 127
