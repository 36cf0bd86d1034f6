"""What the training loop needs of a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor, nn


class Task(nn.Module):
    """A model with its data. Calling it on one pass of examples gives their summed loss."""

    # Scores up to this step do not count: the model is not yet the one that the recipe asks for.
    provisional_steps = 0

    def begin_step(self, step: int) -> None:
        """Called before each step, counted from 0."""

    def forward(self, examples: Sequence[Any]) -> Tensor:
        raise NotImplementedError

    def example(self, number: int) -> Any:
        """The same number always gives the same example, which is what makes resuming exact."""
        raise NotImplementedError

    def passes(self, examples: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """Split a batch into parts that fit in memory."""
        yield examples

    def rate_factor(self, parameter_name: str) -> float:
        """A parameter's learning rate, as a multiple of the recipe's."""
        return 1.0

    def evaluate(self) -> dict[str, float]:
        """Scores on the dev set. The lowest `loss` decides which step is kept."""
        raise NotImplementedError

    def export(self, folder: Path, record: dict[str, Any]) -> None:
        """Write the folder that `storytool --model` loads, with `record` in its manifest."""
        raise NotImplementedError

    def data_digest(self) -> str:
        """Changes whenever the data does."""
        raise NotImplementedError
