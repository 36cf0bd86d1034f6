"""Paired tests from blind grades."""

import json

import pytest
from conftest import assert_one_line_error, run_train

from storytool_train.evaluation.grades import paired_p

AUTHORS = {"0a": ["ours"], "0b": ["copy"], "1a": ["copy", "ours"], "2a": ["copy"], "2b": ["ours"]}
GRADES = "0a 3 3 3 1\n0b 3 1 3 0\n1a 3 2 3 0\n\n2a 3 1 3 0\n2b 3 2 3 1\n"


@pytest.fixture
def folder(tmp_path):
    key = {"columns": "PRE CF PLOT OK", "authors": AUTHORS}
    (tmp_path / "key.json").write_text(json.dumps(key))
    for judge in "12":
        (tmp_path / f"grades{judge}.txt").write_text(GRADES)
    return tmp_path


def test_the_p_value_of_students_sleep_data():
    gains = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4]
    assert paired_p(gains) == pytest.approx(0.002833, abs=1e-6)


def test_a_second_judge_adds_no_stories(folder):
    head, copy, ours = run_train("grades", folder, "--against", "ours").stdout.splitlines()
    assert head.split() == ["system", "stories", "PRE", "CF", "PLOT", "OK", "mean"]
    assert ours.split() == ["ours", "3", "3.000", "2.333", "3.000", "0.667", "2.778"]
    # CF differs by 2, 0 and 1: t is the root of 3, with 2 degrees of freedom.
    assert "3.000 (p 1.000)  1.333 (p 0.225)" in copy


def test_faults_are_named(folder):
    assert_one_line_error(run_train("grades", folder, "--against", "peer"), "copy, ours")
    (folder / "grades2.txt").write_text(GRADES.replace("0b 3 1", "0b 3").replace("1a", "0a"))
    first, second, third, _ = run_train("grades", folder, "--against", "ours").stderr.splitlines()
    assert "line 2" in first and "line 3" in second and "a line for 1a" in third
