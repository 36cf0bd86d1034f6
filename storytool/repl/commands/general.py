"""Settings, help and leaving."""

from itertools import groupby

import click

from storytool.errors import InputError
from storytool.repl.context import Repl
from storytool.repl.registry import COMMANDS, Command, command, find_command, first_word
from storytool.settings import EFFORTS

SETTINGS: dict[str, click.ParamType] = {
    "freedom": click.FloatRange(0, 1),
    "effort": click.Choice(EFFORTS),
    "seed": click.INT,
}


@command("set [NAME VALUE]", completes="setting")
def set_option(repl: Repl, argument: str) -> None:
    """Set freedom, effort or seed.

    freedom, from 0 to 1, is how readily a word is blanked. effort is normal, or high for a slower,
    wider search. seed varies whatever is sampled.
    """
    name, value = first_word(argument)
    if name and name not in SETTINGS:
        raise InputError(f'There is no setting "{name}". There are {", ".join(SETTINGS)}.')
    if value:
        try:
            setattr(repl.suggester, name, SETTINGS[name].convert(value, None, None))
        except click.BadParameter as error:
            raise InputError(f"{name}: {error.message}") from error
    repl.screen.definitions([(one, str(getattr(repl.suggester, one))) for one in SETTINGS])
    if value and repl.work and repl.branch.request:
        repl.screen.note("`rewrite` asks again with these.")


@command("help [COMMAND]", completes="command", aliases=("?", "h"), key="F1")
def show_help(repl: Repl, name: str) -> None:
    """List the commands, or explain one.

    `help all` says what each does.
    """
    if name == "all":
        repl.screen.definitions([(one.usage, one.help[0]) for one in COMMANDS.values()])
    elif name:
        _explain(repl, find_command(name))
    else:
        topics = groupby(COMMANDS.values(), key=lambda one: one.topic)
        rows = [(topic, ", ".join(one.name for one in group)) for topic, group in topics]
        keys = sorted(f"{one.key}={one.name}" for one in COMMANDS.values() if one.key)
        repl.screen.note("`edit 3` changes sentence 3, and storytool suggests what should follow.")
        repl.screen.note("Then `accept` or `review` its suggestions, and `save`.\n")
        repl.screen.definitions([*rows, ("keys", ", ".join(keys))])
        repl.screen.note("\n`help COMMAND` explains one, and `help all` lists them all.")


def _explain(repl: Repl, found: Command) -> None:
    repl.screen.definitions([(found.usage, found.help[0])])
    for paragraph in found.help[1:]:
        repl.screen.note(paragraph)
    if others := [*found.aliases, *filter(None, [found.key])]:
        repl.screen.note(f"Also: {', '.join(others)}", "dim")


@command("quit", aliases=("q", "exit"))
def leave(repl: Repl, _: str) -> None:
    """Leave. So does Ctrl-D.

    Unsaved work is kept, and offered back the next time.
    """
    raise EOFError
