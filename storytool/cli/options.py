"""The options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from storytool.settings import DEFAULT_FREEDOM, DEVICES

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


files_argument = click.argument("files", nargs=-1, type=click.Path(allow_dash=True, readable=False))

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
        metavar="EARLIER",
        help="Prose: carry forward what changed since this file or git revision.",
    ),
    click.option(
        "--format",
        "form",
        type=click.Choice(["json", "prose"]),
        help="What the input is. A change option implies prose.",
    ),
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

sketch_options = _together(
    click.option("--keep", multiple=True, metavar="TEXT", help="These words stay. Repeatable."),
    click.option(
        "--blank",
        multiple=True,
        metavar="TEXT",
        help="These words go and do not come back. Repeatable.",
    ),
    freedom_option,
    click.option(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="Varies whatever is sampled: only the alternatives of rewrite -n.",
    ),
    model_options,
    click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each story."),
)
