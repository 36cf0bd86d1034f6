"""`storytool-train evaluate` on endings, with a scripted model."""

import json
import threading

import pytest
import torch
from conftest import STORY, assert_one_line_error, run_train, write_lines
from transformers import BertConfig, BertModel, BertTokenizer

from storytool import api
from storytool.errors import InputError
from storytool.models.interfaces import Fill, Models
from storytool.models.manifest import BaseName
from storytool.progress import Progress
from storytool_train.evaluation import endings, similarity
from storytool_train.evaluation.run import IN_FLIGHT, try_all

ROWS = [
    {"story_id": 1, "plot": ["Al ran.", "Bo sat down."], "ending": "Al went home."},
    {"id": 2, "text": "Cy ran. Di sat down.", "ending": "Cy went off."},
]


class Homeward:
    def end(self, plot, *_):
        if plot.shown[0].text == "No.":
            raise InputError("Too short.")
        return [Fill("AL went home.", 0)]


@pytest.fixture(autouse=True)
def homeward(monkeypatch):
    monkeypatch.setattr(api, "_load", lambda *_: Models(None, None, Homeward()))


def table(result):
    return {name: cells for name, *cells in map(str.split, result.stdout.splitlines()[1:])}


def test_endings_are_scored_in_lower_case_with_marks_as_words(tmp_path, monkeypatch):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "al", "ran", "sat", "went", "home", "."]
    BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(tmp_path)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    BertModel(BertConfig(vocab_size=11, num_hidden_layers=1, **sizes)).save_pretrained(tmp_path)
    monkeypatch.setattr(similarity, "ENCODER", BaseName(str(tmp_path)))
    monkeypatch.setattr(endings, "start_meteor", lambda: None)
    scores = table(run_train("evaluate", write_lines(tmp_path / "rows.jsonl", ROWS)))
    # The model has 4 and 2 of the 4 words; the last sentences have only the stop.
    assert scores["BLEU-1"] == scores["ROUGE-L"] == ["75.00", "25.00", "-"]
    assert scores["METEOR"] == ["-"] * 3
    assert all(0 < abs(float(one)) <= 100 for name in similarity.NAMES for one in scores[name])


def test_a_story_that_fails_keeps_its_line_and_scores_nothing(tmp_path):
    path = write_lines(tmp_path / "rows.jsonl", [{"text": "No.", "ending": "So he did."}, ROWS[0]])
    result = run_train("evaluate", path, "--quick", "--save", tmp_path / "out.jsonl")
    failed, ended = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert failed == {"id": None, "error": "Too short."}
    assert (ended["id"], ended["ending"]) == (1, "AL went home.")
    assert "Story 1" in result.stderr
    assert table(result)["ROUGE-L"][0] == "50.00"


@pytest.mark.parametrize(("row", "phrase"), [({"plot": ["Al ran."]}, "ending"), (STORY, "mixed")])
def test_a_row_that_cannot_be_scored_is_named(tmp_path, row, phrase):
    path = write_lines(tmp_path / "rows.jsonl", [ROWS[0], row])
    assert_one_line_error(run_train("evaluate", path), "line 2", phrase)


def test_similarities_worked_by_hand():
    vectors = {"a": [1.0, 0.0], "b": [0.0, 1.0], "c": [-3.0, 0.0], "a b c": [0.6, 0.8]}
    scores = similarity.similarity_scores(
        ["b"], ["a b c"], lambda texts: torch.tensor([vectors[text] for text in texts])
    )
    # The plot's words sum to (-2, 1), its extrema are (-3, 1), and one of its three is matched.
    wanted = [80, 100 / 5**0.5, 100 / 10**0.5, 100 * (1 + 1 / 3) / 2]
    assert list(scores.values()) == pytest.approx(wanted)


def test_stories_are_in_flight_together_and_come_back_in_order():
    together, rows = threading.Barrier(IN_FLIGHT, timeout=30), range(2 * IN_FLIGHT)

    def attempt(row, progress):
        together.wait()
        return {}, row

    assert try_all(attempt, rows, None, Progress()) == list(rows)
