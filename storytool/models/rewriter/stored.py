"""The sketcher's and the customizer's trained folders, and their 8-bit checkpoints."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from storytool.errors import ModelError
from storytool.models.base import BaseModel
from storytool.models.int8 import Int8Weight
from storytool.models.kernels import Kernel, Vocabulary
from storytool.models.manifest import (
    CUSTOMIZER,
    SKETCHER,
    WEIGHTS,
    BaseName,
    manifest_fields,
    manifest_json,
)
from storytool.models.rewriter.customizer import GptCustomizer
from storytool.models.rewriter.network import Network
from storytool.models.rewriter.sketcher import BertSketcher
from storytool.progress import Progress

NETWORKS: dict[str, type[Network]] = {SKETCHER: BertSketcher, CUSTOMIZER: GptCustomizer}


@dataclass(frozen=True)
class PartManifest:
    """`family` is the part's name, and `settings` are arguments of its network."""

    family: str
    base: BaseName
    settings: dict[str, Any]
    training: list[dict[str, Any]]

    @classmethod
    def read(cls, folder: Path) -> "PartManifest":
        with manifest_fields(folder, folder.name) as fields:
            return cls(base=BaseName(**fields.pop("base")), **fields)

    def to_json(self) -> str:
        return manifest_json(asdict(self))

    def pretrained(self, progress: Progress) -> Network:
        base = BaseModel.fetch(self.base, progress).folder
        return NETWORKS[self.family].pretrained(base, **self.settings)


@torch.no_grad()
def trained_network(folder: Path, progress: Progress) -> Network:
    """In float32: the base, with its adapters merged in or its fine-tuned weights in place."""
    network = PartManifest.read(folder).pretrained(progress)
    try:
        weights = load_file(folder / WEIGHTS)
        for name, layer in network.linears().items():
            if f"{name}.product.up" in weights:
                up, down = (weights.pop(f"{name}.product.{one}").float() for one in ("up", "down"))
                layer.weight.addmm_(up, down)
        if strange := network.load_state_dict(weights, strict=False).unexpected_keys:
            raise KeyError(strange[0])
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(
            f"{folder / WEIGHTS} is damaged ({error}). Restore or reinstall it."
        ) from error
    return network


def write_part(trained: Path, checkpoint: Path, progress: Progress) -> None:
    network = trained_network(trained, progress)
    tensors, names = network.state_dict(), ["table", *network.linears()]
    for done, name in enumerate(names, 1):
        weight = Int8Weight.quantize(tensors.pop(f"{name}.weight"))
        tensors[f"{name}.codes"], tensors[f"{name}.scales"] = weight.codes, weight.scales
        progress.update(f"Building the 8-bit {trained.name}", done, len(names))
    metadata = {
        "config": network.trunk.config.to_json_string(use_diff=False),
        "tokenizer": network.tokenizer.to_str(),
        "settings": json.dumps(PartManifest.read(trained).settings),
    }
    file = checkpoint / f"{trained.name}.safetensors"
    save_file(tensors, file, metadata)
    file.with_suffix(".sha256").write_text(_digest(file))


def sound_file(checkpoint: Path, part: str) -> Path:
    file = checkpoint / f"{part}.safetensors"
    if _digest(file) != file.with_suffix(".sha256").read_text():
        raise ValueError(f"its {part} has changed")
    return file


def read_part(checkpoint: Path, part: str, device: torch.device, kernel: Kernel) -> Network:
    with safe_open(sound_file(checkpoint, part), "pt") as file:
        config, tokenizer, settings = map(file.metadata().get, ("config", "tokenizer", "settings"))
        network = NETWORKS[part].weightless(
            json.loads(config), Tokenizer.from_str(tokenizer), **json.loads(settings)
        )

        def tensor(name: str) -> Tensor:
            return file.get_tensor(name).to(device, copy=True)

        def weight(name: str) -> Int8Weight:
            return Int8Weight(tensor(f"{name}.codes"), tensor(f"{name}.scales"))

        network.swap_linears(lambda name, _: kernel(weight(name)))
        table = weight("table")
        network.table = Vocabulary(table, kernel(table))
        for name, empty in list(network.named_parameters()):
            if empty.is_meta:
                owner, _, own = name.rpartition(".")
                setattr(network.get_submodule(owner), own, nn.Parameter(tensor(name), False))
    return network.eval()


def _digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
