"""Read training data: revisions of stories, and stories with their endings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from storytool.align import find_hunks, word_edits
from storytool.errors import InputError
from storytool.read import plot_from_record, story_from_record
from storytool.sentences import split_sentences
from storytool.story import Edit, Story, apply_edits, carry_edits, invert_edits
from storytool_train.recipe import Source
from storytool_train.rows import Row, matching_files, read_rows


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

    @property
    def whole(self) -> str:
        return f"{self.story} {self.ending}"


def _undo_changes(changes: Sequence[Edit], edits: Sequence[Edit]) -> list[Edit]:
    """The edits that undo `changes`, in the text where `edits` of the draft are made too."""
    return [
        undo.moved(sum(edit.growth for edit in edits if edit.start < undo.start))
        for undo in invert_edits(changes)
    ]


def find_files(source: Source, folders: Sequence[Path]) -> list[Path]:
    return matching_files(source.files, folders)


def read_source(
    source: Source,
    files: Sequence[Path],
    *,
    both_ways: bool,
    check: Callable[[Row, Revision | Ending], None] = lambda *_: None,
) -> list[Revision | Ending]:
    def examples(row: Row) -> Iterator[Revision | Ending]:
        for example in _endings(row) if source.use == "end" else _revisions(row, both_ways):
            check(row, example)
            yield example

    return read_rows(files, examples, source.limit)


def read_scored_rows(path: Path, limit: int | None) -> list[Row]:
    """Stories that each have at least one reference, and are all of one kind."""
    kinds = []

    def checked(row: Row) -> list[Row]:
        kinds.append(is_to_end(row))
        if kinds[-1] != kinds[0]:
            raise InputError("Stories to rewrite and to end are mixed. Give each kind a file.")
        wanted = ending_from_row(row) if is_to_end(row) else references(row, story_of(row))
        return [row] if wanted else []

    return read_rows([path], checked, limit)


def is_to_end(row: Row) -> bool:
    return ("plot" in row or "text" in row) and not {"old", "new", "premise"} & set(row)


def story_of(row: Row) -> Story:
    """A story as `storytool rewrite` takes it, or a pair of `before` and `after`."""
    if not _is_pair(row):
        return story_from_record(row)
    before, after = _text(row["before"], "before"), _text(row["after"], "after")
    return Story(*_first_change(before, after), row.get("id"))


def references(row: Row, story: Story) -> list[str]:
    """The reference endings of a TimeTravel row, a pair, or a story with a `reference`."""
    if "premise" not in row:
        field = "after" if _is_pair(row) else "reference"
        revised = _text(row[field], field)
        if not revised.startswith(story.draft[: story.ending_start]):
            raise InputError(f'"{field}" must be the whole revised text, with the change made.')
        return [revised[story.ending_start :]]
    if row.get("edited_endings"):
        if not isinstance(row["edited_endings"], list):
            raise InputError('The field "edited_endings" must be a list of endings.')
        return [_text(ending, "edited_endings") for ending in row["edited_endings"]]
    for field in "edited_ending", "reference":
        if row.get(field):
            return [_text(row[field], field)]
    raise InputError('It has no new ending. Give it an "edited_ending" or a "reference".')


def _is_pair(row: Row) -> bool:
    return bool({"before", "after"} & set(row)) and not {"old", "premise"} & set(row)


def _first_change(before: str, after: str) -> tuple[str, tuple[Edit]]:
    """The first sentence that differs is the writer's change; the other differences follow it."""
    old, new = list(split_sentences(before)), list(split_sentences(after))
    hunks = find_hunks([one.text for one in old], [one.text for one in new])
    if not hunks:
        raise InputError('"before" and "after" tell the same story. Change a sentence.')
    gone, came = hunks[0]
    first, old_next, new_next = gone.start, gone.start + bool(gone), came.start + bool(came)
    if old_next == len(old):
        raise InputError("Nothing follows the first changed sentence. Give more of the story.")
    new_starts = [*(one.start for one in new), len(after)]
    start = new_starts[first]
    change = Edit.at(
        start, before[old[first].start : old[old_next].start], after[start : new_starts[new_next]]
    )
    return after[:start] + before[old[first].start :], (change,)


def _text(value: Any, field: str) -> str:
    sentences = value if isinstance(value, list) else [value]
    if not all(isinstance(one, str) for one in sentences) or not "".join(sentences).strip():
        raise InputError(f'The field "{field}" needs words, as a string or a list of sentences.')
    return " ".join(sentences)


def revision_to(story: Story, ending: str) -> Revision:
    old = story.ending(story.draft)
    return Revision(story, tuple(_word_by_word(Edit.at(len(story.draft) - len(old), old, ending))))


def _revisions(row: Row, both_ways: bool) -> Iterator[Revision]:
    if "revisions" in row:
        found = [(_own_revision(row["text"], one), one["reversible"]) for one in row["revisions"]]
    else:
        story = story_of(row)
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


def ending_from_row(row: Row) -> Ending:
    """From a story as `storytool end` takes it, with its `ending`."""
    (_, story), ending = plot_from_record(row), row["ending"]
    if not isinstance(ending, str) or not ending.strip() or not any(map(str.isalnum, story)):
        raise InputError('The story and its "ending", a string, must both hold words.')
    return Ending(story, ending)


def _endings(row: Row) -> Iterator[Ending]:
    if "closed" not in row:
        yield ending_from_row(row)
    elif row["closed"]:
        *_, last = split_sentences(row["text"])
        yield Ending(row["text"][: last.start], last.text)
