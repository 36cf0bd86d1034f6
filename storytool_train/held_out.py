"""Know dev and test stories when they turn up in training data, without keeping their text."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from storytool.errors import InputError
from storytool_train.corpus import Ending, Revision, ending_from_row, is_to_end, story_of
from storytool_train.rows import Row, read_rows

KNOWN = Path(__file__).parent / "held_out.txt"
# About two and a half sentences: past any stock opening, and short of where endings differ.
OPENING_LETTERS = 80

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def fingerprint(story: str) -> str:
    """The same for a story in any layout, letter case, spacing or punctuation."""
    opening = re.sub(r"[\W_]+", "", story.casefold())[:OPENING_LETTERS]
    return hashlib.sha256(opening.encode()).hexdigest()[:12]


def fingerprints(files: Sequence[Path]) -> set[str]:
    def of_row(row: Row) -> list[str]:
        return [fingerprint(ending_from_row(row).whole if is_to_end(row) else story_of(row).text)]

    return set(read_rows(files, of_row)) if files else set()


class HeldOut:
    """The stories of KNOWN, and those of `files`."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._fingerprints = {*KNOWN.read_text().split(), *fingerprints(files)}

    def refuse(self, row: Row, example: Revision | Ending) -> None:
        story = example.whole if isinstance(example, Ending) else example.story.text
        if _is_published_for_scoring(row) or fingerprint(story) in self._fingerprints:
            raise InputError("This is a dev or test story. Take it out of the training data.")


def _is_published_for_scoring(row: Row) -> bool:
    """Only the published dev and test files have such an id with several endings."""
    several = "edited_endings" in row or "wrong_ending" in row
    return several and bool(_UUID.fullmatch(str(row.get("story_id"))))
