"""Building checkpoints: once, whole, and with one clear line when it cannot be done."""

import json
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import REWRITTEN, assert_one_line_error, command, run, run_process

from storytool.models.store import Slot


@pytest.fixture
def slot(model, empty_home):
    return Slot.of(str(model))


def leftovers(slot):
    return [path.name for path in slot.folder.parent.iterdir() if path.suffix != ".lock"]


def test_the_first_run_builds_and_later_runs_need_no_base(model, base, slot, story_file):
    assert "MB" in run("rewrite", story_file, "--model", model).stderr
    hidden = base.rename(base.with_name("hidden"))
    try:
        later = run_process("rewrite", story_file, "--model", model)
    finally:
        hidden.rename(base)
    assert (later.returncode, later.stderr) == (0, "")
    assert REWRITTEN in later.stdout


def test_list_pull_and_rm(model, slot):
    assert str(model) not in run("models", "list").stdout
    run("models", "pull", model)
    assert run("models", "list").stdout.splitlines()[-1].split()[:2] == [str(model), "ready"]
    assert "already built" in run("models", "pull", model).stderr
    assert run("models", "rm", model).exit_code == 0
    assert leftovers(slot) == []
    assert (model / "weights.safetensors").exists()
    assert_one_line_error(run("models", "rm", model), "has no checkpoint")


def test_two_processes_at_once_build_once(model, slot, story_file):
    arguments = command("rewrite", story_file, "--model", model)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [subprocess.Popen(arguments, **options) for _ in range(2)]
    outputs = [process.communicate() for process in started]
    assert all(REWRITTEN in out for out, _ in outputs)
    assert sum("Built" in err for _, err in outputs) == 1


def test_a_killed_build_leaves_no_checkpoint_and_the_next_recovers(model, slot):
    script = (
        "import os, sys, storytool.models.load as load\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "load.pull(sys.argv[1], load.Progress())"
    )
    assert subprocess.run([sys.executable, "-c", script, model]).returncode == -signal.SIGKILL
    assert leftovers(slot) and not slot.folder.exists()
    assert run("models", "pull", model).exit_code == 0
    assert leftovers(slot) == [slot.folder.name]


def test_a_full_disk_gets_one_line_and_leaves_nothing(model, slot):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    full = run_process("models", "pull", model, preexec_fn=fill_disk)
    assert (full.returncode, len(full.stderr.splitlines())) == (1, 1)
    assert "Make room" in full.stderr
    assert leftovers(slot) == []
    assert run("models", "pull", model).exit_code == 0


DAMAGES = {
    "cut short": lambda content: content[: len(content) // 2],
    "one bit": lambda content: content[:-9] + bytes([content[-9] ^ 128]) + content[-8:],
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(
    "name", ["model.safetensors", "tokenizer.json", "contents.json", "manifest.json"]
)
def test_damage_is_named_and_pull_mends_it(model, slot, story_file, name, damage):
    run("models", "pull", model)
    file = slot.folder / name
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert_one_line_error(run("rewrite", story_file, "--model", model), "damaged", "models pull")
    run("models", "pull", model)
    assert REWRITTEN in run("rewrite", story_file, "--model", model).stdout


def test_a_retrained_folder_is_rebuilt_and_a_newer_format_refused(model, empty_home, tmp_path):
    folder = shutil.copytree(model, tmp_path / "mine")
    run("models", "pull", folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"training": []}))
    assert "outdated" in run("models", "list").stdout
    assert "Built" in run("models", "pull", folder).stderr
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    assert_one_line_error(run("models", "pull", folder), "newer storytool")


def test_no_network_on_the_first_run_gets_one_line(empty_home, story_file):
    offline = run_process("rewrite", story_file)
    assert (offline.returncode, offline.stdout, len(offline.stderr.splitlines())) == (1, "", 1)
    assert "first run needs the network" in offline.stderr
