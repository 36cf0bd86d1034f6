"""Run jobs on the backbone, so that those of different threads share its passes."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import torch

from storytool.models.backbone import Backbone
from storytool.models.passes import Answer, Job, Request, Result, deal
from storytool.progress import CHECK_SECONDS, Progress


@dataclass
class _Running:
    job: Job[Any]
    outcome: Future[Any] = field(default_factory=Future)
    asked: Sequence[Request] = ()

    def advance(self, answers: list[Answer] | None) -> None:
        with suppress(InvalidStateError):  # its caller has given up
            try:
                self.asked = next(self.job) if answers is None else self.job.send(answers)
            except StopIteration as done:
                self.outcome.set_result(done.value)
            except Exception as error:
                self.outcome.set_exception(error)


class Engine:
    """All the arithmetic is on one thread: torch gives each thread workers of its own."""

    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone
        self._arrivals: SimpleQueue[_Running] = SimpleQueue()
        self._thread = ThreadPoolExecutor(1, "storytool-engine")

    def run(self, job: Job[Result], progress: Progress) -> Result:
        """If the wait is interrupted, the job is dropped after the pass that is under way."""
        running = _Running(job)
        try:
            progress.check()
            self._arrivals.put(running)
            self._thread.submit(self._work)
            while not wait([running.outcome], CHECK_SECONDS).done:
                progress.check()
            return running.outcome.result()
        finally:
            running.outcome.cancel()

    def call(self, work: Callable[[], Result], progress: Progress) -> Result:
        """For work that shares no pass. It is done between two."""

        def job() -> Job[Result]:
            yield from ()
            return work()

        return self.run(job(), progress)

    @torch.inference_mode()
    def _work(self) -> None:
        jobs: list[_Running] = []
        while True:
            while not self._arrivals.empty():
                jobs.append(self._arrivals.get())
                jobs[-1].advance(None)
            if not (jobs := [one for one in jobs if not one.outcome.done()]):
                return
            self._pass(jobs)

    def _pass(self, jobs: Sequence[_Running]) -> None:
        try:
            answers = self._answer([request for one in jobs for request in one.asked])
        except Exception as error:
            for one in jobs:
                with suppress(InvalidStateError):
                    one.outcome.set_exception(error)
        else:
            for one, own in zip(jobs, deal(answers, [one.asked for one in jobs]), strict=True):
                one.advance(own)

    def _answer(self, requests: Sequence[Request]) -> list[Answer]:
        readings = self.backbone([(request.past, request.tokens) for request in requests])
        counts = [request.offers for request in requests]
        states = torch.cat(
            [one.final[len(one.final) - n :] for one, n in zip(readings, counts, strict=True)]
        )
        offers = self.backbone.logits(states).log_softmax(1).cpu() if len(states) else states
        return list(map(Answer, readings, offers.split(counts)))
