"""Go back, and go more than one way."""

from collections.abc import Callable
from pathlib import Path

from storytool.errors import InputError
from storytool.repl.branch import Step
from storytool.repl.compare import edits_between, finer
from storytool.repl.context import Repl
from storytool.repl.numbered import numbered
from storytool.repl.registry import command
from storytool.repl.screen import count


@command("undo", aliases=("u",), key="F7")
def undo(repl: Repl, _: str) -> None:
    """Take back the last step.

    There is no limit. Each branch has its own steps.
    """
    if not repl.branch.done:
        raise InputError("There is nothing to undo.")
    _travel(repl, repl.branch.undo, "Undid")


@command("redo", key="F8")
def redo(repl: Repl, _: str) -> None:
    """Take back an undo."""
    if not repl.branch.undone:
        raise InputError("There is nothing to redo.")
    _travel(repl, repl.branch.redo, "Redid")


@command("branch [NAME]", aliases=("branches",))
def branch(repl: Repl, name: str) -> None:
    """Start a what-if here, or list them.

    The new branch is a copy of this one, and you go on in it.
    """
    work = repl.opened
    if name:
        left = work.current
        work.fork(name)
        repl.screen.note(f"Now on {name}. `switch {left}` goes back.")
        return
    rows = []
    for name, one in work.branches.items():
        facts = [
            count(len(one.done), "step"),
            one.file and Path(one.file).name,
            "unsaved" * work.is_unsaved(one),
        ]
        rows.append(
            (f"{'*' if one is work.branch else ' '} {name}", ", ".join(filter(None, facts)))
        )
    repl.screen.definitions(rows)


@command("switch NAME", completes="branch")
def switch(repl: Repl, name: str) -> None:
    """Go to another branch."""
    repl.opened.switch(name)
    repl.unread = ()
    repl.say_what_waits(f"Now on {name}.")


@command("compare [A] [B]", completes="branch", aliases=("diff",))
def compare(repl: Repl, argument: str) -> None:
    """Show two branches side by side.

    Only sentences that differ are shown, with A's numbers. B is this branch unless you name it.
    With no name, A is the other branch if there are two, or else the story as you opened it.
    """
    work, names = repl.opened, argument.split()
    if len(names) > 2:
        raise InputError("Name one branch or two: compare A B")
    if not names and len(work.branches) == 2:
        names = list(work.branches)
    names += [work.current] * (len(names) < 2)
    sides = [(name, work.named(name).text) for name in names]
    (left, old), (right, new) = [("as opened", work.branch.text_before(0)), *sides][-2:]
    if old == new:
        repl.screen.note(f"The text of {right} is the same as {left.removeprefix('as ')}.")
    else:
        repl.screen.side_by_side([left, right], numbered(old), edits_between(old, new))
    for name in names:
        if work.named(name).waiting:
            repl.screen.note(f"Suggestions that wait on {name} are left out.", "dim")


@command("drop NAME", completes="branch")
def drop(repl: Repl, name: str) -> None:
    """Delete a branch, for good."""
    work = repl.opened
    if work.named(name) is work.branch:
        raise InputError(f"You are on {name}. `switch` to another branch first.")
    if repl.writer.present and work.is_unsaved(work.named(name)):
        answers = {"y": "yes, delete it", "n": "no"}
        if repl.writer.choice("It is unsaved. Delete it?", answers, otherwise="") == "n":
            return
    del work.branches[name]
    repl.screen.note(f"Deleted {name}.")


def _travel(repl: Repl, move: Callable[[], Step], verb: str) -> None:
    story = repl.story
    step = move()
    if step.added:
        repl.page(list(repl.story.group(step.added)))
    else:
        repl.screen.suggestions(story, (one for edit in step.edits for one in finer(edit)))
    repl.say_what_waits(f"{verb} {step.label}.")
