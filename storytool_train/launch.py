"""Set a run up: its device, its folder and its task."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from pkgutil import resolve_name

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from filelock import FileLock, Timeout

from storytool.errors import InputError
from storytool.models.device import choose_device
from storytool.progress import Progress
from storytool_train.loop import MODEL, Run
from storytool_train.recipe import Recipe

# By name, so that only the paper's rewriter waits for transformers to import.
TASKS = {
    "default": "storytool_train.default_task:DefaultTask",
    "pointer-generator": "storytool_train.pointer.task:PointerTask",
    "sketcher": "storytool_train.rewriter.task:SketcherTask",
    "customizer": "storytool_train.rewriter.task:CustomizerTask",
}


def train(
    recipe: Recipe, folder: Path, data: Sequence[Path], device: str, progress: Progress
) -> None:
    accelerator = Accelerator(
        cpu=choose_device(device).type == "cpu",
        # A pass that holds only endings never reaches the sketcher's head; coverage starts late.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    if recipe.schedule.batch < accelerator.num_processes:
        raise InputError(
            f"{accelerator.num_processes} processes cannot share a batch of "
            f"{recipe.schedule.batch}. Use fewer, or raise schedule.batch."
        )
    with ExitStack() as stack:
        if accelerator.is_main_process:
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(folder / ".lock", timeout=0))
            except Timeout as error:
                raise InputError(
                    f"Another run is using {folder}. Wait, or use another --out."
                ) from error
        else:
            progress = Progress()
        torch.manual_seed(recipe.seed)
        task = resolve_name(TASKS[recipe.task])(recipe, data, accelerator.device, progress)
        run = Run(task, recipe, folder, accelerator, progress)
        if run.state.step:
            progress.note(f"Resuming from step {run.state.step}.")
        reason = run.train()
    accelerator.end_training()
    progress.note(f"Stopped at step {run.state.step}: {reason}. The best model is {folder / MODEL}")
