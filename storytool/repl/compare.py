"""The edits between two texts. Unlike `align`'s, they give the second text to the character."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, product

from rapidfuzz import fuzz

from storytool.align import find_hunks, word_edits
from storytool.story import Edit, apply_edits

# Roughly a sentence with the space after it. Comparing these first keeps long texts cheap.
_PIECE = re.compile(r".+?(?:[.!?][\"'”’]?\s+|\n\s*|\Z)", re.DOTALL)
# Where sentences were both cut and reworded, the likest are paired, if there are not too many.
_ALIKE, _MOST_PAIRS = 60, 400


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

    def paired(i: int, j: int) -> Iterator[Edit]:
        was, now = before[i].rstrip(), after[j].rstrip()
        yield Edit.at(starts[i], was, now)
        yield Edit.at(starts[i] + len(was), before[i][len(was) :], after[j][len(now) :])

    def unlike(gone: range, came: range) -> Iterator[Edit]:
        pairs = product(gone, came) if len(gone) * len(came) <= _MOST_PAIRS else ()
        likeness, i, j = max(
            ((fuzz.ratio(before[i], after[j]), i, j) for i, j in pairs), default=(0, 0, 0)
        )
        if likeness >= _ALIKE:
            yield from unlike(range(gone.start, i), range(came.start, j))
            yield from paired(i, j)
            yield from unlike(range(i + 1, gone.stop), range(j + 1, came.stop))
        elif len(gone) == len(came):
            yield from chain(*map(paired, gone, came))
        else:
            start, end = starts[gone.start], starts[gone.stop]
            yield Edit(start, end, old[start:end], "".join(after[came.start : came.stop]))

    for hunk in find_hunks(before, after):
        yield from (edit for edit in unlike(*hunk) if edit.old != edit.new)
