"""Table 1 of *Sketch and Customize*: a sketcher's blanks, beside blanking everything."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

import storytool
from storytool.story import Story, apply_edits
from storytool_train.corpus import references, revision_to, story_of
from storytool_train.evaluation.metrics import label_scores
from storytool_train.evaluation.rewrites import Line, Scores
from storytool_train.labels import outside_lcs
from storytool_train.rows import Row

Labels = list[tuple[bool, bool]]


def try_sketches(row: Row, **options: Any) -> tuple[Line, Labels]:
    """Each word's blank and true label: for every reference, in both directions."""

    @cache
    def sketched(text: str, changes: Any) -> list[tuple[str, bool]]:
        words = storytool.skeleton(Story(text, changes), **options).words
        return [(piece, word.blank) for word in words for piece in _basic_words(word.text)]

    story = story_of(row)
    labels: Labels = []
    for reference in references(row, story):
        forward = revision_to(story, reference)
        for one in forward, forward.reversed():
            old = sketched(one.story.text, one.story.changes)
            new = one.story.ending(apply_edits(one.story.draft, one.edits))
            causal = outside_lcs([word for word, _ in old], _basic_words(new))
            labels += zip((blank for _, blank in old), causal, strict=True)
    return {}, labels


def compare_sketches(stories: Sequence[Labels]) -> dict[str, Scores]:
    labels = [pair for story in stories for pair in story]
    return {
        "model": label_scores(labels),
        "blank everything": label_scores([(True, causal) for _, causal in labels]),
    }


def _basic_words(text: str) -> list[str]:
    """As BERT's basic tokenizer splits: lower case, and apart at every punctuation mark."""
    return [
        one for one, _ in BertPreTokenizer().pre_tokenize_str(BertNormalizer().normalize_str(text))
    ]
