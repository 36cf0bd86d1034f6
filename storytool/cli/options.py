"""The options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from storytool.settings import DEFAULT_FREEDOM, DEVICES, EFFORTS, MAX_RESULTS

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


files_argument = click.argument("files", nargs=-1, type=click.Path(allow_dash=True, readable=False))

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["json", "prose"]),
    help="What the input is, if that is in doubt.",
)

input_options = _together(
    files_argument,
    click.option(
        "--replace", "olds", multiple=True, metavar="OLD", help="Prose: the text that changes."
    ),
    click.option(
        "--sentence",
        "numbers",
        multiple=True,
        type=click.IntRange(1),
        metavar="N",
        help="Prose: the number of the sentence that changes.",
    ),
    click.option(
        "--with",
        "news",
        multiple=True,
        metavar="NEW",
        help="What it becomes. Repeat the pair for several changes.",
    ),
    click.option("--all", "everywhere", is_flag=True, help="Replace OLD wherever it occurs."),
    click.option(
        "--since",
        type=click.Path(readable=False),
        metavar="EARLIER",
        help="Prose: carry forward what changed since this file or git revision.",
    ),
    format_option,
)

freedom_option = click.option(
    "--freedom",
    type=click.FloatRange(0, 1),
    default=DEFAULT_FREEDOM,
    metavar="X",
    help="How readily a word counts as causal.",
)

device_option = click.option(
    "--device", type=click.Choice(DEVICES), default="auto", help="Where the models run."
)

model_options = _together(
    click.option(
        "--model",
        default="default",
        metavar="NAME",
        help="A model's name, or a folder that storytool-train wrote.",
    ),
    device_option,
)

client_options = _together(
    model_options,
    click.option(
        "--warm/--no-warm", default=True, help="Keep the models loaded for the next command."
    ),
)

sketch_options = _together(
    click.option("--keep", multiple=True, metavar="TEXT", help="These words stay. Repeatable."),
    click.option(
        "--blank",
        multiple=True,
        metavar="TEXT",
        help="These words go and do not come back. Repeatable.",
    ),
    freedom_option,
)

count_option = click.option(
    "-n",
    type=click.IntRange(1, MAX_RESULTS),
    default=1,
    metavar="K",
    help="Up to K different results, the best first.",
)

effort_option = click.option(
    "--effort", type=click.Choice(EFFORTS), default="normal", help="high is a slower, wider search."
)

search_options = _together(
    effort_option,
    click.option("--seed", type=int, default=0, metavar="N", help="Varies whatever is sampled."),
)

output_options = _together(
    click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each story."),
    click.option(
        "-o",
        "--output",
        "path",
        type=click.Path(readable=False, allow_dash=True),
        callback=lambda _context, _option, name: None if name in (None, "-") else Path(name),
        metavar="FILE",
        help="Write to this file instead of printing.",
    ),
)

revision_options = _together(
    click.option(
        "-i",
        "--in-place",
        is_flag=True,
        help="Prose: write the result back. A Word file gets tracked changes.",
    ),
    click.option("--diff", is_flag=True, help="Prose: print a diff for patch -p1 or git apply."),
)

_FLAGS = {
    "as_json": "--json",
    "path": "-o",
    "in_place": "-i",
    "diff": "--diff",
    "review": "--review",
    "check": "--check",
}
_RIVALS = (
    ("-i", "-o"),
    ("--diff", "--json"),
    ("--check", "-i"),
    ("--check", "-o"),
    ("--check", "--review"),
)


def refuse_conflicts(options: dict[str, Any]) -> None:
    """An `n` that is merely the user's default gives way where one result is meant."""
    given = {flag for name, flag in _FLAGS.items() if options.get(name)}
    for one, other in _RIVALS:
        if {one, other} <= given:
            raise click.UsageError(f"{one} and {other} do not go together. Drop one.")
    for flag in sorted(given & {"-i", "--review"}):
        if not options["files"] or "-" in options["files"]:
            raise click.UsageError(f"{flag} needs a FILE, and not standard input.")
    files = options["files"]
    if given & {"-i", "--diff"} and len(set(map(os.path.realpath, files))) < len(files):
        raise click.UsageError("A FILE is named twice. Name each once.")
    typed = click.get_current_context().get_parameter_source("n") is ParameterSource.COMMANDLINE
    for flag in sorted(given & {"-i", "--diff", "--review"}):
        if typed and options["n"] > 1:
            raise click.UsageError(f"{flag} is for one result. Drop it, or -n.")
        options["n"] = 1
