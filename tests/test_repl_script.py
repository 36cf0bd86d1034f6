"""The REPL's commands, piped in."""

import codecs
from pathlib import Path

import docx
import pytest
import repl_stand_in
from click.testing import CliRunner

from storytool import api
from storytool.cli.main import main
from storytool.errors import ModelError
from storytool.repl.commands.general import SETTINGS
from storytool.repl.registry import COMMANDS

ROOT = Path(__file__).parents[1]
DRAFT = "Mia got a puppy. The puppy\nbarked. She slept.\n\nShe lost the leash.\n"
EDIT = "edit 1 Mia got a parrot."
CHANGED = DRAFT.replace("a puppy", "a parrot")
ACCEPTED = "Mia got a parrot. The parrot\nsquawked. She slept.\n\nShe lost the perch.\n"


@pytest.fixture(autouse=True)
def draft(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    repl_stand_in.install(monkeypatch.setattr)
    (tmp_path / "draft.md").write_text(DRAFT)
    return tmp_path / "draft.md"


def script(*lines, file="draft.md", status=0):
    arguments = ["repl", *([file] if file else [])]
    result = CliRunner().invoke(main, arguments, input="\n".join(lines), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_skeleton_comes_before_the_rewrite_and_no_colour_is_piped():
    assert script(EDIT).stdout.splitlines() == [
        " 1  Mia got a [-puppy-]{+parrot+}.",
        " 2  The __.",
        " 4  She lost the __.",
        " 2  The [-puppy-]{+parrot+} [-barked-]{+squawked+}.",
        " 4  She lost the [-leash-]{+perch+}.",
    ]


@pytest.mark.parametrize(
    ("lines", "saved"),
    [
        ([], CHANGED),
        (["accept"], ACCEPTED),
        (["reject 2", "accept"], CHANGED.replace("leash", "perch")),
        (["reject 2", "rewrite", "accept"], CHANGED.replace("leash", "perch")),
        (["another 4", "accept"], ACCEPTED.replace("perch", "cage")),
        (["another", "accept"], ACCEPTED.replace("perch", "cage").replace("squawk", "screech")),
        (["another", "undo", "accept"], ACCEPTED),
        (["keep barked", "accept"], ACCEPTED.replace("squawked", "barked")),
        (["keep barked", "blank barked", "accept"], ACCEPTED),
        (["blank slept", "accept 3", "rewrite", "accept"], ACCEPTED.replace("slept", "something")),
        (["fix 4 She lost the seed.", "accept"], ACCEPTED.replace("perch", "seed")),
        (["edit 3 She woke.", "accept"], ACCEPTED.replace("slept", "woke")),
        (["accept", "undo", "undo"], DRAFT),
        (["accept", "undo", "undo", "redo", "redo"], ACCEPTED),
        (["accept", "delete 3"], ACCEPTED.replace(" She slept.", "")),
        (["accept", "replace She with He"], ACCEPTED.replace("She", "He")),
        (["accept", "end 1 So", "another", "accept"], ACCEPTED[:-1] + " So the phone rang.\n"),
        (["set freedom 0", "rewrite", "blank leash", "accept"], CHANGED.replace("leash", "perch")),
    ],
)
def test_what_is_saved(draft, lines, saved):
    script(EDIT, *lines, "save")
    assert draft.read_text() == saved


def test_branches_are_compared_and_saved_apart(draft):
    shown = script("branch bird", EDIT, "accept", "switch main", "compare", "save bird as a b.md")
    assert "4   She lost the [-leash-]." in shown.stdout
    assert "She lost the {+perch+}." in shown.stdout
    assert (draft.read_text(), Path("a b.md").read_text()) == (DRAFT, ACCEPTED)


def test_every_file_keeps_the_encoding_of_the_first(draft):
    def encoded(text):
        return codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le")

    draft.write_bytes(encoded(DRAFT))
    script(EDIT, "save", "save copy.md", "accept", "save", "save draft.md")
    assert draft.read_bytes() == Path("copy.md").read_bytes() == encoded(ACCEPTED)


def test_a_word_file_gets_tracked_changes_however_often_it_is_saved():
    document = docx.Document()
    document.add_paragraph("Mia got a puppy. It barked.")
    document.save("draft.docx")
    script(EDIT, "accept", "save", "undo", "save", file="draft.docx")
    root = docx.Document("draft.docx").element
    assert root.xpath("//w:delText/text() | //w:ins//w:t/text()") == ["puppy", "parrot"]


def test_work_on_a_story_that_was_left_for_another_can_be_recovered(draft):
    script(EDIT, "paste Another story.", "undo", status=1)
    script("recover", "save other.txt", "recover", "accept", "save", file=None)
    assert (draft.read_text(), Path("other.txt").read_text()) == (ACCEPTED, "Another story.\n")


def test_a_story_can_be_pasted_or_come_as_json():
    script("# a comment", "paste", DRAFT, ".", EDIT, "accept", "save new.txt", file=None)
    assert Path("new.txt").read_text() == ACCEPTED
    shown = script("rewrite", "accept", "print", file=str(ROOT / "examples/story.json"))
    assert "a parrot from the shelter. The parrot squawked" in shown.stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("acept", "Did you mean accept?"),
        ("edit", "Type it as: edit N [TEXT]"),
        ("edit 9 Hello.", "no sentence 9: the story has 4"),
        ("edit 1-2 Hello.", "one sentence number"),
        ("edit 2", "edit 2 TEXT"),
        ("accept 3", "No suggestion waits at 3"),
        ("review", "needs a terminal"),
        ("editor", "needs a terminal"),
        ("keep Mia", "not among the words that may change"),
        ("end", "Suggestions are waiting"),
        ("end 99", "from 1 to 20"),
        ("redo", "nothing to redo"),
        ("switch cat", 'no branch "cat"'),
        ("drop main", "You are on main"),
        ("set freedom 2", "freedom: 2.0 is not in the range"),
        ("open absent.md", "No such file"),
        ("save other.md", "other.md exists"),
        ("save no/such.md", "there is no folder"),
    ],
)
def test_a_bad_line_is_named_and_loses_nothing(draft, line, cause):
    Path("other.md").write_text("Another story.")
    errors = script(EDIT, line, "accept", "save", status=1).stderr.splitlines()
    assert [one for one in errors if one.startswith("Error: line 2: ") and cause in one]
    assert draft.read_text() == ACCEPTED


