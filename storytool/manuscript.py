"""Several prose files as one text, and the way back from an offset to a file and line."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from storytool.document import Document
from storytool.errors import InputError
from storytool.story import Edit, apply_edits


@dataclass(frozen=True)
class Manuscript:
    names: Sequence[str]
    parts: Sequence[str]

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Manuscript":
        return cls([one.name for one in documents], [one.text for one in documents])

    @cached_property
    def text(self) -> str:
        return "".join(self._closed_parts)

    def place(self, offset: int) -> str:
        """A line number, after the file's name if there are several files."""
        part = self._part_at(offset)
        line = self._line(offset) - self._line(self._part_starts[part]) + 1
        return f"{self.names[part]}:{line}" if len(self.parts) > 1 else str(line)

    def revised_parts(self, edits: Iterable[Edit]) -> list[str]:
        """Each file's text, once these edits of the whole text are made."""
        by_part: list[list[Edit]] = [[] for _ in self.parts]
        for edit in edits:
            first, last = self._part_at(edit.start), self._part_at(max(edit.start, edit.end - 1))
            shares = [(part, self._share(edit, part)) for part in range(first, last + 1)]
            # A file does not lose its last line end just because the next one loses a sentence.
            (part, share), *others = [one for one in shares if one[1].old.strip()] or shares
            by_part[part].append(replace(share, new=edit.new))
            for part, share in others:
                by_part[part].append(share)
        return list(map(apply_edits, self.parts, by_part))

    def _share(self, edit: Edit, part: int) -> Edit:
        """The deletion of what this file has of the edit's old text."""
        start, end = (max(0, offset - self._part_starts[part]) for offset in (edit.start, edit.end))
        return Edit.at(start, self.parts[part][start:end], "")

    def _part_at(self, offset: int) -> int:
        return bisect_right(self._part_starts, offset) - 1

    def _line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    @cached_property
    def _closed_parts(self) -> list[str]:
        # Without a line end, one file's last word would run into the next one's first.
        *earlier, last = self.parts
        return [part if part.endswith("\n") else part + "\n" for part in earlier] + [last]

    @cached_property
    def _part_starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._closed_parts[:-1]))]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [match.end() for match in re.finditer(r"\r\n?|\n", self.text)]


def read_file(name: str) -> str:
    return Document.open(name).text


def read_earlier(earlier: str, files: Sequence[str]) -> str:
    """The text of the file `earlier` or, if there is none, of `files` at that git revision."""
    if Path(earlier).exists():
        if len(files) > 1:
            raise InputError(f"{earlier} is one file. For several, give --since a git revision.")
        return read_file(earlier)
    if "-" in files:
        raise InputError(f"There is no file {earlier}, and a git revision needs a FILE.")
    return Manuscript(files, [_read_revision(earlier, Path(name)) for name in files]).text


def _read_revision(revision: str, file: Path) -> str:
    import subprocess

    file = file.resolve()
    command = ["git", "cat-file", "blob", "--end-of-options", f"{revision}:./{file.name}"]
    failure = f"--since {revision} is neither a file nor a git revision of {file.name}"
    try:
        shown = subprocess.run(command, cwd=file.parent, capture_output=True, check=True)
    except FileNotFoundError as error:
        raise InputError(f"{failure}: git is not installed.") from error
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"{failure}: {reason}") from error
    return Document(f"{file.name} at {revision}", shown.stdout).text
