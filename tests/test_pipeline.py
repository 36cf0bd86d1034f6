"""The text logic's promises hold whatever the models say, so here the models are scripted."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import storytool
from storytool import InputError, api
from storytool.locate import locate_replacements
from storytool.models.interfaces import Fill, Models
from storytool.story import Story, apply_edits
from storytool.windows import WINDOW_WORDS
from storytool.words import folded_words, plain_words


class Scripted:
    """Blanks every word of the sentences that it has a wording for."""

    def __init__(self, wordings):
        self.wordings, self.windows, self.customized = wordings, [], []

    def sketch(self, window, progress):
        self.windows.append(window)
        return [[0.9 * (one.text in self.wordings)] * len(one.words) for one in window.sentences]

    def customize(self, window, sketches, search, progress):
        self.customized.append(window)
        texts = {i: one.sentence.text for i, one in enumerate(sketches) if any(one.blanks)}
        return ((i, Fill(self.wordings.get(text, text), 0.0)) for i, text in texts.items())


class Erratic:
    """Blanks, drops, adds and repeats words at random."""

    def __init__(self, seed):
        self.seed = seed

    def sketch(self, window, progress):
        chance = random.Random(self.seed)
        return [[chance.random() ** 4 for _ in one.words] for one in window.sentences]

    def customize(self, window, sketches, search, progress):
        chance = random.Random(self.seed)

        def garble(text):
            ways = ([], ["dog"], ["Al", "ran"], None, None, None, None)
            picks = [(word, chance.choice(ways)) for word in text.split()]
            words = [new for word, way in picks for new in ([word] if way is None else way)]
            return " ".join(words) if chance.random() < 0.8 else ""

        return (
            (i, Fill(garble(one.sentence.text), 0.0))
            for i, one in enumerate(sketches)
            if any(one.blanks)
        )


def call(function, model, story, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "_load", lambda *_: Models(model, model, model))
        return function(story, **options)


def rewritten(ending, wordings, **options):
    text = "It was day." + ending
    replace = {"It was day.": "It was night."}
    return call(storytool.rewrite, Scripted(wordings), text, replace=replace, **options).ending


@pytest.mark.parametrize(
    ("ending", "wordings", "expected"),
    [
        (
            " The hot\r\nsun  rose.\n",
            {"The hot sun rose.": "The pale moon rose."},
            " The pale moon  rose.\n",
        ),
        (" The\nsun rose.", {"The sun rose.": "The sun never rose."}, " The\nsun never rose."),
        (" We saw it\nall.", {"We saw it all.": "We saw all."}, " We saw\nall."),
        (" “It’s light.”", {'"It\'s light."': '"It isn\'t light."'}, " “It isn’t light.”"),
        (" “Go.” He left.", {"He left.": 'He said "no".'}, " “Go.” He said “no”."),
        ("\n\n# The sun\n", {"The sun": "The moon"}, "\n\n# The moon\n"),
        (" One. Two. Three.", {"Two.": ""}, " One. Three."),
        (" One. Two.\n\nThree.", {"One.": "", "Two.": ""}, "\n\nThree."),
        ("\n\nOne.\n\nTwo.\n", {"One.": ""}, "\n\nTwo.\n"),
    ],
)
def test_edits_are_small_and_in_the_drafts_style(ending, wordings, expected):
    assert rewritten(ending, wordings) == expected


@pytest.mark.parametrize(
    "wording",
    ['"We can see', '"We can see.', '"We __ see."', '"We\x1b see."', "It was night.", '"'],
)
def test_a_wording_that_is_not_whole_is_never_shown(wording):
    assert rewritten(' "We can see."', {'"We can see."': wording}) == ' "We can see."'


def test_a_sentence_never_becomes_a_copy_of_its_neighbour():
    assert rewritten(" We ran. We hid.", {"We hid.": "We ran."}) == " We ran. We hid."
    both = {"We ran.": "We sat.", "We hid.": "We sat."}
    assert rewritten(" We ran. We hid.", both) == " We sat. We hid."


def test_the_rest_of_a_changed_sentence_may_follow_but_not_its_start():
    def result(wording):
        model = Scripted({"I got a cat and a leash.": wording})
        return call(storytool.rewrite, model, "I got a dog and a leash.", replace={"dog": "cat"})

    assert result("I got a cat and a basket.").text == "I got a cat and a basket."
    assert result("So I got a cat and a basket.").text == "I got a cat and a leash."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "sun"}, "matches no whole words"),
        ({"blank": "night"}, "matches no whole words"),
        ({"blank": ""}, "matches no whole words"),
        ({"keep": "ran", "blank": "We ran"}, "both kept and blanked"),
        ({"freedom": float("nan")}, "from 0 to 1"),
    ],
)
def test_bad_steering_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        rewritten(" We ran on Sunday.", {}, **options)


def test_far_windows_carry_the_change_and_stay_small_and_only_the_customizer_sees_edits():
    filler = "Nothing much went on here. " * 400
    text = f"Tom woke. He ate. {filler}He left. {filler}Tom slept."
    model = Scripted({"He ate.": "She ate.", "He left.": "She left.", "Tom slept.": "Tina slept."})
    result = call(storytool.rewrite, model, text, replace={"Tom woke.": "Tina woke."})
    assert [edit.new for edit in result.edits] == ["Tina woke.", "She", "She", "Tina"]
    sketched, customized = (
        [(one.was, one.text) for one in windows[-1].context if one and one.was]
        for windows in (model.windows, model.customized)
    )
    assert sketched == [("Tom woke.", "Tina woke.")]
    assert customized == [*sketched, ("He ate.", "She ate."), ("He left.", "She left.")]
    assert max(window.size for window in model.windows + model.customized) < 2 * WINDOW_WORDS


def test_a_long_cut_is_read_in_windows_too():
    model, cut = Scripted({}), "".join(f"Day {day} was dull. " for day in range(900))
    for replacement in "", "Years passed. ":
        draft = f"It began. {replacement}It ended."
        assert (
            call(storytool.rewrite, model, draft, since=f"It began. {cut}It ended.").text == draft
        )
    shown = [[one.was or "" for one in (*w.context, *w.sentences) if one] for w in model.windows]
    assert 0 < max(len(" ".join(texts).split()) for texts in shown) < 2 * WINDOW_WORDS


SENTENCES = ["Al ran.", "The dog sat, Al said.", "“Go,\nAl!”", "Bo’s dog\r\nran far.", "😀 É."]


@st.composite
def stories(draw):
    parts = st.tuples(st.sampled_from([" ", "  ", "\n", "\n\n"]), st.sampled_from(SENTENCES))
    text = "Start. Middle bit." + "".join(map("".join, draw(st.lists(parts)))) + " A dog, Al."
    first = draw(st.sampled_from(["Start.", "Middle", "Middle bit.", "dle"]))
    changes = locate_replacements(text, [(first, draw(st.sampled_from(["New.", "", "X y. Z"])))])
    if draw(st.booleans()):
        changes += locate_replacements(
            text, [("Al", draw(st.sampled_from(["Jo", ""])))], everywhere=True
        )
    return Story(text, changes)


@given(stories(), st.integers(0, 999), st.floats(0, 1))
def test_edits_give_the_text_and_spare_sentences_with_no_blank(story, seed, freedom):
    result = call(storytool.rewrite, Erratic(seed), story, freedom=freedom)
    skeleton = call(storytool.skeleton, Erratic(seed), story, freedom=freedom)
    assert apply_edits(story.text, result.edits) == result.text
    assert all(story.text[edit.start : edit.end] == edit.old for edit in result.edits)
    assert set(story.changes) <= set(result.edits)
    assert result.text == story.draft[: story.ending_start] + result.ending
    assert all(story.text[word.start : word.end] == word.text for word in skeleton.words)
    for edit in set(result.edits) - set(story.changes):
        inside = [
            word for word in skeleton.words if edit.start < word.end and word.start < edit.end
        ]
        for word in inside:
            assert any(one.start <= word.start < one.end for one in skeleton.sentences)


@given(st.lists(st.sampled_from(SENTENCES)), st.integers(0, 999))
def test_keep_and_blank_are_obeyed_by_any_model(sentences, seed):
    text = " ".join(["Start.", *sentences, "The dog saw Al."])
    options = {"replace": {"Start.": "New."}, "keep": "al", "blank": "Dog", "freedom": 1}
    result = call(storytool.rewrite, Erratic(seed), text, **options)
    assert "dog" not in folded_words(result.ending)
    assert not any("Al" in plain_words(edit.old) for edit in result.edits)


@given(stories(), st.integers(0, 999))
def test_more_freedom_only_adds_blanks(story, seed):
    def blanks(freedom):
        words = call(storytool.skeleton, Erratic(seed), story, freedom=freedom).words
        return {word.start for word in words if word.blank}

    assert set() == blanks(0) <= blanks(0.3) <= blanks(0.8) <= blanks(1)
