"""Users' training data: published layouts, pairs, bad rows and held-out stories."""

import json

import pytest
from conftest import REWRITTEN, STORY, assert_one_line_error, run_train, write_lines

from storytool.errors import InputError
from storytool.story import apply_edits
from storytool_train import held_out
from storytool_train.corpus import Ending, read_source
from storytool_train.mixture import Mixture
from storytool_train.recipe import Source, load_recipe
from storytool_train.rows import OWN_DATA

ROC = "storyid,storytitle,sentence1,sentence2,sentence3,sentence4,sentence5\r\n"
CLOZE = (
    "InputStoryid,InputSentence1,InputSentence2,InputSentence3,InputSentence4,"
    "RandomFifthSentenceQuiz1,RandomFifthSentenceQuiz2,AnswerRightEnding\r\n"
)
UUID = "00000000-1111-4222-8333-444444444444"
BEFORE = "Al woke. He ran. He was hot. He sat."


def read(path, use="rewrite"):
    return read_source(Source(files=str(path), use=use), [path], both_ways=False)


def train(tmp_path, *overrides):
    sets = (f"--set={one}" for one in overrides)
    return run_train("run", "pgn", "--data", tmp_path, "--out", tmp_path / "run", *sets)


def test_a_shipped_recipe_finds_and_reads_the_published_csv_files(tmp_path):
    (tmp_path / "ROCStories_winter2017 - ROCStories_winter2017.csv").write_text(
        f'\ufeff{ROC}{UUID},Title,A.,"B, b.",C.,D.,"""E."""\r\n'
    )
    (tmp_path / "cloze").mkdir()
    (tmp_path / "cloze/cloze_test_val__spring2016 - cloze_test_ALL_val.csv").write_text(
        f"{CLOZE}{UUID},F.,G.,H.,I.,No.,Yes.,2\r\n{UUID},J.,K.,L.,M.,Yes.,No.,1\r\n"
    )
    mixture = Mixture(load_recipe("pgn"), [tmp_path])
    assert mixture.rows == [Ending("A. B, b. C. D.", '"E."')]
    assert mixture.dev == [Ending("F. G. H. I.", "Yes."), Ending("J. K. L. M.", "Yes.")]


def test_timetravel_gives_its_endings_as_lists_of_sentences(tmp_path):
    sentences = REWRITTEN.replace(". ", ".|").split("|")
    rows = [STORY | {"edited_ending": sentences}, STORY | {"edited_endings": [sentences] * 3}]
    for revision in read(write_lines(tmp_path / "train_supervised_large.json", rows)):
        assert apply_edits(revision.story.draft, revision.edits).endswith(f"a cat. {REWRITTEN}")


@pytest.mark.parametrize(
    ("after", "draft"),
    [
        ("Al woke. He swam. He was wet. He sat.", "Al woke. He swam. He was hot. He sat."),
        ("Al woke. He swam. He sat down.", "Al woke. He swam. He was hot. He sat."),
        (
            "Al woke. It snowed. He ran. He was cold. He sat.",
            BEFORE.replace(". ", ". It snowed. ", 1),
        ),
        ("Al woke. He was hot. He slept.", "Al woke. He was hot. He sat."),
        ("Bo woke.\n\nShe ran. She was hot.", "Bo woke.\n\nHe ran. He was hot. He sat."),
    ],
)
def test_the_first_changed_sentence_of_a_pair_is_the_writers(tmp_path, after, draft):
    (tmp_path / "pairs.csv").write_text(f'before,after\n"{BEFORE}","{after}"\n')
    lines = write_lines(tmp_path / "pairs.jsonl", [{"before": BEFORE, "after": after}])
    (revision,) = read(lines)
    assert read(tmp_path / "pairs.csv") == [revision]
    assert (revision.story.text, revision.story.draft) == (BEFORE, draft)
    assert apply_edits(draft, revision.edits) == after


@pytest.mark.parametrize(
    ("row", "phrase"),
    [
        ({"before": BEFORE, "after": BEFORE}, "same story"),
        ({"before": BEFORE, "after": BEFORE + " He slept."}, "Nothing follows"),
        ({"before": BEFORE}, "'after' is missing"),
        ({"text": BEFORE, "old": "ran", "new": "swam", "reference": "Wet."}, "whole revised text"),
        (STORY, "no new ending"),
        (STORY | {"edited_ending": [3]}, "needs words"),
        (STORY | {"edited_endings": "A."}, "must be a list"),
        ("A story.", "JSON object"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, phrase):
    with pytest.raises(InputError, match=f"line 2: .*{phrase}"):
        read(write_lines(tmp_path / "rows.jsonl", [STORY | {"reference": REWRITTEN}, row]))


def test_all_bad_rows_of_all_files_are_reported_at_once(tmp_path):
    (tmp_path / "ROCStories_1.csv").write_text(
        f'{ROC}1,T,"A\nB.",C.,D.,E.,F.\n2,T,A.,B.\n\n3,T,A.,,C.,D.,E.\n4,T,A.,,C.,D.,E.\n'
    )
    (tmp_path / "cloze_test_val__spring2016.csv").write_text(f"{CLOZE}1,A.,B.,C.,D.,E.,F.,3\n")
    result = train(tmp_path)
    wanted = "1.csv, line 4: It has 4", "line 6 to line 7: The column sentence2", "line 2: Answer"
    *faults, last = result.stderr.splitlines()
    assert all(phrase in fault for phrase, fault in zip(wanted, faults, strict=True))
    assert (result.exit_code, last[:6]) == (1, "Error:")


def test_held_out_stories_are_refused_in_any_layout_and_spelling(tmp_path):
    ours = json.loads((OWN_DATA / "test/short.jsonl").read_bytes().splitlines()[0])
    opening = " ".join(ours[field] for field in ("premise", "initial", "original_ending"))
    good = {"plot": ["Al ran."], "ending": "He sat."}
    theirs = {"plot": ["Cy swam."], "ending": "He sank."}
    (tmp_path / "rocstories").mkdir()
    write_lines(tmp_path / "rocstories/dev.jsonl", [good])
    write_lines(tmp_path / "mine.jsonl", [theirs])
    for row in (
        {"text": opening.upper().replace(".", " ."), "ending": "Another end."},
        good | {"story_id": UUID, "wrong_ending": "He flew."},
        theirs,
    ):
        write_lines(tmp_path / "rocstories/train.jsonl", [good, row])
        assert_one_line_error(train(tmp_path, 'held_out=["mine.jsonl"]'), "line 2", "test story")


def test_our_own_dev_and_test_stories_are_all_known():
    files = [*OWN_DATA.glob("dev/*.jsonl"), *OWN_DATA.glob("test/*.jsonl")]
    printed = run_train("fingerprints", *files).stdout.split()
    assert len(printed) >= 300
    assert set(printed) <= set(held_out.KNOWN.read_text().split())
