"""What every command shares: how failures end it, and where its progress goes."""

from typing import TYPE_CHECKING, Any

import click

from storytool.errors import StorytoolError

if TYPE_CHECKING:
    from storytool.show import StandardError

FAILED, EDITS_FOUND, INTERRUPTED = 1, 3, 130


class Commands(click.Group):
    def __init__(self, *args: Any, **options: Any) -> None:
        options["context_settings"] = {"help_option_names": ["-h", "--help"], "show_default": True}
        super().__init__(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly
        except (StorytoolError, OSError) as error:
            from storytool.show import print_note

            for line in (*getattr(error, "__notes__", ()), f"Error: {error}"):
                print_note(line)
            ctx.exit(FAILED)


def command_progress() -> "StandardError":
    """Reports on standard error, and takes its bar away when the command ends."""
    from storytool.show import StandardError

    progress = StandardError()
    click.get_current_context().call_on_close(progress.close)
    return progress
