"""What BERT and GPT-2 share here: a pretrained trunk, marker tokens, and layers to swap."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar, Self

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers.pytorch_utils import Conv1D

from storytool.errors import ModelError
from storytool.models.base import CONFIG, TOKENIZER


class _Table(nn.Module):
    """The token embeddings as floats. `kernels.Vocabulary` is the same in 8 bits."""

    def __init__(self, weight: nn.Parameter) -> None:
        super().__init__()
        self.weight = weight

    def rows(self, indices: Tensor) -> Tensor:
        return functional.embedding(indices, self.weight)

    def forward(self, rows: Tensor) -> Tensor:
        return functional.linear(rows, self.weight)


class _Swapped(nn.Module):
    """In place of a Linear: its bias, and a `product` that takes only [rows, inputs]."""

    def __init__(self, product: nn.Module, bias: nn.Parameter) -> None:
        super().__init__()
        self.product, self.bias = product, bias

    def forward(self, states: Tensor) -> Tensor:
        return self.product(states.flatten(0, -2)).unflatten(0, states.shape[:-1]) + self.bias


class Network(nn.Module):
    """A marker is an id past the vocabulary, with its own embedding, so no text can spell one."""

    TRUNK: ClassVar[Any]
    TRUNK_OPTIONS: ClassVar[dict[str, Any]] = {}
    # Each marker, and the words from whose embeddings its own starts.
    MARKERS: ClassVar[dict[str, str]]

    def __init__(self, trunk: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.trunk, self.tokenizer, self.turn = trunk, tokenizer, Lock()
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True
        embeddings = trunk.get_input_embeddings().weight
        trunk.set_input_embeddings(nn.Identity())
        self.table: Any = _Table(embeddings)
        self.markers = nn.Parameter(
            torch.stack([embeddings[self.tokens(hint)].mean(0) for hint in self.MARKERS.values()])
        )
        self.size, self.width = embeddings.shape
        for name, layer in list(trunk.named_modules()):
            if isinstance(layer, Conv1D):
                trunk.set_submodule(name, _as_linear(layer))

    @classmethod
    def pretrained(cls, base: Path, **settings: Any) -> Self:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        kind = cls.TRUNK.config_class.model_type
        try:
            if json.loads((base / CONFIG).read_bytes()).get("model_type") != kind:
                raise ModelError(f"The base model in {base} is no {kind} model. Name one that is.")
            trunk, report = cls.TRUNK.from_pretrained(
                base, dtype=torch.float32, output_loading_info=True, **cls.TRUNK_OPTIONS
            )
            if report["missing_keys"]:
                raise ValueError(f"it has no {min(report['missing_keys'])}")
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise ModelError(
                f"The base model in {base} is damaged ({error}). Download it again."
            ) from error
        return cls(trunk, Tokenizer.from_file(str(base / TOKENIZER)), **settings)

    @classmethod
    def weightless(cls, config: dict[str, Any], tokenizer: Tokenizer, **settings: Any) -> Self:
        with torch.device("meta"):
            trunk = cls.TRUNK(cls.TRUNK.config_class.from_dict(config), **cls.TRUNK_OPTIONS)
            return cls(trunk, tokenizer, **settings)

    def linears(self) -> dict[str, nn.Linear]:
        layers = self.trunk.named_modules(prefix="trunk")
        return {name: layer for name, layer in layers if isinstance(layer, nn.Linear)}

    def swap_linears(self, product: Callable[[str, Tensor], nn.Module]) -> None:
        """`product` gets each layer's name and its weight, [outputs, inputs]."""
        for name, layer in self.linears().items():
            self.set_submodule(name, _Swapped(product(name, layer.weight.detach()), layer.bias))

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def marked(self, marker: str, text: str = "") -> list[int]:
        marker_id = self.size + list(self.MARKERS).index(marker)
        return [marker_id, *self.tokens(f" {text}" if text else "")]

    def embed(self, sequences: Sequence[Sequence[int]]) -> Tensor:
        """[sequences, longest, width], padded on the right."""
        ids = torch.tensor([one for ids in sequences for one in ids], device=self.markers.device)
        rows = torch.where(
            (ids < self.size)[:, None],
            self.table.rows(ids.clamp(max=self.size - 1)),
            functional.embedding((ids - self.size).clamp(min=0), self.markers),
        )
        return pad_sequence(list(rows.split(list(map(len, sequences)))), batch_first=True)


def _as_linear(layer: Any) -> nn.Linear:
    """GPT-2's Conv1D is a Linear with its weight transposed."""
    linear = nn.Linear(layer.nx, layer.nf, device="meta")
    linear.weight, linear.bias = nn.Parameter(layer.weight.detach().T.contiguous()), layer.bias
    return linear