def test_a_file_that_is_no_english_story_is_refused(draft):
    draft.write_text("\n")
    assert "no sentence in draft.md" in script(status=1).stderr
    draft.write_text("Le chien aboyait toute la nuit, et les voisins ne pouvaient jamais dormir.")
    assert "not in English" in script("end", status=1).stderr


def test_a_change_outlives_a_model_that_fails(draft, monkeypatch):
    def fail(*arguments, **options):
        raise ModelError("There is no model.")

    monkeypatch.setattr(api, "skeleton", fail)
    assert "There is no model." in script(EDIT, "save", status=1).stderr
    assert draft.read_text() == CHANGED


def test_only_a_script_that_failed_leaves_its_work_behind(draft):
    script(EDIT, "quit", "this is not run")
    assert "no more unsaved work" in script("recover").stderr
    script(EDIT, "oops", status=1)
    script("recover", "accept", "save", file=None)
    assert draft.read_text() == ACCEPTED


def test_recovered_work_is_not_saved_over_a_file_that_changed_meanwhile(draft):
    script(EDIT, "oops", status=1)
    draft.write_text("Written elsewhere.")
    assert "has changed" in script("recover", "save", "save mine.md", status=1).stderr
    assert (draft.read_text(), Path("mine.md").read_text()) == ("Written elsewhere.", CHANGED)


def test_the_manual_names_every_command_key_and_setting():
    manual = (ROOT / "docs/repl.md").read_text()
    usages = [one.usage.replace("|", r"\|") for one in COMMANDS.values()]
    keys = [one.key for one in COMMANDS.values() if one.key]
    assert [one for one in (*usages, *keys, *SETTINGS) if f"`{one}`" not in manual] == []
