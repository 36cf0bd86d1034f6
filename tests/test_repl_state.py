"""The REPL's state, with no terminal and no model."""

import shutil
import stat
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytool.errors import InputError
from storytool.repl.branch import Branch, Request
from storytool.repl.compare import edits_between
from storytool.repl.numbered import numbered
from storytool.repl.recovery import Journal
from storytool.repl.work import Work
from storytool.story import Edit, apply_edits

FORMAT_1 = Path(__file__).with_name("repl_unsaved_format_1.json")
prose = st.lists(st.sampled_from(["Ann", "ran", " ", " ", ". ", "\r\n", "\n\n", "“", '"'])).map(
    "".join
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("STORYTOOL_HOME", str(tmp_path))
    return tmp_path


def draw_edits(data, text):
    """Edits that may touch, and so may come to share an offset."""
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)))
    spans = (data.draw(st.sampled_from([(a, a), (a, b)])) for a, b in pairwise(cuts))
    return [Edit(a, b, text[a:b], data.draw(st.sampled_from(["x", "yy", ""]))) for a, b in spans]


def changed_work(text="Ann ran. Bob sat."):
    work = Work.from_text(text, "story")
    work.branch.change("edit 1", [Edit.at(0, "Ann", "Eve")])
    return work


@given(prose, prose)
def test_the_edits_between_two_texts_are_exact(old, new):
    assert apply_edits(old, edits_between(old, new)) == new


@given(st.data())
def test_undo_and_redo_pass_through_every_state(data):
    branch = Branch("abcdefghijkl")
    states = [(branch.text, branch.waiting, branch.request)]
    for _ in range(data.draw(st.integers(1, 8))):
        if branch.waiting and data.draw(st.integers(0, 3)):
            chosen = [data.draw(st.sampled_from(branch.waiting))]
            branch.settle("settle", chosen, chosen * data.draw(st.integers(0, 1)))
        else:
            branch.change("change", draw_edits(data, branch.text))
            branch.answer(draw_edits(data, branch.text), Request(0, answered=True))
        assert all(branch.text[one.start : one.end] == one.old for one in branch.waiting)
        states.append((branch.text, branch.waiting, branch.request))
    for move, expected in (branch.undo, states[-2::-1]), (branch.redo, states[1:]):
        for state in expected:
            move()
            assert (branch.text, branch.waiting, branch.request) == state


def test_a_step_holds_no_copy_of_the_story_or_of_its_suggestions():
    work, journal = changed_work("Ann ran. " * 2000), Journal()
    branch = work.branch
    branch.answer([Edit.at(9 * n, "Ann", "Evelyn") for n in range(1, 2000)], branch.request)
    journal.write(work)
    size = journal.path.stat().st_size
    for _ in range(10):
        branch.settle("accept", branch.waiting[:1], branch.waiting[:1])
    journal.write(work)
    assert journal.path.stat().st_size - size < 10 * 600


def test_a_retyped_sentence_keeps_its_line_wrap_and_takes_new_quotes():
    story = numbered('Ann got a\r\ndog today. "Go."')
    assert story.retyped(1, "Ann got a dog yesterday.").new == "Ann got a\r\ndog yesterday."
    assert story.retyped(2, "“Go.”").new == "“Go.”"


@pytest.mark.parametrize(
    ("taken", "left"),
    [
        ([2, 3], "Ann ran. Eve hid."),
        ([2], "Ann ran.\n\nTom ate. Eve hid."),
        ([3], "Ann ran. Bob sat.\n\nEve hid."),
    ],
)
def test_sentences_that_are_cut_together_can_be_accepted_apart(taken, left):
    story = numbered("Ann ran. Bob sat.\n\nTom ate. Eve hid.")
    groups = story.group(story.as_suggestions([Edit.at(8, " Bob sat.\n\nTom ate.", "")]))
    assert apply_edits(story.text, story.closing_gaps([groups[n][0] for n in taken])) == left


def test_a_reworded_sentence_is_told_from_a_cut_one_beside_it():
    edits = edits_between("Ann ran. Bob sat. Eve hid well.", "Ann ran. Eve hid badly.")
    assert [(one.old, one.new) for one in edits] == [("Bob sat. ", ""), ("well", "badly")]


def test_unsaved_work_is_private_and_is_left_behind_only_once_released():
    work, journal = changed_work(), Journal()
    journal.write(work)
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (journal.path, journal.path.parent)]
    assert modes == [0o600, 0o700]
    assert list(Journal.left_behind()) == []
    journal.release()
    assert [one.read() for one in Journal.left_behind()] == [work]


def test_once_all_is_saved_nothing_is_kept(home):
    work, journal = changed_work(), Journal()
    journal.write(work)
    work.save(work.branch, str(home / "story.txt"))
    journal.write(work)
    assert list((home / "state/unsaved").iterdir()) == []


def test_format_1_still_opens(home):
    work = Journal(Path(shutil.copy(FORMAT_1, home))).read()
    assert (work.current, list(work.branches)) == ("cat", ["main", "cat"])
    assert work.branches["main"].text.startswith("Mia got a parrot. The parrot squawked.")
    assert work.branches["main"].redo().label == "end"
    cat = work.branch
    assert cat.request.keep == ("barked",)
    assert cat.rejected(cat.request) == {("She lost the leash.", "She lost the perch.")}
    assert apply_edits(cat.text, cat.waiting).startswith("Mia got a cat. The parrot barked.")
    while cat.done:
        cat.undo()
    assert cat.text == "Mia got a puppy. The puppy barked. She lost the leash.\n"
    assert not work.is_unsaved(cat)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"format": 2}', "newer storytool"), ('{"format": 1, "wo', "damaged"), ("[]", "damaged")],
)
def test_a_file_that_cannot_be_used_is_named_and_left_alone(home, content, cause):
    path = home / "work.json"
    path.write_text(content)
    with pytest.raises(InputError, match=cause):
        Journal(path).read()
    assert path.read_text() == content
