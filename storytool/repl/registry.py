"""The one list of commands. Running a line, help, completion and the keys all read it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from textwrap import shorten
from typing import TYPE_CHECKING, Literal

from storytool.errors import InputError

if TYPE_CHECKING:
    from storytool.repl.context import Repl

Run = Callable[["Repl", str], None]
Completes = Literal["branch", "command", "file", "sentence", "setting", "suggestion", "word"]


@dataclass(frozen=True)
class Command:
    """`arguments` are optional if they begin with a bracket. Help is `run`'s docstring."""

    name: str
    arguments: str
    run: Run
    completes: Completes | None
    aliases: tuple[str, ...]
    key: str | None

    @property
    def usage(self) -> str:
        return f"{self.name} {self.arguments}".strip()

    @property
    def topic(self) -> str:
        return self.run.__module__.rpartition(".")[2]

    @property
    def help(self) -> list[str]:
        """Paragraphs, of which the first is the summary."""
        paragraphs = (inspect.getdoc(self.run) or "").split("\n\n")
        return [" ".join(paragraph.split()) for paragraph in paragraphs]

    def __call__(self, repl: "Repl", argument: str) -> None:
        if not self.arguments.startswith("[") and bool(argument) != bool(self.arguments):
            raise InputError(f"Type it as: {self.usage}")
        self.run(repl, argument)


COMMANDS: dict[str, Command] = {}


def command(
    usage: str,
    *,
    completes: Completes | None = None,
    aliases: tuple[str, ...] = (),
    key: str | None = None,
) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        name, _, arguments = usage.partition(" ")
        COMMANDS[name] = Command(name, arguments, run, completes, aliases, key)
        return run

    return register


def lookup(name: str) -> Command | None:
    return next((one for one in COMMANDS.values() if name in (one.name, *one.aliases)), None)


def find_command(name: str) -> Command:
    if found := lookup(name.lower()):
        return found
    nearest = get_close_matches(name.lower(), COMMANDS, n=1)
    cure = f"Did you mean {nearest[0]}?" if nearest else "`help` lists them."
    raise InputError(f'There is no command "{shorten(name, 40, placeholder="…")}". {cure}')


def parse(line: str) -> tuple[str, str]:
    """A command's name and its argument. A line that begins with a number is short for `edit`."""
    if line.lstrip()[:1].isdecimal():
        return "edit", line.strip()
    return first_word(line)


def first_word(text: str) -> tuple[str, str]:
    first, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return first, rest.strip()


def unquoted(text: str) -> str:
    """Arguments need no quotes, but people type them."""
    quoted = len(text) > 2 and text[0] + text[-1] in ('""', "''", "“”")
    return text[1:-1] if quoted else text
