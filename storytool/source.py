"""A file or standard input, read no further than is needed, so that JSON Lines can stream."""

import io
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from storytool.document import Document
from storytool.errors import InputError
from storytool.read import Record, decode, open_file, parse_json, parse_records, read_bytes
from storytool.settings import MAX_INPUT_BYTES

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PROSE_SUFFIXES = (".txt", ".md", ".markdown", ".docx")
# Space, byte-order marks and the zeros of UTF-16.
_PADDING = b" \t\r\n\xef\xbb\xbf\xff\xfe\0"
# Prose may open with "[Draft 2]" or "{Note}".
_OPENS_JSON = re.compile(rb"""\{(?:["'}]|$)|\[[\[{"\]]""")


class Source:
    """Opened on first use. Take either its `document` or its `records`, once."""

    def __init__(self, file: str) -> None:
        self.path = None if file == "-" else Path(file)
        self.name = file if self.path else "standard input"

    @property
    def named_as_prose(self) -> bool:
        return Path(self.name).suffix.lower() in _PROSE_SUFFIXES

    @property
    def looks_like_json(self) -> bool:
        named = Path(self.name).suffix.lower() in _JSON_SUFFIXES
        return named or self._is_lines or bool(_OPENS_JSON.match(self._opening))

    def document(self) -> Document:
        with self._stream as stream:
            content = read_bytes(stream, self.name, b"".join(self._head))
        return Document(self.name, content, self.path)

    def records(self) -> Iterator[Record]:
        if not self._is_lines:
            yield from parse_records(self.document().text, self.name)
            return
        with self._stream as stream:
            if self._is_lone_story():
                yield _parse_line(self._head[-1], None)
                return
            lines = chain(self._head, iter(lambda: stream.readline(MAX_INPUT_BYTES + 1), b""))
            for number, line in enumerate(lines, 1):
                if line.removeprefix(BOM_UTF8).strip():
                    yield _parse_line(line, number)
                while len(line) > MAX_INPUT_BYTES and not line.endswith(b"\n"):
                    line = stream.readline(MAX_INPUT_BYTES + 1)

    @cached_property
    def _stream(self) -> BinaryIO:
        if self.path:
            return open_file(self.name)
        # A reader of its own: at exit, Python aborts if a thread is still waiting in sys.stdin's.
        stdin: Any = sys.stdin.buffer
        return io.BufferedReader(getattr(stdin, "raw", stdin))

    @cached_property
    def _head(self) -> list[bytes]:
        """Lines up to the first JSON object, or the second that is not blank: one may be broken.

        It reads no further, since a script may wait for each answer before it sends the next line.
        """
        lines, room, tries = [], MAX_INPUT_BYTES + 1, 2
        while tries and (line := self._stream.readline(room)):
            lines.append(line)
            room -= len(line)
            tries = 0 if _is_object(line) else tries - bool(line.strip(_PADDING))
        return lines

    @cached_property
    def _is_lines(self) -> bool:
        return bool(self._head) and _is_object(self._head[-1]) and self._opening[:1] != b"["

    @property
    def _opening(self) -> bytes:
        return b"".join(self._head).translate(None, _PADDING)[:2]

    def _is_lone_story(self) -> bool:
        """Then it is no batch. A pipe that may yet bring more cannot be asked."""
        if b"".join(self._head[:-1]).strip(_PADDING):
            return False
        if not self._stream.seekable():
            return not self._head[-1].endswith(b"\n")
        here, rest = self._stream.tell(), self._stream.read(100)
        self._stream.seek(here)
        return len(rest) < 100 and not rest.strip()


def _is_object(line: bytes) -> bool:
    # UTF-16, whose lines cannot be told apart as bytes, is read whole.
    if line.rstrip().endswith(b"}"):
        with suppress(InputError):
            return isinstance(parse_json(decode(line, "")[0]).value, dict)
    return False


def _parse_line(line: bytes, number: int | None) -> Record:
    place = f"line {number}" if number else None
    if len(line) > MAX_INPUT_BYTES:
        return Record(None, place, f"It is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
    try:
        return parse_json(decode(line, "The line")[0].rstrip("\r\n"), number)
    except InputError as error:
        return Record(None, place, str(error))
