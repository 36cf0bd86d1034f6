"""The table's rows: what each one times, and its target."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from statistics import mean, median
from typing import NamedTuple

from benchmarks.ours import STORYTOOL, Ours, Run, time_python
from benchmarks.peer import Peer, compare
from benchmarks.samples import Fields, Reply, Sample, as_lines
from storytool.warm import launch

NOT_MEASURED = "not measured"
_QUICK_REPEATS = 11
_COMPLETING = {
    "_STORYTOOL_COMPLETE": "bash_complete",
    "COMP_WORDS": "storytool r",
    "COMP_CWORD": "1",
}
_ASK_DEVICE = "from storytool.models.device import choose_device; print(choose_device('auto'))"


class Line(NamedTuple):
    work: str
    measured: str = NOT_MEASURED
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: str = ""
    passes: str = ""


@dataclass
class Bench:
    """Each public method is a row. Rows share the peer's runs, and ours."""

    model: str
    peer: Peer
    sample: Callable[[str], Sample]
    cold_starts: int
    _replies: dict[str, dict[str, list[Reply]]] = field(default_factory=dict)

    def short(self) -> Iterator[Line]:
        yield self._race("one short rewrite, warm", "short", "rewrite", target=3)

    def passage(self) -> Iterator[Line]:
        yield self._race("a passage of 150 to 300 words", "passage", "rewrite", target=4)

    def batch(self) -> Iterator[Line]:
        # The peer takes one story at a time, so its rate on a sample is its rate.
        short, batch = self.sample("short"), self.sample("batch")
        replies = self._peer_replies("short")
        run = self._cpu.run("rewrite", batch.stories, as_batch=True)
        self._save("batch.stories", batch.stories)
        self._save("batch.ours", list(map(asdict, run.replies)))
        alike = replace(run, replies=run.replies[:1] * len(short.stories))
        work = f"{len(batch.stories)} stories as JSON Lines, a story"
        yield _line(work, short, alike, replies, target=5, average=mean)

    def end(self) -> Iterator[Line]:
        yield self._race("end, warm", "end", "end", target=2)

    def skeleton(self) -> Iterator[Line]:
        yield self._race("skeleton, warm", "short", "skeleton", target=6)

    def cold(self) -> Iterator[Line]:
        extras, imports = [], []
        for story in self.sample("batch").stories[: self.cold_starts]:
            imports.append(time_python("-c", "import torch")[0])
            launch.stop()
            (cold,) = self._cpu.process("rewrite", [story])
            extras.append(cold.seconds - self._cpu.run("rewrite", [story]).seconds[0])
        yield _within("a cold rewrite, less a warm one", median(extras), "torch", median(imports))

    def help(self) -> Iterator[Line]:
        def quick(*arguments: str, status: int = 0, **variables: str) -> float:
            times = (
                time_python(*arguments, stdin="", status=status, **variables)
                for _ in range(_QUICK_REPEATS)
            )
            return median(seconds for seconds, _ in times)

        floor = "click", quick("-c", "import click")
        yield _within("--help", quick(*STORYTOOL, "--help"), *floor)
        yield _within("completion", quick(*STORYTOOL, status=0, **_COMPLETING), *floor)
        yield _within("a usage error", quick(*STORYTOOL, "rewrite", "--all", status=2), *floor)

    def gpu(self) -> Iterator[Line]:
        work, target = "one rewrite on a GPU", 10
        if not time_python("-c", _ASK_DEVICE)[1].startswith("cuda"):
            yield Line(work, target=f"at least {target}×")
            return
        launch.stop()
        command = [sys.executable, "-m", "benchmarks.transformers_peer", self.model]
        peer = replace(self.peer, name="transformers", command=command, modes={"plain": ()})
        short = self.sample("short")
        replies, run = peer.replies(short), Ours(self.model, "cuda").run("rewrite", short.stories)
        self._save("short.ours-gpu", list(map(asdict, run.replies)))
        yield _line(work, short, run, replies, target=target)

    def memory(self) -> Iterator[Line]:
        if not self._cpu.peak_bytes:
            self._cpu.run("rewrite", self.sample("passage").stories)
        line, most = Line("peak resident memory on a CPU"), 3
        if peak := self._cpu.peak_bytes:
            line = line._replace(measured=f"{peak / 1e9:.2f} GB", met=_yes(peak <= most * 1e9))
        yield line._replace(target=f"at most {most} GB")

    @cached_property
    def _cpu(self) -> Ours:
        time_python(*STORYTOOL, "models", "pull", self.model)  # building is not what is measured
        return Ours(self.model, "cpu")

    def _race(self, work: str, name: str, command: str, *, target: int) -> Line:
        sample, replies = self.sample(name), self._peer_replies(name)
        run = self._cpu.run(command, sample.stories)
        if command != "skeleton":
            self._save(f"{name}.ours", list(map(asdict, run.replies)))
        return _line(work, sample, run, replies, target=target)

    def _peer_replies(self, name: str) -> dict[str, list[Reply]]:
        if name not in self._replies:
            self._replies[name] = self.peer.replies(self.sample(name))
        return self._replies[name]

    def _save(self, name: str, rows: Sequence[Fields]) -> None:
        (self.peer.folder / f"{name}.jsonl").write_text(as_lines(rows))


def _line(
    work: str,
    sample: Sample,
    run: Run,
    replies: dict[str, list[Reply]],
    *,
    target: int,
    average: Callable[[list[float]], float] = median,
) -> Line:
    passes = "" if run.passes_a_story is None else f"{run.passes_a_story:.1f}"
    line = Line(work, _time(average(run.seconds)), target=f"at least {target}×", passes=passes)
    if not (found := compare(sample, run.seconds, replies, average)):
        return line._replace(against="no story whole" if replies else NOT_MEASURED)
    return line._replace(
        measured=_time(found.ours),
        against=f"{_time(found.theirs)} ({found.mode}, {found.whole}/{len(sample.stories)} whole)",
        ratio=f"{found.ratio:.1f}×",
        met=_yes(found.ratio >= target),
    )


def _within(work: str, seconds: float, library: str, floor: float, most: int = 3) -> Line:
    against, ratio = f"{_time(floor)} (import {library})", seconds / floor
    return Line(
        work, _time(seconds), against, f"{ratio:.1f}×", f"at most {most}×", _yes(ratio <= most)
    )


def _time(seconds: float) -> str:
    return f"{seconds:.3f} s"


def _yes(met: bool) -> str:
    return "yes" if met else "no"
