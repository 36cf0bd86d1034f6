"""Reading stories with their endings."""

import pytest
from conftest import ENDING, PLOT, write_lines

from storytool.errors import InputError
from storytool_train.corpus import Ending, read_source
from storytool_train.recipe import Source

TEXT = " ".join(PLOT)


def read(path):
    return read_source(Source(files=str(path), use="end"), [path], both_ways=True)


def test_every_form_of_row_gives_the_same_ending(tmp_path):
    rows = [
        {"plot": PLOT, "ending": ENDING},
        {"text": TEXT, "ending": ENDING},
        {"text": f"{TEXT} {ENDING}", "closed": True},
        {"text": f"{TEXT} {ENDING}", "closed": False},
    ]
    found = read(write_lines(tmp_path / "rows.jsonl", rows))
    assert found == [Ending(TEXT, ENDING), Ending(TEXT, ENDING), Ending(TEXT + " ", ENDING)]


@pytest.mark.parametrize(
    "row", [{"text": TEXT}, {"text": TEXT, "ending": 3}, {"plot": [], "ending": ENDING}]
)
def test_a_bad_row_is_named(tmp_path, row):
    path = write_lines(tmp_path / "rows.jsonl", [{"text": TEXT, "ending": ENDING}, row])
    with pytest.raises(InputError, match=r"line 2.*ending"):
        read(path)
