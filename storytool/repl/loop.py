"""Read a line, run it, keep the work safe, and again."""

import os
import sys
from contextlib import suppress
from threading import Thread

from storytool import __version__
from storytool.errors import InputError, StorytoolError
from storytool.repl.commands.files import offer_unsaved, open_story
from storytool.repl.context import Repl
from storytool.repl.registry import find_command, lookup, parse
from storytool.repl.writer import Script


def run_script(repl: Repl, file: str | None) -> bool:
    """Run the lines of standard input. Says whether all went well."""
    script = repl.writer = Script(sys.stdin.buffer)
    if file:
        open_story(repl, file)
    failed = False
    try:
        while True:
            failed |= not _run_line(repl, f"line {script.line_number + 1}: ")
    except EOFError:
        pass
    # A script that ran well can make its work again, unless that was recovered.
    if failed or repl.journal.recovered:
        _say_what_is_kept(repl)
    else:
        repl.journal.discard()
    return not failed


def run_terminal(repl: Repl, file: str | None, *, history: bool) -> None:
    from storytool.repl.keyboard import Keyboard

    repl.writer = Keyboard(repl, history=history)
    try:
        _greet(repl, file)
        while True:
            while repl.loader.notes:
                repl.screen.note(repl.loader.notes.popleft(), "dim")
            with suppress(KeyboardInterrupt):
                _run_line(repl)
    except EOFError:
        _say_what_is_kept(repl)
    if repl.loader.thread.is_alive():
        # Python's own exit can hang or abort on a thread that is inside torch.
        sys.stdout.flush()
        os._exit(0)


def _greet(repl: Repl, file: str | None) -> None:
    try:
        if file:
            open_story(repl, file)
        elif not offer_unsaved(repl):
            repl.screen.heading(f"storytool {__version__}")
            repl.screen.note("Paste a story here, or `open FILE`. `help` says more.")
    except (KeyboardInterrupt, StorytoolError) as error:
        # With no story there is nothing to stay for.
        if not repl.work:
            raise
        _report(repl, error)
    repl.remember()
    repl.loader.thread.start()
    Thread(target=repl.suggester.client.keep_warm, daemon=True).start()


def _run_line(repl: Repl, place: str = "") -> bool:
    """Says whether it went well."""
    name = ""
    try:
        name, argument = parse(repl.writer.command())
        if argument and not repl.work and not lookup(name.lower()):
            raise InputError("To type a story, begin with `paste`. `help` lists the commands.")
        if name:
            find_command(name)(repl, argument)
    except BrokenPipeError:
        raise
    except KeyboardInterrupt as error:
        if not (name and repl.writer.present):
            raise
        _report(repl, error)
    except (StorytoolError, OSError) as error:
        if isinstance(error, OSError) and not name:
            raise  # the input itself has failed
        _report(repl, error, place)
        return False
    finally:
        repl.remember()
    return True


def _report(repl: Repl, error: BaseException, place: str = "") -> None:
    if isinstance(error, KeyboardInterrupt):
        repl.screen.note(f"Stopped. {error}".strip())
    else:
        repl.screen.note(f"Error: {place}{error}", "red")


def _say_what_is_kept(repl: Repl) -> None:
    if repl.work and repl.journal.path.exists():
        repl.screen.note(f"Unsaved work on {repl.work.at_stake} is kept, and will be offered back.")
