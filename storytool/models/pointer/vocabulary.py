"""Case-folded words and their ids, which each plot extends with its own unknown words."""

from collections import Counter
from collections.abc import Iterable, Sequence

UNKNOWN, START, END = range(3)
# No text can spell these: "<" is always a word of its own.
_CONTROLS = ("<unknown>", "<start>", "<end>")


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.ids = {word: index for index, word in enumerate(words)}

    @classmethod
    def commonest(cls, counts: Counter[str], size: int) -> "Vocabulary":
        return cls([*_CONTROLS, *(word for word, _ in counts.most_common(size - len(_CONTROLS)))])

    def __len__(self) -> int:
        return len(self.words)


class ExtendedVocabulary:
    """A plot's unknown words take the ids after the vocabulary's, so that they can be copied."""

    def __init__(self, known: Vocabulary, plot: Iterable[str]) -> None:
        self.known = known
        self.extra = list(dict.fromkeys(word for word in plot if word not in known.ids))

    def encode(self, words: Iterable[str]) -> list[int]:
        extra = {word: index for index, word in enumerate(self.extra, len(self.known))}
        return [self.known.ids.get(word, extra.get(word, UNKNOWN)) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        size = len(self.known)
        return [
            self.known.words[one] if one < size else self.extra[one - size]
            for one in ids
            if one != END
        ]
