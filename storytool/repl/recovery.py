"""Unsaved work on disk, so that it outlives the REPL.

Each REPL has a folder of its own, and holds its lock. The system frees the lock when the process
ends, however it ends; so work whose lock can be taken has been left behind.
"""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from storytool.errors import InputError
from storytool.files import replacing
from storytool.repl.branch import Branch, Request, Step
from storytool.repl.work import Saved, Work
from storytool.settings import user_folder
from storytool.story import Edit

FORMAT = 1
_NAME = "work.json"


class Journal:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or _unsaved_folder() / secrets.token_hex(8) / _NAME
        self.recovered = path is not None
        self._lock = FileLock(self.path.with_name("lock"), blocking=False, mode=0o600)
        self._written = b""

    @classmethod
    def left_behind(cls) -> Iterator["Journal"]:
        """Newest first, each locked while it is looked at. `hold` keeps it locked after that."""
        dated = []
        for path in _unsaved_folder().glob(f"*/{_NAME}"):
            with suppress(FileNotFoundError):
                dated.append((path.stat().st_mtime_ns, path))
        for _, path in sorted(dated, reverse=True):
            journal = cls(path)
            with suppress(Timeout), journal._lock:
                if path.exists():
                    yield journal

    def hold(self) -> None:
        self._lock.acquire()

    def release(self) -> None:
        self._lock.release(force=True)

    def read(self) -> Work:
        try:
            fields = json.loads(self.path.read_bytes())
            if fields["format"] > FORMAT:
                raise InputError(f"{self.path} holds unsaved work of a newer storytool. Upgrade.")
            return _work(fields["work"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path} is damaged. Copy any text you want from it, and delete it."
            ) from error

    def write(self, work: Work | None) -> None:
        """Once all is saved there is nothing to keep, and the file goes."""
        if not work or not work.unfinished:
            self.discard()
            return
        content = json.dumps({"format": FORMAT, "work": work}, default=_public_fields).encode()
        if content == self._written:
            return
        if not self._lock.is_locked:
            for folder in self.path.parents[1], self.path.parent:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.hold()
        with replacing(self.path) as file:
            Path(file.name).chmod(0o600)
            file.write(content)
        self._written = content

    def discard(self) -> None:
        if self._lock.is_locked:
            self.path.unlink(missing_ok=True)
            self.release()
            shutil.rmtree(self.path.parent, ignore_errors=True)
        self._written = b""


def _unsaved_folder() -> Path:
    return user_folder("state") / "unsaved"


def _public_fields(value: Any) -> dict[str, Any]:
    return {name: one for name, one in vars(value).items() if not name.startswith("_")}


def _work(fields: dict[str, Any]) -> Work:
    branches = {name: _branch(one) for name, one in fields["branches"].items()}
    saved = {file: Saved(**one) for file, one in fields["saved"].items()}
    if (current := fields["current"]) not in branches:
        raise KeyError(current)
    return Work(fields["title"], branches, current, fields["origin"], fields["opened_text"], saved)


def _branch(fields: dict[str, Any]) -> Branch:
    return Branch(
        fields["text"],
        fields["file"],
        _edits(fields["waiting"]),
        _request(fields["request"]),
        done=list(map(_step, fields["done"])),
        undone=list(map(_step, fields["undone"])),
    )


def _step(fields: dict[str, Any]) -> Step:
    return Step(
        fields["label"],
        _edits(fields["edits"]),
        _edits(fields["dropped"]),
        _edits(fields["added"]),
        _request(fields["before"]),
        _request(fields["after"]),
        tuple(map(tuple, fields["rejected"])),
    )


def _request(fields: dict[str, Any] | None) -> Request | None:
    if fields is None:
        return None
    return replace(Request(**fields), keep=tuple(fields["keep"]), blank=tuple(fields["blank"]))


def _edits(edits: list[dict[str, Any]]) -> tuple[Edit, ...]:
    return tuple(Edit(**edit) for edit in edits)
