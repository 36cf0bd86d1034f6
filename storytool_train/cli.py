"""The `storytool-train` command."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from storytool import __version__
from storytool.cli.group import Commands, command_progress
from storytool.cli.options import device_option, effort_option, freedom_option, model_options
from storytool.errors import InputError, StorytoolError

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
    if not all(map(find_spec, ("accelerate", "pydantic", "sacrebleu"))):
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
    from storytool_train.launch import train

    train(loaded, out, [*folders, Path()], device, command_progress())


@main.command()
@_stories_argument
@_limit_option
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the rewrites here, as JSON Lines.",
)
@freedom_option
@effort_option
@model_options
def evaluate(stories: Path, limit: int | None, save: Path | None, **options: Any) -> None:
    """Score a model on STORIES, which have references, beside the copy baseline.

    \b
    Example:
      storytool-train evaluate storytool_train/data/dev/short.jsonl --model runs/first/model
    """
    from storytool.show import print_table
    from storytool_train.corpus import read_scored_rows
    from storytool_train.evaluate import score, try_story

    if save and save.exists() and save.samefile(stories):
        raise InputError("--save would overwrite the stories. Name another file.")
    rows, progress, outcomes = read_scored_rows(stories, limit), command_progress(), []
    with ExitStack() as stack:
        saved = stack.enter_context(save.open("w", encoding="utf-8")) if save else None
        for done, row in enumerate(rows, 1):
            rewrite, outcome = try_story(row, **options, progress=progress)
            outcomes.append(outcome)
            progress.update("Evaluating", done, len(rows))
            if saved:
                print(json.dumps(asdict(rewrite)), file=saved, flush=True)
    ours, copy = score(outcomes), score([outcome.copied() for outcome in outcomes])
    lines = [
        (name, *("-" if one[name] is None else f"{one[name]:.1f}" for one in (ours, copy)))
        for name in ours
    ]
    print_table([(f"{len(rows)} stories", "model", "copy"), *lines])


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
