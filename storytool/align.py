"""Compare two wordings by their longest common subsequence of words."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from storytool.story import Edit
from storytool.words import Word, find_phrase, split_words


class Hunk(NamedTuple):
    """The old words at indices `old` give way to the new words at indices `new`."""

    old: range
    new: range


def find_hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    hunks = []
    for equal, group in groupby(_lcs().opcodes(old, new), key=lambda step: step.tag == "equal"):
        if not equal:
            first, *_, last = list(group) * 2
            hunks.append(
                Hunk(range(first.src_start, last.src_end), range(first.dest_start, last.dest_end))
            )
    return hunks


def locked_runs(words: Sequence[Word]) -> list[range]:
    runs = (list(run) for _, run in groupby(range(len(words)), key=lambda i: words[i].locked))
    return [range(run[0], run[-1] + 1) for run in runs if words[run[0]].locked]


def hunks_around_locks(words: Sequence[Word], new: Sequence[str]) -> list[Hunk] | None:
    """Hunks that leave every locked word alone, or None if `new` has lost one."""
    old = [word.plain for word in words]
    runs = locked_runs(words)
    phrases = [old[run.start : run.stop] for run in runs]
    hunks: list[Hunk] = []
    old_done = new_done = 0

    def compare(old_stop: int, new_stop: int) -> None:
        for gone, came in find_hunks(old[old_done:old_stop], new[new_done:new_stop]):
            hunks.append(Hunk(_moved(gone, old_done), _moved(came, new_done)))

    for index, run in enumerate(runs):
        places = {
            place: _lcs().similarity(old[old_done : run.start], new[new_done:place])
            + _lcs().similarity(old[run.stop :], new[place + len(run) :])
            for place in find_phrase(new, phrases[index], new_done)
            # Nothing may come before a sentence's locked opening.
            if (run.start or not place) and _holds(new, phrases[index + 1 :], place + len(run))
        }
        if not places:
            return None
        place = max(places, key=places.__getitem__)
        compare(run.start, place)
        old_done, new_done = run.stop, place + len(run)
    compare(len(old), len(new))
    return hunks


def hunk_edit(
    hunk: Hunk, text: str, old: Sequence[Word], wording: str, new: Sequence[Word]
) -> Edit:
    """The smallest edit of `text`, whose words are `old`, that brings in a hunk of `wording`."""
    start, end = _between_neighbours(hunk.old, old)
    came = wording[slice(*_between_neighbours(hunk.new, new))]
    gone = text[start:end]
    # Space that both sides have stays out of the edit, so that line wraps survive.
    lead, trail = len(gone) - len(gone.lstrip()), len(gone) - len(gone.rstrip())
    keep_trail_only = not came.strip() and "\n" in gone[len(gone) - trail :] and gone.strip()
    if lead and came[:1].isspace() and not keep_trail_only:
        start, gone, came = start + lead, gone[lead:], came.lstrip()
    if gone[-1:].isspace() and came[-1:].isspace():
        gone, came = gone.rstrip(), came.rstrip()
    return Edit.at(start, gone, came)


def word_edits(text: str, wording: str) -> list[Edit]:
    """Word by word, the edits that turn `text` into `wording`, spacing and quote style aside."""
    old, new = split_words(text), split_words(wording)
    hunks = find_hunks([word.plain for word in old], [word.plain for word in new])
    return [hunk_edit(hunk, text, old, wording, new) for hunk in hunks]


def _between_neighbours(indices: range, words: Sequence[Word]) -> tuple[int, int]:
    if not words:
        return 0, 0
    start = words[indices.start - 1].end if indices.start else words[0].start
    return start, words[indices.stop].start if indices.stop < len(words) else words[-1].end


def _holds(words: Sequence[str], phrases: Sequence[Sequence[str]], start: int) -> bool:
    for phrase in phrases:
        place = next(find_phrase(words, phrase, start), None)
        if place is None:
            return False
        start = place + len(phrase)
    return True


def _moved(indices: range, distance: int) -> range:
    return range(indices.start + distance, indices.stop + distance)


def _lcs() -> Any:
    # Imported late, as most commands leave all aligning to the warm process.
    from rapidfuzz.distance import LCSseq

    return LCSseq
