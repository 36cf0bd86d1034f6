"""Automatic scores of skeletons and rewrites."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sacrebleu
from rapidfuzz.distance import LCSseq

from storytool.align import find_hunks
from storytool.words import folded_words


class Agreement(NamedTuple):
    """How many things were both found and wanted, how many found, and how many wanted."""

    both: int
    found: int
    wanted: int

    @classmethod
    def pooled(cls, parts: Iterable["Agreement"]) -> "Agreement":
        return cls(*map(sum, zip(cls(0, 0, 0), *parts, strict=True)))

    @property
    def precision(self) -> float:
        return self.both / max(1, self.found)

    @property
    def recall(self) -> float:
        return self.both / max(1, self.wanted)

    @property
    def f1(self) -> float:
        return 2 * self.both / max(1, self.found + self.wanted)


def label_agreement(pairs: Iterable[tuple[bool, bool]], label: bool) -> Agreement:
    """Over (predicted, true) pairs, for the words that carry `label`."""
    return Agreement.pooled(
        Agreement(found == wanted == label, found == label, wanted == label)
        for found, wanted in pairs
    )


def label_scores(pairs: Sequence[tuple[bool, bool]]) -> dict[str, float | None]:
    """From 0 to 100, over (blanked, causal) pairs."""
    scores: dict[str, float | None] = {}
    for name, label in ("causal", True), ("background", False):
        agreement = label_agreement(pairs, label)
        scores[f"{name} precision"] = 100 * agreement.precision
        scores[f"{name} recall"] = 100 * agreement.recall
        scores[f"{name} F1"] = 100 * agreement.f1
    return scores


def edit_agreement(original: str, ending: str, references: Sequence[str]) -> Agreement:
    """On which words were taken out and which put in, against the reference that agrees best."""
    found = _edits(original, ending)
    wanted = (_edits(original, reference) for reference in references)
    return max(
        (Agreement((found & one).total(), found.total(), one.total()) for one in wanted),
        key=lambda agreement: (agreement.f1, -agreement.wanted),
    )


def rouge_l(ending: str, references: Sequence[str]) -> float:
    """The F1 of the longest common subsequence of words, against the nearest reference."""
    words = folded_words(ending)
    return max(
        Agreement(LCSseq.similarity(words, other), len(words), len(other)).f1
        for other in map(folded_words, references)
    )


def bleu(endings: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    most = max(map(len, references))
    columns = [[own[i % len(own)] for own in references] for i in range(most)]
    return sacrebleu.corpus_bleu(list(endings), columns).score


def _edits(original: str, ending: str) -> Counter[int | str]:
    new = folded_words(ending)
    edits: Counter[int | str] = Counter()
    for gone, came in find_hunks(folded_words(original), new):
        edits.update([*gone, *new[came.start : came.stop]])
    return edits
