"""The `storytool-train` command."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from storytool import __version__
from storytool.cli.group import Commands, command_progress
from storytool.cli.options import device_option, effort_option, freedom_option, model_options
from storytool.errors import InputError, StorytoolError

_TRAIN_EXTRA = ("accelerate", "pycocoevalcap", "pydantic", "sacrebleu", "tensorboard")

_stories_argument = click.argument("stories", type=click.Path(dir_okay=False, path_type=Path))
_limit_option = click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Use only the first N stories."
)


@click.group(cls=Commands)
@click.version_option(__version__, message="storytool-train %(version)s")
def main() -> None:
    """Train and evaluate storytool's models.

    \b
    Example:
      storytool-train run default --data corpora --out runs/first
    """
    if not all(map(find_spec, _TRAIN_EXTRA)):
        raise StorytoolError(
            'Training needs the train extra. In the checkout: pip install ".[train]"'
        )


@main.command()
@click.argument("recipe")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The run's folder. If it holds a run, that run is resumed.",
)
@click.option(
    "--data",
    "folders",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder in which to look for the recipe's files. Repeatable.",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override the recipe with a line of TOML. Repeatable.",
)
@device_option
def run(
    recipe: str, out: Path, folders: tuple[Path, ...], overrides: tuple[str, ...], device: str
) -> None:
    """Train by RECIPE, a shipped name or a TOML file. The best model goes to OUT/model.

    \b
    Example:
      storytool-train run default --data corpora --out runs/first --set schedule.minutes=60
    """
    from storytool_train.recipe import load_recipe

    loaded = load_recipe(recipe, overrides)
    # Huge pages for torch: faulting in small ones takes a fifth of a pointer-generator's step.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    from storytool_train.launch import train

    train(loaded, out, [*folders, Path()], device, command_progress())


@main.command()
@_stories_argument
@_limit_option
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the rewrites or endings here, as JSON Lines.",
)
@click.option(
    "--sketcher",
    metavar="NAME",
    help="Rewrites: take the skeletons from another model, or from the reference: lcs or random.",
)
@click.option("--quick", is_flag=True, help="Endings: skip METEOR and the embedding scores.")
@freedom_option
@effort_option
@model_options
def evaluate(
    stories: Path,
    limit: int | None,
    sketcher: str | None,
    save: Path | None,
    quick: bool,
    **options: Any,
) -> None:
    """Score a model's rewrites or endings of STORIES, which have references, beside a baseline.

    \b
    Examples:
      storytool-train evaluate storytool_train/data/dev/short.jsonl --model runs/first/model
      storytool-train evaluate corpora/rocstories/test.jsonl --model runs/pgn/model
    """
    from storytool.show import print_table
    from storytool_train.corpus import read_scored_rows

    if save and save.exists() and save.samefile(stories):
        raise InputError("--save would overwrite the stories. Name another file.")
    rows = read_scored_rows(stories, limit)
    from storytool_train.evaluation.run import evaluate_rows

    progress = command_progress()
    print_table(
        evaluate_rows(rows, options, sketcher=sketcher, save=save, quick=quick, progress=progress)
    )


@main.command()
@_stories_argument
@_limit_option
@freedom_option
@model_options
def sketches(stories: Path, limit: int | None, **options: Any) -> None:
    """Score a model's skeletons of STORIES as Sketch and Customize does.

    \b
    Example:
      storytool-train sketches corpora/timetravel/test.jsonl --model runs/sketcher/model
    """
    from storytool.show import print_table
    from storytool_train.corpus import is_to_end, read_scored_rows

    rows = read_scored_rows(stories, limit)
    if is_to_end(rows[0]):
        raise InputError(f"{stories} holds stories to end. Give stories to rewrite.")
    from storytool_train.evaluation.run import evaluate_sketches

    print_table(evaluate_sketches(rows, options, command_progress()))


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--against", required=True, metavar="NAME", help="The system to test the rest against."
)
def grades(folder: Path, against: str) -> None:
    """Tabulate the blind grades in FOLDER, with paired t-tests.

    \b
    Example:
      storytool-train grades blind --against sandc-0.8
    """
    from storytool.show import print_table
    from storytool_train.evaluation.grades import grade_table

    print_table(grade_table(folder, against))


@main.command()
@_stories_argument
@_limit_option
@model_options
def precision(stories: Path, limit: int | None, model: str, device: str) -> None:
    """Compare a model's loss on STORIES in 8 bits and in 16.

    \b
    Example:
      storytool-train precision storytool_train/data/dev/short.jsonl
    """
    from storytool.models.device import choose_device
    from storytool.show import print_table
    from storytool_train.corpus import read_source
    from storytool_train.precision import compare_precisions
    from storytool_train.recipe import Source

    rows = read_source(Source(files=str(stories), limit=limit), [stories], both_ways=False)
    sixteen, eight = compare_precisions(model, rows, choose_device(device), command_progress())
    lines = [
        (name, f"{loss:.3f}", f"{eight[name]:.3f}", f"{eight[name] / loss - 1:+.2%}")
        for name, loss in sixteen.items()
    ]
    print_table([("nats a window", "16 bits", "8 bits", "difference"), *lines])


@main.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(dir_okay=False, path_type=Path))
def fingerprints(files: tuple[Path, ...]) -> None:
    """Print the hashes by which training knows and refuses the stories of dev and test FILES.

    \b
    Example:
      storytool-train fingerprints corpora/*/dev.jsonl corpora/*/test.jsonl
    """
    from storytool_train import held_out

    click.echo("\n".join(sorted(held_out.fingerprints(files))))
