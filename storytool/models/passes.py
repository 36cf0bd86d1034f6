"""Share passes over the weights between jobs that know nothing of each other.

Reading a few tokens costs little more than reading one. So a job is a generator that yields what it
needs read and is sent the answers, and `together` makes one job of many.
"""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from torch import Tensor

from storytool.models.backbone import Reading
from storytool.models.past import Past

Result = TypeVar("Result")


@dataclass(frozen=True)
class Request:
    """Read `tokens` after `past`, and say what may follow each of the last `offers` of them."""

    past: Past
    tokens: Sequence[int]
    offers: int = 0


@dataclass(frozen=True)
class Answer:
    """`offers` is [offers asked for, vocabulary], in log-probabilities."""

    reading: Reading
    offers: Tensor


Job = Generator[list[Request], list[Answer], Result]


def together(
    jobs: Iterable[Job[Result]], pick: Callable[[list[int]], list[int]] = list
) -> Job[list[Result]]:
    """From the numbers of the unfinished jobs, `pick` gives those for the next pass.

    When it gives none, the rest are dropped, and have no result.
    """
    started = list(jobs)
    asked: dict[int, list[Request]] = {}
    results: dict[int, Result] = {}

    def advance(index: int, answers: list[Answer] | None) -> None:
        try:
            asked[index] = next(started[index]) if answers is None else started[index].send(answers)
        except StopIteration as done:
            results[index] = done.value

    for index in range(len(started)):
        advance(index, None)
    while asked and (picked := pick(sorted(asked))):
        wanted = [asked.pop(index) for index in picked]
        answers = yield [request for requests in wanted for request in requests]
        for index, own in zip(picked, deal(answers, wanted), strict=True):
            advance(index, own)
    return [results[index] for index in sorted(results)]


def deal(answers: Iterable[Answer], asked: Iterable[Sequence[Request]]) -> list[list[Answer]]:
    """Give each job the answers to its own requests."""
    rest = iter(answers)
    return [list(islice(rest, len(requests))) for requests in asked]
