"""`storytool repl`."""

import sys
from typing import Any

import click

from storytool.cli.group import FAILED
from storytool.cli.options import client_options, freedom_option, search_options


@click.command()
@click.argument("file", required=False, type=click.Path(readable=False))
@freedom_option
@search_options
@client_options
@click.option(
    "--history/--no-history", default=True, help="Keep the lines you type, for the next time."
)
@click.pass_context
def repl(
    context: click.Context,
    file: str | None,
    history: bool,
    model: str,
    device: str,
    warm: bool,
    **options: Any,
) -> None:
    """Revise a story step by step, with undo and branches.

    Type `help` there for its commands. If they are piped in, it runs them and ends.

    \b
    Examples:
      storytool repl draft.md
      printf 'edit 2 She got a cat.\\naccept\\nsave\\n' | storytool repl draft.md
    """
    from storytool.repl.context import Repl
    from storytool.repl.loop import run_script, run_terminal
    from storytool.repl.suggest import Suggester
    from storytool.warm.client import Client

    session = Repl(Suggester(Client(model=model, device=device, warm=warm), **options))
    if sys.stdin.isatty():
        run_terminal(session, file, history=history)
    elif not run_script(session, file):
        context.exit(FAILED)
