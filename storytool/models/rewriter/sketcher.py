"""Sketch: BERT labels each word of the ending as causal or background."""

from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any, ClassVar, NamedTuple, cast

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import BertModel

from storytool.models.rewriter.fields import Fields, check_tokens
from storytool.models.rewriter.network import Network
from storytool.progress import Progress
from storytool.settings import DEFAULT_FREEDOM
from storytool.windows import Window

CAUSAL, BACKGROUND = 0, 1
# The odds are scaled so that the default freedom blanks just the words of equation 5.
_ODDS = (1 - DEFAULT_FREEDOM) / DEFAULT_FREEDOM


class Reading(NamedTuple):
    """`opening` counts the tokens before the ending. `firsts` has each of its words' first."""

    tokens: list[int]
    opening: int
    firsts: list[int]


class BertSketcher(Network):
    TRUNK = BertModel
    TRUNK_OPTIONS: ClassVar = {"add_pooling_layer": False}
    MARKERS: ClassVar = {"PRE": "premise", "CON1": "old", "CON2": "new", "END": "ending"}

    def __init__(self, trunk: Any, tokenizer: Tokenizer) -> None:
        super().__init__(trunk, tokenizer)
        self.head = nn.Linear(self.width, 2)

    def reading(self, fields: Fields) -> Reading:
        start, stop, unknown = (
            cast(int, self.tokenizer.token_to_id(one)) for one in ("[CLS]", "[SEP]", "[UNK]")
        )
        opening = [
            start,
            *self.marked("PRE", fields.premise),
            *self.marked("CON1", fields.condition),
            *self.marked("CON2", fields.counterfactual.text),
            stop,
        ]
        words = [self.tokens(word.plain) or [unknown] for word in fields.ending.words]
        tokens = [*opening, *self.marked("END"), *(one for word in words for one in word), stop]
        check_tokens(len(tokens))
        firsts = list(accumulate(map(len, words), initial=len(opening) + 1))[:-1]
        return Reading(tokens, len(opening), firsts)

    def forward(self, readings: Sequence[Reading]) -> Tensor:
        """Equation 1's logits, [words, 2], for the words of all the endings in turn."""
        embedded = self.embed([one.tokens for one in readings])
        places = torch.arange(embedded.shape[1], device=embedded.device)[None]
        sizes = places.new_tensor([(len(one.tokens), one.opening) for one in readings])
        states = self.trunk(
            inputs_embeds=embedded,
            position_ids=places,
            attention_mask=(places < sizes[:, :1]).long(),
            token_type_ids=(places >= sizes[:, 1:]).long(),
        ).last_hidden_state
        firsts = (own[one.firsts] for own, one in zip(states, readings, strict=True))
        return self.head(torch.cat(list(firsts)))

    @torch.inference_mode()
    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        fields = Fields.of(window)
        with self.turn:
            progress.check()
            chances = self([self.reading(fields)]).softmax(1)
        scaled = _ODDS * chances[:, CAUSAL]
        causal = iter([0.0] * fields.given + (scaled / (scaled + chances[:, BACKGROUND])).tolist())
        return [list(islice(causal, len(sentence.words))) for sentence in window.sentences]
