"""Locate the change: from the ways a writer can name it to edits of the text."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from storytool.align import find_hunks, word_edits
from storytool.errors import InputError
from storytool.sentences import Sentence, split_sentences
from storytool.splice import deletion
from storytool.story import Edit, Story, apply_edits, invert_edits
from storytool.words import plain

# Turns an offset into a line number for a message.
Placer = Callable[[int], str]

_ANY_SPELLING = {" ": r"\s+", "'": "['‘’]", '"': '["“”]'}
_LETTER = r"[^\W_]"


def locate_replacements(
    text: str,
    replacements: Iterable[tuple[str, str]],
    *,
    everywhere: bool = False,
    place: Placer | None = None,
) -> tuple[Edit, ...]:
    """Each OLD must occur once or, with `everywhere`, at least once as whole words."""
    place = place or (lambda offset: str(text.count("\n", 0, offset) + 1))
    changes = []
    for old, new in replacements:
        spans = _occurrences(text, old, everywhere)
        if not spans:
            raise InputError(f"{_quoted(old)} is not in the text.{_nearest(text, old, place)}")
        if len(spans) > 1 and not everywhere:
            lines = ", ".join(dict.fromkeys(place(start) for start, _ in spans[:5]))
            more = ", …" * (len(spans) > 5)
            raise InputError(
                f"{_quoted(old)} occurs {len(spans)} times (line {lines}{more}). "
                "Quote more of the text, or replace every one with --all."
            )
        changes += [_change(text, start, end, new) for start, end in spans]
    return _in_order(changes)


def locate_sentences(text: str, replacements: Iterable[tuple[int, str]]) -> tuple[Edit, ...]:
    """Sentences are numbered from 1."""
    sentences = list(split_sentences(text))
    changes = []
    for number, new in replacements:
        if not 1 <= number <= len(sentences):
            raise InputError(
                f"There is no sentence {number}: the text has {len(sentences)}. "
                "`storytool sentences FILE` numbers them."
            )
        changes.append(_change(text, sentences[number - 1].start, sentences[number - 1].end, new))
    return _in_order(changes)


def story_since(earlier: str, draft: str) -> Story:
    """The changes by which `earlier` became `draft`. New wrapping or quote styles are none.

    A sentence that the writer reworked is theirs, whole. But where they only made a swap that
    they made elsewhere too, such as a new name, the rest of the sentence may still follow.
    """
    undos = list(_undone_sentences(earlier, draft))
    swaps = [word_edits(undo.old, undo.new) if undo.old and undo.new else [] for undo in undos]
    counts = Counter(pair for edits in swaps for pair in {(one.old, one.new) for one in edits})
    finer = []
    for undo, edits in zip(undos, swaps, strict=True):
        repeated = edits and all(counts[one.old, one.new] > 1 for one in edits)
        finer += [edit.moved(undo.start) for edit in edits] if repeated else [undo]
    return Story(apply_edits(draft, finer), tuple(invert_edits(finer)), changes_made=True)


def _undone_sentences(earlier: str, draft: str) -> Iterator[Edit]:
    before, after = list(split_sentences(earlier)), list(split_sentences(draft))

    def undo(new: Sequence[Sentence], old: Sequence[Sentence], index: int) -> Edit:
        was = " ".join(sentence.text for sentence in old)
        if new:
            return Edit.at(new[0].start, draft[new[0].start : new[-1].end], was)
        return Edit.at(after[index - 1].end, "", f" {was}") if index else Edit.at(0, "", f"{was} ")

    for gone, came in find_hunks([one.text for one in before], [one.text for one in after]):
        if len(gone) == len(came):
            yield from (undo([after[j]], [before[i]], j) for i, j in zip(gone, came, strict=True))
        else:
            yield undo(after[came.start : came.stop], before[gone.start : gone.stop], came.start)


def _occurrences(text: str, old: str, whole_words_only: bool) -> list[tuple[int, int]]:
    if not old.strip():
        raise InputError("The old text is empty. Quote the words that are to change.")
    core = "".join(
        _ANY_SPELLING.get(character)
        or f"(?:{re.escape(character)}|{re.escape(unicodedata.normalize('NFD', character))})"
        for character in plain(old)
    )
    pattern = r"\s" * old[0].isspace() + core + r"\s" * old[-1].isspace()
    # "Ann" is not in "Anna", nor "Don" in "Don't"; but "Ann" is in "Ann's".
    opening = rf"(?<!{_LETTER})(?<!{_LETTER}['’])" * old[0].isalnum()
    closing = rf"(?!{_LETTER}|['’]t\b)" * old[-1].isalnum()
    spans = [match.span() for match in re.finditer(opening + pattern + closing, text)]
    if whole_words_only:
        return spans
    return spans or [match.span() for match in re.finditer(pattern, text)]


def _change(text: str, start: int, end: int, new: str) -> Edit:
    return Edit(start, end, text[start:end], new) if new else deletion(text, start, end)


def _in_order(changes: Iterable[Edit]) -> tuple[Edit, ...]:
    ordered: list[Edit] = []
    for change in sorted(changes, key=lambda change: change.start):
        shared = max(0, ordered[-1].end - change.start) if ordered else 0
        if change.old[:shared].strip():
            raise InputError(
                f"The changes to {_quoted(ordered[-1].old)} and {_quoted(change.old)} overlap. "
                "Make them one change."
            )
        # Neighbouring deletions may both claim the space between them.
        ordered.append(Edit.at(change.start + shared, change.old[shared:], change.new))
    return tuple(ordered)


def _nearest(text: str, old: str, place: Placer) -> str:
    from rapidfuzz import fuzz, process

    sentences = {sentence.start: sentence.text for sentence in split_sentences(text)}
    found = process.extract(
        plain(old), sentences, scorer=fuzz.WRatio, processor=str.lower, score_cutoff=60, limit=3
    )
    near = [
        f"on line {place(start)}: {_quoted(sentence)}"
        for sentence, score, start in found
        if score >= found[0][1] - 5
    ]
    return f" The nearest is {', then '.join(near)}" if near else ""


def _quoted(text: str) -> str:
    return f'"{textwrap.shorten(text[:200], 90, placeholder="…")}"'
