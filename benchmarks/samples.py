"""The stories to time, and what a system made of them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storytool.read import story_from_record
from storytool.source import Source

Fields = dict[str, Any]
PASSAGE_WORDS = range(150, 301)


@dataclass(frozen=True)
class Sample:
    """`name` begins the names of its saved files."""

    name: str
    stories: Sequence[Fields]
    to_end: bool = False


@dataclass(frozen=True)
class Reply:
    """`finish` is "stop" if the system ended its reply itself."""

    ending: str
    seconds: float
    finish: str = "stop"


def read_stories(files: Iterable[Path]) -> list[Fields]:
    return [record.fields() for file in files for record in Source(str(file)).records()]


def is_passage(story: Fields) -> bool:
    return len(story_from_record(story).text.split()) in PASSAGE_WORDS


def as_lines(rows: Iterable[Fields]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
