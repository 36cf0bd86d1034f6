"""The published base model: fetching it, and reading its weights under the backbone's names."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from storytool.errors import ModelError
from storytool.models.backbone import FUSED_LAYERS, VOCABULARY, Shape
from storytool.models.download import fetch_files
from storytool.models.manifest import BaseName
from storytool.progress import Progress

WEIGHTS, CONFIG, TOKENIZER = "model.safetensors", "config.json", "tokenizer.json"


@dataclass(frozen=True)
class BaseModel:
    folder: Path

    @classmethod
    def fetch(cls, name: BaseName, progress: Progress) -> "BaseModel":
        return cls(fetch_files(name, (CONFIG, TOKENIZER, WEIGHTS), progress))

    @property
    def shape(self) -> Shape:
        return Shape.from_hub_config(json.loads((self.folder / CONFIG).read_bytes()))

    @property
    def tokenizer_file(self) -> Path:
        return self.folder / TOKENIZER

    def matrix(self, name: str) -> Tensor:
        layer, _, part = name.rpartition(".")
        if name == VOCABULARY:
            return self._read(name)
        return torch.cat([self._read(f"{layer}.{published}") for published in FUSED_LAYERS[part]])

    def vector(self, name: str) -> Tensor:
        return self._read(name).to(torch.float32, copy=True)

    def _read(self, name: str) -> Tensor:
        # Opened anew each time, so that the pages already read do not stay in memory.
        try:
            with safe_open(self.folder / WEIGHTS, "pt") as weights:
                return weights.get_tensor(f"model.{name}.weight")
        except SafetensorError as error:
            raise ModelError(
                f"The base model is damaged ({error}). "
                f"Delete {(self.folder / WEIGHTS).resolve()} and try again."
            ) from error
