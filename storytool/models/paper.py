"""The papers' own models, gathered from the parts of a trained folder."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, NoReturn

import torch

from storytool.errors import ModelError
from storytool.models.interfaces import Fill, Models, Search
from storytool.models.manifest import CUSTOMIZER, ENDER, SKETCHER, manifest_fields, parts_of
from storytool.models.pointer.stored import read_ender
from storytool.models.rewriter.fields import WholeWalk
from storytool.progress import Progress
from storytool.sketch import Sketch
from storytool.windows import Window


class _Missing:
    def __init__(self, name: str, part: str) -> None:
        self.name, self.part = name, part

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise ModelError(
            f"The model {self.name} has no {self.part}. "
            f"Copy a trained {self.part} folder into it, or use --model default."
        )

    sketch = customize = end = _refuse


class _OnDemand:
    """Loaded at its first use, so that an ending waits for neither BERT nor GPT-2."""

    def __init__(self, part: str, load: Callable[[str, Progress], Any]) -> None:
        self._part, self._load, self._loading = part, load, Lock()
        self._network: Any = None

    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        return self._loaded(progress).sketch(window, progress)

    def customize(
        self, window: Window, sketches: Sequence[Sketch], search: Search, progress: Progress
    ) -> Iterator[tuple[int, Fill]]:
        return self._loaded(progress).customize(window, sketches, search, progress)

    def _loaded(self, progress: Progress) -> Any:
        with self._loading:
            if self._network is None:
                self._network = self._load(self._part, progress)
            return self._network


class _BlankAll:
    """For Seq2Seq-GPT, which has no skeleton and may change any word."""

    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        return [[1.0] * len(sentence.words) for sentence in window.sentences]


def load_paper(
    name: str, folder: Path, device: torch.device, load: Callable[[str, Progress], Any]
) -> Models:
    """`load` reads the sketcher or the customizer from the checkpoint."""
    found: dict[str, Any] = {
        part.name: read_ender(part, device) if part.name == ENDER else _OnDemand(part.name, load)
        for part in parts_of(folder)
    }
    if CUSTOMIZER in found:
        with manifest_fields(folder / CUSTOMIZER, CUSTOMIZER) as fields:
            if not fields["settings"]["skeleton"]:
                found.setdefault(SKETCHER, _BlankAll())
    sketcher, customizer, ender = (
        found.get(part, _Missing(name, part)) for part in (SKETCHER, CUSTOMIZER, ENDER)
    )
    return Models(sketcher, customizer, ender, WholeWalk)
