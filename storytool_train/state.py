"""Everything that a run needs to go on exactly where it stopped, in one safetensors file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from storytool.errors import InputError
from storytool.files import write_atomically

FORMAT = 2


@dataclass
class RunState:
    """`identity` is what must stay the same for a run to count as the same run."""

    identity: dict[str, Any]
    step: int = 0
    seconds: float = 0.0
    evaluations: list[dict[str, float]] = field(default_factory=list)

    @property
    def evaluations_since_best(self) -> int:
        losses = [scores["loss"] for scores in self.evaluations]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0


def save_state(
    path: Path, state: RunState, model: nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    tensors = {
        f"model/{name}": one.detach() for name, one in model.named_parameters() if one.requires_grad
    }
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": moment for name, moment in moments.items()}
    write_atomically(path, save(tensors, {"run": json.dumps({"format": FORMAT, **asdict(state)})}))


def restore_state(
    path: Path, identity: dict[str, Any], model: nn.Module, optimizer: torch.optim.Optimizer
) -> RunState:
    if not path.exists():
        return RunState(identity)
    try:
        with safe_open(path, "pt") as file:
            fields = json.loads(file.metadata()["run"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it to start the run over."
        ) from error
    if (version := fields.pop("format")) > FORMAT:
        raise InputError(f"{path} was written by a newer storytool. Upgrade to resume it.")
    state = RunState(**fields)
    if version == 1:
        state.identity["model"] |= {"gradient_share": 1.0, "mended_share": 0.0}
        state.evaluations = []  # they were scored on ideal skeletons, and do not compare
    if differing := [name for name in identity if identity[name] != state.identity.get(name)]:
        raise InputError(
            f"{path.parent} holds a run with another {' and '.join(differing)}. "
            "Train into a new folder; start_from can begin with this run's model."
        )
    weights: dict[str, torch.Tensor] = {}
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, tensor in tensors.items():
        owner, *place, name = key.split("/")
        (weights if owner == "model" else moments.setdefault(int(place[0]), {}))[name] = tensor
    model.load_state_dict(weights, strict=False)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return state
