"""All that a warm process must have in common with a command, to answer as the command would."""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import storytool

_PACKAGE = Path(storytool.__file__).resolve().parent
# Variables that move the cache, steer a download, or choose the device, the kernels or the threads.
_MATTERS = re.compile(
    r"HOME|STORYTOOL_HOME|XDG_CACHE_HOME|PYTHONPATH|(?i:\w+_PROXY)"
    r"|(HF|HUGGING_?FACE|SSL|CUDA|BNB|(PY)?TORCH|ATEN|G?OMP|MKL|ONEDNN|DNNL|FBGEMM|LD)_\w+"
)
_NAMES_PATHS = re.compile(r"_(HOME|CACHE|FILE|DIR)$|PATH$")


def identity(model: Path, device: str) -> str:
    """`model` is a trained folder."""
    # Installing or removing any library changes the time of its folder.
    libraries = [folder for folder in sys.path if _holds_libraries(folder)]
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else None
    facts = (
        (storytool.__version__, sys.prefix, sys.version, model, device, cores),
        sorted(_variables().items()),
        [*map(_stamp, [*libraries, *_files(_PACKAGE), *_files(model)])],
    )
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def environment() -> dict[str, str]:
    """This process's, to the same effect in another working directory."""
    variables = os.environ | _variables()
    if not _holds_libraries(root := str(_PACKAGE.parent)):
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [root, variables.get("PYTHONPATH")]))
    return variables


def _variables() -> dict[str, str]:
    return {
        name: os.pathsep.join(map(_absolute, value.split(os.pathsep)))
        if _NAMES_PATHS.search(name)
        else value
        for name, value in os.environ.items()
        if _MATTERS.fullmatch(name)
    }


def _absolute(path: str) -> str:
    # The hub's client expands variables itself.
    return path if path[:1] in ("", "~", "$") else str(Path(path).absolute())


def _holds_libraries(folder: str) -> bool:
    return folder.endswith(("site-packages", "dist-packages"))


def _files(top: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        yield from (f"{folder}/{name}" for name in sorted(names))


def _stamp(path: str) -> tuple[str, int, int] | None:
    with suppress(OSError):
        found = os.stat(path)  # noqa: PTH116  # a Path for each would double the time
        return path, found.st_mtime_ns, found.st_size
    return None
