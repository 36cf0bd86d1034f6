"""-i, -o, --diff and --review, with a scripted API."""

import json
import os
import subprocess
from pathlib import Path

import docx
import pytest
import scripted
from hypothesis import given
from hypothesis import strategies as st
from scripted import CHANGE, REVISED, TEXT, run

from storytool.manuscript import Manuscript
from storytool.story import Edit, apply_edits

DRAFT = Path("draft.md")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DRAFT.write_text(TEXT)
    scripted.calls.clear()


def chapters():
    texts = {"1.md": "Zoë got a puppy.", "2.md": "It rained.\n", "3.md": "The puppy barked.\r\n"}
    for name, text in texts.items():
        Path(name).write_bytes(text.encode())
    return list(texts)


def test_in_place_writes_each_file_that_has_an_edit():
    names = chapters()
    untouched = Path("2.md").stat().st_ino
    result = run("rewrite", *names, *CHANGE, "-i")
    assert (result.exit_code, result.output) == (0, "")
    assert Path("1.md").read_text() == "Zoë got a parrot."
    assert Path("3.md").read_bytes() == b"The parrot squawked.\r\n"
    assert Path("2.md").stat().st_ino == untouched


def test_if_one_file_changed_meanwhile_none_is_written(monkeypatch):
    def slow(story, real=scripted.rewrite, **options):
        Path("3.md").write_text("The puppy slept.")
        return real(story, **options)

    monkeypatch.setattr(scripted, "rewrite", slow)
    result = run("rewrite", *chapters(), *CHANGE, "-i")
    assert (result.exit_code, "3.md has changed" in result.stderr) == (1, True)
    assert Path("1.md").read_text() == "Zoë got a puppy."


PARTS = st.lists(st.text("ab \n", max_size=6), min_size=1, max_size=4)


@given(PARTS, st.lists(st.integers(0, 25), max_size=6), st.sampled_from(["", "X"]))
def test_edits_across_files_lose_no_word(parts, offsets, new):
    manuscript = Manuscript([""] * len(parts), parts)
    cuts = sorted(offset for offset in offsets if offset <= len(manuscript.text))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    edits = [Edit.at(start, manuscript.text[start:end], new) for start, end in spans]
    joined, whole = "".join(manuscript.revised_parts(edits)), apply_edits(manuscript.text, edits)
    assert "".join(joined.split()) == "".join(whole.split())


def test_o_keeps_the_encoding_of_one_file_and_takes_any_other_output():
    DRAFT.write_bytes(TEXT.encode("utf-16"))
    assert run("rewrite", DRAFT, *CHANGE, "-o", "out").output == ""
    assert Path("out").read_bytes() == REVISED.encode("utf-16")
    for more in ["--json"], ["--diff"], ["-n", 2], ["--json", "-n", 2]:
        assert run("rewrite", DRAFT, *CHANGE, *more, "-o", "out").output == ""
        assert Path("out").read_bytes() == run("rewrite", DRAFT, *CHANGE, *more).stdout_bytes


def test_a_batch_with_no_result_leaves_the_file_of_o():
    assert run("rewrite", "--json", "-o", DRAFT, stdin="{}\n{}\n").exit_code == 1
    assert (DRAFT.read_text(), os.listdir()) == (TEXT, ["draft.md"])  # noqa: PTH208


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        (("-i", "-o", "x"), 2, "do not go together"),
        (("-i", "-n", 2), 2, "one result"),
        (("-i", "-"), 2, "needs a FILE"),
        (("-i", "./draft.md"), 2, "named twice"),
        (("-o", "absent/x"), 1, "no folder absent"),
        (("-o", "."), 1, "is a folder"),
        (("-o", "x.docx"), 1, "Word cannot open"),
        (("-o", "draft.md", "--json"), 1, "an input"),
    ],
)
def test_what_cannot_be_written_is_refused_before_any_work(arguments, status, phrase):
    result = run("rewrite", DRAFT, *CHANGE, *arguments)
    assert (result.exit_code, scripted.calls, DRAFT.read_text()) == (status, [], TEXT)
    assert phrase in result.stderr


def test_json_is_never_rewritten_in_place():
    DRAFT.write_text(json.dumps({"text": TEXT, "old": "a puppy", "new": "a parrot"}))
    assert "are for prose" in run("rewrite", DRAFT, "-i").stderr


@pytest.mark.parametrize("program", [("patch", "-p1"), ("git", "apply")], ids=" ".join)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_applying_the_diff_gives_what_in_place_would(program, encoding, line_end):
    Path("part two").mkdir()
    Path("link.md").symlink_to(DRAFT)
    texts = {
        Path("link.md"): TEXT,
        Path("part two/é.md").absolute(): "-- Zoë\x0c\n" + "Rain.\n" * 9 + "The puppy barked.",
        Path('the "end".md'): "It barked.\nZoë left.",
    }
    for path, text in texts.items():
        path.write_bytes(text.replace("\n", line_end).encode(encoding))
    before = {path: path.read_bytes() for path in texts}
    diff = run("rewrite", *texts, *CHANGE, "--diff", "-i").stdout_bytes
    wanted = {path: path.read_bytes() for path in texts}
    for path, content in before.items():
        assert content != wanted[path]
        path.write_bytes(content)
    subprocess.run(program, input=diff, check=True)
    assert {path: path.read_bytes() for path in texts} == wanted


@pytest.mark.parametrize(
    ("answers", "line"),
    [
        ("y\nn\ny\n", "The parrot barked."),
        ("n\na\n", "The puppy squawked."),
        ("y\nq\n", "The parrot barked loudly."),
        ("y\n", "The parrot barked loudly."),
        ("what\ny\nk\nk\nn\ne\nsang\ne\nsoftly\n", "The puppy sang softly."),
    ],
)
def test_review_makes_the_change_and_the_edits_that_are_taken(answers, line):
    result = run("rewrite", DRAFT, *CHANGE, "--review", "-i", stdin=answers)
    assert DRAFT.read_text() == f"Zoë got a parrot.\n{line}\nZoë slept.\n"
    assert "@@ 2 @@" in result.stderr and "The [-puppy-]{+parrot+} barked" in result.stderr
    assert result.stdout == ""


def test_a_word_file_gets_tracked_changes():
    document = docx.Document()
    for line in TEXT.splitlines():
        document.add_paragraph(line)
    document.save("draft.docx")
    assert "Name the change" in run("rewrite", "draft.docx").stderr
    assert run("rewrite", "draft.docx", *CHANGE).stdout.split() == REVISED.split()
    assert "+The parrot squawked." in run("rewrite", "draft.docx", *CHANGE, "--diff").stdout
    assert run("rewrite", "draft.docx", *CHANGE, "-i").exit_code == 0
    added = docx.Document("draft.docx").element.xpath("//w:ins//w:t/text()")
    assert " ".join(added) == "parrot parrot squawked"
