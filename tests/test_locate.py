import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytool import InputError
from storytool.draft import mark_draft
from storytool.locate import locate_replacements, locate_sentences, story_since
from storytool.story import Story, apply_edits


def replaced(text, old, new, **options):
    return apply_edits(text, locate_replacements(text, [(old, new)], **options))


def changes(story):
    return [(one.was, one.text) for one in mark_draft(story) if one.was is not None]


def test_old_is_found_across_wraps_quotes_and_accents():
    text = "He said “the cafe\u0301’s\r\nshut” twice."
    assert replaced(text, '"the café\'s shut"', "no") == "He said no twice."


def test_all_replaces_whole_words_only():
    text = "Don's pal Donna said, \"Don't, Don.\""
    assert replaced(text, "Don", "Al", everywhere=True) == "Al's pal Donna said, \"Don't, Al.\""


def test_a_deleted_sentence_takes_its_space():
    assert replaced("One. Two. Three.", "Two.", "") == "One. Three."
    assert replaced("One.\n\nTwo. Three.", "Two.", "") == "One.\n\nThree."


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ([("dog", "cat")], r"occurs 2 times \(line 1, 2\).*--all"),
        ([("The dog barkd.", "x")], 'nearest is on line 2: "The dog barked."'),
        ([("dogg", "x")], "on line 1: .*, then on line 2: "),
        ([(" ", "x")], "empty"),
        ([("a dog", "x"), ("got a", "y")], "overlap"),
    ],
)
def test_errors_name_the_cause(replacements, message):
    with pytest.raises(InputError, match=message):
        locate_replacements("I got a dog.\nThe dog barked.", replacements)


def test_sentences_by_number():
    text = "One. Two. Three."
    assert apply_edits(text, locate_sentences(text, [(3, "C."), (1, "A.")])) == "A. Two. C."
    with pytest.raises(InputError, match="the text has 3"):
        locate_sentences(text, [(4, "D.")])


def test_since_finds_changed_inserted_and_deleted_sentences():
    story = story_since(
        "I had a dog. It was big. We ran. It rained. The end came.",
        "I had a cat. It was big. It rained. We hid. The end\ncame.",
    )
    assert changes(story) == [("I had a dog.", "I had a cat."), ("We ran.", ""), ("", "We hid.")]


def test_since_leaves_a_renamed_sentence_open_to_edits():
    story = story_since("Tom took his hat. Tom left.", "Tina took his hat. Tina left.")
    locked = [word.text for one in mark_draft(story) for word in one.words if word.locked]
    assert locked == ["Tina", "Tina"]
    assert changes(story) == [("Tom took his hat.", "Tina took his hat.")]


def test_new_wrapping_and_quote_styles_are_no_change():
    assert story_since('He said "go" to me.', "He said “go”\r\nto me.").changes == ()


def test_the_same_sentence_changed_in_two_ways_is_shown_both_times():
    text = "It was red. Then it was red."
    story = Story(
        text,
        locate_replacements(text, [("It was red", "It was tan"), ("it was red", "it was blue")]),
    )
    assert len(changes(story)) == 2


PROSE = st.lists(st.sampled_from(["Al ran.", "Bo ran.", "Al sat.", "Bo sat.", "Go!", "\n\n"]))


@given(PROSE, PROSE)
def test_since_keeps_the_draft_to_the_byte(earlier, draft):
    assert story_since(" ".join(earlier), " ".join(draft)).draft == " ".join(draft)
