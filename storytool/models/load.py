"""From a model's name to models in memory, building the checkpoint first if need be."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType

import torch
from safetensors import SafetensorError

from storytool.errors import ModelError
from storytool.models.checkpoint import DAMAGE, Checkpoint, Trained, write_checkpoint
from storytool.models.device import choose_backbone, choose_device, choose_kernel
from storytool.models.ender import DefaultEnder
from storytool.models.interfaces import Models
from storytool.models.manifest import ENDER, find_trained, parts_of, rewriter_parts, trained_files
from storytool.models.paper import load_paper
from storytool.models.pointer.stored import read_ender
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
            load_part = partial(_load_part, name, device)
            return _loaded.setdefault(key, load_paper(name, trained, device, load_part))
        with _checkpoint(name, progress) as folder:
            model = Checkpoint(folder).load(device, choose_kernel(device), choose_backbone(device))
        _loaded[key] = Models(model, model, DefaultEnder(model.engine, model.prompts))
    return _loaded[key]


def pull(name: str, progress: Progress) -> bool:
    """Build a model's checkpoint unless a sound, current one is there. Says whether it built."""
    folder, slot = find_trained(name), Slot.of(name)
    if folder / ENDER in parts_of(folder):
        read_ender(folder / ENDER, torch.device("cpu"))  # nothing to build, but damage is named
    if not slot.is_needed:
        return False
    try:
        with slot.locked(progress):
            if _is_sound(slot, folder):
                return False
            slot.build(folder, _writer(folder, progress))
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


@contextmanager
def _checkpoint(name: str, progress: Progress) -> Iterator[Path]:
    """Its folder, built first if need be. Damage that the block meets is named."""
    slot = Slot.of(name)
    try:
        if not slot.is_built_from(find_trained(name)):
            pull(name, progress)
        yield slot.folder
    except DAMAGE as error:
        raise ModelError(
            f"The checkpoint in {slot.folder} is damaged ({error}). "
            f"Rebuild it with: storytool models pull {shlex.quote(name)}"
        ) from error


def _load_part(name: str, device: torch.device, part: str, progress: Progress) -> object:
    with _checkpoint(name, progress) as folder:
        return _rewriter().read_part(folder, part, device, choose_kernel(device))


def _writer(trained: Path, progress: Progress) -> Callable[[Path], None]:
    def write_parts(folder: Path) -> None:
        for part in rewriter_parts(trained):
            _rewriter().write_part(part, folder, progress)

    if parts_of(trained):
        return write_parts
    return partial(write_checkpoint, Trained(trained, progress), progress=progress)


def _is_sound(slot: Slot, trained: Path) -> bool:
    try:
        if not slot.is_built_from(trained):
            return False
        if not parts_of(trained):
            Checkpoint(slot.folder).verify()
        for part in rewriter_parts(trained):
            _rewriter().sound_file(slot.folder, part.name)
    except DAMAGE:
        return False
    return True


def _rewriter() -> ModuleType:
    # Imported late: transformers takes seconds, and no other model needs it.
    from storytool.models.rewriter import stored

    return stored
