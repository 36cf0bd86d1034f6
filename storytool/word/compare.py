"""The exact differences between two texts, in whole words, so that the rest keeps its format."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from storytool.align import find_hunks
from storytool.story import Edit

_PARAGRAPHS = re.compile(r".*?\n\n|.+", re.DOTALL)
# A word owns the space before it, or unlike sentences would be matched up by their spaces.
_WORDS = re.compile(r"\n\n| ?\w+(?:['’]\w\w+|['’][^\WsS])*| ?\S|\s")


def differences(old: str, new: str) -> Iterator[Edit]:
    # Paragraphs first, since comparing takes the product of the two lengths.
    for passage in _unlike(_PARAGRAPHS.findall(old), _PARAGRAPHS.findall(new)):
        for edit in _unlike(_WORDS.findall(passage.old), _WORDS.findall(passage.new)):
            space = edit.old.startswith(" ") and edit.new.startswith(" ")
            yield Edit.at(passage.start + edit.start + space, edit.old[space:], edit.new[space:])


def _unlike(old: Sequence[str], new: Sequence[str]) -> Iterator[Edit]:
    starts = [0, *accumulate(map(len, old))]
    for gone, came in find_hunks(old, new):
        if len(gone) == len(came):
            yield from (Edit.at(starts[i], old[i], new[j]) for i, j in zip(gone, came, strict=True))
        else:
            yield Edit.at(
                starts[gone.start], "".join(old[i] for i in gone), "".join(new[j] for j in came)
            )
