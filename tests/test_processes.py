"""One recipe on two CPU processes, under `accelerate launch`."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest
import torch
from conftest import command, run_train
from safetensors.torch import load_file

# `--cpu` would start one process. This starts two, and `--device cpu` keeps them off any GPU.
LAUNCH = (
    "launch --multi_gpu --num_processes 2 --num_machines 1 --mixed_precision no "
    "--main_process_ip 127.0.0.1 --main_process_port 0 --module storytool_train"
)
# An odd batch, in passes of one example, so that the processes make unequal numbers of passes.
SETTINGS = (
    "schedule.steps=12",
    "schedule.batch=3",
    "schedule.learning_rate=1e-3",
    "schedule.evaluate_every=6",
    "schedule.save_minutes=0",
    "model.pass_tokens=1",
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback device")


def arguments(recipe, out):
    return "run", recipe, "--out", out, "--device", "cpu", *(f"--set={one}" for one in SETTINGS)


def launch(recipe, out):
    return subprocess.Popen(
        command(
            *LAUNCH.split(), *arguments(recipe, out), module="accelerate.commands.accelerate_cli"
        ),
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    _, notes = process.communicate()
    assert process.returncode == 0, notes
    return notes


def log(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


@pytest.fixture(scope="module")
def two(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    assert finish(launch(recipe, folder)).count("all steps are done") == 1
    return folder


def test_two_processes_match_one_at_the_same_total_batch(recipe, two, tmp_path):
    run_train(*arguments(recipe, tmp_path))
    shared, alone = (
        [line.get("train_loss") or line["dev"]["loss"] for line in log(one)]
        for one in (two, tmp_path)
    )
    assert shared == pytest.approx(alone, rel=0.01)
    shared, alone = (load_file(one / "model/weights.safetensors") for one in (two, tmp_path))
    # These start at zero, so all of each is what training did.
    for name in (name for name in alone if name.endswith(".up")):
        assert (shared[name] - alone[name]).norm() < 0.05 * alone[name].norm()


def test_two_killed_processes_resume_to_the_same_weights(recipe, two, tmp_path):
    launcher = launch(recipe, tmp_path)
    while not (tmp_path / "state.safetensors").exists() and launcher.poll() is None:
        time.sleep(0.005)
    workers = psutil.Process(launcher.pid).children()
    for process in (*workers, launcher):
        process.kill()
    launcher.communicate()
    assert len(workers) == 2 and log(tmp_path)[-1]["step"] < 12
    assert "Resuming" in finish(launch(recipe, tmp_path))
    for name in "state.safetensors", "model/weights.safetensors":
        torch.testing.assert_close(
            load_file(tmp_path / name), load_file(two / name), rtol=0, atol=0
        )
