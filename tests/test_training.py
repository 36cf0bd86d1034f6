"""The training loop, through its real command."""

import json
import subprocess
import time

import pytest
import torch
from conftest import REWRITTEN, STORY, assert_one_line_error, command, run_train, write_lines
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import storytool
from storytool.models.int8 import Int8Weight
from storytool.models.kernels import PortableLinear
from storytool_train.adapter import FrozenLinear

SHORT = ("--set", "schedule.steps=24", "--set", "schedule.evaluate_every=8")


def log(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def assert_same_weights(one, other):
    for name in "state.safetensors", "model/weights.safetensors":
        torch.testing.assert_close(load_file(one / name), load_file(other / name), rtol=0, atol=0)


@pytest.fixture(scope="module")
def unbroken(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert "all steps are done" in run_train("run", recipe, "--out", folder, *SHORT).stderr
    return folder


def test_a_killed_run_resumes_to_the_same_weights(recipe, unbroken, tmp_path):
    arguments = ("run", recipe, "--out", tmp_path, *SHORT, "--set", "schedule.save_minutes=0")
    process = subprocess.Popen(command(*arguments, module="storytool_train"))
    while not (tmp_path / "state.safetensors").exists() and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.wait()
    assert log(tmp_path)[-1]["step"] < 24
    assert "Resuming" in run_train(*arguments).stderr
    assert_same_weights(tmp_path, unbroken)


def test_tensorboard_gets_the_curves_of_the_log(unbroken):
    curves = EventAccumulator(str(unbroken / "tensorboard")).Reload()
    losses = [line["train_loss"] for line in log(unbroken) if "train_loss" in line]
    assert [point.value for point in curves.Scalars("train/loss")] == pytest.approx(losses)
    assert [point.step for point in curves.Scalars("dev/loss")] == [8, 16, 24]


def test_a_time_budget_leaves_a_usable_model_and_can_be_raised(recipe, unbroken, tmp_path):
    arguments = ("run", recipe, "--out", tmp_path, *SHORT)
    assert "time budget" in run_train(*arguments, "--set", "schedule.minutes=1e-6").stderr
    assert storytool.skeleton(STORY, model=tmp_path / "model").words
    run_train(*arguments)
    assert_same_weights(tmp_path, unbroken)


def test_a_state_of_format_1_resumes(recipe, unbroken, tmp_path):
    arguments, path = ("run", recipe, "--out", tmp_path, *SHORT), tmp_path / "state.safetensors"
    run_train(*arguments, "--set", "schedule.minutes=1e-6")
    with safe_open(path, "pt") as file:
        run = json.loads(file.metadata()["run"])
    del run["identity"]["model"]["gradient_share"], run["identity"]["model"]["mended_share"]
    run |= {"format": 1, "evaluations": [{"step": 1, "loss": 0.0}]}
    tensors = {name: one.clone() for name, one in load_file(path).items()}
    save_file(tensors, path, {"run": json.dumps(run)})
    assert "all steps are done" in run_train(*arguments).stderr
    assert_same_weights(tmp_path, unbroken)


def test_it_stops_early_and_keeps_the_best_step(recipe, tmp_path):
    opposite = write_lines(
        tmp_path / "dev.jsonl",
        [STORY | {"reference": "The dog barked all night. Zq xv. She still loved the dog."}],
    )
    overrides = (
        f"dev=[{{files={json.dumps(str(opposite))}}}]",
        "schedule.evaluate_every=5",
        "schedule.patience=2",
    )
    result = run_train("run", recipe, "--out", tmp_path, *(f"--set={one}" for one in overrides))
    assert "stopped improving" in result.stderr
    best = min(
        (line for line in log(tmp_path) if "dev" in line), key=lambda line: line["dev"]["loss"]
    )
    (leg,) = json.loads((tmp_path / "model/manifest.json").read_text())["training"]
    assert leg["steps"] == best["step"] == log(tmp_path)[-1]["step"] - 10


def test_a_new_leg_starts_from_a_trained_model(recipe, model, tmp_path):
    overrides = (
        f"start_from={json.dumps(str(model))}",
        "schedule.steps=1",
        "schedule.learning_rate=1e-9",
    )
    run_train("run", recipe, "--out", tmp_path, *(f"--set={one}" for one in overrides))
    first, second = json.loads((tmp_path / "model/manifest.json").read_text())["training"]
    assert second["dev"]["loss"] == pytest.approx(first["dev"]["loss"], abs=0.02)
    assert storytool.rewrite(STORY, model=tmp_path / "model").ending == REWRITTEN


def test_a_different_recipe_does_not_take_over_a_run(recipe, unbroken):
    result = run_train("run", recipe, "--out", unbroken, *SHORT, "--set", "seed=5")
    assert_one_line_error(result, "another seed")


def test_all_faults_of_a_recipe_are_reported_at_once(recipe, tmp_path):
    result = run_train(
        "run", recipe, "--out", tmp_path, "--set=schedule.steps=0", "--set=model.rnk=2"
    )
    assert_one_line_error(result, "schedule.steps", "model.rnk")


def frozen_layer(weight, gradient_share):
    both_ways = (PortableLinear(Int8Weight.quantize(one)) for one in (weight, weight.T))
    return FrozenLinear(*both_ways, gradient_share)


def test_gradients_pass_through_the_frozen_int8_layer():
    torch.manual_seed(0)
    weight, rows = torch.randn(64, 128), torch.randn(3, 128, requires_grad=True)
    (found,) = torch.autograd.grad(frozen_layer(weight, 1.0)(rows).square().sum(), rows)
    (wanted,) = torch.autograd.grad((rows @ weight.T).square().sum(), rows)
    assert (found - wanted).norm() < 0.02 * wanted.norm()


def test_a_gradient_share_drops_only_the_faintest_tokens():
    rows, sizes = torch.ones(4, 128, requires_grad=True), torch.tensor([[1], [0.01], [2], [0.05]])
    (found,) = torch.autograd.grad((frozen_layer(torch.eye(128), 0.99)(rows) * sizes).sum(), rows)
    assert found[:, 0].tolist() == pytest.approx([1, 0, 2, 0], abs=0.02)
