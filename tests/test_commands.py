"""`rewrite`, `skeleton` and the Python API, on the tiny trained model."""

import json
import subprocess
import sys

import pytest
from conftest import HARMLESS, REWRITTEN, STORY, assert_one_line_error, run, write_lines

import storytool
from storytool.words import folded_words

OPENING = "Mia wanted a pet. She got a cat. "
TEXT = f"Mia wanted a pet. She got a dog. {STORY['original_ending']}"
CHANGE = ("--replace", "She got a dog.", "--with", "She got a cat.")


@pytest.fixture
def rewrite(model):
    return lambda *arguments, **options: run("rewrite", "--model", model, *arguments, **options)


def test_piped_output_is_the_story_and_nothing_more(rewrite, story_file):
    for result in rewrite(story_file), rewrite(stdin=json.dumps(STORY, indent=2)):
        assert (result.exit_code, result.stderr) == (0, "")
        assert result.stdout == OPENING + REWRITTEN + "\n"


def test_json_output(rewrite):
    ending = STORY["original_ending"].replace(". ", ".|").split("|")
    story = STORY | {"story_id": 7, "original_ending": ending, "other": None}
    assert json.loads(rewrite("--json", stdin=json.dumps(story)).stdout) == {
        "id": 7,
        "text": OPENING + REWRITTEN,
        "ending": REWRITTEN,
        "edits": [
            {"start": 18, "end": 32, "old": "She got a dog.", "new": "She got a cat."},
            {"start": 37, "end": 47, "old": "dog barked", "new": "cat purred"},
            {"start": 96, "end": 99, "old": "dog", "new": "cat"},
        ],
        "alternatives": [],
    }


def test_skeleton(model, story_file):
    expected = "The __ all night. Mia slept badly. She still loved the __."
    assert run("skeleton", story_file, "--model", model).stdout == expected + "\n"
    found = json.loads(run("skeleton", story_file, "--model", model, "--json").stdout)
    assert found["skeleton"] == expected
    assert [word["text"] for word in found["words"] if word["blank"]] == ["dog", "barked", "dog"]
    assert all(TEXT[word["start"] : word["end"]] == word["text"] for word in found["words"])
    assert all(0 <= word["causal"] <= 1 for word in found["words"])


def test_a_harmless_change_is_said_to_be_so(rewrite):
    result = rewrite(stdin=json.dumps(HARMLESS))
    assert result.stdout.endswith(STORY["original_ending"] + "\n")
    assert result.stderr == "Found nothing else to change.\n"


@pytest.mark.parametrize("keep", ["barked", "dog barked", "The dog", "loved the dog.", "night"])
def test_kept_words_stay(model, keep):
    assert keep in storytool.rewrite(STORY, keep=keep, model=model).ending


def test_the_model_writes_around_a_word_it_would_not_keep(model):
    ending = storytool.rewrite(STORY, keep="barked", model=model).ending
    assert ending.startswith("The cat") and "barked" in ending


@pytest.mark.parametrize("blank", ["night", "slept badly", "still", "mia"])
def test_blanked_words_go(model, blank):
    ending = storytool.rewrite(STORY, blank=blank, model=model).ending
    assert not set(folded_words(blank)) & set(folded_words(ending))


def test_no_freedom_means_no_edit(model):
    assert storytool.rewrite(STORY, freedom=0, model=model).ending == STORY["original_ending"]


def test_alternatives_differ_and_follow_the_seed(model):
    story = STORY | {"original_ending": "Mia loved the night. The pet slept."}

    def endings(seed):
        result = storytool.rewrite(story, n=3, seed=seed, blank=["night", "pet"], model=model)
        return [result.ending, *result.alternatives]

    first = endings(1)
    assert len(set(first)) == len(first) > 1
    assert endings(1) == first
    assert any(endings(seed) != first for seed in range(2, 8))
    assert endings(2)[0] == first[0]


