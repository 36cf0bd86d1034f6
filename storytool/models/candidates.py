"""Search for a sentence's wordings, starting from the one that it has.

At each step the old word is usually the likeliest, even when the old sentence is not. So the search
reads the old sentence first, and then follows the likeliest ways of leaving it, side by side.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from storytool.align import locked_runs
from storytool.choose import why_unfit
from storytool.models.decode import Tape, follow
from storytool.models.filler import Filler, Offers
from storytool.models.passes import Job, together
from storytool.models.prompts import Prompts
from storytool.sketch import Sketch
from storytool.windows import Window
from storytool.words import plain

Tokens = tuple[int, ...]

# A turning this many nats under the best one is seldom worth its tokens.
SPREAD = 2.5
# There is one way to keep a sentence and there are many to mend it, so the best mend gets a start.
HEAD_START = 1.5


@dataclass(frozen=True)
class Breadth:
    """Each of `rounds` follows up to `branches` turnings.

    With no `margin`, those are only turnings that could still beat the best wording so far.
    """

    rounds: int
    branches: int
    margin: float


@dataclass(frozen=True)
class Wording:
    """`score` is its log-probability; the old wording's has the sketcher's opinion added."""

    text: str
    score: float
    tape: Tape


class WordingSearch:
    def __init__(self, prompts: Prompts, tape: Tape, sketch: Sketch, window: Window) -> None:
        self.prompts, self.sketch, self.window = prompts, sketch, window
        self.tape = tape.plus(prompts.skeleton(sketch))
        self.start = len(self.tape.tokens)
        words = sketch.sentence.words
        opening = [run for run in locked_runs(words) if not run.start]
        # Nothing may come before the writer's own opening words.
        self.fixed = len(prompts.words(words, opening[0])) if opening else 0
        self.offers: Offers = {}
        self.tried: dict[Tokens, Tape] = {}
        self.spent: set[Tokens] = set()
        self.found: dict[str, Wording] = {}

    def run(self, breadth: Breadth) -> Job[list[Wording]]:
        """Only wordings that are fit to show, and so perhaps none."""
        old = tuple(self.prompts.answer(self.sketch.sentence.text))
        tape, offers = yield from follow(self.tape, old)
        self.offers |= {old[:index]: offer for index, offer in enumerate(offers)}
        self._keep(old, tape)
        # If the old sentence has a banned word, its filler goes back to that word.
        starts = [] if self.found else [(old, tape)]
        for _ in range(breadth.rounds):
            starts += self._best_turnings(breadth)
            fillers = (
                Filler(self.prompts, self.sketch, tape, self.start, self.offers).fill()
                for _, tape in starts
            )
            for (turning, _), tape in zip(starts, (yield from together(fillers)), strict=True):
                self._keep(turning, tape)
            starts = []
        return list(self.found.values())

    def _keep(self, turning: Tokens, tape: Tape) -> None:
        written = tape.tokens[self.start :]
        self.tried.setdefault(written, tape)
        self.spent.add(turning)
        text = plain(self.prompts.decode(written))
        if written[-1] == self.prompts.close and not why_unfit(text, self.sketch, self.window):
            *_, (_, score) = self._along(written)
            if text == self.sketch.sentence.text:
                doubt = self.sketch.doubt
                score += math.log((1.001 - doubt) / (0.001 + doubt)) - HEAD_START
            self.found.setdefault(text, Wording(text, score, tape))

    def _along(self, written: Tokens) -> Iterator[tuple[Tokens, float]]:
        """Each beginning of a wording, with its log-probability. Forced tokens cost nothing."""
        total = 0.0
        for index in range(self.fixed, len(written)):
            yield written[:index], total
            if (offer := self.offers.get(written[:index])) is not None:
                total += offer[written[index]].item()
        yield written, total

    def _best_turnings(self, breadth: Breadth) -> list[tuple[Tokens, Tape]]:
        taken = {path[:end] for path in self.tried for end in range(len(path) + 1)} | self.spent
        best = max((one.score for one in self.found.values()), default=-math.inf)
        turnings: dict[Tokens, tuple[float, Tape]] = {}
        for path, tape in self.tried.items():
            for begun, so_far in self._along(path):
                if (offer := self.offers.get(begun)) is None:
                    continue
                scores, tokens = offer.topk(breadth.branches + 1)
                for score, token in zip(scores.tolist(), tokens.tolist(), strict=True):
                    if (*begun, token) not in taken and token not in self.prompts.never_written:
                        turnings[(*begun, token)] = so_far + score, tape
        ranked = sorted(turnings.items(), key=lambda item: -item[1][0])[: breadth.branches]
        floor = max([best, *(score - SPREAD for _, (score, _) in ranked)]) - breadth.margin
        return [
            (turning, tape.first(self.start + len(turning) - 1).plus(turning[-1:]))
            for turning, (score, tape) in ranked
            if score >= floor
        ]
