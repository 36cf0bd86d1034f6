"""Write a file so that a kill or a full disk leaves the old one whole."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, last_check: Callable[[], None] | None = None) -> Iterator[BinaryIO]:
    """A new file that takes the place, owner and permissions of `path` if the block ends well."""
    if path.exists() and not path.is_file():
        # A device or a pipe has no content to lose, and must stay what it is.
        with path.open("wb") as file:
            yield file
        return
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                _copy_access(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if last_check:
            last_check()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content)


def _copy_access(old: Path, new: Path) -> None:
    # Anyone may keep the group, but only root the owner; Windows has neither.
    for owner in {"group": old.stat().st_gid}, {"user": old.stat().st_uid}:
        with suppress(OSError, AttributeError):
            shutil.chown(new, **owner)
    shutil.copystat(old, new)
    os.utime(new)
