"""Score a model's rewrites, beside the baseline of copying the old ending."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import mean
from typing import Any

import storytool
from storytool.models.interfaces import Sketcher
from storytool.story import Edit
from storytool_train.corpus import references, revision_to, story_of
from storytool_train.evaluation.metrics import (
    Agreement,
    bleu,
    edit_agreement,
    label_scores,
    rouge_l,
)
from storytool_train.evaluation.oracles import Oracle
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


def try_story(
    row: dict[str, Any], *, sketcher: Sketcher | str | None, effort: str, **options: Any
) -> tuple[Line, Outcome]:
    """A `sketcher`, which may be the name of an oracle, takes the place of the model's own."""
    story = story_of(row)
    wanted = references(row, story)
    if isinstance(sketcher, str):
        sketcher = Oracle(story, wanted[0], at_random=sketcher == "random")
    if sketcher:
        options["model"] = replace(options["model"], sketcher=sketcher)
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
    """The first references are compared only with the originals."""
    written = score([replace(one, ending=one.references[0]) for one in outcomes])
    return {
        "model": score(outcomes),
        "copy": score([outcome.copied() for outcome in outcomes]),
        "reference": {name: one for name, one in written.items() if name.endswith(", original")},
    }


def score(outcomes: Sequence[Outcome]) -> Scores:
    """Each from 0 to 100; None where the stories give nothing to measure."""
    scores = label_scores([pair for one in outcomes for pair in one.labels])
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
