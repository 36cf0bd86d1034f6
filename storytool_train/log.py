"""A run's curves, as JSON Lines and for TensorBoard."""

import json
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from storytool_train.state import RunState

LINES, CURVES = "log.jsonl", "tensorboard"


class Log:
    def __init__(self, folder: Path, state: RunState) -> None:
        self._path, self._state = folder / LINES, state
        # TensorBoard forgets the steps that a killed run had not saved.
        self._curves = SummaryWriter(folder / CURVES, purge_step=state.step + 1, flush_secs=10)

    def step(self, loss: float, learning_rate: float) -> None:
        self._write({"train_loss": loss}, "train", {"loss": loss, "learning_rate": learning_rate})

    def dev(self, scores: dict[str, float]) -> None:
        self._write({"dev": scores}, "dev", scores)

    def close(self) -> None:
        self._curves.close()

    def _write(self, entry: dict[str, Any], group: str, points: dict[str, float]) -> None:
        step, seconds = self._state.step, round(self._state.seconds)
        with self._path.open("a") as lines:
            print(json.dumps({"step": step, **entry, "seconds": seconds}), file=lines)
        for name, value in points.items():
            self._curves.add_scalar(f"{group}/{name}", value, step)
