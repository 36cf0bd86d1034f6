"""Save the screen of a real REPL session as docs/repl.svg. It needs the `dev` extra.

Usage: python docs/make_picture.py [PICTURE [PROGRAM ...]]
"""

import json
import os
import sys
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import pexpect
import pyte
from rich.console import Console
from rich.style import Style
from rich.text import Text

DOCS = Path(__file__).resolve().parent
COLUMNS, ROWS = 80, 40
CLEAR_LINE = "\x15"
# The first prompt is redrawn twice a second, to show how loading goes.
QUIET_SECONDS = 0.35


def run_session(program: list[str], folder: Path) -> pyte.Screen:
    example = json.loads((DOCS.parent / "examples/story.json").read_text())
    story = " ".join(example[field] for field in ("premise", "initial", "original_ending"))
    (folder / "draft.md").write_text(story + "\n")
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.Stream(screen)
    child = pexpect.spawn(
        program[0],
        [*program[1:], "repl", "draft.md", "--no-history"],
        cwd=folder,
        env=os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""},
        dimensions=(ROWS, COLUMNS),
        encoding="utf-8",
    )
    screen.write_process_input = child.send

    def wait_for_prompt() -> None:
        # Ready when all is quiet, and the toolbar is drawn on the last row.
        while True:
            try:
                stream.feed(child.read_nonblocking(4096, timeout=QUIET_SECONDS))
            except pexpect.TIMEOUT:
                if screen.buffer[ROWS - 1][0].reverse and "Loading" not in screen.display[-1]:
                    return

    wait_for_prompt()
    for line in "edit 2", CLEAR_LINE + example["counterfactual"], "accept", "end":
        child.send(line + "\r")
        wait_for_prompt()
    # Leave no unsaved work behind. The screen is no longer fed, so this is not in the picture.
    child.send("reject\rsave\rquit\r")
    child.expect(pexpect.EOF)
    return screen


def style_of(cell: pyte.screens.Char) -> Style:
    colour = {"brown": "yellow"}.get(cell.fg, cell.fg)
    return Style(color=colour, bold=cell.bold, strike=cell.strikethrough, reverse=cell.reverse)


def save_picture(screen: pyte.Screen, picture: Path) -> None:
    console = Console(record=True, width=COLUMNS)
    for row in *range(screen.cursor.y + 2), ROWS - 1:
        cells = (screen.buffer[row][column] for column in range(COLUMNS))
        runs = groupby(cells, key=style_of)
        console.print(Text.assemble(*(("".join(c.data for c in run), look) for look, run in runs)))
    console.save_svg(str(picture), title="storytool repl draft.md", unique_id="repl")


if __name__ == "__main__":
    picture = Path(sys.argv[1]) if sys.argv[1:] else DOCS / "repl.svg"
    with TemporaryDirectory() as folder:
        program = sys.argv[2:] or [sys.executable, "-m", "storytool"]
        save_picture(run_session(program, Path(folder)), picture)
