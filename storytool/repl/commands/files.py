"""Open, paste, save and recover."""

from datetime import datetime
from pathlib import Path

from storytool.document import Document
from storytool.errors import InputError
from storytool.read import decode, parse_records, story_from_record
from storytool.repl.context import Repl
from storytool.repl.recovery import Journal
from storytool.repl.registry import command, first_word, unquoted
from storytool.repl.screen import count
from storytool.repl.work import Work, real_path


@command("open FILE", completes="file", aliases=("load",))
def open_story(repl: Repl, name: str) -> None:
    """Open a text or Word file.

    A .json file with one story opens with its change made. Unsaved work on the story that you
    leave is kept, for `recover`.
    """
    file = real_path(unquoted(name))
    if repl.writer.present and offer_unsaved(repl, file):
        return
    document = Document.open(file)
    if Path(file).suffix.lower() not in (".json", ".jsonl"):
        _begin(repl, Work.from_document(document))
        return
    record, *others = parse_records(document.text, name)
    if others:
        raise InputError(f"{name} holds several stories. Open a file with one.")
    story = story_from_record(record.parsed())
    work = Work.from_text(story.text, Path(file).name)
    work.branch.change("the file's change", story.changes)
    work.count_as_opened()
    _begin(repl, work)


@command("paste [TEXT]")
def paste(repl: Repl, text: str) -> None:
    """Paste or type a story.

    With no story open, you can paste straight at the prompt. In a script, the story follows on
    the next lines, and ends at a line with only a full stop.
    """
    title = "the pasted story"
    text = (text or repl.writer.story()).rstrip() + "\n"
    _begin(repl, Work.from_text(decode(text.encode(errors="replace"), title)[0], title))


@command("save [BRANCH as] [FILE]", completes="file", aliases=("w", "write"))
def save(repl: Repl, argument: str) -> None:
    """Save this branch, or another.

    Each branch remembers its file, so `save` or `save BRANCH` will do the next time. Suggestions
    that still wait are left out. A Word file gets tracked changes.
    """
    work, (name, rest) = repl.opened, first_word(argument)
    if name in work.branches and (not rest or first_word(rest)[0] == "as"):
        argument = rest
    else:
        name = work.current
    word, rest = first_word(argument)
    branch, typed = work.branches[name], unquoted(rest if word == "as" else argument)
    typed = typed or branch.file or _ask_for_file(repl, name)
    file = real_path(typed)
    if not _may_write(repl, name, file):
        repl.screen.note("Not saved.")
        return
    work.save(branch, file)
    which = f"{name} to " * (len(work.branches) > 1)
    repl.screen.note(f"Saved {which}{_short(file)}.")
    if branch.waiting:
        repl.screen.note("Suggestions that you have not accepted are not in it.", "yellow")


@command("recover")
def recover(repl: Repl, _: str) -> None:
    """Bring back unsaved work.

    Work left by a crash, or by leaving without saving, is offered newest first.
    """
    if not offer_unsaved(repl):
        repl.screen.note("There is no more unsaved work.")


def offer_unsaved(repl: Repl, file: str | None = None) -> bool:
    """Work that was left behind, on `file` or on any story. Says whether some was taken up."""
    answers = {"y": "yes", "n": "no, keep it for later", "d": "delete it"}
    for journal in Journal.left_behind():
        try:
            work = journal.read()
        except InputError as error:
            repl.screen.note(str(error), "yellow")
            continue
        if file and file not in work.saved:
            continue
        when = datetime.fromtimestamp(journal.path.stat().st_mtime)
        repl.screen.note(f"There is unsaved work on {work.at_stake}, from {when:%d %b, %H:%M}.")
        answer = "y"
        if repl.writer.present:
            answer = repl.writer.choice("Bring it back?", answers, otherwise="")
        if answer == "d":
            journal.discard()
        elif answer == "y":
            journal.hold()
            _begin(repl, work, journal)
            return True
    return False


def _begin(repl: Repl, work: Work, journal: Journal | None = None) -> None:
    if repl.work and repl.work.unfinished:
        repl.screen.note(f"Unsaved work on {repl.work.at_stake} is kept, for `recover`.")
    repl.journal.release()
    repl.work, repl.journal = work, journal or Journal()
    repl.remember()
    if not repl.writer.present:
        return
    story, branch = repl.story, work.branch
    size = f"{count(len(story.spans), 'sentence')}, {count(len(branch.text.split()), 'word')}"
    repl.screen.heading(f"{work.title}: {size}")
    # Recovered work opens just before where the writer left off.
    latest = next((step.edits[0].start for step in reversed(branch.done) if step.edits), 0)
    repl.page(story.numbers[max(story.number_at(latest) - 3, 0) :])
    if branch.waiting:
        repl.say_what_waits()
    elif branch.request and not branch.request.answered:
        repl.screen.note("A change is made. `rewrite` suggests what should follow.")
    else:
        repl.screen.note("Type a sentence's number to change it, or `help`.")


def _ask_for_file(repl: Repl, name: str) -> str:
    origin = Path(_short(repl.opened.origin or "story.txt"))
    suggested = (
        origin.with_stem(f"{origin.stem}-{name}") if len(repl.opened.branches) > 1 else origin
    )
    otherwise = "This branch has no file yet. Name one: save FILE"
    if not (typed := repl.writer.text("Save as: ", str(suggested), otherwise=otherwise).strip()):
        raise InputError(otherwise)
    return typed


def _may_write(repl: Repl, name: str, file: str) -> bool:
    """Ask before writing over a stranger's file, or over another branch's."""
    work = repl.opened
    ours = file in work.saved and (work.branches[name].file == file or not repl.writer.present)
    if not ours and Path(file).is_file():
        answers = {"y": "yes, replace it", "n": "no"}
        otherwise = f"{_short(file)} exists, and a script does not replace it. Name another file."
        if repl.writer.choice(f"Replace {Path(file).name}?", answers, otherwise=otherwise) == "n":
            return False
    return True


def _short(file: str) -> str:
    here = Path.cwd()
    return str(Path(file).relative_to(here)) if Path(file).is_relative_to(here) else file
