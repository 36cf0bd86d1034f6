"""From a draft to the paper's four fields, and from its ending back to sentences."""

import pytest
from hypothesis import given, strategies

from storytool.draft import mark_draft
from storytool.locate import locate_replacements
from storytool.models.rewriter.fields import Fields, WholeWalk
from storytool.story import Story

TEXT = "Al woke. He got a dog for Bo. It barked. Bo ran off. Al sat."


def fields(old, new, text=TEXT):
    (window,) = WholeWalk(mark_draft(Story(text, locate_replacements(text, [(old, new)]))))
    return Fields.of(window)


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (
            "He got a dog for Bo.",
            "It hailed. He hid.",
            "He got a dog for Bo.|It hailed. He hid.|It",
        ),
        ("He got a dog for Bo.", "He hid", "He got a dog for Bo.|He hid|It"),
        ("for Bo", "for Cy", "He got a dog for Bo.|He got a dog for Cy.|It"),
        ("a dog", "a cat", "He got a dog|He got a cat|for"),
        ("He got a dog for Bo.", "", "He got a dog for Bo.||It"),
    ],
)
def test_the_ending_is_all_that_follows_the_change(old, new, wanted):
    found = fields(old, new)
    assert found.premise == "Al woke."
    assert f"{found.condition}|{found.counterfactual.text}|{found.ending.words[0].text}" == wanted


def test_a_long_premise_is_read_whole():
    assert fields("a dog", "a cat", "It was late. " * 50 + TEXT).premise.count("late") == 50


@pytest.mark.parametrize(
    ("ending", "wanted"),
    [
        ("for Cy. It purred. Al sat.", ["for Cy.", "It purred.", "", "Al sat."]),
        ("for Bo. It hid. Bo ran. Off! Al sat.", ["for Bo.", "It hid.", "Bo ran. Off!", "Al sat."]),
        (
            "too. Rain fell. Days went by. So what.",
            ["too.", "Rain fell.", "Days went by.", "So what."],
        ),
    ],
)
def test_new_sentences_take_the_places_of_those_they_resemble(ending, wanted):
    first, *rest = dict(fields("a dog", "a cat").wordings(ending)).values()
    assert [first.removeprefix("He got a cat "), *rest] == wanted


@given(strategies.lists(strategies.sampled_from(["Al sat.", "Bo ran.", "It", "off", "No!"])))
def test_sharing_an_ending_out_loses_no_word(pieces):
    wordings = dict(fields("for Bo", "for Cy").wordings(" ".join(pieces)))
    assert (
        " ".join(wordings.values()).split() == " ".join(["He got a dog for Cy.", *pieces]).split()
    )
