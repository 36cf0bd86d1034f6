"""The manifest of a trained model: the folder that `storytool-train` writes and `--model` reads."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from storytool.errors import ModelError

FORMAT = 1
MANIFEST, WEIGHTS = "manifest.json", "weights.safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class BaseName:
    """A hub repository at a pinned commit or, with no revision, a local folder."""

    source: str
    revision: str | None = None


@dataclass(frozen=True)
class Manifest:
    """`tap` is how many layers lie under the sketcher's head; `training` has a record a leg."""

    base: BaseName
    tap: int
    training: list[dict[str, Any]] = field(default_factory=list)
    family: str = "default"

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields.pop("format") > FORMAT:
                raise ModelError(f"{folder} was written by a newer storytool. Upgrade to use it.")
            return cls(**fields | {"base": BaseName(**fields["base"])})
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(
                f"{folder / MANIFEST} is damaged ({error}). Restore it, or train the model again."
            ) from error

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n"


def shipped_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))


def find_trained(name: str) -> Path:
    """The folder of a shipped model, or of one that `storytool-train` wrote."""
    if name in shipped_names():
        return SHIPPED / name
    folder = Path(name).expanduser()
    if not all((folder / file).is_file() for file in (MANIFEST, WEIGHTS)):
        raise ModelError(
            f"There is no model named {name!r}. Use {', '.join(shipped_names())}, "
            "or a folder that storytool-train wrote."
        )
    return folder.resolve()
