"""Look at the story."""

from storytool.errors import InputError
from storytool.repl.context import Repl
from storytool.repl.registry import command, unquoted
from storytool.show import print_text
from storytool.words import plain


@command("show [N | N-M | all]", completes="sentence", aliases=("ls", "list"))
def show(repl: Repl, choice: str) -> None:
    """Show numbered sentences.

    Alone, it shows a page from the start; with N, a page from just before sentence N.
    """
    story = repl.story
    if choice.isdecimal():
        repl.page(story.numbers[max(story.choose(choice)[0] - 2, 0) :])
    elif choice:
        numbers = story.numbers if choice == "all" else story.choose(choice)
        repl.screen.sentences(story, numbers, repl.waiting)
    else:
        repl.page(story.numbers)


@command("more")
def more(repl: Repl, _: str) -> None:
    """Show the next page."""
    if repl.opened and not repl.unread:
        repl.screen.note("That was all. `show` starts again.")
    repl.page(repl.unread)


@command("find TEXT", completes="word")
def find(repl: Repl, text: str) -> None:
    """Show the sentences with TEXT."""
    story, wanted = repl.story, plain(unquoted(text)).casefold()
    found = [number for number in story.numbers if wanted in plain(story.line(number)).casefold()]
    if not found:
        raise InputError(f'No sentence has "{unquoted(text)}".')
    repl.page(found)


@command("print")
def print_story(repl: Repl, _: str) -> None:
    """Print the story as it would be saved."""
    print_text(repl.branch.text)
