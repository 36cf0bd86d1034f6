"""A tiny seeded model of the real layout, trained by the real command, in a temporary home."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import hypothesis
import pytest
import torch
from click.testing import CliRunner
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM

from storytool.cli.main import main
from storytool_train.cli import main as train_main

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

STORY = {
    "premise": "Mia wanted a pet.",
    "initial": "She got a dog.",
    "counterfactual": "She got a cat.",
    "original_ending": "The dog barked all night. Mia slept badly. She still loved the dog.",
}
REWRITTEN = "The cat purred all night. Mia slept badly. She still loved the cat."
HARMLESS = STORY | {"counterfactual": "She found a dog."}
PLOT, ENDING = ["Mia wanted a pet.", "She got a dog."], "She still loved the dog."

RECIPE = """
task = "default"
[model]
base = {base}
rank = 16
tap = 2
[schedule]
steps = 150
batch = 2
learning_rate = 4e-3
evaluate_every = 75
[[train]]
files = {stories}
[[train]]
files = {plots}
use = "end"
share = 0.3
[[dev]]
files = {stories}
"""


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def command(*arguments, module="storytool"):
    return [sys.executable, "-m", module, *map(str, arguments)]


def run_process(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, **options)


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def run_train(*arguments):
    return CliRunner().invoke(train_main, list(map(str, arguments)), catch_exceptions=False)


def assert_one_line_error(result, *phrases):
    assert result.exit_code == 1
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1
    for phrase in phrases:
        assert phrase in result.stderr


@pytest.fixture(scope="session", autouse=True)
def heeding_ctrl_c():
    """A shell's background job ignores it, and so would the commands that the tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def shared_home(tmp_path_factory):
    """No test touches the user's cache or the network, or leaves a warm process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORYTOOL_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("hub")))
        patch.setenv("STORYTOOL_WARM", "0")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("OMP_NUM_THREADS", "1")
        for name in ("HF_HUB_CACHE", "NO_COLOR"):
            patch.delenv(name, raising=False)
        torch.set_num_threads(1)
        yield Path(os.environ["STORYTOOL_HOME"])


@pytest.fixture
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        [" " + text for text in (*STORY.values(), REWRITTEN, "found __")] + ["old", "new", "story"],
        min_frequency=1,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        show_progress=False,
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=384,
        hidden_size=128,
        intermediate_size=256,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=8192,
        initializer_range=0.08,
        tie_word_embeddings=True,
    )
    LlamaForCausalLM(config).bfloat16().save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def stories(tmp_path_factory):
    rows = [STORY | {"reference": REWRITTEN}, HARMLESS | {"reference": STORY["original_ending"]}]
    return write_lines(tmp_path_factory.mktemp("data") / "stories.jsonl", rows)


@pytest.fixture(scope="session")
def recipe(base, stories):
    path = stories.with_name("recipe.toml")
    plots = write_lines(stories.with_name("plots.jsonl"), [{"plot": PLOT, "ending": ENDING}])
    files = {"base": base, "stories": stories, "plots": plots}
    path.write_text(RECIPE.format(**{name: json.dumps(str(one)) for name, one in files.items()}))
    return path


@pytest.fixture(scope="session")
def model(recipe, tmp_path_factory):
    """Has learnt STORY, HARMLESS and ENDING by heart. Its checkpoint is in the shared home."""
    folder = tmp_path_factory.mktemp("run")
    assert run_train("run", recipe, "--out", folder, "--device", "cpu").exit_code == 0
    assert run("models", "pull", folder / "model").exit_code == 0
    return folder / "model"


@pytest.fixture
def story_file(tmp_path):
    return write_lines(tmp_path / "story.json", [STORY])
