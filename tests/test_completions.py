"""The scripts in completions/, in the real shells."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pexpect
import pytest
from scripted import run

ROOT = Path(__file__).parents[1]
SCRIPTS = {"bash": "storytool.bash", "zsh": "_storytool", "fish": "storytool.fish"}
STARTS = [
    ("bash", "--norc", "source {script}"),
    ("zsh", "--no-rcs", "fpath=({folder} $fpath); autoload compinit; compinit -u -D"),
    ("zsh", "--no-rcs", 'autoload compinit; compinit -u -D; eval "$(<{script})"'),
    ("fish", "--no-config", "set fish_autosuggestion_enabled 0; source {script}"),
]


@pytest.mark.parametrize("shell", SCRIPTS)
def test_the_script_is_current(shell):
    """If not: storytool completion SHELL > completions/SCRIPT"""
    assert (ROOT / "completions" / SCRIPTS[shell]).read_text() == run("completion", shell).stdout


@pytest.mark.parametrize(("shell", "flag", "setup"), STARTS)
def test_tab_completes_a_command_an_option_a_choice_and_a_file(shell, flag, setup, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "draft.md").touch()
    # When it is run in earnest, it only shows what the shell gave it.
    (program := tmp_path / "storytool").write_text(
        '#!/bin/sh\n[ "$_STORYTOOL_COMPLETE" ] || exec echo "got <$*>"\n'
        f"exec {shlex.quote(sys.executable)} -m storytool\n"
    )
    program.chmod(0o755)
    environment = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "HOME": str(tmp_path),
        "TERM": "dumb",
    }
    folder = shlex.quote(str(ROOT / "completions"))
    with pexpect.spawn(shell, [flag], env=environment, cwd=tmp_path, encoding="utf-8") as child:
        child.sendline(setup.format(folder=folder, script=f"{folder}/{SCRIPTS[shell]}"))
        child.sendline("storytool ready")
        child.expect("got <ready>")
        child.sendline("storytool rew\t--eff\th\tdr\t")
        child.expect("got <(.*?)>")
        assert child.match[1] == "rewrite --effort high draft.md"
