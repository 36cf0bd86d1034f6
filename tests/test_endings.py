import pytest
from conftest import ENDING, PLOT
from test_pipeline import call

import storytool
from storytool import InputError, ModelError
from storytool.models.interfaces import Fill
from storytool.story import apply_edits


class Scripted:
    """Goes on from what is begun with each of `rests`, the first the best."""

    def __init__(self, *rests):
        self.rests = rests

    def end(self, plot, count, chance, progress):
        self.plot = plot
        return [Fill((plot.begun + rest).strip(), -rank) for rank, rest in enumerate(self.rests)]


class Notes(storytool.Progress):
    def note(self, message):
        self.last = message


@pytest.mark.parametrize(
    ("story", "rest", "start", "expected"),
    [
        ("Al ran.\n", " He won.", "", "Al ran. He won.\n"),
        ("Al ran.", " he won.", "At  last", "Al ran. At last he won."),
        ("Al ran. He opened\nthe do", "or.", "", "Al ran. He opened\nthe door."),
        ("Al ran to ", " and won.", "the line", "Al ran to the line and won. "),
        ("“Run,” said Al.", ' "I\'m off."', "", "“Run,” said Al. “I’m off.”"),
        ("Al said, “Run", ' now!"', "", "Al said, “Run now!”"),
        ("Al said, “Run. Hide.", ' Now."', "", "Al said, “Run. Hide. Now.”"),
        ("Al ran.\r\n\r\n# Two\r\n", " He won.", "", "Al ran.\r\n\r\n# Two\r\n\r\nHe won.\r\n"),
        ("Al ran\n\n* * *", " He won.", "", "Al ran\n\n* * *\n\nHe won."),
    ],
)
def test_an_ending_joins_the_story_in_its_style(story, rest, start, expected):
    result = call(storytool.end, Scripted(rest), story, start=start)
    assert result.text == apply_edits(story, [result.edit]) == expected


def test_only_whole_and_different_endings_are_given():
    unfit = " He", ' "He won.', " Al ran.", " He __ won.", " He\x1b won.", " Go. Go.", " ."
    model = Scripted(*unfit, " He won.", " he won.", " He lost.")
    result = call(storytool.end, model, {"ID": 7, "Plot": ["Al woke.", "Al ran."]}, n=3)
    assert (result.id, result.ending, result.alternatives) == (7, "He won.", ["He lost."])
    assert result.text_with("He lost.") == "Al woke. Al ran. He lost."
    with pytest.raises(ModelError, match="no whole ending"):
        call(storytool.end, Scripted(*unfit), "Al ran.")


def test_an_ending_with_too_few_sentences_is_passed_over():
    model = Scripted(" He won.", " He won. We sang.")
    assert call(storytool.end, model, "Al ran.", sentences=2).ending == "He won. We sang."


def test_a_long_story_is_read_at_both_ends_and_the_writer_is_told():
    model, notes = Scripted(" He won."), Notes()
    call(storytool.end, model, "Al woke. " + "Time went by. " * 3000 + "Al ran.", progress=notes)
    shown = [sentence.text for sentence in model.plot.shown]
    assert (shown[0], shown[-1]) == ("Al woke.", "Al ran.")
    assert len(shown) < 200
    assert "long" in notes.last


@pytest.mark.parametrize(
    ("story", "options", "message"),
    [
        (" \n", {}, "empty"),
        ("---\ntitle: Al\n---\n", {}, "empty"),
        ({"plot": []}, {}, "empty"),
        ({"plot": [1]}, {}, "list of sentences"),
        ("Al ran.", {"sentences": 0}, "sentences must be"),
        ("Al ran.", {"start": "on " * 500}, "over the limit"),
        ("Al ran.", {"effort": "huge"}, "normal, high"),
    ],
)
def test_bad_input_is_refused(story, options, message):
    with pytest.raises(InputError, match=message):
        call(storytool.end, Scripted(), story, **options)


def test_the_model_writes_the_ending_that_it_learnt(model):
    assert storytool.end({"plot": PLOT}, model=model).ending == ENDING
    assert storytool.end(" ".join([*PLOT, "She still"]), model=model).ending == "loved the dog."
