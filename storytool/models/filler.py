"""Write one sentence from its skeleton, keeping to the words that must stay and must go."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from storytool.align import locked_runs
from storytool.choose import banned_words
from storytool.models.decode import Tape, decode, place_in_draft
from storytool.models.passes import Job
from storytool.models.prompts import Prompts
from storytool.sketch import Sketch
from storytool.words import Word, find_phrase, split_words

MAX_VETOES = 12

# By the sentence's tokens so far, the log-probabilities of the next.
Offers = dict[tuple[int, ...], Tensor]


class Filler:
    """Finishes the wording that begins at `start` on `tape`, and adds to `offers` as it goes."""

    def __init__(
        self, prompts: Prompts, sketch: Sketch, tape: Tape, start: int, offers: Offers
    ) -> None:
        self.prompts, self.sketch, self.offers = prompts, sketch, offers
        self.tape, self.start = tape, start
        self.draft = prompts.sentence(sketch.sentence.text)
        self.limit = start + 2 * len(self.draft) + 24
        self.vetoes: dict[tuple[int, ...], list[int]] = defaultdict(list)
        self.reached = self.written  # kept up token by token, as `written` is not

    @property
    def written(self) -> tuple[int, ...]:
        return self.tape.tokens[self.start :]

    def fill(self) -> Job[Tape]:
        """A sentence that runs on is left without its closing token."""
        words = self.sketch.sentence.words
        settled = 0  # tokens that hold the locked runs so far, and are never taken back
        for run in locked_runs(words):
            if run.start:
                yield from self._write(settled)
            if (end := self._end_of(words[run.start : run.stop], settled)) is None:
                self._force(self.prompts.words(words, run), settled)
                end = len(self.written)
            settled = end
        yield from self._write(settled)
        return self.tape

    def _write(self, settled: int) -> Job[None]:
        """Write to the end. When a banned word appears, go back and veto its first token."""
        for _ in range(MAX_VETOES):
            self.tape = yield from decode(
                self.tape,
                choose=self._choose,
                guess=self._guess,
                done=lambda tokens: tokens[-1] == self.prompts.close,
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
            if offer is None or not self._opens_word(self.written[index]):
                return -torch.inf
            return offer[tokens[0]].item()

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
        return self.draft[place_in_draft(tokens[self.start :], self.draft, self._opens_word) :]

    def _opens_word(self, token: int) -> bool:
        return not self.prompts.decode([token])[:1].isalnum()

    def _choose(self, tokens: Sequence[int], offer: Tensor) -> int:
        written = tuple(tokens[self.start :])
        self.offers[written] = offer
        scores = offer.clone()
        scores[[*self.prompts.never_written, *self.vetoes[written]]] = -torch.inf
        self.reached = (*written, int(scores.argmax()))
        return self.reached[-1]
