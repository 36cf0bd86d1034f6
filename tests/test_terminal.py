"""What a person sees, through a real terminal."""

import os
import re

import pexpect
from conftest import STORY, command, write_lines
from scripted import CHANGE, COMMAND, REVISED, TEXT


def spawn(*arguments):
    program, *rest = command(*arguments)
    environment = os.environ | {"TERM": "xterm-256color"}
    return pexpect.spawn(program, rest, env=environment, encoding="utf-8", timeout=120)


def finish(child):
    screen = child.read()
    child.close()
    return screen, child.exitstatus


def test_rewrite_shows_a_bar_while_building_and_colours_its_edits(model, empty_home, story_file):
    screen, status = finish(spawn("rewrite", story_file, "--model", model))
    assert status == 0
    assert "Building the 8-bit checkpoint" in screen
    assert "The \x1b[1;32mcat purred\x1b[0m all night." in screen


def test_skeleton_shades_causal_words(model, story_file):
    screen, _ = finish(spawn("skeleton", story_file, "--model", model))
    assert re.findall(r"48;5;160m(\w+)", screen) == ["dog", "barked", "dog"]


def test_a_story_is_never_markup_or_an_escape(model, tmp_path):
    story = STORY | {"premise": "[red]Mia[/red] :cat: \x1b]0;title\x07 \x9b2J."}
    path = write_lines(tmp_path / "story.json", [story])
    screen, _ = finish(spawn("rewrite", path, "--model", model, "--freedom", 0))
    assert "[red]Mia[/red] :cat: ␛]0;title␇ \ufffd2J." in screen


def test_with_no_input_it_prints_usage_and_does_not_hang():
    screen, status = finish(spawn("rewrite"))
    assert status == 2
    assert "Usage:" in screen


def test_ctrl_c_exits_130_without_a_traceback(model, tmp_path):
    child = spawn("rewrite", write_lines(tmp_path / "many.jsonl", [STORY] * 5000), "--model", model)
    child.expect("Mia wanted")
    child.sendintr()
    screen, status = finish(child)
    assert status == 130
    assert "Traceback" not in screen


def scripted(*arguments, **variables):
    environment = os.environ | {"TERM": "xterm-256color"} | variables
    arguments = [*COMMAND[1:], *map(str, arguments)]
    return pexpect.spawn(COMMAND[0], arguments, env=environment, encoding="utf-8", timeout=120)


def test_no_color_leaves_the_plain_story(tmp_path):
    (draft := tmp_path / "draft.md").write_text(TEXT)
    screen, _ = finish(scripted("rewrite", draft, *CHANGE, NO_COLOR="1"))
    assert screen.splitlines() == REVISED.splitlines()


def test_review_asks_in_colour_and_ctrl_c_writes_nothing(tmp_path):
    (draft := tmp_path / "draft.md").write_text(TEXT)
    child = scripted("rewrite", draft, *CHANGE, "--review", "-i")
    child.expect_exact("\x1b[32m{+parrot+}")
    child.expect_exact("(1/3) Make this edit")
    child.sendline("y")
    child.expect_exact("(2/3) Make this edit")
    child.sendintr()
    assert (finish(child)[1], draft.read_text()) == (130, TEXT)
