"""Ask the model, and show its answer as it arrives."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from storytool.errors import InputError
from storytool.repl.activity import Activity
from storytool.repl.branch import Request
from storytool.repl.context import Repl
from storytool.repl.numbered import apart
from storytool.repl.suggest import cut_short, unrejected
from storytool.story import Edit, Story

# A long story's whole skeleton takes as long as its rewrite, so only this much comes first.
_PREVIEW_SENTENCES = 12


def follow_change(repl: Repl) -> None:
    """Rewrite after the writer's latest change. If that is stopped, what has come so far stays."""
    branch, request, arrived = repl.branch, last_request(repl), list[Edit]()
    repl.remember()
    try:
        edits = _rewrite(repl, request, arrived)
    except KeyboardInterrupt:
        branch.answer(apart(arrived), request)
        raise KeyboardInterrupt("Your change stays: `rewrite`, or `undo`.") from None
    branch.answer(edits, replace(request, answered=True))
    _conclude(repl, request)


def ask(repl: Repl, label: str, request: Request) -> None:
    """Put new suggestions in the place of those that wait. If that is stopped, nothing changes."""
    if request.ending_sentences:
        with working(repl, "Writing an ending") as progress:
            edits = repl.suggester.best(repl.branch, request, progress)
        repl.screen.suggestions(repl.story, edits)
    else:
        edits = _rewrite(repl, request, [])
    repl.branch.suggest(label, edits, replace(request, answered=True))
    _conclude(repl, request)


def ask_for_another(repl: Repl, number: int | None) -> bool:
    request = last_request(repl)
    with working(repl, "Looking for another") as progress:
        edits = repl.suggester.another(repl.branch, request, progress, number)
    if edits is None:
        repl.screen.note("Found no other wording. Try `another` again, or `blank WORDS`.")
        return False
    repl.branch.suggest("another", edits, replace(request, answered=True))
    return True


def show_skeleton(repl: Repl, story: Story, request: Request, title: str) -> bool:
    """Says whether it has a blank."""
    with working(repl, "Sketching") as progress:
        sentences = repl.suggester.skeleton(story, request, progress).sentences
    if sentences:
        wishes = {"keep": request.keep, "blank": request.blank}
        asked = "; ".join(f"{wish}: {', '.join(words)}" for wish, words in wishes.items() if words)
        repl.screen.heading(f"{title} ({asked})" if asked else title)
    for sentence in sentences:
        repl.screen.skeleton(repl.story, repl.story.number_at(sentence.start), sentence.skeleton)
    return bool(sentences)


def last_request(repl: Repl) -> Request:
    if not repl.branch.request:
        raise InputError("Nothing has changed yet. Begin with `edit N`, or `end`.")
    return repl.branch.request


@contextmanager
def working(repl: Repl, doing: str, activity: Activity | None = None) -> Iterator[Activity]:
    progress = activity or Activity()
    try:
        with repl.screen.busy(lambda: repl.loader.status or progress.task or doing):
            # Here and not on opening, where loading the check would hold up the prompt.
            repl.suggester.client.refuse_other_languages(
                repl.branch.text, repl.opened.title, progress
            )
            yield progress
        repl.loader.failed = False
    finally:
        for note in progress.notes:
            repl.screen.note(note)


def _rewrite(repl: Repl, request: Request, arrived: list[Edit]) -> list[Edit]:
    branch, sentences = repl.branch, repl.story
    story, rejected = branch.story(request), branch.rejected(request)
    if not story.changes:
        return []
    last = sentences.number_at(story.ending_start) + _PREVIEW_SENTENCES
    if last + 1 in sentences.numbers:
        opening = cut_short(story, sentences.spans[last - 1][1])
        show_skeleton(repl, opening, request, f"Skeleton, up to sentence {last}")
    else:
        show_skeleton(repl, story, request, "Skeleton")

    def show(edits: Sequence[Edit]) -> None:
        if edits := unrejected(branch.text, edits, rejected):
            if not arrived:
                repl.screen.heading("Rewrite")
            arrived.extend(edits)
            repl.screen.suggestions(sentences, edits)

    with working(repl, "Rewriting", Activity(show)) as progress:
        final = repl.suggester.best(branch, request, progress)
    if final != apart(arrived):
        repl.screen.heading("Rewrite, on second thought" if arrived else "Rewrite")
        repl.screen.suggestions(sentences, final)
    return final


def _conclude(repl: Repl, request: Request) -> None:
    if repl.branch.waiting:
        repl.say_what_waits()
    elif request.ending_sentences:
        repl.screen.note("Found no new ending. Try `another`.")
    else:
        repl.screen.note("Found nothing else to change. `blank WORDS` makes some go.")
