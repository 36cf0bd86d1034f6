"""The default ending generator, on the shared backbone."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor

from storytool.models.decode import Tape, decode
from storytool.models.engine import Engine
from storytool.models.interfaces import Fill
from storytool.models.passes import Job, Request, together
from storytool.models.past import Past
from storytool.models.prompts import Prompts
from storytool.plot import Plot
from storytool.progress import Progress
from storytool.sentences import split_sentences
from storytool.words import plain

SENTENCE_TOKENS = 70
TEMPERATURE = 0.7
# Sampling ignores tokens less likely than this share of the likeliest.
SAMPLING_FLOOR = 0.05
# Tries that are written side by side. Each holds its own memory of what it has written.
ABREAST = 8


class DefaultEnder:
    def __init__(self, engine: Engine, prompts: Prompts) -> None:
        self.engine, self.prompts = engine, prompts

    def end(self, plot: Plot, count: int, chance: random.Random, progress: Progress) -> list[Fill]:
        return self.engine.run(self._write(plot, count, chance), progress)

    def _write(self, plot: Plot, count: int, chance: random.Random) -> Job[list[Fill]]:
        tokens = self.prompts.story(plot.context).tokens
        self.engine.backbone.shape.check_room(len(tokens) + len(self.prompts.encode(plot.begun)))
        (answer,) = yield [Request(Past(), tokens)]
        story = Tape(tuple(tokens), answer.reading.past)
        tries = [
            _Try(self.prompts, plot, random.Random(chance.random())).write(story)
            for _ in range(count)
        ]
        fills: list[Fill] = []
        for first in range(0, count, ABREAST):
            fills += yield from together(tries[first : first + ABREAST])
        return fills


class _Try:
    """All but the last sentence just go on with the story; only the last is asked to close it."""

    def __init__(self, prompts: Prompts, plot: Plot, chance: random.Random) -> None:
        self.prompts, self.plot, self.chance = prompts, plot, chance
        self.written: list[int] = []
        self.log_probabilities: list[float] = []

    def write(self, story: Tape) -> Job[Fill]:
        lead, begun = "", self.plot.begun
        if self.plot.sentences > 1:
            story, lead = yield from self._go_on(story)
            begun = ""
        tape = story.plus([*self.prompts.label("ending"), *self.prompts.sentence(begun)])
        start = len(tape.tokens)

        def choose(tokens: Sequence[int], offer: Tensor) -> int:
            has_word = any(map(str.isalnum, self.prompts.decode(tokens[start:])))
            return self._sample(offer, may_close=has_word)

        tape = yield from decode(
            tape,
            choose=choose,
            done=lambda tokens: tokens[-1] == self.prompts.close,
            limit=start + SENTENCE_TOKENS,
        )
        closed = tape.tokens[-1] == self.prompts.close
        text = plain(f"{lead} {begun}{self.prompts.decode(tape.tokens[start:])}") if closed else ""
        return Fill(text, sum(self.log_probabilities) / len(self.log_probabilities))

    def _go_on(self, story: Tape) -> Job[tuple[Tape, str]]:
        start = len(story.tokens)
        tape = story.first(start).plus(self.prompts.sentence(self.plot.begun))
        # The writer's own first words may hold whole sentences already.
        wanted = self.plot.sentences - 1 + max(0, len(list(split_sentences(self.plot.begun))) - 1)

        def overshot(tokens: Sequence[int]) -> bool:
            return len(list(split_sentences(self.prompts.decode(tokens[start:])))) > wanted

        tape = yield from decode(
            tape,
            choose=lambda _, offer: self._sample(offer, may_close=False),
            done=overshot,
            limit=len(tape.tokens) + SENTENCE_TOKENS * wanted,
        )
        # A sentence is known to be over only once the next has begun.
        end = len(tape.tokens)
        while overshot(tape.tokens[:end]):
            end -= 1
        return tape.first(end), self.prompts.decode(tape.tokens[start:end])

    def _sample(self, offer: Tensor, *, may_close: bool) -> int:
        scores = offer.clone()
        scores[self.prompts.never_written + [self.prompts.close] * (not may_close)] = -torch.inf
        # A loop is very likely once begun, and would win. So no three tokens come twice.
        triples = zip(self.written, self.written[1:], self.written[2:], strict=False)
        scores[[third for *pair, third in triples if pair == self.written[-2:]]] = -torch.inf
        odds = ((scores - scores.max()) / TEMPERATURE).exp()
        (likely,) = (odds >= SAMPLING_FLOOR).nonzero(as_tuple=True)
        (token,) = self.chance.choices(likely.tolist(), odds[likely].tolist())
        self.written.append(token)
        self.log_probabilities.append(offer[token].item())
        return token
