"""The commands that work on stories."""

from typing import TYPE_CHECKING, Any

import click

from storytool.cli import options as shared
from storytool.settings import MAX_ENDING_SENTENCES

if TYPE_CHECKING:
    from storytool.cli.inputs import Stories
    from storytool.cli.outputs import Output

_CHANGED_INPUT = ("files", "olds", "numbers", "news", "everywhere", "since", "form")
_OUTPUT = ("path", "as_json", "diff", "in_place")


@click.command()
@shared.input_options
@shared.sketch_options
@shared.count_option
@shared.search_options
@shared.client_options
@shared.output_options
@shared.revision_options
@click.option("--review", is_flag=True, help="Ask about each edit, as git add -p does.")
@click.option(
    "--check", is_flag=True, help="Only report whether there are edits to make; exit 3 if so."
)
def rewrite(**options: Any) -> None:
    """Rewrite what follows a change, with the fewest edits.

    FILES hold JSON, JSON Lines or prose, or are Word files. With none, standard input is read.

    \b
    Examples:
      storytool rewrite story.json
      storytool rewrite draft.md --replace Tom --with Tina --all --review -i
      storytool rewrite chapter-*.md --since HEAD --diff
    """
    shared.refuse_conflicts(options)
    from storytool.cli.inputs import read_changed

    files, check, review = options["files"], options.pop("check"), options.pop("review")
    stories = read_changed(**_take(options, _CHANGED_INPUT))
    from storytool.cli.reports import RewriteReport

    output = _output(stories, files, options)
    RewriteReport(options, output, check=check, review=review).run(stories)


@click.command()
@shared.input_options
@shared.sketch_options
@click.option("--seed", type=int, hidden=True, expose_value=False)
@shared.client_options
@shared.output_options
def skeleton(**options: Any) -> None:
    """Show which words depend on a change.

    For a long text, list the affected sentences with their line numbers.

    \b
    Examples:
      storytool skeleton story.json
      storytool skeleton draft.md --since old-draft.md
    """
    from storytool.cli.inputs import read_changed

    files = options["files"]
    stories = read_changed(**_take(options, _CHANGED_INPUT))
    from storytool.cli.reports import SkeletonReport

    SkeletonReport(options, _output(stories, files, options)).run(stories)


@click.command()
@shared.files_argument
@shared.format_option
@click.option(
    "--sentences",
    type=click.IntRange(1, MAX_ENDING_SENTENCES),
    default=1,
    metavar="N",
    help="The ending's length.",
)
@click.option("--start", default="", metavar="TEXT", help="The ending's first words.")
@shared.count_option
@shared.search_options
@shared.client_options
@shared.output_options
@shared.revision_options
def end(**options: Any) -> None:
    """Write an ending for a story.

    FILES hold prose, or JSON with "text" or "plot", or are Word files. With none, standard input
    is read.

    \b
    Examples:
      storytool end draft.md -n 3
      storytool end draft.md --sentences 2 --start "Years later," -i
    """
    shared.refuse_conflicts(options)
    from storytool.cli.inputs import read_unfinished

    files = options["files"]
    stories = read_unfinished(**_take(options, ("files", "form")))
    from storytool.cli.reports import EndReport

    EndReport(options, _output(stories, files, options)).run(stories)


@click.command()
@shared.files_argument
def sentences(files: tuple[str, ...]) -> None:
    """Number the sentences of prose, for --sentence.

    \b
    Example:
      storytool sentences draft.md
    """
    from storytool.cli.inputs import open_sources
    from storytool.manuscript import Manuscript
    from storytool.sentences import split_sentences
    from storytool.show import print_text

    text = Manuscript.of([source.document() for source in open_sources(files)]).text
    lines = (" ".join(text[one.start : one.end].split()) for one in split_sentences(text))
    print_text("".join(f"{number}\t{line}\n" for number, line in enumerate(lines, 1)))


def _output(stories: "Stories", files: tuple[str, ...], options: dict[str, Any]) -> "Output":
    from storytool.cli.inputs import Prose
    from storytool.cli.outputs import Output

    prose = stories if isinstance(stories, Prose) else None
    output = Output(prose, revises=options.get("n") == 1, **_take(options, _OUTPUT))
    output.check(files)
    return output


def _take(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """What is left in `options` at last are the arguments of the client and the API."""
    return {name: options.pop(name) for name in names if name in options}
