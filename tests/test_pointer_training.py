"""The five recipes through the real command, at tiny sizes, and the folders that they write."""

import json
import shutil
from collections import Counter
from contextlib import chdir

import pytest
import torch
from conftest import STORY, assert_one_line_error, run, run_train, write_lines
from safetensors.torch import load_file

import storytool
from storytool.models import manifest
from storytool.models.pointer import ender
from storytool.models.pointer.network import Architecture, Generator
from storytool.models.pointer.spelling import Spelling
from storytool.models.pointer.stored import read_ender, write_ender
from storytool.models.pointer.vocabulary import Vocabulary

RECIPES = ("seq2seq", "pgn", "pgn-sem", "pgn-rl", "pgn-sem-rl")
# Each name is too rare for the vocabulary.
ROWS = [
    {"plot": [f"Z{name} had a {pet}.", "It ran off."], "ending": f"At last Z{name} {deed}."}
    for names, pet, deed in (("abcdef", "dog", "found it"), ("ghijkl", "cat", "went to Paris"))
    for name in names
]
PLOT = "McQuill had a cat. It ran off."
TINY = ("model.vocabulary=18", "model.embedding=16", "model.hidden=16", "schedule.batch=4")
BRIEF = ("schedule.steps=5", "schedule.evaluate_every=1")
WEIGHTS = "model/ender/weights.safetensors"


def train(home, recipe, out, *overrides):
    with chdir(home):
        return run_train("run", recipe, "--out", out, *(f"--set={x}" for x in TINY + overrides))


