"""The one training loop, for every model."""

import time
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from storytool.errors import InputError
from storytool.progress import Progress
from storytool_train.log import Log
from storytool_train.recipe import Recipe, Schedule
from storytool_train.state import restore_state, save_state
from storytool_train.task import Task

STATE, MODEL = "state.safetensors", "model"
# These may change between one sitting and the next without changing any weight.
_PACING: dict[str, Any] = {"schedule": {"minutes", "save_minutes", "patience"}, "held_out": True}


class Run:
    """Trains `task` in `folder`, and keeps its best step on dev in `folder/model`."""

    def __init__(
        self, task: Task, recipe: Recipe, folder: Path, accelerator: Accelerator, progress: Progress
    ) -> None:
        self.task, self.recipe, self.schedule = task, recipe, recipe.schedule
        self.folder, self.accelerator, self.progress = folder, accelerator, progress
        groups: dict[float, list[torch.nn.Parameter]] = {}
        for name, parameter in task.named_parameters():
            if parameter.requires_grad:
                groups.setdefault(task.rate_factor(name), []).append(parameter)
        optimizer = torch.optim.AdamW(
            [{"params": group, "factor": factor} for factor, group in groups.items()],
            betas=(0.9, 0.98),
            weight_decay=0.0,
            fused=True,
        )
        identity = recipe.model_dump(exclude=_PACING) | {"data": task.data_digest()}
        self.state = restore_state(folder / STATE, identity, task, optimizer)
        if (
            accelerator.gather(torch.tensor([self.state.step], device=accelerator.device))
            .diff()
            .any()
        ):
            raise InputError(f"The processes see different runs in {folder}. Use a shared folder.")
        self.model, self.optimizer = accelerator.prepare(task, optimizer)
        self.log = Log(folder, self.state) if accelerator.is_main_process else None

    def train(self) -> str:
        """Returns why it stopped."""
        with closing(self.log) if self.log else nullcontext():
            return self._train()

    def _train(self) -> str:
        state, schedule = self.state, self.schedule
        last_saved = state.seconds
        while not (reason := self._reason_to_stop()):
            began = time.monotonic()
            loss = self._step()
            state.step += 1
            if self.log:
                self.log.step(loss, learning_rate(schedule, state.step - 1))
            self.progress.update("Training", state.step, schedule.steps)
            state.seconds += self._agreed(time.monotonic() - began)
            due = state.step % schedule.evaluate_every == 0 or state.step == schedule.steps
            if due:
                self._evaluate(keep=state.step > self.task.provisional_steps)
            if due or state.seconds - last_saved >= 60 * schedule.save_minutes:
                self._save()
                last_saved = state.seconds
        if not state.evaluations or state.evaluations[-1]["step"] != state.step:
            self._save()
            if state.step < schedule.steps:
                self._evaluate(keep=False)
        return reason

    def _reason_to_stop(self) -> str | None:
        if self.state.step >= self.schedule.steps:
            return "all steps are done"
        if self.state.evaluations_since_best >= self.schedule.patience:
            return "dev loss stopped improving"
        if self.schedule.minutes and self.state.seconds >= 60 * self.schedule.minutes:
            return "the time budget is spent"
        return None

    def _step(self) -> float:
        accelerator, batch, step = self.accelerator, self.schedule.batch, self.state.step
        # Each process has its own dropout and samples. A CPU uses only a seed's low 32 bits.
        torch.manual_seed((self.recipe.seed + 1009 * accelerator.process_index) * 1_000_003 + step)
        self.task.begin_step(step)
        numbers = range(step * batch, (step + 1) * batch)
        mine = numbers[accelerator.process_index :: accelerator.num_processes]
        parts = list(self.task.passes([self.task.example(number) for number in mine]))
        total = torch.zeros((), device=accelerator.device)
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self.model):
                # Gradients are averaged over processes, and we want their sum.
                loss = self.model(part) * accelerator.num_processes / batch
                accelerator.backward(loss)
            total += loss.detach()
        accelerator.clip_grad_norm_(self.model.parameters(), self.schedule.clip)
        for group in self.optimizer.param_groups:
            group["lr"] = learning_rate(self.schedule, step) * group["factor"]
        self.optimizer.step()
        self.optimizer.zero_grad()
        return accelerator.reduce(total, "mean").item()

    def _evaluate(self, *, keep: bool) -> None:
        """A score taken off the schedule is not kept, so a pause cannot change when a run stops."""
        self.task.eval()
        scores = {name: self._agreed(score) for name, score in self.task.evaluate().items()}
        self.task.train()
        shown = ", ".join(f"{name} {score:.3f}" for name, score in scores.items())
        self.progress.note(f"Step {self.state.step}, dev: {shown}")
        if self.log:
            self.log.dev(scores)
        best = all(scores["loss"] < earlier["loss"] for earlier in self.state.evaluations)
        if keep:
            self.state.evaluations.append({"step": self.state.step, **scores})
        if best and self.accelerator.is_main_process:
            record = {
                "recipe": self.recipe.model_dump(exclude_none=True),
                "data_digest": self.task.data_digest(),
                "steps": self.state.step,
                "minutes": round(self.state.seconds / 60, 1),
                "dev": {name: round(score, 4) for name, score in scores.items()},
            }
            self.task.export(self.folder / MODEL, record)

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            save_state(self.folder / STATE, self.state, self.task, self.optimizer)

    def _agreed(self, value: float) -> float:
        """Processes must act on the same figure, or one would stop while the others wait."""
        mine = torch.tensor(value, device=self.accelerator.device)
        return self.accelerator.reduce(mine, "mean").item()


def learning_rate(schedule: Schedule, step: int) -> float:
    """Rises over the first `warmup` share of the steps, and falls over the last `decay` share."""
    rising = (step + 1) / max(1.0, schedule.warmup * schedule.steps)
    falling = (schedule.steps - step) / max(1.0, schedule.decay * schedule.steps)
    return schedule.learning_rate * min(1.0, rising, falling)
