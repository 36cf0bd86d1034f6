"""The entry point."""

import click

from storytool import __version__
from storytool.cli.group import Commands
from storytool.cli.models import models
from storytool.cli.stories import rewrite, sentences, skeleton


@click.group(cls=Commands, commands=[rewrite, skeleton, sentences, models])
@click.version_option(__version__, message="storytool %(version)s")
def main() -> None:
    """Change one sentence, and the rest of the story follows, with the fewest edits.

    \b
    Example:
      storytool rewrite draft.md --replace "a dog" --with "a parrot"
    """
