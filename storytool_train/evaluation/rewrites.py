"""Score a model's rewrites, beside the baseline of copying the old ending."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import mean
from typing import Any

import storytool
from storytool.story import Edit
from storytool_train.corpus import references, revision_to, story_of
from storytool_train.evaluation.metrics import (
    Agreement,
    bleu,
    edit_agreement,
    label_agreement,
    rouge_l,
)
from storytool_train.labels import label_windows

Line = dict[str, Any]
Scores = dict[str, float | None]


@dataclass(frozen=True)
class Outcome:
    """`labels` pairs the sketcher's blank with the true label, for each word and reference."""

    original: str
    ending: str
    references: list[str]
    labels: list[tuple[bool, bool]]

    def copied(self) -> "Outcome":
        labels = [(False, causal) for _, causal in self.labels]
        return Outcome(self.original, self.original, self.references, labels)


def try_story(row: dict[str, Any], *, effort: str, **options: Any) -> tuple[Line, Outcome]:
    story = story_of(row)
    wanted = references(row, story)
    blanks = {word.start: word.blank for word in storytool.skeleton(story, **options).words}
    rewrite = storytool.rewrite(story, effort=effort, **options)
    labels = [
        (blanks[story.in_input([Edit.at(word.start, word.text, "")])[0].start], label)
        for reference in wanted
        for labelled in label_windows(revision_to(story, reference))
        for sentence, causal in zip(labelled.window.sentences, labelled.causal, strict=True)
        for word, label in zip(sentence.words, causal, strict=True)
        if not word.locked
    ]
    return asdict(rewrite), Outcome(story.ending(story.draft), rewrite.ending, wanted, labels)


def compare(outcomes: Sequence[Outcome]) -> dict[str, Scores]:
    return {"model": score(outcomes), "copy": score([outcome.copied() for outcome in outcomes])}


def score(outcomes: Sequence[Outcome]) -> Scores:
    """Each from 0 to 100; None where the stories give nothing to measure."""
    scores: Scores = {}
    for name, label in ("causal", True), ("background", False):
        agreement = label_agreement((pair for one in outcomes for pair in one.labels), label)
        scores[f"{name} precision"] = 100 * agreement.precision
        scores[f"{name} recall"] = 100 * agreement.recall
        scores[f"{name} F1"] = 100 * agreement.f1
    endings = [one.ending for one in outcomes]
    for name, wanted in (
        ("references", [one.references for one in outcomes]),
        ("original", [[one.original] for one in outcomes]),
    ):
        scores[f"BLEU, {name}"] = bleu(endings, wanted)
        scores[f"ROUGE-L, {name}"] = 100 * mean(map(rouge_l, endings, wanted))
    edits = (edit_agreement(one.original, one.ending, one.references) for one in outcomes)
    scores["edit F1"] = 100 * Agreement.pooled(edits).f1
    harmless = [
        one.ending == one.original for one in outcomes if set(one.references) == {one.original}
    ]
    scores["harmless left alone"] = 100 * mean(harmless) if harmless else None
    return scores
