"""`storytool end`, with a scripted API."""

import json

import pytest
import scripted
from scripted import TEXT, run

ENDED = TEXT.replace("slept.", "slept. She woke.")


def test_prose_is_printed_with_each_ending():
    result = run("end", "-n", 2, "--sentences", 3, "--start", "She", "--effort", "high", stdin=TEXT)
    assert result.stdout == f"{ENDED}\n{ENDED.replace('She woke', 'It snowed')}"
    assert {"sentences": 3, "start": "She", "effort": "high"}.items() <= scripted.calls[0].items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("layout", ["{}", "[{}]", "\n[\n {}\n]"])
def test_json_is_told_from_prose(encoding, layout):
    story = json.dumps({"ID": 4, "Plot": ["Al ran.", "Bo sat."]}, indent=1)
    assert json.loads(run("end", "--json", stdin=layout.format(story).encode(encoding)).stdout) == {
        "id": 4,
        "text": "Al ran. Bo sat. She woke.",
        "ending": "She woke.",
        "alternatives": [],
    }


def test_prose_may_open_with_a_bracket():
    assert run("end", stdin="[Draft 2] Al ran.").stdout == "[Draft 2] Al ran. She woke."
    assert run("end", stdin="{Note} Al ran.").exit_code == 0
    assert run("end", "--format", "prose", stdin='["Go!"] Al ran.').exit_code == 0


def test_a_batch_goes_on_past_bad_stories():
    result = run("end", "--json", stdin='{"id": 1}\n"Al ran."\n{"text": "Al ran."}\n')
    assert ["error" in json.loads(line) for line in result.stdout.splitlines()] == [
        True,
        True,
        False,
    ]
    assert result.exit_code == 1


def test_the_ending_goes_into_the_last_file_with_words(tmp_path):
    files = [tmp_path / name for name in "123"]
    for file, text in zip(files, ["Al ran.", TEXT, "\n"], strict=True):
        file.write_text(text)
    assert "+Zoë slept. She woke.\n" in run("end", *files, "-i", "--diff").stdout
    assert [file.read_text() for file in files] == ["Al ran.", ENDED, "\n"]


@pytest.mark.parametrize("content", ["", " \n"])
def test_empty_input_is_named(content):
    result = run("end", stdin=content)
    assert result.exit_code == 1
    assert result.stderr == "Error: standard input is empty. Give it a story.\n"
