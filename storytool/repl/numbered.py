"""A text as numbered sentences, by which the writer names both sentences and suggestions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

from storytool.align import word_edits
from storytool.errors import InputError
from storytool.repl.branch import Wording
from storytool.sentences import split_sentences
from storytool.splice import deletion
from storytool.story import Edit, apply_edits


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
            space = len(edit.old) - len(edit.old.lstrip()) if edit.old.strip() else 0
            groups.setdefault(self.number_at(edit.start + space), []).append(edit)
        return groups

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
