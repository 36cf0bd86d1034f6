"""Ask the model again, or for something else."""

from dataclasses import replace

from storytool.errors import InputError
from storytool.repl.branch import Request
from storytool.repl.commands.changing import one_number
from storytool.repl.context import Repl
from storytool.repl.generation import ask, ask_for_another, last_request, show_skeleton
from storytool.repl.registry import command, first_word, unquoted
from storytool.repl.suggest import steerable
from storytool.settings import MAX_ENDING_SENTENCES
from storytool.words import folded_words


@command("another [N]", completes="suggestion", aliases=("again",), key="F3")
def another(repl: Repl, choice: str) -> None:
    """Ask for other wordings.

    With N, only that sentence's suggestion is replaced. `undo` brings the earlier ones back.
    """
    number = one_number(repl, choice) if choice else None
    if ask_for_another(repl, number):
        repl.screen.sentences(repl.story, [number] if number else repl.waiting, repl.waiting)
        repl.say_what_waits()


@command("keep WORDS", completes="word")
def keep(repl: Repl, words: str) -> None:
    """Try again, and keep these words.

    They stay wherever they stand after your change. This holds until your next change.
    """
    request, phrase = _without_wish(repl, words)
    ask(repl, f"keep {phrase}", replace(request, keep=(*request.keep, phrase)))


@command("blank WORDS", completes="word")
def blank(repl: Repl, words: str) -> None:
    """Try again, without these words.

    They go wherever they stand after your change. This holds until your next change.
    """
    request, phrase = _without_wish(repl, words)
    ask(repl, f"blank {phrase}", replace(request, blank=(*request.blank, phrase)))


@command("rewrite", aliases=("retry",))
def rewrite(repl: Repl, _: str) -> None:
    """Ask again, as after Ctrl-C."""
    ask(repl, "rewrite", last_request(repl))


@command("skeleton")
def skeleton(repl: Repl, _: str) -> None:
    """Show what depends on your change."""
    request = _last_change(repl)
    if not show_skeleton(repl, repl.branch.story(request), request, "Skeleton"):
        repl.screen.note("Found no word that depends on the change.")


@command("end [N] [WORDS]")
def end(repl: Repl, argument: str) -> None:
    """Suggest an ending.

    It has N sentences, or one, and begins with WORDS: `end 2 At last`.
    """
    length, start = first_word(argument)
    if not length.isdecimal():
        length, start = "1", argument
    if len(length) > 9 or not 1 <= int(length) <= MAX_ENDING_SENTENCES:
        raise InputError(f"An ending has from 1 to {MAX_ENDING_SENTENCES} sentences.")
    branch = repl.branch
    if branch.waiting and not last_request(repl).ending_sentences:
        raise InputError("Suggestions are waiting. `accept` or `reject` them first.")
    request = Request(len(branch.done), ending_sentences=int(length), ending_start=unquoted(start))
    ask(repl, "end", request)


def _last_change(repl: Repl) -> Request:
    request = last_request(repl)
    if request.ending_sentences:
        raise InputError("That is for a rewrite. To steer an ending, use `end WORDS`.")
    return request


def _without_wish(repl: Repl, words: str) -> tuple[Request, str]:
    """The latest wish about a phrase overrules any earlier one."""
    request, phrase = _last_change(repl), unquoted(words)
    if not folded_words(phrase) or not steerable(repl.branch.story(request), [phrase]):
        raise InputError(
            f'"{phrase}" is not among the words that may change: '
            "those after your change, less what you typed or accepted."
        )

    def others(phrases: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(one for one in phrases if folded_words(one) != folded_words(phrase))

    return replace(request, keep=others(request.keep), blank=others(request.blank)), phrase