def test_a_batch_goes_on_past_bad_stories(rewrite, tmp_path):
    batch = write_lines(tmp_path / "batch.jsonl", [{"id": "a"}, STORY | {"id": "b"}, 3])
    batch.write_text('{"broken\n' + batch.read_text())
    result = rewrite(batch, "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.exit_code == 1
    assert [(line["id"], "error" in line) for line in lines] == [
        *((None, True), ("a", True), ("b", False), (None, True))
    ]
    assert "line 2" in lines[1]["error"]


def test_results_have_a_blank_line_between(rewrite):
    assert rewrite(stdin=json.dumps([STORY, STORY])).stdout == "\n".join(
        [f"{OPENING}{REWRITTEN}\n"] * 2
    )


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (
            json.dumps({"premise": "A.", "initial": "B.", "original_ending": "C."}),
            '"counterfactual"',
        ),
        (json.dumps({"text": "A.", "old": "A."}), '"new" is missing'),
        (json.dumps(STORY | {"premise": 3}), "must be a string"),
        (json.dumps(STORY | {"premise": "\ud83d"}), "not a character"),
        ('{\n"premise": "A.",\n"initial" "B."}', "line 3"),
        (json.dumps({"text": "on " * 1_100_000 + "x", "old": "x", "new": "y"}), "limit"),
        ("[" * 100_000, "nested"),
        ("", "empty"),
        ("Once upon a time.", "--replace"),
        (b"PK\x03\x04\0\0\x08\0\xff\xfe\x81", "not text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_line(rewrite, content, phrase):
    assert_one_line_error(rewrite(stdin=content), phrase)


def test_a_missing_file_or_model_gets_one_line(rewrite, story_file):
    assert_one_line_error(rewrite("absent.json"), "absent.json")
    assert_one_line_error(run("rewrite", story_file, "--model", "absent"), "no model named")


@pytest.mark.parametrize(
    "arguments",
    [
        ("--replace", "a"),
        ("--all",),
        ("--format", "prose"),
        (*CHANGE, "--since", "x"),
        ("--freedom", "2"),
    ],
)
def test_wrong_usage_exits_2(rewrite, arguments):
    assert rewrite(*arguments, stdin=TEXT).exit_code == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_prose_keeps_every_other_byte(rewrite, encoding):
    def laid_out(text):
        return "---\r\nby: Zoë Muñoz\r\n---\r\n" + text.replace(" all ", "\r\nall  ") + "\r\n\r\n"

    result = rewrite(*CHANGE, stdin=laid_out(TEXT).encode(encoding))
    assert result.stdout_bytes == laid_out(OPENING + REWRITTEN).encode()


def test_a_sentence_is_named_by_the_number_that_sentences_gives(rewrite):
    assert run("sentences", stdin=TEXT).stdout.splitlines()[1] == "2\tShe got a dog."
    assert (
        rewrite("--sentence", 2, "--with", "She got a cat.", stdin=TEXT).stdout
        == OPENING + REWRITTEN
    )


def test_since_a_file_or_a_git_revision(rewrite, tmp_path):
    draft, earlier = tmp_path / "my draft.md", tmp_path / "earlier.md"
    draft.write_text(TEXT)
    earlier.write_text(TEXT)
    git = ["git", "-C", tmp_path, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "draft"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    assert rewrite(draft, "--since", "HEAD", "--check").exit_code == 0

    draft.write_text(OPENING + STORY["original_ending"])
    for since in earlier, "HEAD":
        result = json.loads(rewrite(draft, "--since", since, "--json").stdout)
        assert result["text"] == OPENING + REWRITTEN
        assert [edit["new"] for edit in result["edits"]] == ["cat purred", "cat"]
    checked = rewrite(draft, "--since", "HEAD", "--check")
    assert (checked.exit_code, checked.stdout, checked.stderr) == (3, "", "2 edits to make.\n")
    assert_one_line_error(rewrite(draft, "--since=--help"), "neither a file nor a git revision")


def test_the_skeleton_of_several_files_names_file_and_line(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1.md").write_text("Mia wanted a pet.\nShe got a dog.")
    (tmp_path / "2.md").write_text(STORY["original_ending"].replace(". ", ".\n"))
    listed = run("skeleton", "1.md", "2.md", *CHANGE, "--model", model).stdout
    assert listed == "2.md:1: The __ all night.\n2.md:3: She still loved the __.\n"


def test_help_and_text_logic_import_no_torch():
    script = "import sys, storytool.cli.reports; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
