"""`storytool serve`."""

import click

from storytool.cli.group import command_progress


@click.command()
@click.option("--stop", is_flag=True, help="End it now, and free its memory.")
def serve(stop: bool) -> None:
    """Stop the warm process, which keeps the models loaded.

    It starts by itself, and leaves after five idle minutes.

    \b
    Example:
      storytool serve --stop
    """
    if not stop:
        raise click.UsageError("The warm process starts by itself. To end it, add --stop.")
    from storytool.warm import launch

    stopped = launch.stop()
    command_progress().note(
        "Stopped the warm process." if stopped else "No warm process is running."
    )
