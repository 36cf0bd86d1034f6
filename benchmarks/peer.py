"""Another program that does the same work, and the comparison with it.

`COMMAND STORIES.jsonl [--lookup]` prints a line of JSON for each story, in order, with the fields
of a `Reply`. docs/benchmark.md has the whole contract.
"""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.samples import Fields, Reply, Sample, as_lines
from storytool.read import story_from_record

# A rewrite with less than this share of the old ending's words has left some of the story out.
WHOLE_SHARE = 0.8
BOTH_MODES = {"plain": (), "lookup": ("--lookup",)}


@dataclass(frozen=True)
class Comparison:
    """Seconds a story, on the `whole` stories that the peer returned whole in its better mode."""

    ours: float
    theirs: float
    mode: str
    whole: int

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


@dataclass(frozen=True)
class Peer:
    """Its replies are kept in `folder`. With `reuse`, those to the same stories are read back."""

    name: str
    command: Sequence[str]
    modes: Mapping[str, Sequence[str]]
    folder: Path
    reuse: bool

    def replies(self, sample: Sample) -> dict[str, list[Reply]]:
        """By mode. There are none without a command or a saved run."""
        asked = self.folder / f"{sample.name}.stories.jsonl"
        if not asked.exists() or asked.read_text() != as_lines(sample.stories):
            if outdated := sorted(self.folder.glob(f"{sample.name}.*.jsonl")):
                raise click.ClickException(
                    f"{outdated[0]} is of other stories. Give --save another folder."
                )
            asked.write_text(as_lines(sample.stories))
        replies = {}
        for mode, flags in self.modes.items():
            saved = self.folder / f"{sample.name}.{self.name}-{mode}.jsonl"
            if self.reuse and saved.exists():
                replies[mode] = _parse(saved.read_text(encoding="utf-8"), sample)
            elif self.command:
                click.echo(f"Timing {self.name} ({mode}) on {asked.name}.", err=True)
                command = [*self.command, str(asked), *flags]
                printed = subprocess.check_output(command, encoding="utf-8")
                replies[mode] = _parse(printed, sample)
                saved.write_text(printed, encoding="utf-8")
        return replies


def compare(
    sample: Sample,
    ours: Sequence[float],
    replies: Mapping[str, Sequence[Reply]],
    average: Callable[[list[float]], float],
) -> Comparison | None:
    """The peer's better mode is the one that leaves us the smaller lead."""
    found = []
    for mode, theirs in replies.items():
        pairs = [
            (seconds, reply.seconds)
            for story, seconds, reply in zip(sample.stories, ours, theirs, strict=True)
            if _is_whole(reply, story, sample)
        ]
        if pairs:
            mine, other = (average(list(side)) for side in zip(*pairs, strict=True))
            found.append(Comparison(mine, other, mode, len(pairs)))
    return min(found, key=lambda one: one.ratio, default=None)


def _is_whole(reply: Reply, fields: Fields, sample: Sample) -> bool:
    fewest = 1.0
    if not sample.to_end:
        story = story_from_record(fields)
        fewest = WHOLE_SHARE * len(story.ending(story.draft).split())
    return reply.finish == "stop" and len(reply.ending.split()) >= fewest


def _parse(printed: str, sample: Sample) -> list[Reply]:
    try:
        rows = [json.loads(line) for line in printed.split("\n") if line.strip()]
        replies = [Reply(row["ending"], row["seconds"], row["finish"]) for row in rows]
    except (ValueError, KeyError, TypeError):
        replies = []
    if len(replies) != len(sample.stories):
        raise click.ClickException(
            'A peer must print a line of JSON a story, with "ending", "seconds" and "finish".'
        )
    return replies
