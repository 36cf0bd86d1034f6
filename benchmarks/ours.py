"""Time whole `storytool` processes, as a script would meet them."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.samples import Fields, Reply, as_lines
from storytool.progress import Progress
from storytool.settings import user_folder
from storytool.warm import launch
from storytool.warm.client import Client

STORYTOOL = ("-m", "storytool")
# In no sample, so that nothing it leaves in a cache can help a story that is timed.
_WARM_UP = {
    "text": "Ines rowed across the lake before breakfast. The oars dripped, and her arms ached.",
    "old": "rowed across",
    "new": "cycled round",
}


@dataclass(frozen=True)
class Run:
    replies: list[Reply]
    passes_a_story: float | None

    @property
    def seconds(self) -> list[float]:
        return [reply.seconds for reply in self.replies]


@contextmanager
def default_settings() -> Iterator[None]:
    """A home with the user's checkpoints and none of their settings, for all that runs within."""
    cache = user_folder("cache").absolute()
    cache.mkdir(parents=True, exist_ok=True)
    launch.stop()  # the user's own would be a second backbone
    with TemporaryDirectory() as home:
        Path(home, "cache").symlink_to(cache)
        # An installed package is compiled once, and not by every command.
        for name in list(os.environ):
            if name.startswith("STORYTOOL_") or name == "PYTHONDONTWRITEBYTECODE":
                del os.environ[name]
        os.environ["STORYTOOL_HOME"] = home
        try:
            yield
        finally:
            launch.stop()


def time_python(
    *arguments: str, stdin: str = "", status: int = 0, **variables: str
) -> tuple[float, str]:
    """How long the whole process took, and what it printed."""
    command, environment = [sys.executable, *arguments], os.environ | variables
    began = time.perf_counter()
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env=environment
    )
    seconds = time.perf_counter() - began
    if done.returncode != status:
        raise click.ClickException(f"python {' '.join(arguments)} failed: {done.stderr.strip()}")
    return seconds, done.stdout


class Ours:
    def __init__(self, model: str, device: str) -> None:
        self._flags = "--json", "--model", model, "--device", device
        self._client = Client(model=model, device=device, warm=True)
        self.peak_bytes: int | None = None

    def run(self, command: str, stories: Sequence[Fields], *, as_batch: bool = False) -> Run:
        """A process for each story, or one for all, whose time they then share equally."""
        self.warm_up()
        before = self._passes()
        groups = [stories] if as_batch else [[story] for story in stories]
        replies = [reply for group in groups for reply in self.process(command, group)]
        after = self._passes()
        self._note_memory()
        return Run(replies, None if before is None else (after - before) / len(stories))

    def process(self, command: str, stories: Sequence[Fields]) -> list[Reply]:
        seconds, printed = time_python(*STORYTOOL, command, *self._flags, stdin=as_lines(stories))
        results = map(json.loads, printed.splitlines())
        return [Reply(one.get("ending", ""), seconds / len(stories)) for one in results]

    def warm_up(self) -> None:
        self.process("rewrite", [_WARM_UP])
        if not launch.touch():
            raise click.ClickException("No warm process can run here, so none can be timed.")

    def _passes(self) -> Any:
        return self._client.call("count_passes", progress=Progress())

    def _note_memory(self) -> None:
        with suppress(OSError):  # only Linux has this file
            status = Path(f"/proc/{launch.touch()}/status").read_text()
            (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", status)
            self.peak_bytes = max(self.peak_bytes or 0, 1024 * int(kibibytes))
