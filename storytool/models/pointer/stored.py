"""The pointer-generator's folder: every matrix in 8 bits, with the words that it knows."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from storytool.errors import ModelError
from storytool.files import write_atomically
from storytool.models.int8 import Int8Weight
from storytool.models.manifest import MANIFEST, WEIGHTS, manifest_fields, manifest_json
from storytool.models.pointer.ender import PointerEnder
from storytool.models.pointer.network import Architecture, Generator
from storytool.models.pointer.spelling import Spelling
from storytool.models.pointer.vocabulary import Vocabulary

FAMILY = "pointer-generator"


def write_ender(folder: Path, ender: PointerEnder, training: list[dict[str, Any]]) -> None:
    tensors = {}
    for name, weight in ender.generator.state_dict().items():
        if weight.ndim == 2:
            small = Int8Weight.quantize(weight.cpu())
            tensors[f"{name}.codes"], tensors[f"{name}.scales"] = small.codes, small.scales
        else:
            tensors[name] = weight.cpu()
    words = {"vocabulary": ender.vocabulary.words, "spelling": asdict(ender.spelling)}
    metadata = {"words": json.dumps(words, separators=(",", ":"))}
    write_atomically(folder / WEIGHTS, save(tensors, metadata))
    architecture = asdict(ender.generator.architecture)
    fields = {"family": FAMILY, "architecture": architecture, "training": training}
    write_atomically(folder / MANIFEST, manifest_json(fields).encode())


def read_training(folder: Path) -> list[dict[str, Any]]:
    with manifest_fields(folder, FAMILY) as fields:
        return fields["training"]


def read_ender(folder: Path, device: torch.device) -> PointerEnder:
    """The model is small enough to run in float32, and needs no checkpoint."""
    with manifest_fields(folder, FAMILY) as fields:
        generator = Generator(Architecture(**fields["architecture"]))
    try:
        with safe_open(folder / WEIGHTS, "pt") as file:
            words = json.loads(file.metadata()["words"])
            weights = {
                name: _matrix(file, name) if empty.ndim == 2 else file.get_tensor(name)
                for name, empty in generator.state_dict().items()
            }
        generator.load_state_dict(weights)
        vocabulary, spelling = Vocabulary(words["vocabulary"]), Spelling(**words["spelling"])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise ModelError(
            f"{folder / WEIGHTS} is damaged ({error}). Restore or reinstall it."
        ) from error
    return PointerEnder(generator.to(device).eval(), vocabulary, spelling)


def _matrix(file: Any, name: str) -> torch.Tensor:
    small = Int8Weight(file.get_tensor(f"{name}.codes"), file.get_tensor(f"{name}.scales"))
    return small.rows(torch.arange(len(small.codes)))
