"""The Reward Manager: how well each ending matches its reference, by a metric's name."""

from collections.abc import Callable, Sequence

from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu import BLEU

from storytool_train.evaluation.overlap import Words, coco_input

Reward = Callable[[Sequence[Words], Sequence[Words]], list[float]]

# Unsmoothed, BLEU-4 would be zero for nearly every ending, and teach nothing.
_BLEU = BLEU(tokenize="none", smooth_method="add-k", effective_order=True)


def _bleu(endings: Sequence[Words], references: Sequence[Words]) -> list[float]:
    return [
        _BLEU.sentence_score(" ".join(ending), [" ".join(reference)]).score / 100
        for ending, reference in zip(endings, references, strict=True)
    ]


def _each(scorer: Rouge | Cider) -> Reward:
    return lambda endings, references: scorer.compute_score(
        coco_input(references), coco_input(endings)
    )[1].tolist()


REWARDS: dict[str, Reward] = {"BLEU-4": _bleu, "ROUGE-L": _each(Rouge()), "CIDEr": _each(Cider())}
