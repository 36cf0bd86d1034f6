"""The benchmark, with a stand-in peer and the tiny model in a real warm process."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import median

import pytest
from click import ClickException
from conftest import ENDING, HARMLESS, PLOT, REWRITTEN, STORY, command, write_lines
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM

from benchmarks.peer import BOTH_MODES, Comparison, Peer, compare
from benchmarks.samples import Reply, Sample
from benchmarks.transformers_peer import answer
from storytool.read import story_from_record

PEER = """
import json, sys
for _ in open(sys.argv[1]):
    seconds = 500 if "--lookup" in sys.argv else 900
    print(json.dumps({"ending": "word " * 200, "seconds": seconds, "finish": "stop"}))
"""


def benchmark(*arguments):
    done = subprocess.run(
        command(*arguments, module="benchmarks"),
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[1],
    )
    rows = [re.split(r"  +", line) for line in done.stdout.splitlines()[1:]]
    return {row[0]: row[1:] for row in rows}, done.stderr


def test_the_table_and_the_saved_outputs(model, tmp_path):
    text = f"Mia wanted a pet. She got a dog. {'Mia slept badly. ' * 50}"
    passage = {"text": text, "old": "a dog", "new": "a cat"}
    options = [
        *("--model", model, "--save", tmp_path / "saved", "--cold-count", 1),
        *("--short", write_lines(tmp_path / "short", [STORY, HARMLESS] * 5), "--short-count", 2),
        *("--passages", write_lines(tmp_path / "prose", [STORY, passage])),
        *("--endings", write_lines(tmp_path / "plots", [{"plot": PLOT}])),
    ]
    table, log = benchmark("--peer", shlex.join([sys.executable, "-c", PEER]), *options)
    assert len(table) == 11, log
    assert log.count("Timing peer") == 6  # two modes of three samples
    _, against, _, target, met, passes = table["one short rewrite, warm"]
    assert (against, target, met) == ("500.000 s (lookup, 2/2 whole)", "at least 3×", "yes")
    assert float(passes) > float(table["skeleton, warm"][-1]) >= 1
    assert float(table["10 stories as JSON Lines, a story"][-1]) > 0
    assert table["peak resident memory on a CPU"][-1] == "yes" or sys.platform != "linux"

    def endings(name):
        lines = (tmp_path / "saved" / f"{name}.ours.jsonl").read_text().splitlines()
        return [json.loads(line)["ending"] for line in lines]

    assert endings("batch") == endings("short") * 5 == [REWRITTEN, STORY["original_ending"]] * 5
    assert endings("end") == [ENDING]
    assert "other stories" in benchmark("short", "--reuse", *options, "--short-count", 1)[1]


def test_the_peer_gets_its_better_mode_on_the_stories_that_it_returned_whole():
    sample = Sample("short", [STORY] * 3)
    plain = [Reply(REWRITTEN, 8), Reply("The cat purred.", 1), Reply(REWRITTEN, 1, "length")]
    lookup = [Reply(REWRITTEN, 20)] * 3
    found = compare(sample, [2, 3, 4], {"plain": plain, "lookup": lookup}, median)
    assert found == Comparison(ours=2, theirs=8, mode="plain", whole=1)


def test_a_saved_run_of_the_peer_is_reused_and_a_bad_one_refused(tmp_path):
    sample, peer = Sample("short", [STORY]), [sys.executable, "-c", PEER]
    first = Peer("peer", peer, BOTH_MODES, tmp_path, reuse=False).replies(sample)
    assert Peer("peer", [], BOTH_MODES, tmp_path, reuse=True).replies(sample) == first
    assert Peer("peer", [], BOTH_MODES, tmp_path, reuse=False).replies(sample) == {}
    with pytest.raises(ClickException, match="a line of JSON a story"):
        Peer("peer", [sys.executable, "-c", ""], BOTH_MODES, tmp_path, reuse=False).replies(sample)


def test_the_transformers_peer_stops_at_its_limit(base):
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    reply = answer(AutoModelForCausalLM.from_pretrained(base), tokenizer, story_from_record(STORY))
    assert reply.finish == "length" and reply.seconds > 0
