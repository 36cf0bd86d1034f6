"""Several stories in flight, in the warm process and in the command's own."""

import json
import signal
import threading
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from warm_home import REVISED, begin, lines, run, story, until, waiting
from warm_home import warm_home as warm_home

from storytool.cli.batch import IN_FLIGHT, READ_AHEAD, outcomes

either_way = pytest.mark.parametrize("way", ["--warm", "--no-warm"])


@either_way
def test_stories_are_in_flight_together_and_come_out_in_order(way):
    stories = [story(), {}, *[story(f"Meet {IN_FLIGHT}")] * 2 * IN_FLIGHT, story()]
    numbered = (one | {"id": number} for number, one in enumerate(stories))
    status, output, _ = run("rewrite", "--json", way, stdin=lines(*numbered))
    results = list(map(json.loads, output.splitlines()))
    assert [one["id"] for one in results] == list(range(len(stories)))
    assert (status, [one["id"] for one in results if "error" in one]) == (1, [1])


@either_way
def test_each_is_answered_while_the_pipe_is_open_and_ctrl_c_stops_the_rest(way):
    with begin("rewrite", "--json", way, stdin="") as child:
        for sent in lines(story()), lines(story()) + "\n", lines(story(), story("Wait")) + "{":
            child.stdin.write(sent)
            child.stdin.flush()
            assert json.loads(child.stdout.readline())["text"] == REVISED
        until(waiting)
        child.send_signal(signal.SIGINT)
        assert (child.wait(60), child.stderr.read()) == (130, "")
    until(lambda: not waiting())


def test_a_model_that_fails_midway_ends_the_batch():
    with begin("rewrite", stdin=lines(story())) as child:
        child.stdout.readline()
        Path("damaged").touch()
        child.stdin.write(lines(story()) * 3)
        child.stdin.flush()
        assert (child.wait(60), child.stderr.read()) == (1, "Error: default is damaged.\n")


def test_it_reads_only_a_little_ahead_of_what_has_been_printed():
    numbers, worked, cancelled = count(), [], threading.Event()
    with closing(outcomes(worked.append, numbers, cancelled.set)) as done:
        assert [next(done)[0] for _ in range(2)] == [0, 1]
        until(lambda: len(worked) > READ_AHEAD + 2)
    assert cancelled.is_set() and next(numbers) == READ_AHEAD + 3
