"""The papers' own models, gathered from the parts of a trained folder."""

from pathlib import Path
from typing import NoReturn

import torch

from storytool.errors import ModelError
from storytool.models.interfaces import Models
from storytool.models.manifest import ENDER
from storytool.models.pointer.stored import read_ender


class _NoRewriter:
    def __init__(self, name: str) -> None:
        self.name = name

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise ModelError(
            f"The model {self.name} only writes endings. To rewrite or sketch, use --model default."
        )

    sketch = customize = _refuse


def load_paper(name: str, folder: Path, device: torch.device) -> Models:
    return Models(_NoRewriter(name), _NoRewriter(name), read_ender(folder / ENDER, device))
