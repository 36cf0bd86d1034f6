"""Where results go: standard output, another file, or back into the files that were read."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import click

from storytool import show
from storytool.cli.inputs import Prose
from storytool.document import Document, check_writable, refuse_word_name
from storytool.errors import InputError
from storytool.files import replacing
from storytool.story import Edit


@dataclass(frozen=True)
class Output:
    """`revises`: each result is the input with edits, and so can be saved as the input was."""

    prose: Prose | None
    path: Path | None = None
    as_json: bool = False
    diff: bool = False
    in_place: bool = False
    revises: bool = False

    @property
    def saves(self) -> bool:
        """Whether documents are saved, as opposed to what is printed going to a file."""
        one_document = self.prose is not None and len(self.prose.documents) == 1
        as_story = self.revises and not self.as_json and not self.diff
        return self.in_place or (self.path is not None and one_document and as_story)

    def check(self, files: Sequence[str]) -> None:
        """Refuse now what could not be written after the models have done their work."""
        if self.prose is None and (self.diff or self.in_place):
            raise click.UsageError("-i and --diff are for prose. For JSON, use -o FILE or --json.")
        if self.saves and self.prose:
            for document, text in self._revised(self.prose.story.changes_to_input):
                document.prepare(text, self.path)
        elif self.path:
            if os.path.realpath(self.path) in map(os.path.realpath, files):
                raise InputError(f"-o would overwrite {self.path}, an input. Name another file.")
            refuse_word_name(self.path)
            check_writable(self.path)

    @contextmanager
    def printing(self) -> Iterator[None]:
        """With -o, what is printed becomes that file when the block has ended well."""
        if self.path is None or self.saves:
            yield
            return
        with replacing(self.path) as file:
            with redirect_stdout(wrapper := io.TextIOWrapper(file)):
                yield
            wrapper.detach()

    def save(self, edits: Sequence[Edit]) -> None:
        revised = [pair for pair in self._revised(edits) if self.path or pair[0].text != pair[1]]
        # If one file cannot be written, none is.
        for document, text in revised[1:]:
            document.prepare(text, self.path)
        for document, text in revised:
            document.save(text, self.path)
            if sys.stderr.isatty():
                show.print_note(f"Saved {self.path or document.name}.")

    def print_diff(self, edits: Sequence[Edit]) -> None:
        from storytool.diff import file_diff, text_diff

        for document, text in self._revised(edits):
            if document.is_word and text != document.text:
                show.print_note(f"patch cannot apply this diff to {document.name}. Use -i or -o.")
            if document.is_word or show.on_terminal():
                show.print_diff(text_diff(document, text))
            else:
                show.print_bytes(file_diff(document, text))

    def _revised(self, edits: Sequence[Edit]) -> Iterator[tuple[Document, str]]:
        assert self.prose, "only prose is saved or compared"
        return zip(self.prose.documents, self.prose.manuscript.revised_parts(edits), strict=True)
