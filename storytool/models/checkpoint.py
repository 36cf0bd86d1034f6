"""The 8-bit checkpoint: a base model with its adapter merged in."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from storytool.errors import ModelError
from storytool.models import manifest
from storytool.models.backbone import VOCABULARY, Backbone, Shape
from storytool.models.base import BaseModel
from storytool.models.default import DefaultModel
from storytool.models.int8 import Int8Weight
from storytool.models.kernels import Kernel, Vocabulary
from storytool.models.manifest import Manifest
from storytool.models.prompts import Prompts
from storytool.models.sketch_head import SketchHead
from storytool.progress import Progress

TENSORS, TOKENIZER, CONTENTS = "model.safetensors", "tokenizer.json", "contents.json"
# What reading a damaged checkpoint can raise.
DAMAGE = (OSError, ValueError, KeyError, TypeError, SafetensorError)


class Trained:
    """A trained folder's weights, on top of its base model."""

    def __init__(self, folder: Path, progress: Progress) -> None:
        self.folder, self.manifest = folder, Manifest.read(folder)
        try:
            self.weights = load_file(folder / manifest.WEIGHTS)
        except SafetensorError as error:
            raise self._damaged(error) from error
        self.base = BaseModel.fetch(self.manifest.base, progress)

    def merged(self, name: str) -> Tensor:
        matrix = self.base.matrix(name)
        if f"backbone.{name}.up" not in self.weights:
            return matrix
        up, down = (self.weights[f"backbone.{name}.{part}"].float() for part in ("up", "down"))
        return torch.addmm(matrix.float(), up, down)

    def head(self) -> SketchHead:
        try:
            return _head(self.weights, self.weights.__getitem__, self.base.shape)
        except RuntimeError as error:
            raise self._damaged("its head does not fit its base") from error

    def _damaged(self, cause: object) -> ModelError:
        return ModelError(
            f"{self.folder / manifest.WEIGHTS} is damaged ({cause}). Restore or reinstall it."
        )


def write_checkpoint(trained: Trained, folder: Path, progress: Progress) -> None:
    base, shape = trained.base, trained.base.shape
    tensors = {f"head.{name}": weight for name, weight in trained.head().state_dict().items()}
    names: list[str] = []

    def note_matrix(name: str) -> nn.Module:
        names.append(name)
        return nn.Identity()

    def keep_vector(name: str) -> Tensor:
        return tensors.setdefault(name, base.vector(name))

    # The backbone asks for each weight that it needs, so the list of names is written only there.
    Backbone(shape, tap=trained.manifest.tap, linear=note_matrix, vector=keep_vector)
    for done, name in enumerate(names, 1):
        weight = Int8Weight.quantize(trained.merged(name))
        tensors[f"{name}.codes"], tensors[f"{name}.scales"] = weight.codes, weight.scales
        progress.update("Building the 8-bit checkpoint", done, len(names))
    shutil.copyfile(base.tokenizer_file, folder / TOKENIZER)
    save_file(tensors, folder / TENSORS)
    sums = {name: _checksum(tensor) for name, tensor in tensors.items()}
    sums[TOKENIZER] = zlib.crc32((folder / TOKENIZER).read_bytes())
    contents = {"shape": asdict(shape), "tap": trained.manifest.tap, "checksums": sums}
    (folder / CONTENTS).write_text(json.dumps(contents))


class Checkpoint:
    """Everything is checked as it is read; damage raises one of DAMAGE."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        contents = json.loads((folder / CONTENTS).read_bytes())
        self.shape, self.tap = Shape(**contents["shape"]), contents["tap"]
        self.checksums: dict[str, int] = contents["checksums"]
        if zlib.crc32((folder / TOKENIZER).read_bytes()) != self.checksums.pop(TOKENIZER):
            raise ValueError("its tokenizer has changed")

    def verify(self) -> None:
        for name in self.checksums:
            self._tensor(name)

    def load(
        self, device: torch.device, kernel: Kernel, runner: type[Backbone] = Backbone
    ) -> DefaultModel:
        def linear(name: str) -> nn.Module:
            weight = Int8Weight(self._tensor(f"{name}.codes"), self._tensor(f"{name}.scales")).to(
                device
            )
            return Vocabulary(weight, kernel(weight)) if name == VOCABULARY else kernel(weight)

        names = [name.removesuffix(".codes") for name in self.checksums if name.endswith(".codes")]
        # Packing a weight for a CPU kernel uses one core, and is most of what loading costs.
        with ThreadPoolExecutor(min(4, torch.get_num_threads())) as pool:
            linears = dict(zip(names, pool.map(linear, names), strict=True))
        backbone = runner(
            self.shape,
            tap=self.tap,
            linear=linears.__getitem__,
            vector=lambda name: self._tensor(name).to(device, copy=True),
        )
        head = _head(self.checksums, self._tensor, self.shape).to(device)
        return DefaultModel(backbone, head, Prompts(self.folder / TOKENIZER))

    def _tensor(self, name: str) -> Tensor:
        # Mapped anew each time, so that a weight's pages are let go once a kernel has packed it.
        with safe_open(self.folder / TENSORS, "pt") as file:
            tensor = file.get_tensor(name)
        if _checksum(tensor) != self.checksums[name]:
            raise ValueError(f"{name} has changed")
        return tensor


def _head(names: Iterable[str], tensor: Callable[[str], Tensor], shape: Shape) -> SketchHead:
    head = SketchHead(shape.width)
    head.load_state_dict(
        {name.removeprefix("head."): tensor(name) for name in names if name.startswith("head.")}
    )
    return head


def _checksum(tensor: Tensor) -> int:
    """A wrapping sum catches rot and cut-short writes at the speed of memory; a hash would not."""
    return int(tensor.flatten().view(torch.int32).sum(dtype=torch.int32))
