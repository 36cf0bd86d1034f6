"""What scripts rely on, with a scripted API."""

import json
import subprocess
import tracemalloc
from subprocess import PIPE

import pytest
from scripted import CHANGE, COMMAND, REVISED, TEXT, run

from storytool.source import Source

STORY = {"text": TEXT, "old": "a puppy", "new": "a parrot"}
LINE = json.dumps(STORY, ensure_ascii=False) + "\n"
SPANISH = "Marta quería compañía en su piso nuevo. Trajo un cachorro que ladraba toda la noche."


def test_each_line_is_answered_before_the_next_is_sent_and_a_closed_pipe_is_quiet():
    command = [*COMMAND, "rewrite", "--json"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as child:
        for line, field in (LINE, "text"), ("{broken\n", "error"), (LINE, "text"):
            child.stdin.write(line.encode())
            assert field in json.loads(child.stdout.readline())
        child.stdout.close()
        child.stdin.write(LINE.encode())
        assert len(child.stderr.read().splitlines()) == 1  # about the broken line


def test_with_a_file_standard_input_is_not_read(tmp_path):
    (draft := tmp_path / "draft.md").write_text(TEXT)
    with subprocess.Popen([*COMMAND, "rewrite", draft, *CHANGE], stdin=PIPE, stdout=PIPE) as child:
        assert child.stdout.read().decode() == REVISED


def test_json_lines_take_constant_memory_and_have_no_limit_but_the_lines(tmp_path, monkeypatch):
    monkeypatch.setattr("storytool.source.MAX_INPUT_BYTES", 20_000)
    long_line = json.dumps({"text": "Rain fell. " * 1000}) + "\n"
    (path := tmp_path / "many").write_text("{broken\n" + long_line * 300 + "x" * 50_000 + "\n{}")
    records = Source(str(path)).records()
    assert next(records).fault
    tracemalloc.start()
    faults = {record.place: record.fault for record in records}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4
    assert "limit" in faults.pop("line 302")
    assert len(faults) == 301 and not any(faults.values())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_json_lines_in_any_encoding(encoding, line_end):
    content = f"\n{LINE}\n{LINE}".replace("\n", line_end).encode(encoding)
    assert run("rewrite", stdin=content).stdout == f"{REVISED}\n{REVISED}"


def test_an_array_with_a_story_a_line_is_not_taken_for_json_lines():
    assert run("rewrite", stdin=f"[\n{LINE}]\n").stdout == REVISED


def test_a_bad_line_or_file_does_not_stop_the_rest(tmp_path):
    foreign = json.dumps({"id": 5, "text": SPANISH, "old": "cachorro", "new": "loro"})
    (path := tmp_path / "a.jsonl").write_bytes(f"{foreign}\n\0\n{LINE}".encode())
    result = run("rewrite", tmp_path / "absent.json", path, "--json")
    absent, spanish, binary, good = map(json.loads, result.stdout.splitlines())
    assert "Cannot read" in absent["error"] and "line 2" in binary["error"]
    assert spanish["id"] == 5 and "not in English" in spanish["error"]
    assert (result.exit_code, good["text"]) == (1, REVISED)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (SPANISH, "es"),
        (
            "Elle voulait un animal. Le chien aboyait toute la nuit, et les voisins pleuraient.",
            "fr",
        ),
        ("Мия хотела питомца. Она завела собаку. Собака лаяла всю ночь.", "ru"),
        ("米娅想要一只宠物。她养了一只狗。狗叫了一整夜。", "zh"),
    ],
)
def test_prose_in_another_language_is_refused_by_name(text, code):
    result = run("rewrite", "--sentence", 1, "--with", "No.", stdin=text)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "standard input is not in English" in result.stderr and f'"{code}"' in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "Tom ran.",
        "Al ran. Bo sat. " * 100,
        "Siobhán Ní Dhomhnaill and Caoimhín Ó Raghallaigh left Dún Laoghaire. Siobhán wept.",
        "Kalevi Väinämöinen, Aino Hämäläinen, Jyrki Kääriäinen and Päivi Lähteenmäki sang.",
        "He ate tacos al pastor, pozole, chiles en nogada, tamales de elote and mole poblano.",
        "Ah dinnae ken whit ye're oan aboot. He wis gey crabbit the day, an' the bairns greetin.",
        f"{SPANISH} " * 5 + "She read the letter twice, and then she put it away in a drawer. " * 9,
    ],
    ids=lambda text: text[:12],
)
def test_odd_english_is_not_refused(text):
    assert run("rewrite", "--sentence", 1, "--with", "No.", stdin=text).exit_code == 0
