"""An ending's overlap with its reference, by the scorers that *From Plots to Endings* used."""

import shutil
from collections.abc import Sequence

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge

Words = Sequence[str]


def coco_input(texts: Sequence[Words]) -> dict[int, list[str]]:
    return {index: [" ".join(words)] for index, words in enumerate(texts)}


def start_meteor() -> Meteor | None:
    """It is a Java program, which runs until this is let go."""
    return Meteor() if shutil.which("java") else None


def overlap_scores(
    endings: Sequence[Words], references: Sequence[Words], meteor: Meteor | None
) -> dict[str, float | None]:
    """Times 100, as the paper gives them."""
    texts = coco_input(references), coco_input(endings)
    bleus, _ = Bleu(4).compute_score(*texts, verbose=0)
    scores = {f"BLEU-{order}": 100 * bleu for order, bleu in enumerate(bleus, 1)}
    for name, scorer in ("METEOR", meteor), ("ROUGE-L", Rouge()), ("CIDEr", Cider()):
        scores[name] = 100 * scorer.compute_score(*texts)[0] if scorer else None
    return scores
