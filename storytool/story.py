"""A story, the writer's changes to it, and the arithmetic of edits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from storytool.errors import InputError
from storytool.settings import MAX_STORY_CHARACTERS


@dataclass(frozen=True)
class Edit:
    """`old`, which stands at `start:end` (in code points), becomes `new`."""

    start: int
    end: int
    old: str
    new: str

    @classmethod
    def at(cls, start: int, old: str, new: str) -> "Edit":
        return cls(start, start + len(old), old, new)

    @property
    def growth(self) -> int:
        return len(self.new) - len(self.old)

    def moved(self, distance: int) -> "Edit":
        return Edit.at(self.start + distance, self.old, self.new)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Edits must be in order, and must not overlap."""
    pieces, done = [], 0
    for edit in edits:
        pieces += [text[done : edit.start], edit.new]
        done = edit.end
    return "".join([*pieces, text[done:]])


def invert_edits(edits: Iterable[Edit]) -> list[Edit]:
    """The edits that undo these, with offsets in the edited text."""
    inverse, growth = [], 0
    for edit in edits:
        inverse.append(Edit.at(edit.start + growth, edit.new, edit.old))
        growth += edit.growth
    return inverse


def carry_edits(edits: Iterable[Edit], *, past: Sequence[Edit]) -> list[Edit]:
    """Move edits to where they stand once `past`, other edits of the same text, are made."""
    carried, growth, passed = [], 0, 0
    for edit in edits:
        while passed < len(past) and past[passed].end <= edit.start:
            growth += past[passed].growth
            passed += 1
        carried.append(edit.moved(growth))
    return carried


def check_length(characters: int, name: str = "The story") -> None:
    if characters > MAX_STORY_CHARACTERS:
        raise InputError(
            f"{name} is over the limit of {MAX_STORY_CHARACTERS:,} characters. Split it up."
        )


@dataclass(frozen=True)
class Story:
    """A text as it was, and the writer's changes to it, in order.

    `changes_made`: the input was the draft, so offsets in results count in the draft.
    `in_fields`: the input was TimeTravel's fields, so the space before the ending is ours.
    """

    text: str
    changes: tuple[Edit, ...]
    id: Any = None
    changes_made: bool = False
    in_fields: bool = False

    @cached_property
    def draft(self) -> str:
        """The text with the writer's changes made, and nothing else."""
        return apply_edits(self.text, self.changes)

    @property
    def input(self) -> str:
        return self.draft if self.changes_made else self.text

    @property
    def changes_to_input(self) -> tuple[Edit, ...]:
        """The writer's changes that the input does not have yet."""
        return () if self.changes_made else self.changes

    @property
    def ending_start(self) -> int:
        """Where, in the draft, the part that may be edited begins."""
        if not self.changes:
            return len(self.text)
        return self.changes[0].start + len(self.changes[0].new)

    def ending(self, revised: str) -> str:
        """All that follows the first change, in the draft or a revision of it."""
        ending = revised[self.ending_start :]
        return ending.removeprefix(" ") if self.in_fields else ending

    def in_input(self, edits: Iterable[Edit]) -> list[Edit]:
        """Edits of the draft that touch no change, with their offsets in the input."""
        return carry_edits(edits, past=invert_edits(self.changes_to_input))
