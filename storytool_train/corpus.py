"""Read training data: revisions of stories, and stories with their endings."""

import glob
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from storytool.align import word_edits
from storytool.errors import InputError
from storytool.manuscript import read_file
from storytool.read import parse_records, plot_from_record, story_from_record
from storytool.sentences import split_sentences
from storytool.story import Edit, Story, apply_edits, carry_edits, invert_edits
from storytool_train.recipe import Source

OWN_DATA = Path(__file__).parent / "data"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Revision:
    """A changed story, and the ideal `edits` of its draft."""

    story: Story
    edits: tuple[Edit, ...]

    def reversed(self) -> "Revision":
        """From the revised story back to the original."""
        undo_changes = _undo_changes(self.story.changes, self.edits)
        revised = apply_edits(self.story.draft, self.edits)
        story = Story(revised, tuple(undo_changes))
        return Revision(story, tuple(carry_edits(invert_edits(self.edits), past=undo_changes)))


@dataclass(frozen=True)
class Ending:
    story: str
    ending: str


def _undo_changes(changes: Sequence[Edit], edits: Sequence[Edit]) -> list[Edit]:
    """The edits that undo `changes`, in the text where `edits` of the draft are made too."""
    return [
        undo.moved(sum(edit.growth for edit in edits if edit.start < undo.start))
        for undo in invert_edits(changes)
    ]


def find_files(source: Source, folders: Sequence[Path]) -> list[Path]:
    for folder in (*folders, OWN_DATA):
        if names := glob.glob(source.files, root_dir=folder):  # noqa: PTH207 (may be absolute)
            return [folder / name for name in sorted(names)]
    raise InputError(f"No file matches {source.files}. Name the folder that holds it with --data.")


def read_source(
    source: Source, files: Sequence[Path], *, both_ways: bool
) -> list[Revision | Ending]:
    def examples(row: dict[str, Any]) -> Iterable[Revision | Ending]:
        return _endings(row) if source.use == "end" else _revisions(row, both_ways)

    return _read(files, examples, source.limit)


def read_scored_rows(path: Path, limit: int | None) -> list[dict[str, Any]]:
    """Stories as `storytool` takes them, each with at least one reference, and all of one kind."""
    kinds = set()

    def checked(row: dict[str, Any]) -> list[dict[str, Any]]:
        kinds.add(is_to_end(row))
        if len(kinds) > 1:
            raise InputError("Stories to rewrite and to end are mixed. Give each kind a file.")
        wanted = ending_from_row(row) if is_to_end(row) else references(row, story_from_record(row))
        return [row] if wanted else []

    return _read([path], checked, limit)


def is_to_end(row: dict[str, Any]) -> bool:
    return ("plot" in row or "text" in row) and not {"old", "new", "premise"} & set(row)


def _read(
    files: Sequence[Path], parse: Callable[[Any], Iterable[Item]], limit: int | None
) -> list[Item]:
    def items() -> Iterator[Item]:
        for path in files:
            for record in parse_records(read_file(str(path)), str(path)):
                place = record.in_file(str(path)).place
                try:
                    yield from parse(record.parsed())
                except KeyError as error:
                    raise InputError(f"{place}: The field {error} is missing.") from error
                except (ValueError, TypeError, InputError) as error:
                    raise InputError(f"{place}: {error}") from error

    if not (found := list(islice(items(), limit))):
        raise InputError(f"{files[0]} holds no example of the kind that is needed.")
    return found


def references(row: dict[str, Any], story: Story) -> list[str]:
    """The reference endings of a TimeTravel row, or of a story with a `reference`."""
    if "premise" not in row:
        return [row["reference"][story.ending_start :]]
    endings = row.get("edited_endings") or [row.get("edited_ending") or row["reference"]]
    return [ending if isinstance(ending, str) else " ".join(ending) for ending in endings]


def revision_to(story: Story, ending: str) -> Revision:
    old = story.ending(story.draft)
    return Revision(story, tuple(_word_by_word(Edit.at(len(story.draft) - len(old), old, ending))))


def _revisions(row: dict[str, Any], both_ways: bool) -> Iterator[Revision]:
    if "revisions" in row:
        found = [(_own_revision(row["text"], one), one["reversible"]) for one in row["revisions"]]
    else:
        story = story_from_record(row)
        found = [(revision_to(story, references(row, story)[0]), True)]
    for revision, reversible in found:
        yield revision
        if both_ways and reversible:
            yield revision.reversed()


def _own_revision(text: str, fields: dict[str, Any]) -> Revision:
    story = Story(text, tuple(Edit.at(**change) for change in fields["changes"]))
    edits = [edit for whole in fields["edits"] for edit in _word_by_word(Edit.at(**whole))]
    return Revision(story, tuple(carry_edits(edits, past=story.changes)))


def _word_by_word(whole: Edit) -> list[Edit]:
    if not whole.new:
        return [whole]
    # A mark at each edge, so that space beside the writer's change is compared too.
    edits = word_edits(f"¶{whole.old}¶", f"¶{whole.new}¶")
    return [edit.moved(whole.start - 1) for edit in edits]


def ending_from_row(row: dict[str, Any]) -> Ending:
    """From a story as `storytool end` takes it, with its `ending`."""
    (_, story), ending = plot_from_record(row), row["ending"]
    if not isinstance(ending, str) or not ending.strip() or not any(map(str.isalnum, story)):
        raise InputError('The story and its "ending", a string, must both hold words.')
    return Ending(story, ending)


def _endings(row: dict[str, Any]) -> Iterator[Ending]:
    if "closed" not in row:
        yield ending_from_row(row)
    elif row["closed"]:
        *_, last = split_sentences(row["text"])
        yield Ending(row["text"][: last.start], last.text)
