"""Customize: GPT-2 writes the whole ending from the premise, the condition and the skeleton."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from statistics import mean
from typing import Any, ClassVar

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import DynamicCache, GPT2Model

from storytool.models.interfaces import Fill, Search
from storytool.models.rewriter.fields import MAX_TOKENS, Fields, check_tokens
from storytool.models.rewriter.network import Network
from storytool.progress import Progress
from storytool.sketch import BLANK, Sketch
from storytool.windows import Window
from storytool.words import Word, spaced_words

TOP_K, TEMPERATURE = 40, 0.7

# Each word with the space before it, if it has one; None is a blank.
Skeleton = list[str | None]


def skeleton_of(words: Sequence[Word], blanks: Iterable[bool]) -> Skeleton:
    pairs = zip(spaced_words(words), blanks, strict=True)
    return [None if blank else word for word, blank in pairs]


class GptCustomizer(Network):
    """Without `skeleton` it is the baseline Seq2Seq-GPT, which reads the whole old story."""

    TRUNK = GPT2Model
    MARKERS: ClassVar = {
        "PRE": " premise",
        "CON": " condition",
        "SKE": " skeleton",
        "END": " ending",
        BLANK: f" {BLANK}",
    }

    def __init__(self, trunk: Any, tokenizer: Tokenizer, *, skeleton: bool) -> None:
        super().__init__(trunk, tokenizer)
        self.reads_skeleton, self.stop = skeleton, trunk.config.eos_token_id

    def prompt(self, fields: Fields, skeleton: Skeleton) -> list[int]:
        premise = self.marked("PRE", fields.premise)
        new = [*premise, *self.marked("CON", fields.counterfactual.text)]
        if not self.reads_skeleton:
            old = [*self.marked("CON", fields.condition), *self.marked("END", fields.ending.text)]
            return [*premise, *old, *new, *self.marked("END")]
        new += self.marked("SKE")
        for blank, run in groupby(skeleton, key=lambda word: word is None):
            new += self.marked(BLANK) if blank else self.tokens("".join(filter(None, run)))
        return [*new, *self.marked("END")]

    def answer(self, ending: str) -> list[int]:
        return [*self.tokens(f" {ending}"), self.stop]

    def forward(self, sequences: Sequence[Sequence[int]], cache: Any = None) -> Tensor:
        """[sequences, longest, width]. Padding needs no mask, as nothing before it can see it."""
        return self.trunk(
            inputs_embeds=self.embed(sequences), cache=cache, use_cache=cache is not None
        ).last_hidden_state

    def customize(
        self, window: Window, sketches: Sequence[Sketch], search: Search, progress: Progress
    ) -> Iterator[tuple[int, Fill]]:
        fields = Fields.of(window)
        blanks = [blank for sketch in sketches for blank in sketch.blanks][fields.given :]
        prompt = self.prompt(fields, skeleton_of(fields.ending.words, blanks))
        check_tokens(len(prompt) + len(self.answer(fields.ending.text)))
        # With the prompt in the seed, the stories of a batch do not share their luck.
        chance = search.chance or random.Random(f"{search.seed} {prompt}")
        tokens, score = self._sample(prompt, chance, progress)
        if tokens[-1] == self.stop:
            ending = self.tokenizer.decode(tokens[:-1])
        else:
            progress.note("The model's ending ran on, and was not used. Try another --seed.")
            ending = fields.ending.text
        for position, wording in fields.wordings(ending):
            yield position, Fill(wording, score)

    @torch.inference_mode()
    def _sample(
        self, prompt: list[int], chance: random.Random, progress: Progress
    ) -> tuple[list[int], float]:
        """Equation 6: the tokens, up to the stop or the limit, and their mean log-probability."""
        cache = DynamicCache(config=self.trunk.config)
        tokens: list[int] = []
        scores = []
        while self.stop not in tokens and len(prompt) + len(tokens) < MAX_TOKENS:
            progress.check()
            with self.turn:
                (logits,) = self.table(self([tokens[-1:] or prompt], cache)[:, -1])
            tokens.append(draw(logits, chance))
            scores.append(logits.log_softmax(0)[tokens[-1]].item())
        return tokens, mean(scores)


def draw(logits: Tensor, chance: random.Random) -> int:
    best, ids = logits.topk(TOP_K)
    return chance.choices(ids.tolist(), (best / TEMPERATURE).softmax(0).tolist())[0]
