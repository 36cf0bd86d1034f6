"""The manifest of a trained model: the folder that `storytool-train` writes and `--model` reads.

A default model is one manifest with its weights. The papers' models are trained apart, so each is
such a pair in a subfolder named for its part, and copying them together makes one model.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from storytool.errors import ModelError

FORMAT = 1
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"
SKETCHER, CUSTOMIZER, ENDER = PARTS = "sketcher", "customizer", "ender"


@dataclass(frozen=True)
class BaseName:
    """A hub repository at a pinned commit or, with no revision, a local folder."""

    source: str
    revision: str | None = None

    @classmethod
    def of(cls, source: str, revision: str | None) -> "BaseName":
        return cls(source, revision) if revision else cls(str(Path(source).resolve()))


@dataclass(frozen=True)
class Manifest:
    """`tap` is how many layers lie under the sketcher's head; `training` has a record a leg."""

    base: BaseName
    tap: int
    training: list[dict[str, Any]] = field(default_factory=list)
    family: str = "default"

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if parts_of(folder):
            raise ModelError(f"{folder} holds a paper's model. This needs one like default.")
        with manifest_fields(folder, cls.family) as fields:
            return cls(BaseName(**fields.pop("base")), **fields)

    def to_json(self) -> str:
        return manifest_json(asdict(self))


@contextmanager
def manifest_fields(folder: Path, family: str) -> Iterator[dict[str, Any]]:
    """A field that the block finds missing or wrong is reported as damage."""
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields.pop("format") > FORMAT:
            raise ModelError(f"{folder} was written by a newer storytool. Upgrade to use it.")
        if fields.get("family", family) != family:
            raise ModelError(
                f"{folder} holds a {fields['family']} model, where a {family} one belongs. "
                "Name the whole folder that storytool-train wrote."
            )
        yield fields
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(
            f"{folder / MANIFEST} is damaged ({error}). Restore it, or train the model again."
        ) from error


def manifest_json(fields: dict[str, Any]) -> str:
    return json.dumps({"format": FORMAT, **fields}, indent=2) + "\n"


def parts_of(folder: Path) -> list[Path]:
    """The subfolders of a paper model. A default model has none."""
    return [folder / part for part in PARTS if _is_whole(folder / part)]


def rewriter_parts(folder: Path) -> list[Path]:
    """The parts that have a base model, and so a checkpoint."""
    return [part for part in parts_of(folder) if part.name != ENDER]


def trained_files(folder: Path) -> list[Path]:
    return [one / file for one in parts_of(folder) or [folder] for file in (MANIFEST, WEIGHTS)]


def shipped_names() -> list[str]:
    return sorted(folder.name for folder in SHIPPED.iterdir() if _is_trained(folder))


def find_trained(name: str) -> Path:
    """The folder of a shipped model, or of one that `storytool-train` wrote."""
    if name in shipped_names():
        return SHIPPED / name
    folder = Path(name).expanduser()
    if not _is_trained(folder):
        raise ModelError(
            f"There is no model named {name!r}. Use {', '.join(shipped_names())}, "
            "or a folder that storytool-train wrote."
        )
    return folder.resolve()


def _is_trained(folder: Path) -> bool:
    return _is_whole(folder) or bool(parts_of(folder))


def _is_whole(folder: Path) -> bool:
    return all((folder / file).is_file() for file in (MANIFEST, WEIGHTS))
