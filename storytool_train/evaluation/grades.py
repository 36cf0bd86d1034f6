"""Table 2 of *Sketch and Customize*: each system's mean blind grades, with paired t-tests."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean, variance

import mpmath

from storytool.errors import InputError
from storytool_train.rows import BadRows

# Each system's grades: by column, and then by story.
Grades = dict[str, dict[str, dict[str, float]]]

_AVERAGED = ("PRE", "CF", "PLOT")


def grade_table(folder: Path, against: str) -> list[tuple[str, ...]]:
    grades = _read_grades(folder)
    if against not in grades:
        raise InputError(f"No system is named {against}. Use one of {', '.join(sorted(grades))}.")

    def cell(name: str, column: str) -> str:
        own, other = grades[name][column], grades[against][column]
        differences = [own[story] - other[story] for story in own if story in other]
        shown = f"{mean(own.values()):.3f}"
        if name == against or len(differences) < 2:
            return shown
        return f"{shown} (p {paired_p(differences):.3f})"

    columns = list(grades[against])
    lines = [
        (name, str(len(grades[name][columns[0]])), *(cell(name, column) for column in columns))
        for name in sorted(grades)
    ]
    return [("system", "stories", *columns), *lines]


def paired_p(differences: Sequence[float]) -> float:
    """The two-sided p-value of Student's t-test."""
    degrees, spread = len(differences) - 1, variance(differences)
    if not spread:
        return float(not any(differences))
    t_squared = len(differences) * mean(differences) ** 2 / spread
    limit = degrees / (degrees + t_squared)
    return float(mpmath.betainc(degrees / 2, 0.5, 0, limit, regularized=True))


def _read_grades(folder: Path) -> Grades:
    """The judges' marks are averaged, since it is the stories that are independent."""
    try:
        key = json.loads((folder / "key.json").read_bytes())
        columns, authors = key["columns"].split(), dict(key["authors"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f'{folder / "key.json"} needs "columns" and "authors".') from error
    judges = [dict(_marks(path, len(columns), set(authors))) for path in folder.glob("grades*.txt")]
    if not judges:
        raise InputError(f"{folder} has no grades*.txt. Put in a file for each judge.")
    grades: Grades = defaultdict(lambda: defaultdict(dict))
    for label, names in authors.items():
        marks = {column: mean(one[label][i] for one in judges) for i, column in enumerate(columns)}
        if set(_AVERAGED) <= set(marks):
            marks["mean"] = mean(marks[column] for column in _AVERAGED)
        for name in names:
            for column, mark in marks.items():
                grades[name][column][label[:-1]] = mark
    return grades


def _marks(path: Path, count: int, labels: set[str]) -> Iterator[tuple[str, list[int]]]:
    faults = []
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        label, *marks = line.split() or [""]
        if label in labels and len(marks) == count and all(map(str.isdecimal, marks)):
            yield label, list(map(int, marks))
        elif label:
            faults.append(f"{path}, line {number}: Give an ungraded label, and {count} marks.")
        labels.discard(label)
    if labels:
        faults.append(f"{path} needs a line for {', '.join(sorted(labels))}.")
    if faults:
        raise BadRows(faults)
