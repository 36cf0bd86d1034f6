"""The commands that work on stories."""

from typing import Any

import click

from storytool.cli.group import command_progress
from storytool.cli.options import files_argument, input_options, sketch_options
from storytool.settings import MAX_RESULTS

_INPUT = ("files", "olds", "numbers", "news", "everywhere", "since", "form")


@click.command()
@input_options
@sketch_options
@click.option(
    "-n",
    type=click.IntRange(1, MAX_RESULTS),
    default=1,
    metavar="K",
    help="Up to K different rewrites, the best first.",
)
@click.option(
    "--check", is_flag=True, help="Only report whether there are edits to make; exit 3 if so."
)
def rewrite(as_json: bool, check: bool, **options: Any) -> None:
    """Rewrite what follows a change, with the fewest edits.

    FILES hold JSON, JSON Lines or prose. With none, standard input is read.

    \b
    Examples:
      storytool rewrite story.json
      storytool rewrite draft.md --replace Tom --with Tina --all
      storytool rewrite chapter-*.md --since HEAD --check
    """
    from storytool.cli.inputs import read_input
    from storytool.cli.reports import RewriteReport

    stories = read_input(**{name: options.pop(name) for name in _INPUT})
    RewriteReport(options | {"progress": command_progress()}, as_json=as_json, check=check).run(
        stories
    )


@click.command()
@input_options
@sketch_options
def skeleton(as_json: bool, seed: int, **options: Any) -> None:
    """Show which words depend on a change.

    For a long text, list the affected sentences with their line numbers.

    \b
    Examples:
      storytool skeleton story.json
      storytool skeleton draft.md --since old-draft.md
    """
    from storytool.cli.inputs import read_input
    from storytool.cli.reports import SkeletonReport

    stories = read_input(**{name: options.pop(name) for name in _INPUT})
    SkeletonReport(options | {"progress": command_progress()}, as_json=as_json).run(stories)


@click.command()
@files_argument
def sentences(files: tuple[str, ...]) -> None:
    """Number the sentences of prose, for --sentence.

    \b
    Example:
      storytool sentences draft.md
    """
    from storytool.cli.inputs import read_manuscript
    from storytool.sentences import split_sentences
    from storytool.show import print_text

    text = read_manuscript(files).text
    lines = (" ".join(text[one.start : one.end].split()) for one in split_sentences(text))
    print_text("".join(f"{number}\t{line}\n" for number, line in enumerate(lines, 1)))
