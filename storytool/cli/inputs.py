"""From a command's files and change options to stories."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import click

from storytool.document import Document
from storytool.errors import InputError
from storytool.locate import locate_replacements, locate_sentences, story_since
from storytool.manuscript import Manuscript, read_earlier
from storytool.read import Record
from storytool.source import Source
from storytool.story import Story, check_length

_NAME_A_CHANGE = "--replace OLD --with NEW, --sentence N --with NEW, or --since EARLIER"


@dataclass(frozen=True)
class Prose:
    name: str
    documents: Sequence[Document]
    manuscript: Manuscript
    story: Story


Stories = Prose | Iterator[Record]


def open_sources(files: Sequence[str]) -> list[Source]:
    if not files and sys.stdin.isatty():
        raise click.UsageError("Give a FILE, or pipe a story in.")
    if files.count("-") > 1:
        raise click.UsageError("Standard input can be read only once. Give one -.")
    return [Source(file) for file in files or "-"]


def read_changed(
    *,
    files: Sequence[str],
    olds: Sequence[str],
    numbers: Sequence[int],
    news: Sequence[str],
    everywhere: bool,
    since: str | None,
    form: str | None,
) -> Stories:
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
    sources = open_sources(files)
    if not ways:
        if form == "prose" or (not form and any(map(_is_plainly_prose, sources))):
            raise click.UsageError(f"Name the change to the prose: {_NAME_A_CHANGE}.")
        return _records(sources)

    prose = _read_prose(sources)
    text, place = prose.manuscript.text, prose.manuscript.place
    if since is not None:
        story = story_since(read_earlier(since, files or "-"), text)
    elif numbers:
        story = Story(text, locate_sentences(text, zip(numbers, news, strict=True)))
    else:
        pairs = zip(olds, news, strict=True)
        story = Story(text, locate_replacements(text, pairs, everywhere=everywhere, place=place))
    return replace(prose, story=story)


def read_unfinished(*, files: Sequence[str], form: str | None) -> Stories:
    sources = open_sources(files)
    is_json = form == "json" if form else sources[0].looks_like_json
    return _records(sources) if is_json else _read_prose(sources)


def _is_plainly_prose(source: Source) -> bool:
    return source.named_as_prose and not source.looks_like_json


def _read_prose(sources: Sequence[Source]) -> Prose:
    documents = [source.document() for source in sources]
    manuscript = Manuscript.of(documents)
    name = documents[0].name if len(documents) == 1 else "The manuscript"
    if not manuscript.text.strip():
        raise InputError(f"{name} is empty. Give it a story.")
    check_length(len(manuscript.text), name)
    return Prose(name, documents, manuscript, Story(manuscript.text, ()))


def _records(sources: Sequence[Source]) -> Iterator[Record]:
    if len(sources) == 1:
        yield from sources[0].records()
        return
    for source in sources:
        try:
            yield from (record.in_file(source.name) for record in source.records())
        except InputError as error:
            yield Record(None, source.name, str(error))
