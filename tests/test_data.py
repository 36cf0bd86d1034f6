"""Labels, and the committed data that they are made from."""

import json
import random

import pytest
from conftest import REWRITTEN, STORY, write_lines

from storytool.sentences import split_sentences
from storytool.sketch import Sketch
from storytool.story import apply_edits
from storytool.words import plain_words
from storytool_train.corpus import find_files, read_source
from storytool_train.labels import causal_labels, half_mended, label_windows
from storytool_train.recipe import Source, load_recipe
from storytool_train.rows import OWN_DATA


def read(files, **options):
    source = Source(files=str(files))
    return read_source(source, find_files(source, []), **options)


@pytest.mark.parametrize(
    ("old", "new", "skeleton"),
    [
        ("The big dog barked.", "The big cat purred.", "The big __."),
        ("She was happy.", "She was not happy.", "She was __."),
        ("He won.", "He won again.", "He __."),
        ("He won.", "He won.", "He won."),
        ("He won.", "", "__"),
    ],
)
def test_causal_labels(old, new, skeleton):
    (sentence,) = split_sentences(old)
    assert Sketch(sentence, (), tuple(causal_labels(sentence, new))).skeleton == skeleton


def test_a_timetravel_row_trains_in_both_directions(tmp_path):
    path = write_lines(tmp_path / "train.jsonl", [STORY | {"edited_ending": REWRITTEN}])
    targets = [next(label_windows(one)).targets[:2] for one in read(path, both_ways=True)]
    assert targets == [
        ["She got a cat.", "The cat purred all night."],
        ["She got a dog.", "The dog barked all night."],
    ]


def test_labelled_sentences_add_up_to_the_revised_story():
    for revision in read("train/[!e]*-01.jsonl", both_ways=True)[::5]:
        revised = apply_edits(revision.story.draft, revision.edits)
        (labelled,) = label_windows(revision, window_words=10_000)
        wanted = [word.plain for one in split_sentences(revised) for word in one.words]
        found = plain_words(" ".join(labelled.targets))
        assert found == wanted[len(wanted) - len(found) :]


def test_a_half_mended_window_is_labelled_by_what_is_left_to_do(tmp_path):
    ending = "The cat purred all day. Mia slept badly. She still loved the cat."
    path = write_lines(tmp_path / "train.jsonl", [STORY | {"edited_ending": ending}])
    (labelled,) = label_windows(read(path, both_ways=False)[0])
    skeletons = set()
    for seed in range(40):
        mended = half_mended(labelled, random.Random(seed))
        pairs = list(zip(mended.window.sentences, mended.causal, strict=True))[1::2]
        skeletons.add(" ".join(Sketch(one, (), tuple(causal)).skeleton for one, causal in pairs))
    assert skeletons == {
        "The __ all day. She still loved the __.",
        "The cat purred all __. She still loved the __.",
        "The cat purred all day. She still loved the __.",
        "The cat purred all day. She still loved the cat.",
    }


def rows(split):
    files = sorted(OWN_DATA.glob(f"{split}/*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def test_committed_edits_match_their_text():
    edits = [
        (story["text"], edit)
        for story in rows("train")
        for revision in story.get("revisions", [])
        for edit in revision["changes"] + revision["edits"]
    ]
    assert len(edits) > 10_000
    assert all(text.startswith(edit["old"], edit["start"]) for text, edit in edits)


def test_no_held_out_story_is_trained_on():
    def told(story):
        return story.get("text") or story.get("original_ending") or " ".join(story["plot"])

    trained = "\n".join(map(told, rows("train")))
    held_out = list(map(told, rows("dev") + rows("test")))
    assert len(set(held_out)) == 500
    assert not [text for text in held_out if text in trained]


def test_the_default_recipe_names_committed_dev_data():
    assert all(find_files(source, []) for source in load_recipe("default").dev)
