"""The critic of a wide search: it reads the story again with each wording in place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import torch
from torch import Tensor

from storytool.models.passes import Job, Request, together
from storytool.models.past import Past
from storytool.models.prompts import Prompts
from storytool.models.sketch_head import SketchHead
from storytool.sentences import Sentence
from storytool.windows import Window

# In the customizer's nats. docs/results.md says how these were chosen.
STILL_BROKEN = -1.0  # for each unit of the sketcher's log-odds that the wording needs an edit
FITS_NEW = 0.3  # for each nat of its likelihood in the new story, read as plain text
FITS_OLD = -0.15  # and in the old story
PER_TOKEN = 0.6  # or the shortest wording would always be the likeliest
UNCHANGED = 1.2  # the sketcher has counted against the old wording once already


class _Read(NamedTuple):
    """The first two leave out the beginning that all the texts share."""

    log_probability: float
    tokens: int
    tapped: Tensor


class Critic:
    """For one window. Ask about its sentences in order, and tell it what each became."""

    def __init__(self, head: SketchHead, prompts: Prompts, window: Window) -> None:
        self.head, self.prompts, self.window = head, prompts, window
        self.revised = list(window.sentences)
        self.readers = _Reader(scores=False), _Reader(scores=True), _Reader(scores=True)

    def settle(self, position: int, text: str) -> None:
        self.revised[position] = self.revised[position].reworded(text)

    def judge(self, position: int, texts: Sequence[str]) -> Job[list[float]]:
        """What to add to each wording's score."""
        context, sentence = self.window.context, self.window.sentences[position]
        wordings = [sentence.reworded(text) for text in texts]
        windows = [Window(context, (*self.revised[:position], one)) for one in wordings]
        prompts = list(map(self.prompts.window, windows))
        new = [one and replace(one, was=None) for one in (*context, *self.revised[:position])]
        old = [one and _as_it_was(one) for one in (*context, *self.window.sentences[:position])]
        plain = [
            [self.prompts.story([*story, replace(one, was=None)]).tokens for one in wordings]
            for story in (new, old)
        ]
        views = [prompt.tokens for prompt in prompts], *plain
        readings = yield from together(map(_Reader.read, self.readers, views))
        return [
            STILL_BROKEN
            * (self.head(again.tapped, window, prompt)[-1].edited.item() if text else 0)
            + FITS_NEW * in_new.log_probability
            + FITS_OLD * in_old.log_probability
            + PER_TOKEN * in_new.tokens
            + UNCHANGED * (text == sentence.text)
            for text, window, prompt, again, in_new, in_old in zip(
                texts, windows, prompts, *readings, strict=True
            )
        ]


def _as_it_was(sentence: Sentence) -> Sentence:
    return sentence if sentence.was is None else replace(sentence.reworded(sentence.was), was=None)


class _Reader:
    """Reads texts that begin alike, and keeps that beginning for the next ones."""

    def __init__(self, *, scores: bool) -> None:
        self.scores = scores
        self.tokens: Sequence[int] = []
        self.past = Past()
        self.tapped: list[Tensor] = []

    def read(self, texts: Sequence[list[int]]) -> Job[list[_Read]]:
        # The last shared token is read with each text, since it is what offers the next.
        shared = texts[0][: _shared_length(texts) - 1]
        known = _shared_length([self.tokens, shared])
        self.past, self.tapped = self.past.first(known), self.tapped[:known]
        if known < len(shared):
            (answer,) = yield [Request(self.past, shared[known:])]
            self.past, self.tapped = answer.reading.past, [*self.tapped, *answer.reading.tapped]
        self.tokens = shared
        rests = [text[len(shared) :] for text in texts]
        answers = yield [
            Request(self.past, rest, len(rest) if self.scores else 0) for rest in rests
        ]
        return [
            _Read(
                sum(row[token].item() for row, token in zip(answer.offers, rest[1:], strict=False)),
                len(rest) - 1,
                torch.stack([*self.tapped, *answer.reading.tapped]),
            )
            for rest, answer in zip(rests, answers, strict=True)
        ]


def _shared_length(texts: Sequence[Sequence[int]]) -> int:
    columns = zip(*texts, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
