"""The command."""

import shlex
from functools import cache
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.ours import default_settings
from benchmarks.peer import BOTH_MODES, Peer
from benchmarks.rows import Bench, Line
from benchmarks.samples import Sample, is_passage, read_stories
from storytool.errors import StorytoolError
from storytool.show import print_note, print_table

DATA = Path(__file__).parents[1] / "storytool_train/data"
# Memory is last of the CPU's rows, as it is the peak of them all.
ROWS = ("short", "passage", "batch", "end", "skeleton", "cold", "help", "memory", "gpu")


def _files(name: str, *defaults: str, help: str) -> Any:
    paths = [DATA / one for one in defaults]
    return click.option(name, multiple=True, default=paths, type=Path, metavar="FILE", help=help)


def _count(name: str, default: int, help: str) -> Any:
    return click.option(name, default=default, type=click.IntRange(1), show_default=True, help=help)


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option("--peer", default="", metavar="COMMAND", help="The program to compare with.")
@click.option("--model", default="default", metavar="NAME", help="As for storytool.")
@_files("--short", "dev/short.jsonl", "test/short.jsonl", help="Short stories. Repeatable.")
@_files("--passages", "dev/prose.jsonl", help="Prose; only that of 150 to 300 words is taken.")
@_files("--endings", "dev/endings.jsonl", help="Stories to end.")
@_count("--short-count", 20, "Short stories for the peer, and for one process each.")
@_count("--passage-count", 8, "Passages.")
@_count("--end-count", 20, "Stories to end.")
@_count("--batch-count", 200, "Short stories in the batch.")
@_count("--cold-count", 3, "Cold starts.")
@click.option("--save", type=Path, metavar="DIR", help="Keep the stories and all outputs here.")
@click.option("--reuse", is_flag=True, help="Take the peer's replies from DIR, where it has them.")
def main(
    rows: tuple[str, ...], peer: str, model: str, save: Path | None, reuse: bool, **options: Any
) -> None:
    """Time storytool beside a peer, and print the table. With no rows named, it has them all.

    \b
    Example:
      python -m benchmarks short batch --peer "python peer.py model.gguf" --save runs/speed
    """
    if reuse and not save:
        raise click.UsageError("--reuse needs the --save DIR of an earlier run.")

    @cache
    def sample(name: str) -> Sample:
        stories = read_stories(
            options[{"passage": "passages", "end": "endings"}.get(name, "short")]
        )
        if name == "passage" and not (stories := list(filter(is_passage, stories))):
            raise click.ClickException("No passage has 150 to 300 words. Give other --passages.")
        return Sample(name, stories[: options[f"{name}_count"]], to_end=name == "end")

    lines: list[Line] = []
    with TemporaryDirectory() as scratch, default_settings():
        folder = save or Path(scratch)
        rival = Peer("peer", shlex.split(peer), BOTH_MODES, folder, reuse)
        bench = Bench(model, rival, sample, options["cold_count"])
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for row in filter((rows or ROWS).__contains__, ROWS):
                print_note(f"Measuring: {row}.")
                lines += getattr(bench, row)()
        except (StorytoolError, CalledProcessError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            if lines:  # they were dear, whatever came after
                print_table([[name.upper() for name in Line._fields], *lines])
    if reuse:
        print_note(f"The peer's times are from an earlier run, where {save} had them.")


if __name__ == "__main__":
    main()
