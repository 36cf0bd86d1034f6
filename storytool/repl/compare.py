"""The edits between two texts. Unlike `align`'s, they give the second text to the character."""

import re
from collections.abc import Iterator
from itertools import accumulate

from storytool.align import find_hunks, word_edits
from storytool.story import Edit, apply_edits

# Roughly a sentence with the space after it. Comparing these first keeps long texts cheap.
_PIECE = re.compile(r".+?(?:[.!?][\"'”’]?\s+|\n\s*|\Z)", re.DOTALL)


def edits_between(old: str, new: str) -> list[Edit]:
    return [edit for coarse in _piece_edits(old, new) for edit in finer(coarse)]


def finer(edit: Edit) -> list[Edit]:
    """The same edit word by word, if that loses no change of spacing or quotes."""
    edits = word_edits(edit.old, edit.new)
    exact = apply_edits(edit.old, edits) == edit.new
    return [one.moved(edit.start) for one in edits] if exact else [edit]


def _piece_edits(old: str, new: str) -> Iterator[Edit]:
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    starts = [0, *accumulate(map(len, before))]
    for gone, came in find_hunks(before, after):
        if len(gone) == len(came):
            for i, j in zip(gone, came, strict=True):
                yield Edit.at(starts[i], before[i], after[j])
        else:
            start, end = starts[gone.start], starts[gone.stop]
            yield Edit(start, end, old[start:end], "".join(after[came.start : came.stop]))
