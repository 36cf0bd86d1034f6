"""The writer's own changes."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import click

from storytool.errors import InputError
from storytool.locate import locate_replacements
from storytool.read import read_text
from storytool.repl.compare import edits_between, finer
from storytool.repl.context import Repl
from storytool.repl.generation import follow_change
from storytool.repl.numbered import numbered
from storytool.repl.registry import command, first_word, unquoted
from storytool.repl.screen import count
from storytool.story import Edit, check_length


@command("edit N [TEXT]", completes="sentence", aliases=("e",))
def edit(repl: Repl, argument: str) -> None:
    """Change a sentence; the rest follows.

    Without TEXT, the sentence is there for you to edit. The number alone does the same. An empty
    sentence is deleted. If suggestions still wait, they are made again, for both changes.
    """
    choice, line = first_word(argument)
    number = one_number(repl, choice)
    typed = line or _retype(repl, "edit", number, repl.story.line(number))
    change = repl.story.retyped(number, typed)
    if line and change.new != change.old:
        repl.screen.suggestions(repl.story, finer(change))
    _make_change(repl, f"edit {number}", [change])


@command("fix N [TEXT]", completes="sentence")
def fix(repl: Repl, argument: str) -> None:
    """Change a sentence, and nothing else.

    For a typo, or to reword a suggestion yourself. The model is not asked.
    """
    choice, line = first_word(argument)
    number = one_number(repl, choice)
    reword(repl, number, line)
    repl.say_what_waits(f"Sentence {number} is as you typed it.")


@command("delete N", completes="sentence")
def delete(repl: Repl, choice: str) -> None:
    """Cut a sentence; the rest follows."""
    number = one_number(repl, choice)
    change = repl.story.retyped(number, "")
    repl.screen.suggestions(repl.story, [change])
    _make_change(repl, f"delete {number}", [change])


@command("replace OLD with NEW", completes="word")
def replace(repl: Repl, argument: str) -> None:
    """Rename throughout; the rest follows.

    OLD matches whole words, in the same letter case. If it holds the word "with", put it in quotes.
    """
    if not (match := re.fullmatch(r'(".+?"|.+?)\s+with\s+(.+)', argument)):
        raise InputError("Type it as: replace OLD with NEW")
    old, new = map(unquoted, match.groups())
    changes = locate_replacements(repl.branch.text, [(old, new)], everywhere=True)
    repl.screen.note(f'Replaced "{old}" in {count(len(changes), "place")}.')
    _make_change(repl, f"replace {old}", changes)


@command("editor", key="F4")
def editor(repl: Repl, _: str) -> None:
    """Change anything, in $EDITOR.

    What you changed there is carried forward, as with `edit`.
    """
    text, suffix = repl.branch.text, Path(repl.opened.title).suffix
    if not repl.writer.present:
        raise InputError("`editor` needs a terminal. Use `edit N TEXT`.")
    try:
        # As bytes, so that line ends come back as they went.
        saved = click.edit(text.encode(), extension=".md" if suffix == ".md" else ".txt")
    except click.ClickException as error:
        raise InputError(f"{error.message}. Set $EDITOR to your editor's command.") from error
    changes = edits_between(text, read_text(io.BytesIO(saved), "The edited story")) if saved else []
    repl.screen.suggestions(numbered(text), changes)
    _make_change(repl, "editor", changes, exact=False)


def _make_change(repl: Repl, label: str, changes: Sequence[Edit], *, exact: bool = True) -> None:
    if all(change.old == change.new for change in changes):
        repl.screen.note("Nothing changed.")
        return
    check_length(len(repl.branch.text) + sum(change.growth for change in changes))
    repl.branch.change(label, changes, exact=exact)
    follow_change(repl)


def reword(repl: Repl, number: int, line: str = "") -> None:
    """The writer's wording settles any suggestion for the sentence."""
    own = repl.waiting.get(number, [])
    change = repl.story.retyped(
        number, line or _retype(repl, "fix", number, repl.story.line(number, own))
    )
    check_length(len(repl.branch.text) + change.growth)
    across = [
        one for one in repl.branch.waiting if one.start < change.end and change.start < one.end
    ]
    if own or change.old != change.new:
        repl.branch.settle(f"fix {number}", own + across, [change])


def one_number(repl: Repl, choice: str) -> int:
    number, *others = repl.story.choose(choice) or [0]
    if others or not number:
        raise InputError("Give one sentence number, such as 3.")
    return number


def _retype(repl: Repl, name: str, number: int, line: str) -> str:
    otherwise = f"Give the new sentence too: {name} {number} TEXT"
    return repl.writer.text(f"{number}> ", line, otherwise=otherwise)
