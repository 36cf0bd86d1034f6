"""Write one sentence from its skeleton, keeping to the words that must stay and must go."""

import random
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from storytool.align import locked_runs
from storytool.choose import banned_words
from storytool.models.backbone import Backbone
from storytool.models.decode import Tape, decode, place_in_draft
from storytool.models.interfaces import Fill
from storytool.models.prompts import Prompts
from storytool.sketch import Sketch
from storytool.words import Word, find_phrase, plain, spaced_words, split_words

# Sampling ignores tokens less likely than this share of the likeliest.
SAMPLING_FLOOR = 0.05
MAX_VETOES = 12


class Filler:
    """One attempt at one sentence. `tape` grows as it writes."""

    def __init__(
        self,
        backbone: Backbone,
        prompts: Prompts,
        tape: Tape,
        sketch: Sketch,
        chance: random.Random | None,
    ) -> None:
        self.backbone, self.prompts, self.sketch, self.chance = backbone, prompts, sketch, chance
        self.tape = tape.plus(prompts.skeleton(sketch.skeleton))
        self.start = len(self.tape.tokens)
        self.draft = prompts.sentence(sketch.sentence.text)
        self.limit = self.start + 2 * len(self.draft) + 24
        # Both by the tokens before: what was offered there, and what may not be chosen there.
        self.offers: dict[tuple[int, ...], Tensor] = {}
        self.vetoes: dict[tuple[int, ...], list[int]] = defaultdict(list)

    @property
    def written(self) -> tuple[int, ...]:
        return self.tape.tokens[self.start :]

    def fill(self) -> Fill | None:
        """None if the sentence ran on without an end."""
        words = self.sketch.sentence.words
        runs = locked_runs(words)
        settled = 0  # tokens that hold the locked runs so far, and are never taken back
        finished = False
        for run in runs:
            if run.start and not finished:
                self._write(settled)
                finished = True
            if not finished or (end := self._end_of(words[run.start : run.stop], settled)) is None:
                self._force(
                    self.prompts.encode("".join(spaced_words(words)[run.start : run.stop])), settled
                )
                end, finished = len(self.written), False
            settled = end
        if not finished:
            self._write(settled)
        if self.written[-1:] != (self.prompts.close,):
            return None
        offered = [
            (self.offers.get(self.written[:i]), token) for i, token in enumerate(self.written)
        ]
        log_probability = sum(row[token].item() for row, token in offered if row is not None)
        return Fill(plain(self.prompts.decode(self.written)), log_probability)

    def _write(self, settled: int) -> None:
        """Write to the end. When a banned word appears, go back and veto its first token."""
        for _ in range(MAX_VETOES):
            self.tape = decode(
                self.backbone,
                self.tape,
                choose=self._choose,
                guess=self._guess,
                stop=self.prompts.close,
                limit=self.limit,
            )
            banned = banned_words(self.prompts.decode(self.written), self.sketch)
            if not banned or (index := self._token_at(banned[0].start)) < settled:
                return
            self.vetoes[self.written[:index]].append(self.written[index])
            self.tape = self.tape.first(self.start + index)

    def _force(self, tokens: Sequence[int], settled: int) -> None:
        """Put in words that the model left out, at the break where it came nearest to them."""

        def nearness(index: int) -> float:
            offer = self.offers.get(self.written[:index])
            inside_word = self.prompts.decode(self.written[index : index + 1])[:1].isalnum()
            return -torch.inf if offer is None or inside_word else offer[tokens[0]].item()

        index = max(range(settled, len(self.written)), key=nearness, default=settled)
        self.tape = self.tape.first(self.start + index).plus(tokens)

    def _end_of(self, run: Sequence[Word], settled: int) -> int | None:
        """How many tokens it takes to hold `run`, if it was written after the settled ones."""
        text = self.prompts.decode(self.written)
        words = split_words(text, len(self.prompts.decode(self.written[:settled])))
        place = next(find_phrase([one.plain for one in words], [one.plain for one in run]), None)
        return None if place is None else self._token_at(words[place + len(run) - 1].end - 1) + 1

    def _token_at(self, offset: int) -> int:
        written = self.written
        return next(
            i for i in range(len(written)) if len(self.prompts.decode(written[: i + 1])) > offset
        )

    def _guess(self, tokens: Sequence[int]) -> Sequence[int]:
        place = place_in_draft(tokens[self.start :], self.draft)
        return () if place is None else self.draft[place:]

    def _choose(self, tokens: Sequence[int], offer: Tensor) -> int:
        written = tuple(tokens[self.start :])
        self.offers[written] = offer
        scores = offer.clone()
        scores[
            [*self.prompts.control_tokens - {self.prompts.close}, *self.vetoes[written]]
        ] = -torch.inf
        if self.chance is None:
            return int(scores.argmax())
        odds = (scores - scores.max()).exp()
        (likely,) = (odds >= SAMPLING_FLOOR).nonzero(as_tuple=True)
        return self.chance.choices(likely.tolist(), odds[likely].tolist())[0]
