"""The shared backbone's losses: sketching, customizing and ending, in two passes over a batch."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from storytool.models.backbone import Backbone
from storytool.models.past import Past
from storytool.models.prompts import Prompts
from storytool.models.sketch_head import SentenceLogits, SketchHead
from storytool.settings import DEFAULT_FREEDOM
from storytool.sketch import Sketch
from storytool_train.examples import Continuing, Example, Rewriting, split_passes
from storytool_train.labels import LabelledWindow
from storytool_train.recipe import CAUSAL_WEIGHT, PASS_TOKENS

# A sentence wrongly left alone spoils a rewrite; a misplaced blank seldom does.
LOSS_WEIGHTS = {"sentences": 3.0, "words": 1.0, "customize": 1.0, "end": 0.4}


# Tokens, each with whether the model is to predict it.
Script = list[tuple[int, bool]]


@dataclass(frozen=True)
class Objective:
    backbone: Backbone
    head: SketchHead
    prompts: Prompts
    causal_weight: float = CAUSAL_WEIGHT
    pass_tokens: int = PASS_TOKENS

    def loss(self, examples: Sequence[Example]) -> Tensor:
        losses = self._losses(examples)
        return torch.stack([LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum()

    @torch.no_grad()
    def scores(self, examples: Sequence[Example]) -> dict[str, float]:
        """The mean loss, and its parts."""
        means: dict[str, float] = defaultdict(float)
        for part in split_passes(examples, self.pass_tokens):
            for name, loss in self._losses(part).items():
                means[name] += loss.item() / len(examples)
        return {"loss": sum(LOSS_WEIGHTS[name] * mean for name, mean in means.items()), **means}

    def _losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """Summed, in nats, by the names in LOSS_WEIGHTS."""
        losses: list[tuple[str, Tensor]] = []
        scripts: list[tuple[str, Past, Script]] = []
        # An ending's last prompt token waits for the second pass, which predicts from it.
        openings = [
            one.tokens if isinstance(one, Rewriting) else one.tokens[:-1] for one in examples
        ]
        readings = self.backbone([(Past(), opening) for opening in openings])
        for example, reading in zip(examples, readings, strict=True):
            if isinstance(example, Continuing):
                scripts.append(("end", reading.past, _script(example.tokens[-1:], example.answer)))
                continue
            logits = self.head(reading.tapped, example.labelled.window, example.prompt)
            losses += _sketch_losses(example.labelled, logits, self.causal_weight)
            if script := _customizer_script(example, logits, self.prompts):
                scripts.append(("customize", reading.past, script))
        if scripts:
            losses += self._script_losses(scripts)
        names = dict.fromkeys(name for name, _ in losses)
        return {
            name: torch.stack([loss for own, loss in losses if own == name]).sum() for name in names
        }

    def _script_losses(
        self, scripts: Sequence[tuple[str, Past, Script]]
    ) -> list[tuple[str, Tensor]]:
        requests = [(past, [token for token, _ in script[:-1]]) for _, past, script in scripts]
        states = torch.cat(
            [
                reading.final[[predicted for _, predicted in script[1:]]]
                for reading, (_, _, script) in zip(self.backbone(requests), scripts, strict=True)
            ]
        )
        answers = [[token for token, predicted in script if predicted] for _, _, script in scripts]
        wanted = torch.tensor(
            [token for answer in answers for token in answer], device=states.device
        )
        surprises = functional.cross_entropy(self.backbone.logits(states), wanted, reduction="none")
        parts = surprises.split(list(map(len, answers)))
        return [(name, part.sum()) for (name, _, _), part in zip(scripts, parts, strict=True)]


def _script(given: Sequence[int], answer: Sequence[int]) -> Script:
    return [(token, False) for token in given] + [(token, True) for token in answer]


def _sketch_losses(
    labelled: LabelledWindow, logits: Sequence[SentenceLogits], causal_weight: float
) -> list[tuple[str, Tensor]]:
    """The paper's λ-weighted loss over an edited sentence's words, and a plain one by sentence."""
    cross_entropy = functional.binary_cross_entropy_with_logits
    losses = []
    for sentence, causal, found in zip(
        labelled.window.sentences, labelled.causal, logits, strict=True
    ):
        free = [not word.locked for word in sentence.words]
        if any(free):
            losses.append(
                ("sentences", cross_entropy(found.edited, found.edited.new_tensor(any(causal))))
            )
        if any(causal):
            labels = found.words.new_tensor(causal)[free]
            weights = labels * causal_weight + (1 - labels) * (1 - causal_weight)
            losses.append(
                ("words", cross_entropy(found.words[free], labels, weights, reduction="sum"))
            )
    return losses


def _customizer_script(
    example: Rewriting, logits: Sequence[SentenceLogits], prompts: Prompts
) -> Script:
    """Skeletons come from the sketcher itself, at about the default freedom.

    So the customizer meets the mistakes it will meet in use, and learns how far to trust a blank.
    """
    labelled = example.labelled
    spread = 0 if example.seed is None else random.Random(example.seed).uniform(-0.1, 0.2)
    bar = 1 - DEFAULT_FREEDOM + spread
    script: Script = []
    for sentence, target, causal, found in zip(
        labelled.window.sentences, labelled.targets, labelled.causal, logits, strict=True
    ):
        scores = [
            -1.0 if word.locked else chance
            for word, chance in zip(sentence.words, found.causal().tolist(), strict=True)
        ]
        # A sentence that must be edited always gets its likeliest blank.
        blanks = tuple(score > bar or (any(causal) and score == max(scores)) for score in scores)
        if any(blanks):
            skeleton = prompts.skeleton(Sketch(sentence, (), blanks))
            script += _script(skeleton, prompts.answer(target))
    return script
