"""Search for a sentence's wordings, starting from the one that it has.

At each step the old word is usually the likeliest, even when the old sentence is not. So the search
reads the old sentence first, and then follows the likeliest ways of leaving it, side by side.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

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
# A wording this many nats under the leader waits, since the leader may well finish above it.
NEAR_LEAD = 1.0


@dataclass(frozen=True)
class Breadth:
    """Each of `rounds` follows up to `branches` turnings.

    With no `margin`, a turning is followed only while it could still beat the best wording so far.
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
        self._keep(tape)
        # If the old sentence has a banned word, its filler goes back to that word.
        starts = [] if self.found else [tape]
        for _ in range(breadth.rounds):
            starts += self._best_turnings(breadth)
            fillers = [
                Filler(self.prompts, self.sketch, tape, self.start, self.offers) for tape in starts
            ]
            pick = list if breadth.margin else partial(self._leading, fillers)
            yield from together(map(self._finish, fillers), pick)
            starts = []
        return list(self.found.values())

    @property
    def _best(self) -> float:
        return max((one.score for one in self.found.values()), default=-math.inf)

    def _finish(self, filler: Filler) -> Job[None]:
        self.spent.add(filler.written)
        self._keep((yield from filler.fill()))

    def _leading(self, fillers: Sequence[Filler], unfinished: list[int]) -> list[int]:
        """A wording only grows less likely as it grows longer."""
        scores = {index: self._score(fillers[index].reached) for index in unfinished}
        floor = max(self._best, max(scores.values()) - NEAR_LEAD)
        return [index for index, score in scores.items() if score >= floor]

    def _keep(self, tape: Tape) -> None:
        written = tape.tokens[self.start :]
        self.tried.setdefault(written, tape)
        text = plain(self.prompts.decode(written))
        if written[-1] == self.prompts.close and not why_unfit(text, self.sketch, self.window):
            score = self._score(written)
            if text == self.sketch.sentence.text:
                doubt = self.sketch.doubt
                score += math.log((1.001 - doubt) / (0.001 + doubt)) - HEAD_START
            self.found.setdefault(text, Wording(text, score, tape))

    def _score(self, written: Tokens) -> float:
        *_, (_, score) = self._along(written)
        return score

    def _along(self, written: Tokens) -> Iterator[tuple[Tokens, float]]:
        """Each beginning of a wording, with its log-probability. Forced tokens cost nothing."""
        total = 0.0
        for index in range(self.fixed, len(written)):
            yield written[:index], total
            if (offer := self.offers.get(written[:index])) is not None:
                total += offer[written[index]].item()
        yield written, total

    def _best_turnings(self, breadth: Breadth) -> list[Tape]:
        taken = {path[:end] for path in self.tried for end in range(len(path) + 1)} | self.spent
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
        floor = max([self._best, *(score - SPREAD for _, (score, _) in ranked)]) - breadth.margin
        return [
            tape.turned(self.start + len(turning) - 1, turning[-1])
            for turning, (score, tape) in ranked
            if score >= floor
        ]
