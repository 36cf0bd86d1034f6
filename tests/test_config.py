"""Defaults from config.toml and variables, and what `--help` promises."""

import subprocess
import sys

import click
import pytest
import scripted
from scripted import CHANGE, TEXT, run

from storytool.cli.main import main


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(tmp_path))
    return tmp_path / "config.toml"


def test_a_flag_beats_a_variable_which_beats_the_file(config, monkeypatch):
    config.write_text('format = 1\nfreedom = 0.1\nseed = 1\neffort = "high"\n', "utf-8-sig")
    monkeypatch.setenv("STORYTOOL_FREEDOM", "0.2")
    monkeypatch.setenv("STORYTOOL_SEED", "2")
    run("rewrite", *CHANGE, "--seed", 3, stdin=TEXT)
    wanted = {"effort": "high", "freedom": 0.2, "seed": 3, "device": "auto"}
    assert wanted.items() <= scripted.calls[0].items()


def test_a_default_n_gives_way_to_a_diff(config):
    config.write_text("n = 2")
    assert "sang" in run("rewrite", *CHANGE, stdin=TEXT).stdout
    assert run("rewrite", *CHANGE, "--diff", stdin=TEXT).stdout.startswith("--- ")


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        ("in_place = true\nfreedom = 3", ['no setting "in_place"', "config.toml: freedom: 3"]),
        ("device = cpu", ["config.toml", "line 1"]),
        ("format = 2", ["Upgrade"]),
        ("", ["STORYTOOL_DEVICE: 'tpu'"]),
    ],
)
def test_faults_are_named_together_with_where_they_are(config, monkeypatch, content, phrases):
    config.write_text(content)
    monkeypatch.setenv("STORYTOOL_DEVICE", "tpu")
    result = run("rewrite", *CHANGE, stdin=TEXT)
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert all(phrase in result.stderr for phrase in phrases)
    assert run("completion", "zsh").exit_code == 0


def commands(command=main, *path):
    yield path
    for name, inner in command.commands.items() if isinstance(command, click.Group) else ():
        yield from commands(inner, *path, name)


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_every_help_has_an_example(path):
    assert "storytool " in run(*path, "--help").stdout.partition("Example")[2]


@pytest.mark.parametrize("arguments", ["rewrite --help", "rewrite --all", "end -i"])
def test_help_and_usage_errors_import_nothing_slow(config, arguments):
    config.write_text("seed = 1")
    command = [sys.executable, "-X", "importtime", "-m", "storytool", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in imported
    assert not imported & {"torch", "rich", "docx", "numpy"}
