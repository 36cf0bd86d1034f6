"""Decode a sentence, checking several guessed tokens in each pass.

A rewritten sentence mostly repeats the old one, so the old one is the guess. A guessed token
stands only if it is the one that would have been chosen, so guessing changes only the speed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from storytool.models.passes import Job, Request
from storytool.models.past import Past

GUESS_TOKENS = 5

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

    def turned(self, count: int, token: int) -> "Tape":
        """The first `count` tokens, and then this one."""
        return Tape((*self.tokens[:count], token), self.past.first(count))

    def request(self, offers: int) -> Request:
        return Request(self.past, self.tokens[self.past.length :], offers)


def decode(
    tape: Tape,
    *,
    choose: Chooser,
    done: Callable[[Sequence[int]], bool],
    limit: int,
    guess: Callable[[Sequence[int]], Sequence[int]] = lambda _: (),
) -> Job[Tape]:
    """Go on until `done`, or to `limit` tokens in all."""
    while len(tape.tokens) < limit and not done(tape.tokens):
        guessed = list(guess(tape.tokens))[: min(GUESS_TOKENS, limit - len(tape.tokens) - 1)]
        (answer,) = yield [tape.plus(guessed).request(len(guessed) + 1)]
        tokens = list(tape.tokens)
        for row, expected in zip(answer.offers, [*guessed, None], strict=True):
            tokens.append(choose(tokens, row))
            if tokens[-1] != expected or done(tokens):
                break
        tape = Tape(tuple(tokens), answer.reading.past).first(len(tokens))
    return tape


def follow(tape: Tape, tokens: Sequence[int]) -> Job[tuple[Tape, Tensor]]:
    """Take these tokens as written, and give what was offered in the place of each."""
    start = tape.first(len(tape.tokens))
    (answer,) = yield [start.plus(tokens[:-1]).request(len(tokens))]
    return Tape((*tape.tokens, *tokens), answer.reading.past), answer.offers


def place_in_draft(
    written: Sequence[int], draft: Sequence[int], opens_word: Callable[[int], bool]
) -> int:
    """Where in `draft` the writing has got to. Each new word is taken to replace an old one."""
    known = max((count for count, one in enumerate(written, 1) if one in draft), default=0)
    place = _after_longest_match(written[:known], draft)
    if known == len(written):
        return place
    replaced = max(1, sum(map(opens_word, written[known:])))
    later_words = [i for i in range(place + 1, len(draft)) if opens_word(draft[i])]
    return later_words[:replaced][-1] if later_words else len(draft)


def _after_longest_match(written: Sequence[int], draft: Sequence[int]) -> int:
    def matched(place: int) -> int:
        pairs = zip(reversed(written), reversed(draft[:place]), strict=False)
        return next((n for n, (a, b) in enumerate(pairs) if a != b), min(place, len(written)))

    return max(
        range(len(draft) + 1), key=lambda place: (matched(place), -abs(place - len(written)))
    )
