"""The REPL as a person meets it: a real terminal of 60 columns by 24 rows."""

import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import pexpect
import pyte
import pytest
from conftest import REWRITTEN, STORY

STAND_IN = str(Path(__file__).with_name("repl_stand_in.py"))
DRAFT = "Mia got a puppy. The puppy barked. She slept. She lost the leash.\n"
FILLER = "The road ran on past the farms and the wet grey fields, and nobody spoke at all. "
LONG = DRAFT + "\n\n".join([FILLER * 6] * 30) + "The leash turned up.\n"
EDIT = "edit 1 Mia got a parrot."
# Each prompt turns bracketed paste on once it is ready for keys.
READY = "\x1b[?2004h"
CTRL_C, CTRL_D, BACKSPACE, UP, F7 = "\x03", "\x04", "\x7f", "\x1b[A", "\x1b[18~"


class Terminal:
    def __init__(self, *arguments, program=(STAND_IN,), **variables):
        self.screen, self.raw = pyte.Screen(60, 24), ""
        self._stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            [*program, "repl", *arguments],
            env=os.environ | {"TERM": "xterm-256color"} | variables,
            dimensions=(24, 60),
            encoding="utf-8",
            timeout=60,
        )
        self.child.logfile_read = self
        self.screen.write_process_input = self.child.send
        self.child.expect_exact(READY)

    def write(self, output):
        self.raw += output
        self._stream.feed(output)

    def flush(self):
        """pexpect calls this on its log."""

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def press(self, keys):
        """Keys that lead to a new prompt."""
        self.child.send(keys)
        self.child.expect_exact(READY)

    def enter(self, *lines):
        for line in lines:
            self.press(line + "\r")

    def wait_for(self, text):
        deadline = time.monotonic() + self.child.timeout
        while text not in self.text:
            assert time.monotonic() < deadline, self.text
            with suppress(pexpect.TIMEOUT):
                self.child.read_nonblocking(4096, timeout=1)

    def leave(self):
        self.child.send(CTRL_D)
        self.child.expect(pexpect.EOF)
        self.child.close()
        assert (self.child.exitstatus, "Traceback" in self.raw) == (0, False)


@pytest.fixture(autouse=True)
def draft(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    for name in "NO_COLOR", "VISUAL", "COLUMNS", "LINES":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "draft.md").write_text(DRAFT)
    return tmp_path / "draft.md"


def test_a_prefilled_sentence_is_edited_and_its_edits_are_reviewed_in_colour(draft):
    terminal = Terminal("draft.md")
    terminal.enter("1", BACKSPACE * len("puppy.") + "parrot.")
    assert "\x1b[9;31mpuppy\x1b[0m \x1b[1;32mparrot\x1b[0m" in terminal.raw
    terminal.wait_for("draft.md (unsaved) | 2 suggestions")
    terminal.enter("review", "s", "y", "n", "u", "o", "y", "e", BACKSPACE + " again.", "save")
    terminal.leave()
    assert draft.read_text() == (
        "Mia got a parrot. The parrot screeched. She slept. She lost the perch again.\n"
    )
    assert "Unsaved" not in terminal.text


def test_a_long_story_is_readable_without_colour_and_ctrl_c_stops_only_the_rewrite(draft):
    draft.write_text(LONG)
    terminal = Terminal("draft.md", NO_COLOR="1", STALL="rewrite")
    assert terminal.text.startswith("draft.md: 185 sentences, 3,077 words\n   1  Mia got a puppy.")
    assert "   5  The road ran on past the farms and the wet grey\n      fields," in terminal.text
    terminal.child.send(EDIT + "\r")
    terminal.wait_for("   2  The [-puppy-]{+parrot+} [-barked-]{+squawked+}.")
    terminal.press(CTRL_C)
    assert "Stopped. Your change stays" in terminal.text
    terminal.enter("rewrite", "branch bird", "accept", "compare")
    assert re.search(r"185 +The \[-leash-\] turned up\. +The \{\+perch\+\} turned", terminal.text)
    terminal.enter("help")
    assert "storytool> help" in terminal.text
    terminal.leave()
    assert not re.search(r"\x1b\[(\d+;)*(3|4|9|10)\d(;\d+)*m", terminal.raw)


def test_work_survives_a_kill_and_is_not_offered_while_its_repl_runs(draft):
    first = Terminal("draft.md", STALL="rewrite")
    first.child.send(EDIT + "\r")
    first.wait_for("squawked")
    second = Terminal("draft.md")
    assert "unsaved" not in second.text
    first.child.kill(signal.SIGKILL)
    first.child.wait()
    second.leave()
    third = Terminal("draft.md")
    assert "There is unsaved work on draft.md" in third.text
    third.enter("y")
    third.press(F7)
    third.enter("redo", "rewrite", "accept 4", "save")
    third.leave()
    assert draft.read_text() == DRAFT.replace("a puppy", "a parrot").replace("leash", "perch")


def test_the_prompt_works_while_the_models_load_and_history_can_be_off():
    terminal = Terminal("draft.md", STALL="load")
    terminal.wait_for("Loading the model")
    terminal.child.send("fin")
    terminal.wait_for("Show the sentences with TEXT.")
    terminal.child.send("\t lea")
    terminal.wait_for("storytool> find lea")
    terminal.child.send("\t")
    terminal.wait_for("storytool> find leash")
    terminal.enter("")
    terminal.leave()
    terminal = Terminal("--no-history")
    terminal.enter("help keep")
    terminal.leave()
    terminal = Terminal()
    terminal.child.send(UP)
    terminal.wait_for("storytool> find leash")
    terminal.press(CTRL_C)
    terminal.leave()
    assert Path("home/state/history").stat().st_mode & 0o077 == 0


def test_a_pasted_story_stays_text_and_goes_to_the_editor():
    Path("editor.py").write_text(
        "import pathlib, sys\n"
        "path = pathlib.Path(sys.argv[1])\n"
        "path.write_text(path.read_text().replace('a puppy', 'a parrot'))\n"
    )
    story = "Open [red]it[/red] <b>now</b> \x1b]0;title\x07.\n\n" + DRAFT
    terminal = Terminal(EDITOR=f"'{sys.executable}' editor.py")
    terminal.enter("\x1b[200~" + story.replace("\n", "\r") + "\x1b[201~")
    assert " 1  Open [red]it[/red] <b>now</b> ␛]0;title␇." in terminal.text
    terminal.enter("editor", "reject", "save", "")
    terminal.leave()
    assert terminal.screen.title == ""
    assert Path("story.txt").read_text() == story.replace("a puppy", "a parrot")
    assert "Mia" not in Path("home/state/history").read_text()


def test_a_trained_model_is_built_behind_the_prompt_and_then_used(model, draft):
    draft.write_text(f"{STORY['premise']} {STORY['initial']} {STORY['original_ending']}")
    terminal = Terminal("draft.md", "--model", str(model), program=("-m", "storytool"))
    terminal.enter(f"edit 2 {STORY['counterfactual']}", "accept", "save", "end", "reject")
    terminal.leave()
    assert "Error" not in terminal.raw
    assert draft.read_text().endswith(REWRITTEN)
