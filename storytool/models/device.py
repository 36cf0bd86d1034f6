"""The one place that chooses a device, and the int8 kernel and backbone that suit it."""

import torch

from storytool.errors import ModelError
from storytool.models import kernels
from storytool.models.backbone import Backbone
from storytool.models.static import GraphedBackbone


def choose_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise ModelError("No CUDA GPU is available to torch. Use --device cpu.")
    return torch.device("cpu")


def choose_backbone(device: torch.device) -> type[Backbone]:
    """For use, and not for training, which needs gradients and passes of many sequences."""
    return GraphedBackbone if device.type == "cuda" else Backbone


def choose_kernel(device: torch.device) -> kernels.Kernel:
    if device.type == "cuda":
        return kernels.BitsandbytesLinear
    features, engines = torch.cpu.get_capabilities(), torch.backends.quantized.supported_engines
    if "onednn" in engines and (features.get("avx512_vnni") or features.get("avx_vnni")):
        return kernels.OnednnLinear
    if "fbgemm" in engines and features.get("avx2"):
        return kernels.FbgemmLinear
    return kernels.PortableLinear
