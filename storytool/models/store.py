"""The user's cache of 8-bit checkpoints: one folder a model, whole or absent."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from storytool.errors import ModelError
from storytool.models.manifest import (
    MANIFEST,
    find_trained,
    parts_of,
    rewriter_parts,
    shipped_names,
    trained_files,
)
from storytool.progress import Progress
from storytool.settings import user_folder

# A checkpoint of another format is rebuilt from its trained folder, which is what is kept forever.
CHECKPOINT_FORMAT = 1


@dataclass(frozen=True)
class Slot:
    """Where the checkpoint of one model lives. `name` is a shipped name or an absolute path."""

    name: str

    @classmethod
    def of(cls, name: str) -> "Slot":
        return cls(name if name in shipped_names() else str(Path(name).expanduser().resolve()))

    @property
    def folder(self) -> Path:
        own = "folder-" + hashlib.sha256(os.fsencode(self.name)).hexdigest()[:16]
        return _models_folder() / (self.name if self.name in shipped_names() else own)

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("*"))

    @property
    def is_needed(self) -> bool:
        """The paper's ending generator is stored in 8 bits, and runs from its trained folder."""
        trained = find_trained(self.name)
        return not parts_of(trained) or bool(rewriter_parts(trained))

    @property
    def status(self) -> str:
        try:
            if not self.is_needed:
                return "ready"
            if not self.folder.exists():
                return "not built"
            return "ready" if self.is_built_from(find_trained(self.name)) else "outdated"
        except ModelError:
            return "source gone"
        except (OSError, ValueError):
            return "damaged"

    def is_built_from(self, trained: Path) -> bool:
        """Raises OSError or ValueError if the checkpoint's manifest is damaged."""
        return self.folder.exists() and _read_manifest(self.folder) == self._manifest(trained)

    def build(self, trained: Path, write: Callable[[Path], None]) -> None:
        """Call this under the lock. `write` fills a folder that is then renamed into place."""
        partial = self._beside("partial")
        self.remove()  # an outdated or damaged checkpoint is of no use, and its room may be
        try:
            described = json.dumps(self._manifest(trained), indent=2)
            partial.mkdir()
            write(partial)
            (partial / MANIFEST).write_text(described)
            for file in partial.iterdir():
                with file.open("r+b") as stream:
                    os.fsync(stream.fileno())
            partial.rename(self.folder)
        finally:
            self._discard(partial)

    def remove(self) -> None:
        """Call this under the lock. It is renamed first, so a kill cannot leave half of it."""
        partial = self._beside("partial")
        self._discard(partial)  # left by a process that was killed
        if self.folder.exists():
            self.folder.rename(partial)
            self._discard(partial)

    @contextmanager
    def locked(self, progress: Progress) -> Iterator[None]:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._beside("lock"))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            progress.note(f"Waiting for another storytool that is building {self.name}.")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def _manifest(self, trained: Path) -> dict[str, object]:
        digest = hashlib.sha256()
        for file in trained_files(trained):
            digest.update(file.read_bytes())
        return {"format": CHECKPOINT_FORMAT, "name": self.name, "built_from": digest.hexdigest()}

    def _beside(self, suffix: str) -> Path:
        return self.folder.with_name(f".{self.folder.name}.{suffix}")

    @staticmethod
    def _discard(folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)


def known_slots() -> list[Slot]:
    """The shipped models, and the trained folders that have a checkpoint."""
    slots = [Slot(name) for name in shipped_names()]
    for folder in sorted(_models_folder().glob("folder-*")):
        try:
            slots.append(Slot(str(_read_manifest(folder)["name"])))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelError(
                f"The checkpoint in {folder} is damaged. Delete that folder."
            ) from error
    return slots


def human_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def _read_manifest(folder: Path) -> dict[str, object]:
    return json.loads((folder / MANIFEST).read_bytes())


def _models_folder() -> Path:
    return user_folder("cache") / "models"
