"""From a model's name to models in memory, building the checkpoint first if need be."""

import shlex
from pathlib import Path

import torch
from safetensors import SafetensorError

from storytool.errors import ModelError
from storytool.models.checkpoint import DAMAGE, Checkpoint, Trained, write_checkpoint
from storytool.models.device import choose_backbone, choose_device, choose_kernel
from storytool.models.ender import DefaultEnder
from storytool.models.interfaces import Models
from storytool.models.manifest import find_trained, parts_of, trained_files
from storytool.models.paper import load_paper
from storytool.models.store import Slot, human_size
from storytool.progress import Progress

# At most one entry: a backbone is too large to hold twice.
_loaded: dict[tuple[object, ...], Models] = {}


def load_models(name: str, device_name: str, progress: Progress) -> Models:
    trained, slot, device = find_trained(name), Slot.of(name), choose_device(device_name)
    written = [file.stat().st_mtime_ns for file in trained_files(trained)]
    key = (slot.folder, device, *written)
    if key not in _loaded:
        _loaded.clear()
        if parts_of(trained):
            return _loaded.setdefault(key, load_paper(name, trained, device))
        try:
            if not slot.is_built_from(trained):
                pull(name, progress)
            model = Checkpoint(slot.folder).load(
                device, choose_kernel(device), choose_backbone(device)
            )
        except DAMAGE as error:
            raise ModelError(
                f"The checkpoint in {slot.folder} is damaged ({error}). "
                f"Rebuild it with: storytool models pull {shlex.quote(name)}"
            ) from error
        _loaded[key] = Models(model, model, DefaultEnder(model.engine, model.prompts))
    return _loaded[key]


def pull(name: str, progress: Progress) -> bool:
    """Build a model's checkpoint unless a sound, current one is there. Says whether it built."""
    folder, slot = find_trained(name), Slot.of(name)
    if parts_of(folder):
        load_paper(name, folder, torch.device("cpu"))  # nothing to build, but damage is named
        return False
    try:
        with slot.locked(progress):
            if _is_sound(slot, folder):
                return False
            trained = Trained(folder, progress)
            slot.build(folder, lambda partial: write_checkpoint(trained, partial, progress))
    except (OSError, SafetensorError) as error:
        raise ModelError(
            f"Could not build the checkpoint in {slot.folder.parent} "
            f"({getattr(error, 'strerror', None) or error}). Make room there, "
            "or set STORYTOOL_HOME to another folder, and try again."
        ) from error
    progress.note(
        f"Built the 8-bit checkpoint of {name}: {human_size(slot.size)}, in {slot.folder}"
    )
    return True


def _is_sound(slot: Slot, trained: Path) -> bool:
    try:
        if not slot.is_built_from(trained):
            return False
        Checkpoint(slot.folder).verify()
    except DAMAGE:
        return False
    return True
