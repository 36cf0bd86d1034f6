"""Threads share passes and memory, and none can spoil another's work."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import torch
from conftest import HARMLESS, PLOT, STORY

import storytool
from storytool import Progress
from storytool.models.backbone import Reading
from storytool.models.engine import Engine
from storytool.models.passes import Request
from storytool.models.past import Past
from storytool.room import Room


class Echo:
    """Its states are the tokens. No pass ends until `go` is set."""

    def __init__(self):
        self.passes, self.begun, self.go = [], Event(), Event()

    def __call__(self, requests):
        self.passes.append([tokens[0] for _, tokens in requests])
        self.begun.set()
        assert self.go.wait(30)
        if [0] in self.passes:
            raise MemoryError
        return [Reading(*[torch.tensor(tokens)[:, None]] * 2, past) for past, tokens in requests]


class Waiting(Progress):
    """Says when its caller has had to wait, and then gives up if told to."""

    def __init__(self, *, gives_up=False):
        self.checks, self.waited, self.gives_up = 0, Event(), gives_up

    def check(self):
        self.checks += 1
        if self.checks > 1:
            self.waited.set()
            if self.gives_up:
                raise InterruptedError


def summing(token, passes):
    total = 0
    for _ in range(passes):
        (answer,) = yield [Request(Past(), [token])]
        total += answer.reading.final.item()
    return 60 // total


def test_a_job_joins_the_passes_under_way_and_one_given_up_leaves_them():
    backbone, second = Echo(), Waiting()
    engine = Engine(backbone)
    with ThreadPoolExecutor() as pool:
        with pytest.raises(InterruptedError):
            engine.run(summing(9, 1000), Waiting(gives_up=True))
        first = pool.submit(engine.run, summing(1, 3), waiting := Waiting())
        assert waiting.waited.wait(30)
        other = pool.submit(engine.run, summing(5, 2), second)
        assert second.waited.wait(30)
        backbone.go.set()
        assert (first.result(), other.result()) == (20, 6)
    assert backbone.passes == [[9], [1, 5], [1, 5], [1]]


def test_a_failure_reaches_its_caller_and_the_engine_goes_on():
    backbone = Echo()
    backbone.go.set()
    engine = Engine(backbone)
    with pytest.raises(ZeroDivisionError):
        engine.run(summing(1, 0), Progress())
    with pytest.raises(MemoryError):
        engine.run(summing(0, 1), Progress())
    backbone.passes.clear()
    assert engine.run(summing(2, 3), Progress()) == 10


def test_the_room_is_taken_in_turn_and_one_who_gives_up_loses_only_its_place():
    room, order = Room(10), []

    def enter(words, progress):
        with room.taken(words, progress):
            order.append(words)

    with ThreadPoolExecutor() as pool, room.taken(6, Progress()):
        enter(4, Progress())
        with pytest.raises(InterruptedError):
            enter(5, Waiting(gives_up=True))
        for words in 99, 1:  # the small one would fit, but must not keep the large one out
            pool.submit(enter, words, waiting := Waiting())
            assert waiting.waited.wait(30)
        assert order == [4]
    assert order == [4, 99, 1]


def test_results_do_not_depend_on_what_runs_beside_them(model):
    calls = [
        lambda: storytool.rewrite(STORY, n=2, model=model),
        lambda: storytool.skeleton(HARMLESS, model=model),
        lambda: storytool.skeleton(STORY, model=model),
        lambda: storytool.end({"plot": PLOT}, model=model),
    ]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda call: call(), calls * 2)) == [call() for call in calls] * 2
