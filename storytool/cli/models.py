"""`storytool models`: the checkpoints in the user's cache."""

import click

from storytool.cli.group import Commands, command_progress
from storytool.errors import ModelError


@click.group(cls=Commands)
def models() -> None:
    """List, build and remove the 8-bit checkpoints.

    \b
    Example:
      storytool models pull
    """


@models.command("list")
def list_models() -> None:
    """Show each model, and its checkpoint if it has one.

    \b
    Example:
      storytool models list
    """
    from storytool.models.store import human_size, known_slots
    from storytool.show import print_table

    rows = [
        (
            slot.name,
            slot.status,
            *((human_size(slot.size), str(slot.folder)) if slot.size else ("", "")),
        )
        for slot in known_slots()
    ]
    print_table([("NAME", "STATUS", "SIZE", "CHECKPOINT"), *rows])


@models.command()
@click.argument("name", default="default")
def pull(name: str) -> None:
    """Download a model's base and build its checkpoint, or mend a damaged one.

    \b
    Example:
      storytool models pull
    """
    from storytool.models import load
    from storytool.models.store import Slot
    from storytool.warm import launch

    progress = command_progress()
    if load.pull(name, progress):
        launch.stop()  # it may have the checkpoint that was here before
    elif Slot.of(name).is_needed:
        progress.note(f"The checkpoint of {name} is already built, and sound.")
    else:
        progress.note(f"{name} is ready. It needs no download and no checkpoint.")


@models.command("rm")
@click.argument("name")
def remove(name: str) -> None:
    """Delete a model's checkpoint. A trained folder is never touched.

    \b
    Example:
      storytool models rm default
    """
    from storytool.models.store import Slot, human_size
    from storytool.warm import launch

    slot, progress = Slot.of(name), command_progress()
    with slot.locked(progress):
        size = slot.size
        slot.remove()
    if not size:
        raise ModelError(f"{name} has no checkpoint. `storytool models list` shows those that do.")
    launch.stop()
    progress.note(f"Removed the checkpoint of {name}: {human_size(size)}.")
