"""Decode a sentence, checking several guessed tokens in each pass.

A rewritten sentence mostly repeats the old one, so the old one is the guess. A guessed token
stands only if it is the one that would have been chosen, so guessing changes only the speed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from storytool.models.backbone import Backbone, Past

GUESS_TOKENS = 7

# From the tokens so far and the log-probabilities of the next, the next.
Chooser = Callable[[Sequence[int], Tensor], int]


@dataclass(frozen=True)
class Tape:
    """Tokens, of which the backbone has read the first `past.length`."""

    tokens: tuple[int, ...]
    past: Past

    def plus(self, tokens: Sequence[int]) -> "Tape":
        return Tape((*self.tokens, *tokens), self.past)

    def first(self, count: int) -> "Tape":
        # The last token is left unread: reading it is what gives the next one's logits.
        return Tape(self.tokens[:count], self.past.first(count - 1))


def decode(
    backbone: Backbone,
    tape: Tape,
    *,
    choose: Chooser,
    guess: Callable[[Sequence[int]], Sequence[int]],
    stop: int,
    limit: int,
) -> Tape:
    """Go on to `stop`, or to `limit` tokens in all."""
    while len(tape.tokens) < limit and tape.tokens[-1] != stop:
        guessed = list(guess(tape.tokens))[: min(GUESS_TOKENS, limit - len(tape.tokens) - 1)]
        (reading,) = backbone([(tape.past, [*tape.tokens[tape.past.length :], *guessed])])
        rows = backbone.logits(reading.final[-len(guessed) - 1 :]).log_softmax(1).cpu()
        tokens = list(tape.tokens)
        for row, expected in zip(rows, [*guessed, None], strict=True):
            tokens.append(choose(tokens, row))
            if tokens[-1] != expected or tokens[-1] == stop:
                break
        tape = Tape(tuple(tokens), reading.past).first(len(tokens))
    return tape


def place_in_draft(written: Sequence[int], draft: Sequence[int]) -> int | None:
    """Where in `draft` the writing has got to: after the longest match of its last tokens."""
    if not written:
        return 0

    def matched(place: int) -> int:
        pairs = zip(reversed(written), reversed(draft[:place]), strict=False)
        return next((n for n, (a, b) in enumerate(pairs) if a != b), min(place, len(written)))

    places = [place for place in range(1, len(draft) + 1) if draft[place - 1] == written[-1]]
    return max(places, key=lambda place: (matched(place), -abs(place - len(written))), default=None)
