"""Find data files and read their rows, from JSON or CSV, naming every row that cannot be used."""

import csv
import glob
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

from storytool.errors import InputError
from storytool.manuscript import read_file
from storytool.read import Record, parse_records
from storytool_train.published import PUBLISHED_NAMES, row_from_cells

OWN_DATA = Path(__file__).parent / "data"

Row = dict[str, Any]
Item = TypeVar("Item")


class BadRows(InputError):
    """One fault is the message. Several are notes, which the command prints a line each."""

    def __init__(self, faults: Iterable[str]) -> None:
        self.faults = list(dict.fromkeys(faults))
        if len(self.faults) == 1:
            super().__init__(self.faults[0])
        else:
            super().__init__("The rows above cannot be used. Mend them, or take them out.")
            self.__notes__ = self.faults


def matching_files(pattern: str, folders: Sequence[Path]) -> list[Path]:
    published = PUBLISHED_NAMES.get(pattern)
    for wanted in (pattern, published, f"*/{published}") if published else (pattern,):
        for folder in (*folders, OWN_DATA):
            if names := glob.glob(wanted, root_dir=folder):  # noqa: PTH207 (may be absolute)
                return [folder / name for name in sorted(names)]
    either = f"{pattern} or {published}" if published else pattern
    raise InputError(f"No file matches {either}. Name the folder that holds it with --data.")


def read_rows(
    files: Sequence[Path], parse: Callable[[Row], Iterable[Item]], limit: int | None = None
) -> list[Item]:
    """What `parse` makes of each row, up to `limit` items."""
    found: list[Item] = []
    verdicts: list[tuple[Path, Record, str | None]] = []
    for path, record in ((file, one) for file in files for one in _records(file)):
        fault = None
        try:
            found += parse(record.fields())
        except KeyError as error:
            fault = f"The field {error} is missing."
        except (ValueError, TypeError, AttributeError, InputError) as error:
            fault = str(error)
        verdicts.append((path, record, fault))
        if limit and len(found) >= limit:
            break
    if faults := list(_faults(verdicts)):
        raise BadRows(faults)
    if not found:
        raise InputError(f"{files[0]} holds no example of the kind that is needed.")
    return found[:limit]


def _faults(verdicts: Iterable[tuple[Path, Record, str | None]]) -> Iterator[str]:
    """Neighbours with one fault share a line, or a file of the wrong kind would fill the screen."""
    for (path, fault), run in groupby(verdicts, key=lambda verdict: verdict[::2]):
        if fault:
            first, *rest = (record for _, record, _ in run)
            until = f" to {rest[-1].place}" if rest else ""
            yield f"{first.in_file(str(path)).place}{until}: {fault}"


def _records(path: Path) -> Iterable[Record]:
    read = _csv_records if path.suffix.lower() == ".csv" else parse_records
    return read(read_file(str(path)), str(path))


def _csv_records(text: str, name: str) -> Iterator[Record]:
    reader = csv.reader(io.StringIO(text, newline=""))
    line = 1
    try:
        columns = [column.strip() for column in next(reader, [])]
        line = reader.line_num + 1
        for cells in reader:
            if any(cells):
                yield _csv_record(columns, cells, f"line {line}")
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: Broken CSV ({error}). Check its quotes.") from error


def _csv_record(columns: Sequence[str], cells: Sequence[str], place: str) -> Record:
    if len(cells) != len(columns):
        fault = f"It has {len(cells)} cells for {len(columns)} columns. Check commas and quotes."
        return Record(None, place, fault)
    try:
        return Record(row_from_cells(dict(zip(columns, cells, strict=True))), place)
    except InputError as error:
        return Record(None, place, str(error))
