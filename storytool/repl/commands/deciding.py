"""Accept and reject suggestions."""

from collections.abc import Mapping, Sequence
from itertools import chain

from storytool.errors import InputError
from storytool.repl.commands.changing import reword
from storytool.repl.context import Repl
from storytool.repl.generation import ask_for_another
from storytool.repl.registry import command
from storytool.repl.screen import count
from storytool.story import Edit

Suggestions = Mapping[int, Sequence[Edit]]

_ANSWERS = {
    "y": "yes",
    "n": "no",
    "e": "edit it",
    "o": "other wording",
    "s": "split it",
    "u": "undo",
    "a": "accept the rest",
    "d": "drop the rest",
    "q": "quit reviewing",
}


@command("accept [N…]", completes="suggestion", aliases=("a", "y", "yes"))
def accept(repl: Repl, choice: str) -> None:
    """Take suggestions: all, or these.

    Name them by their sentences, as in `accept 3 7-9`.
    """
    chosen = _chosen(repl, choice)
    _accept(repl, chosen)
    repl.say_what_waits(f"Accepted {len(chosen)}.")


@command("reject [N…]", completes="suggestion", aliases=("n", "no"))
def reject(repl: Repl, choice: str) -> None:
    """Drop suggestions: all, or these.

    Your own change stays, and the same wordings are not suggested for it again.
    """
    chosen = _chosen(repl, choice)
    _reject(repl, chosen)
    repl.say_what_waits(f"Rejected {len(chosen)}.")


@command("review", aliases=("r",), key="F2")
def review(repl: Repl, _: str) -> None:
    """Decide on suggestions one by one.

    Answer y or n. Or: e to edit the sentence yourself, o for another wording, s to split it into
    its separate edits, u to undo the last answer, a or d to accept or drop the rest, q to leave.
    """
    branch, split = repl.branch, 0
    start = len(branch.done)
    _chosen(repl, "")
    while waiting := repl.waiting:
        number, own = next(iter(waiting.items()))
        shown = {number: own[:1] if split == number else own}
        repl.screen.note("")
        repl.screen.sentences(repl.story, range(max(number - 1, 1), number + 1), shown)
        possible = {"s": len(shown[number]) > 1, "u": len(branch.done) > start}
        answer = repl.writer.choice(
            f"({len(waiting)} left) Accept?",
            {key: meaning for key, meaning in _ANSWERS.items() if possible.get(key, True)},
            otherwise="`review` needs a terminal. Use `accept N` and `reject N`.",
        )
        if answer == "q":
            break
        split = number if answer == "s" else split
        try:
            _act(repl, answer, number, shown)
        except KeyboardInterrupt:
            repl.screen.note("Stopped.")
        repl.remember()
    repl.say_what_waits("" if repl.waiting else "That was the last.")


def _act(repl: Repl, answer: str, number: int, shown: Suggestions) -> None:
    match answer:
        case "y" | "a":
            _accept(repl, shown if answer == "y" else repl.waiting)
        case "n" | "d":
            _reject(repl, shown if answer == "n" else repl.waiting)
        case "e":
            reword(repl, number)
        case "o":
            ask_for_another(repl, number)
        case "u":
            repl.branch.undo()


def _chosen(repl: Repl, choice: str) -> Suggestions:
    waiting = repl.waiting
    if not waiting:
        raise InputError("No suggestion is waiting. `edit N` changes a sentence.")
    numbers = waiting if choice in ("", "all") else repl.story.choose(choice)
    if not (chosen := {number: waiting[number] for number in numbers if number in waiting}):
        raise InputError(f"No suggestion waits at {choice}. The first is at {min(waiting)}.")
    return chosen


def _accept(repl: Repl, chosen: Suggestions) -> None:
    edits = list(chain(*chosen.values()))
    repl.branch.settle(_label("accept", chosen), edits, repl.story.closing_gaps(edits))


def _reject(repl: Repl, chosen: Suggestions) -> None:
    wordings = [repl.story.wording(*group) for group in chosen.items()]
    repl.branch.settle(_label("reject", chosen), chain(*chosen.values()), (), wordings)


def _label(verb: str, chosen: Suggestions) -> str:
    return f"{verb} {min(chosen) if len(chosen) == 1 else count(len(chosen), 'suggestion')}"
