"""Words with their offsets, and the plain spelling in which models and searches see them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")

_LETTERS = r"(?:[^\W_]|[\u0300-\u036f])+"
# A closing 's is a word of its own, so that a name is the same word in "Tom" and "Tom's".
_WORD = re.compile(rf"{_LETTERS}(?:['’](?![sS]\b){_LETTERS})*|(?<=[\w\u0300-\u036f])['’][sS]\b|\S")


@dataclass(frozen=True)
class Word:
    """A word or a punctuation mark. A locked one must come through a rewrite unchanged."""

    text: str
    start: int
    end: int
    locked: bool = False

    @property
    def plain(self) -> str:
        return plain(self.text)

    @property
    def folded(self) -> str:
        return self.plain.casefold()


def split_words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    matches = _WORD.finditer(text, start, len(text) if end is None else end)
    return [Word(match[0], match.start(), match.end()) for match in matches]


def plain(text: str) -> str:
    """One spelling for all ways of typing a text: single spaces, straight quotes, whole accents."""
    return unicodedata.normalize("NFC", " ".join(text.translate(STRAIGHT_QUOTES).split()))


def plain_words(text: str) -> list[str]:
    return [word.plain for word in split_words(text)]


def folded_words(text: str) -> list[str]:
    return [word.folded for word in split_words(text)]


def spaced_words(words: Sequence[Word]) -> list[str]:
    """Each word in plain spelling, led by a space unless it touches the word before."""
    return [
        word.plain if index and words[index - 1].end == word.start else " " + word.plain
        for index, word in enumerate(words)
    ]


def find_phrase(words: Sequence[str], phrase: Sequence[str], start: int = 0) -> Iterator[int]:
    """Every index, from `start`, at which the words of `phrase` stand in `words`."""
    for index in range(start, len(words) - len(phrase) + 1):
        if words[index] == phrase[0] and list(words[index : index + len(phrase)]) == list(phrase):
            yield index
