"""From a command's files and change options to stories."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from storytool.errors import InputError
from storytool.locate import locate_replacements, locate_sentences, story_since
from storytool.manuscript import Manuscript, read_earlier, read_file
from storytool.read import Record, parse_records, read_text
from storytool.story import Story

_PROSE_SUFFIXES = (".txt", ".md", ".markdown")
_NAME_A_CHANGE = "--replace OLD --with NEW, --sentence N --with NEW, or --since EARLIER"


@dataclass(frozen=True)
class Prose:
    manuscript: Manuscript
    story: Story


def read_manuscript(files: Sequence[str]) -> Manuscript:
    if not files and sys.stdin.isatty():
        raise click.UsageError("Give a FILE, or pipe a story in.")
    names = ["standard input" if name == "-" else name for name in files or "-"]
    parts = [
        read_text(sys.stdin.buffer, name) if file == "-" else read_file(name)
        for file, name in zip(files or "-", names, strict=True)
    ]
    return Manuscript(names, parts)


def read_input(
    *,
    files: Sequence[str],
    olds: Sequence[str],
    numbers: Sequence[int],
    news: Sequence[str],
    everywhere: bool,
    since: str | None,
    form: str | None,
) -> Prose | list[Record]:
    ways = bool(olds) + bool(numbers) + (since is not None)
    if ways > 1:
        raise click.UsageError(f"Name the change in just one way: {_NAME_A_CHANGE}.")
    if len(news) != len(olds) + len(numbers):
        raise click.UsageError("Each --replace or --sentence needs one --with, and the reverse.")
    if everywhere and not olds:
        raise click.UsageError("--all goes with --replace.")
    if ways and form == "json":
        raise click.UsageError(
            "JSON names its own change. Drop the change option or --format json."
        )
    if not ways and form == "prose":
        raise click.UsageError(f"Name the change to the prose: {_NAME_A_CHANGE}.")
    manuscript = read_manuscript(files)
    if not ways:
        return _records(manuscript, may_be_prose=form is None)

    text = manuscript.text
    if not text.strip():
        raise InputError(f"{manuscript.names[0]} is empty. Give it a story.")
    if since is not None:
        return Prose(manuscript, story_since(read_earlier(since, files or "-"), text))
    if numbers:
        changes = locate_sentences(text, zip(numbers, news, strict=True))
    else:
        pairs = zip(olds, news, strict=True)
        changes = locate_replacements(text, pairs, everywhere=everywhere, place=manuscript.place)
    return Prose(manuscript, Story(text, changes))


def _records(manuscript: Manuscript, *, may_be_prose: bool) -> list[Record]:
    records = []
    for name, text in zip(manuscript.names, manuscript.parts, strict=True):
        named_as_prose = Path(name).suffix.lower() in _PROSE_SUFFIXES
        if may_be_prose and named_as_prose and not text.lstrip().startswith(("{", "[")):
            raise click.UsageError(f"Name the change to the prose: {_NAME_A_CHANGE}.")
        found = parse_records(text, name)
        records += [one.in_file(name) for one in found] if len(manuscript.parts) > 1 else found
    return records
