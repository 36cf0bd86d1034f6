"""TimeTravel, ROCStories and Story Cloze as they are published: file names and CSV columns."""

from typing import Any

from storytool.errors import InputError

# What the shipped recipes call a file, and the published files that serve in its place.
PUBLISHED_NAMES = {
    "timetravel/train.jsonl": "train_supervised_large.json",
    "timetravel/dev.jsonl": "dev_data.json",
    "rocstories/train.jsonl": "ROCStories_*.csv",
    "rocstories/dev.jsonl": "cloze_test_val__spring2016*.csv",
}


def row_from_cells(cells: dict[str, str]) -> dict[str, Any]:
    """A CSV row with the fields that it would have in JSON. Other columns keep their names."""
    if "sentence1" in cells:
        *plot, ending = _filled(cells, "sentence", 5)
        return {"story_id": cells.get("storyid"), "plot": plot, "ending": ending}
    if "InputSentence1" not in cells:
        return cells
    if (answer := cells.get("AnswerRightEnding")) not in ("1", "2"):
        raise InputError("AnswerRightEnding must be 1 or 2. Use a file that has its answers.")
    endings = _filled(cells, "RandomFifthSentenceQuiz", 2)
    return {
        "story_id": cells.get("InputStoryid"),
        "plot": _filled(cells, "InputSentence", 4),
        "ending": endings.pop(int(answer) - 1),
        "wrong_ending": endings.pop(),
    }


def _filled(cells: dict[str, str], stem: str, count: int) -> list[str]:
    columns = [f"{stem}{number}" for number in range(1, count + 1)]
    if empty := [column for column in columns if not cells.get(column, "").strip()]:
        raise InputError(f"The column {empty[0]} is empty or missing. It needs a sentence.")
    return [cells[column] for column in columns]
