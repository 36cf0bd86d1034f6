"""The entry point."""

import sys
import warnings

import click

from storytool import __version__
from storytool.cli.completion import completion
from storytool.cli.config import user_defaults
from storytool.cli.group import Commands
from storytool.cli.models import models
from storytool.cli.repl import repl
from storytool.cli.serve import serve
from storytool.cli.stories import end, rewrite, sentences, skeleton


@click.group(
    cls=Commands, commands=[rewrite, skeleton, end, repl, sentences, models, serve, completion]
)
@click.version_option(__version__, message="storytool %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Change one sentence, and the rest of the story follows, with the fewest edits.

    \b
    Example:
      storytool rewrite draft.md --replace "a dog" --with "a parrot"
    """
    if not sys.warnoptions:
        warnings.simplefilter("ignore")  # a library's warnings are nothing that a writer can act on
    if name := context.invoked_subcommand:
        context.default_map = {name: user_defaults(main.commands[name])}
