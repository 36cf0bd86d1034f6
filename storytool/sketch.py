"""Sketch: turn each word's chance of being causal, and the writer's wishes, into a skeleton."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

from storytool.errors import InputError
from storytool.sentences import Sentence
from storytool.story import Edit, apply_edits
from storytool.words import Word, find_phrase, folded_words

BLANK = "__"

Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Sketch:
    """A sentence, with each word's probability of being causal and whether it is blanked.

    `banned` holds the phrases, in folded case, that its new wording must not bring in.
    """

    sentence: Sentence
    causal: tuple[float, ...]
    blanks: tuple[bool, ...]
    banned: frozenset[Phrase] = frozenset()

    @property
    def doubt(self) -> float:
        """The probability of the likeliest causal word that may be edited."""
        free = (not word.locked for word in self.sentence.words)
        return max(compress(self.causal, free), default=0.0)

    @property
    def blanked_runs(self) -> list[Edit]:
        """The edits of the sentence's text that make its skeleton."""
        return _runs(self.sentence.text, compress(self.sentence.words_in_text, self.blanks))

    @property
    def skeleton(self) -> str:
        return apply_edits(self.sentence.text, self.blanked_runs)


class Steering:
    """What the writer asked of the sketcher. `sentences` is the draft, with kept words locked."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        *,
        keep: Iterable[str],
        blank: Iterable[str],
        freedom: float,
    ) -> None:
        words = [word for sentence in sentences for word in sentence.words]
        kept = {word.start for text in keep for word in _matches(words, text, "keep")}
        self._blanked = {word.start for text in blank for word in _matches(words, text, "blank")}
        if both := [word for word in words if word.start in kept and word.start in self._blanked]:
            raise InputError(f'"{both[0].text}" is both kept and blanked. Choose one.')
        self._phrases = frozenset(tuple(folded_words(text)) for text in blank)
        self._freedom = freedom
        self.sentences = [
            replace(
                sentence,
                words=tuple(replace(w, locked=w.locked or w.start in kept) for w in sentence.words),
            )
            for sentence in sentences
        ]

    def sketch(self, sentence: Sentence, causal: Sequence[float]) -> Sketch:
        blanks = tuple(
            word.start in self._blanked or (not word.locked and self._is_causal(chance))
            for word, chance in zip(sentence.words, causal, strict=True)
        )
        # Each word of a blanked phrase must go, unless the sentence has another use for it.
        going = {word.folded for word in sentence.words if word.start in self._blanked}
        staying = {word.folded for word in sentence.words if word.start not in self._blanked}
        alone = {(word,) for word in going - staying if word[0].isalnum()}
        return Sketch(sentence, tuple(causal), blanks, self._phrases | alone)

    def _is_causal(self, chance: float) -> bool:
        return self._freedom > 0 and chance >= 1 - self._freedom


def blank_out(text: str, blanked: Iterable[Word]) -> str:
    """`text`, with one BLANK for each run of these words."""
    return apply_edits(text, _runs(text, blanked))


def _runs(text: str, blanked: Iterable[Word]) -> list[Edit]:
    runs: list[Edit] = []
    for word in blanked:
        if runs and not text[runs[-1].end : word.start].strip():
            runs[-1] = replace(runs[-1], end=word.end, old=text[runs[-1].start : word.end])
        else:
            touches = text[word.start - 1 : word.start].isalnum()
            runs.append(Edit.at(word.start, word.text, " " * touches + BLANK))
    return runs


def _matches(words: Sequence[Word], text: str, option: str) -> Iterator[Word]:
    phrase = folded_words(text)
    places = find_phrase([word.folded for word in words], phrase) if phrase else ()
    found = [words[place : place + len(phrase)] for place in places]
    found = [match for match in found if not any(word.locked for word in match)]
    if not found:
        raise InputError(f'--{option} "{text}" matches no whole words after the change.')
    return (word for match in found for word in match)
