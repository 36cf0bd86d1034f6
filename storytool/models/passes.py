"""Share passes over the weights between jobs that know nothing of each other.

Reading a few tokens costs little more than reading one. So a job is a generator that yields what it
needs read and is sent the answers, and `together` makes one job of many.
"""

from collections.abc import Generator, Iterable, Sequence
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


def together(jobs: Iterable[Job[Result]]) -> Job[list[Result]]:
    running = dict(enumerate(jobs))
    results: dict[int, Result] = {}
    replies: dict[int, list[Answer]] = {}
    while True:
        asked = {}
        for index, job in running.items():
            try:
                asked[index] = job.send(replies.pop(index)) if index in replies else next(job)
            except StopIteration as done:
                results[index] = done.value
        if not asked:
            return [results[index] for index in sorted(results)]
        running = {index: running[index] for index in asked}
        answers = yield [request for requests in asked.values() for request in requests]
        replies = dict(zip(asked, deal(answers, asked.values()), strict=True))


def deal(answers: Iterable[Answer], asked: Iterable[Sequence[Request]]) -> list[list[Answer]]:
    """Give each job the answers to its own requests."""
    rest = iter(answers)
    return [list(islice(rest, len(requests))) for requests in asked]
