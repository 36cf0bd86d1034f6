"""Open a prose or Word file, and save it again as it was but for the edits."""

import codecs
import os
import re
from pathlib import Path

from storytool.errors import InputError
from storytool.files import replacing
from storytool.read import decode, open_file, read_bytes

_ZIP = b"PK\x03\x04"
_MARKS = {
    codecs.BOM_UTF8: "utf_8",
    codecs.BOM_UTF16_LE: "utf_16_le",
    codecs.BOM_UTF16_BE: "utf_16_be",
}
_LINE_END = re.compile(r"\r\n?|\n")


class Document:
    """`content` and `text` are as they were when read, however often it is saved."""

    def __init__(self, name: str, content: bytes, path: Path | None = None) -> None:
        self.name, self.content, self.path = name, content, path
        self.is_word = content.startswith(_ZIP)
        self._on_disk = content
        if self.is_word:
            from storytool.word.read import WordFile

            self.text, self.encoding = WordFile(content, name).text, "utf_8"
        else:
            self.text, self.encoding = decode(content, name)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Document":
        name = os.fspath(path)
        with open_file(name) as stream:
            return cls(name, read_bytes(stream, name), Path(name))

    def encoded(self, text: str) -> bytes:
        """The file as it would be with this text. In a Word file, the differences are tracked."""
        if text == self.text:
            return self.content
        if self.is_word:
            from storytool.word.track import with_tracked_changes

            return with_tracked_changes(self.content, text, self.name)
        if len(line_ends := set(_LINE_END.findall(self.text))) == 1:
            text = _LINE_END.sub(line_ends.pop(), text)
        mark = next(filter(self.content.startswith, _MARKS), b"")
        try:
            return mark + text.encode(_MARKS.get(mark, self.encoding))
        except UnicodeEncodeError as error:
            raise InputError(
                f"The encoding of {self.name} cannot hold {error.object[error.start]!r}. "
                "Use another character, or save the file as UTF-8 first."
            ) from error

    def save(self, text: str, to: Path | None = None) -> None:
        """Write `text` back, or `to` another file, atomically.

        That file is of this one's kind, but a Word file goes to any other suffix as plain text.
        """
        path, own = self._target(to), self.is_at(to)
        content = self.prepare(text, to)
        if own and content == self._on_disk:
            return
        try:
            with replacing(path, self._check_unchanged if own else None) as file:
                file.write(content)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        if own:
            self._on_disk = content

    def prepare(self, text: str, to: Path | None = None) -> bytes:
        """What `save` would write. It raises what `save` would, as far as that can be foreseen."""
        path = self._target(to)
        if self.is_at(to):
            self._check_unchanged()
        elif not self.is_word:
            refuse_word_name(path)
        check_writable(path)
        as_plain_text = self.is_word and not self.is_at(to) and not _named_as_word(path)
        return text.encode() if as_plain_text else self.encoded(text)

    def is_at(self, path: Path | None) -> bool:
        """None stands for its own place, as in `save`."""
        if path is None or self.path is None:
            return path is None
        return os.path.realpath(path) == os.path.realpath(self.path)

    def _target(self, to: Path | None) -> Path:
        if path := to or self.path:
            return path
        raise InputError(f"There is no file behind {self.name}. Name one to write.")

    def _check_unchanged(self) -> None:
        path = self._target(None)
        if not path.is_file():
            raise InputError(f"{self.name} is gone, or is no ordinary file. Write to another file.")
        if path.stat().st_size != len(self._on_disk) or path.read_bytes() != self._on_disk:
            raise InputError(
                f"{self.name} has changed since it was read, so it was left alone. "
                "Start again from it, or write to another file."
            )


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    # Replacing a file needs no permission to write it, so the system would not object.
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Allow writing, or write to another file.")


def refuse_word_name(path: Path) -> None:
    if _named_as_word(path):
        raise InputError(f"{path} would hold plain text, which Word cannot open. Name a .txt file.")


def _named_as_word(path: Path) -> bool:
    return path.suffix.lower() == ".docx"
