"""The default sketcher's head: from the backbone's middle states to each word's chance."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from storytool.models.prompts import WindowPrompt
from storytool.windows import Window

HIDDEN = 96


@dataclass(frozen=True)
class SentenceLogits:
    """That the sentence is edited at all (a scalar), and, if it is, that each word goes.

    An edit can be likely although no one word is its likely place, so the two are asked apart.
    """

    edited: Tensor
    words: Tensor

    def causal(self) -> Tensor:
        return self.edited.sigmoid() * self.words.sigmoid()


class SketchHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, HIDDEN)
        # Whether a word is locked, and whether a change took the same word out.
        self.marks = nn.Linear(2, HIDDEN, bias=False)
        # The backbone reads left to right; this lets a word hear of those after it.
        self.both_ways = nn.GRU(HIDDEN, HIDDEN // 2, bidirectional=True)
        self.word = nn.Linear(HIDDEN, 1)
        self.sentence = nn.Linear(2 * HIDDEN, 1)

    def forward(self, tapped: Tensor, window: Window, prompt: WindowPrompt) -> list[SentenceLogits]:
        """`tapped` is [prompt tokens, width]. The window must have a word."""
        removed = window.removed_words
        marks = [
            [word.locked, word.folded in removed]
            for sentence in window.sentences
            for word in sentence.words
        ]
        states = tapped[[token for tokens in prompt.word_tokens for token in tokens]]
        words = self.narrow(functional.layer_norm(states, states.shape[1:]))
        words = functional.gelu(words + 3 * self.marks(tapped.new_tensor(marks)))
        words = words + self.both_ways(words)[0]
        return [self._judge(part) for part in words.split(list(map(len, prompt.word_tokens)))]

    def _judge(self, words: Tensor) -> SentenceLogits:
        pooled = (
            torch.cat([words.mean(0), words.amax(0)]) if len(words) else words.new_zeros(2 * HIDDEN)
        )
        return SentenceLogits(self.sentence(pooled)[0], self.word(words)[:, 0])
