"""Walk a draft of any length in windows that carry the changes and the edits so far."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from storytool.sentences import Sentence
from storytool.words import folded_words, plain_words

# Budgets, in words and punctuation marks. Together they bound a prompt, whatever the text's length.
WINDOW_WORDS = 220
LEAD_WORDS = 70
CHANGE_WORDS = 160
EDIT_WORDS = 70

Item = TypeVar("Item")


@dataclass(frozen=True)
class Window:
    """`sentences` may be edited. `context` is a digest of what came before, with None for a gap."""

    context: tuple[Sentence | None, ...]
    sentences: tuple[Sentence, ...]

    def having_said(self, position: int, text: str) -> "Window":
        """With a sentence's new wording in sight, so that no later one repeats it."""
        return replace(self, context=(*self.context, self.sentences[position].reworded(text)))

    @property
    def size(self) -> int:
        return sum(_size(one) for one in (*self.context, *self.sentences) if one)

    @property
    def removed_words(self) -> set[str]:
        """The words that the changes and edits in sight took out."""
        shown = (*self.context, *self.sentences)
        return {word for sentence in shown if sentence for word in _removed_words(sentence)}


class Walk:
    """Yields windows one by one. Call `revise` between them, and later windows show the edit."""

    def __init__(self, sentences: Iterable[Sentence], *, window_words: int = WINDOW_WORDS) -> None:
        self._sentences = list(sentences)
        self._changed: dict[int, set[str]] = {}
        self._edited: dict[int, set[str]] = {}
        self._spans = list(_cut(self._sentences, window_words))
        self._start = 0

    def __len__(self) -> int:
        return len(self._spans)

    def __iter__(self) -> Iterator[Window]:
        for start, end in self._spans:
            self._start = start
            sentences = tuple(self._sentences[start:end])
            yield Window(self._digest(sentences), sentences)
            for index, sentence in enumerate(sentences, start):
                if sentence.was is not None:
                    self._changed[index] = _removed_words(self._sentences[index])

    def revise(self, position: int, text: str) -> None:
        """Record the new wording of the current window's sentence at `position`."""
        index = self._start + position
        before = self._sentences[index]
        was = before.text if before.was is None else before.was
        self._sentences[index] = replace(before.reworded(text), was=was)
        if before.was is None:
            self._edited[index] = _removed_words(self._sentences[index])

    def _digest(self, window: Sequence[Sentence]) -> tuple[Sentence | None, ...]:
        ahead = {word.folded for sentence in window for word in sentence.words}

        def most_telling(removed: dict[int, set[str]]) -> list[int]:
            # What took out a word that this window still has comes first, then the latest.
            return sorted(removed, key=lambda i: (bool(removed[i] & ahead), i), reverse=True)

        paired = {
            *self._fit(most_telling(self._changed), CHANGE_WORDS),
            *self._fit(most_telling(self._edited), EDIT_WORDS),
        }
        lead = self._fit(range(self._start - 1, -1, -1), LEAD_WORDS)
        digest: list[Sentence | None] = []
        previous = None
        for index in sorted({*paired, *lead}):
            if previous is not None and index > previous + 1:
                digest.append(None)
            sentence = self._sentences[index]
            digest.append(sentence if index in paired else replace(sentence, was=None))
            previous = index
        return tuple(digest)

    def _fit(self, indices: Iterable[int], budget: int) -> Iterator[int]:
        return within(indices, budget, lambda index: _size(self._sentences[index]))


def within(items: Iterable[Item], budget: int, size: Callable[[Item], int]) -> Iterator[Item]:
    """The first items, up to and with the one that spends the budget."""
    for item in items:
        if budget <= 0:
            return
        budget -= size(item)
        yield item


def _cut(sentences: Sequence[Sentence], window_words: int) -> Iterator[tuple[int, int]]:
    """Spans of about equal size, from the first sentence that is changed or may be edited."""
    start = next((i for i, sentence in enumerate(sentences) if _is_live(sentence)), len(sentences))
    sizes = [_size(sentence) for sentence in sentences[start:]]
    share = sum(sizes) / max(1, -(-sum(sizes) // window_words))
    size = 0
    for end, sentence_size in enumerate(sizes, start + 1):
        size += sentence_size
        if size >= share or end == len(sentences):
            yield start, end
            start, size = end, 0


def _is_live(sentence: Sentence) -> bool:
    return sentence.was is not None or sentence.editable


def _size(sentence: Sentence) -> int:
    return len(sentence.words) + len(plain_words(sentence.was or ""))


def _removed_words(sentence: Sentence) -> set[str]:
    removed = set(folded_words(sentence.was or "")) - set(folded_words(sentence.text))
    return {word for word in removed if word[0].isalnum()}