def legs(out):
    return json.loads((out / "model/ender/manifest.json").read_text())["training"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Holds the data and, under `runs`, a brief run of each recipe."""
    folder = tmp_path_factory.mktemp("endings")
    (folder / "rocstories").mkdir()
    write_lines(folder / "rocstories/train.jsonl", ROWS)
    write_lines(folder / "rocstories/dev.jsonl", ROWS[::4])
    for recipe in RECIPES:
        assert "all steps are done" in train(folder, recipe, f"runs/{recipe}", *BRIEF).stderr
    return folder


@pytest.fixture(scope="module")
def learnt(home):
    longer = ("schedule.steps=120", "schedule.learning_rate=0.03", "model.dropout=0")
    assert train(home, "pgn-sem", "learnt", *longer).exit_code == 0
    return home / "learnt/model"


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_resumes_to_the_same_weights(home, recipe, tmp_path):
    assert "time budget" in train(home, recipe, tmp_path, *BRIEF, "schedule.minutes=1e-9").stderr
    assert "Resuming from step 1" in train(home, recipe, tmp_path, *BRIEF).stderr
    for name in "state.safetensors", WEIGHTS:
        resumed, unbroken = (load_file(one / name) for one in (tmp_path, home / "runs" / recipe))
        torch.testing.assert_close(resumed, unbroken, rtol=0, atol=0)


def test_coverage_starts_late_and_the_kept_step_has_it(home, tmp_path):
    train(home, "pgn", tmp_path, *BRIEF, "schedule.minutes=1e-9")
    assert not load_file(tmp_path / WEIGHTS)["attention.coverage"].any()
    assert not load_file(home / "runs/seq2seq" / WEIGHTS)["attention.coverage"].any()
    assert load_file(home / "runs/pgn" / WEIGHTS)["attention.coverage"].any()


def test_reinforcement_goes_on_from_its_model_and_keeps_the_best_reward(home):
    first, second = legs(home / "runs/pgn-sem-rl")
    assert [first] == legs(home / "runs/pgn-sem")
    assert second["dev"]["perplexity"] == pytest.approx(first["dev"]["perplexity"], rel=0.02)
    assert second["dev"]["loss"] == -second["dev"]["reward"]


@pytest.mark.parametrize(
    ("recipe", "override", "phrase"),
    [
        ("pgn-rl", "model.hidden=8", "does not fit"),
        ("pgn-rl", 'start_from="default"', "holds no pointer-generator"),
        ("pgn-rl", 'model.reward="fame"', "CIDEr"),
        ("pgn", 'dev=[{files="rocstories/dev.jsonl"}]', 'use = "end"'),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(home, recipe, override, phrase, tmp_path):
    assert_one_line_error(train(home, recipe, tmp_path, override), phrase)


def test_plots_that_are_too_long_are_named(home, tmp_path):
    first, second, _ = train(home, "pgn", tmp_path, "model.plot_words=5").stderr.splitlines()
    assert "train.jsonl, line 1 to line 12" in first
    assert "dev.jsonl" in second and "raise model.plot_words" in second


def test_a_recipe_cannot_extend_itself(tmp_path):
    (tmp_path / "loop.toml").write_text('extends = "loop.toml"')
    assert_one_line_error(train(tmp_path, "loop.toml", "out"), "extends itself")


def test_an_unknown_name_comes_back_as_it_was_written(learnt):
    result = run("end", "--model", learnt, stdin=PLOT)
    assert result.stdout == f"{PLOT} At last McQuill went to Paris."


def test_alternatives_first_words_and_an_unfinished_sentence(learnt):
    result = storytool.end(PLOT, model=learnt, n=3)
    assert len({result.ending, *result.alternatives}) == 3
    assert storytool.end(PLOT, model=learnt, start="AT LAST").ending.startswith("AT LAST McQuill")
    assert storytool.end(f"{PLOT} At last McQuill went", model=learnt).ending == "to Paris."


def test_it_decodes_with_the_published_beam_and_never_writes_the_unknown_word(learnt, monkeypatch):
    widths, search = [], ender.beam_search

    def with_unknown_likeliest(generator, plot, *, width, **options):
        widths.append(width)
        bias = generator.output.bias.detach().clone()
        bias[0] += 20
        monkeypatch.setattr(generator.output, "bias", torch.nn.Parameter(bias))
        return search(generator, plot, width=width, **options)

    monkeypatch.setattr(ender, "beam_search", with_unknown_likeliest)
    assert "unknown" not in storytool.end(PLOT, model=learnt).ending
    assert widths == [4]


@pytest.mark.parametrize(
    ("arguments", "text", "phrase"),
    [
        (["end"], "It ran off. " * 26, "limit of 100 words"),
        (["end", "--sentences", 2], PLOT, "one sentence"),
        (["end"], "It ran", "whole sentence"),
        (["rewrite"], json.dumps(STORY), "has no sketcher"),
        (["skeleton"], json.dumps(STORY), "has no sketcher"),
    ],
)
def test_what_it_cannot_do_is_refused(learnt, arguments, text, phrase):
    assert_one_line_error(run(*arguments, "--model", learnt, stdin=text), phrase, "default")


def test_a_copied_folder_is_a_shipped_model(learnt, tmp_path, monkeypatch, empty_home):
    monkeypatch.setattr(manifest, "SHIPPED", tmp_path)
    shutil.copytree(learnt, tmp_path / "paper")
    assert run("models", "list").stdout.split()[-2:] == ["paper", "ready"]
    assert "needs no download" in run("models", "pull", "paper").stderr
    assert_one_line_error(run("models", "rm", "paper"), "has no checkpoint")
    assert "Paris" in run("end", "--model", "paper", stdin=PLOT).stdout
    assert_one_line_error(run("models", "pull", tmp_path / "paper/ender"), "the whole folder")
    (tmp_path / "paper/ender/weights.safetensors").write_bytes(b"rot")
    assert_one_line_error(run("models", "pull", "paper"), "damaged")


def test_eight_bits_keep_the_weights(tmp_path):
    vocabulary = Vocabulary.commonest(Counter("abc"), 6)
    generator = Generator(Architecture(6, 16, 8, True, 10))
    write_ender(tmp_path, ender.PointerEnder(generator, vocabulary, Spelling([], {}, [], [])), [])
    stored = load_file(tmp_path / "weights.safetensors").values()
    assert {one.dtype for one in stored if one.ndim == 2} == {torch.int8}
    found = read_ender(tmp_path, torch.device("cpu")).generator.state_dict()
    torch.testing.assert_close(found, generator.state_dict(), rtol=0, atol=0.01)


def test_evaluate_scores_its_endings(learnt):
    stories = learnt.parents[1] / "rocstories/dev.jsonl"
    lines = run_train("evaluate", stories, "--model", learnt, "--quick").stdout.splitlines()
    assert lines[4].split() == ["BLEU-4", "100.00", "0.00"]
