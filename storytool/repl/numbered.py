"""A text as numbered sentences, by which the writer names both sentences and suggestions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from storytool.align import word_edits
from storytool.errors import InputError
from storytool.repl.branch import Wording, in_order
from storytool.sentences import Sentence, split_sentences
from storytool.splice import deletion, splice
from storytool.story import Edit, Story, apply_edits
from storytool.words import Word


class Numbered:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: list[tuple[int, int]] = []
        self.paragraphs: set[int] = set()
        for number, sentence in enumerate(split_sentences(text), 1):
            self.spans.append((sentence.start, sentence.end))
            if sentence.opens_paragraph:
                self.paragraphs.add(number)
        self.numbers = range(1, len(self.spans) + 1)

    def number_at(self, offset: int) -> int:
        return max(bisect_right(self.spans, offset, key=lambda span: span[0]), 1)

    def group(self, edits: Iterable[Edit]) -> dict[int, list[Edit]]:
        """Each edit goes with the sentence in which its first word stands."""
        groups: dict[int, list[Edit]] = {}
        for edit in edits if self.spans else ():
            groups.setdefault(self.number_at(_first_word(edit)), []).append(edit)
        return groups

    def as_suggestions(self, edits: Iterable[Edit]) -> Iterator[Edit]:
        """A cut of whole sentences is one for each, less its space: that depends on which go."""
        for edit in edits:
            if not edit.old.strip() and not edit.new.strip():
                continue
            first, last = self.number_at(_first_word(edit)), self.number_at(edit.end - 1)
            spans = self.spans[first - 1 : last]
            if not edit.new and spans and self.text[spans[0][0] : spans[-1][1]] == edit.old.strip():
                yield from (Edit(start, end, self.text[start:end], "") for start, end in spans)
            else:
                yield edit

    def closing_gaps(self, suggestions: Sequence[Edit]) -> list[Edit]:
        """The edits that make these suggestions."""
        whole = set(self.spans)
        cuts = [one for one in suggestions if not one.new and (one.start, one.end) in whole]
        dropped = [(Sentence((Word(cut.old, cut.start, cut.end),)), "") for cut in cuts]
        return apart([*set(suggestions) - set(cuts), *splice(Story(self.text, ()), dropped)])

    def excerpt(self, number: int, edits: Sequence[Edit] = ()) -> tuple[str, list[Edit]]:
        """A sentence, widened to hold these edits, and the edits with their offsets in it."""
        start, end = self.spans[number - 1]
        if edits:
            start, end = min(start, edits[0].start), max(end, edits[-1].end)
        return self.text[start:end], [edit.moved(-start) for edit in edits]

    def line(self, number: int, edits: Sequence[Edit] = ()) -> str:
        return one_line(apply_edits(*self.excerpt(number, edits)))

    def wording(self, number: int, edits: Sequence[Edit]) -> Wording:
        return self.line(number), self.line(number, edits)

    def retyped(self, number: int, line: str) -> Edit:
        """The edit that makes a sentence read as `line`, keeping its line wraps if it can."""
        start, end = self.spans[number - 1]
        if not line.strip():
            return deletion(self.text, start, end)
        old = self.text[start:end]
        wrapped = apply_edits(old, word_edits(old, line))
        return Edit.at(start, old, wrapped if one_line(wrapped) == one_line(line) else line.strip())

    def choose(self, choice: str) -> list[int]:
        """The numbers that "3", "3-7" or "3 5 9" name."""
        chosen: set[int] = set()
        for part in choice.replace(",", " ").split():
            if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
                raise InputError(f'"{part}" is not a sentence number. Give one such as 3, or 3-7.')
            first, last = sorted((int(match[1]), int(match[2] or match[1])))
            if first not in self.numbers:
                raise InputError(f"There is no sentence {first}: the story has {len(self.spans)}.")
            chosen.update(self.numbers[first - 1 : last])
        return sorted(chosen)


@lru_cache(maxsize=2)
def numbered(text: str) -> Numbered:
    return Numbered(text)


def one_line(text: str) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text).strip(" ")


def apart(edits: Iterable[Edit]) -> list[Edit]:
    """In order, less any that overlaps the one before, as edits of different results may."""
    ordered: list[Edit] = []
    for edit in in_order(edits):
        if not ordered or ordered[-1].end <= edit.start:
            ordered.append(edit)
    return ordered


def _first_word(edit: Edit) -> int:
    return edit.end - len(edit.old.lstrip()) if edit.old.strip() else edit.start
