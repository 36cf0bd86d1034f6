"""A story as the paper has it: a premise, two conditions and an ending. And the way back."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from storytool.align import find_hunks
from storytool.errors import InputError
from storytool.sentences import Sentence, split_sentences
from storytool.windows import Walk, Window
from storytool.words import Word, folded_words, plain

MAX_TOKENS = 300


def check_tokens(count: int) -> None:
    if count > MAX_TOKENS:
        raise InputError(
            f"The story is over this model's limit of {MAX_TOKENS} tokens, some 100 words. "
            "Shorten it, or use the default model."
        )


class WholeWalk(Walk):
    """One window with nothing left out, or a refusal."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._whole = tuple(sentences)
        check_tokens(sum(len(sentence.words) for sentence in self._whole))
        super().__init__(self._whole, window_words=sys.maxsize)

    def __iter__(self) -> Iterator[Window]:
        for window in super().__iter__():
            yield Window(self._whole[: -len(window.sentences)], window.sentences)


@dataclass(frozen=True)
class Fields:
    """The first `given` words of the `window` are the counterfactual, and the rest the ending.

    So what follows the change in its own sentence is part of the ending.
    """

    window: Window
    condition: str
    given: int

    @classmethod
    def of(cls, window: Window) -> "Fields":
        changed = list(takewhile(lambda one: one.was is not None, window.sentences))
        if any(one.was is not None for one in window.sentences[len(changed) :]):
            raise InputError(
                "This model follows one change. Make them one at a time, or use the default model."
            )
        words = _words(changed)
        given = max((count for count, word in enumerate(words, 1) if word.locked), default=0)
        while 0 < given < len(words) and _closes(words[given], words[given - 1]):
            given += 1
        was = " ".join(one.was for one in changed if one.was)
        return cls(window, was.removesuffix(Sentence(words[given:]).text).strip(), given)

    @property
    def premise(self) -> str:
        return " ".join(one.text for one in self.window.context if one)

    @property
    def counterfactual(self) -> Sentence:
        return Sentence(_words(self.window.sentences)[: self.given])

    @property
    def ending(self) -> Sentence:
        return Sentence(_words(self.window.sentences)[self.given :])

    def wordings(self, ending: str) -> Iterator[tuple[int, str]]:
        """A new ending, shared out among the positions of the sentences that may be edited."""
        own = set(self.ending.words)
        tails = {
            position: tail
            for position, one in enumerate(self.window.sentences)
            if (tail := [word.folded for word in one.words if word in own])
        }
        shares = dict(zip(tails, _share_out(ending, list(tails.values())), strict=True))
        for position, sentence in enumerate(self.window.sentences):
            if sentence.editable and position in tails:
                kept = sentence.text[: sentence.words_in_text[-len(tails[position])].start]
                yield position, (kept + shares[position]).strip()
            elif sentence.editable:
                yield position, sentence.text


def _words(sentences: Iterable[Sentence]) -> tuple[Word, ...]:
    return tuple(word for sentence in sentences for word in sentence.words)


def _closes(word: Word, previous: Word) -> bool:
    return word.start == previous.end and not word.text.isalnum()


def _share_out(ending: str, old: Sequence[Sequence[str]]) -> list[str]:
    """Each new sentence goes to an old one, in order, so that the most words are in common."""
    new = [sentence.text for sentence in split_sentences(plain(ending))]
    # For each old sentence: the best score and owners so far, of the ways that end with it.
    ways: list[tuple[float, list[int]]] = [(0, [])] * len(old)
    for place, words in enumerate(map(folded_words, new)):
        before, ways = ways, []
        for owner, other in enumerate(old):
            score, owners = max(before[: owner + 1])
            common = len(other) - sum(len(hunk.old) for hunk in find_hunks(other, words))
            # Where the words do not decide, a sentence takes the place of its own number.
            ways.append((score + common - abs(owner - place) / 100, [*owners, owner]))
    _, owners = max(ways, default=(0, []))
    return [
        " ".join(text for text, owner in zip(new, owners, strict=True) if owner == index)
        for index in range(len(old))
    ]
