"""Where lines and answers come from: a person at a terminal, or a script in a pipe."""

from collections.abc import Mapping
from io import BytesIO
from itertools import takewhile
from typing import BinaryIO, Protocol

from storytool.errors import InputError
from storytool.settings import MAX_INPUT_BYTES


class Writer(Protocol):
    present: bool

    def command(self) -> str:
        """The next line. Raises EOFError at the end."""

    def story(self) -> str:
        """Any number of lines."""

    def text(self, prompt: str, prefilled: str, *, otherwise: str) -> str:
        """A script cannot answer, and gets the error `otherwise`."""

    def choice(self, question: str, answers: Mapping[str, str], *, otherwise: str) -> str:
        """One of the keys of `answers`, which maps each to its meaning."""


class Script:
    present = False

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.line_number = 0

    def command(self) -> str:
        line = self._line()
        if not line:
            raise EOFError
        return "" if line.lstrip().startswith("#") else line

    def story(self) -> str:
        return "".join(takewhile(lambda line: line.strip() != ".", iter(self._line, "")))

    def text(self, prompt: str, prefilled: str, *, otherwise: str) -> str:
        raise InputError(otherwise)

    def choice(self, question: str, answers: Mapping[str, str], *, otherwise: str) -> str:
        raise InputError(otherwise)

    def _line(self) -> str:
        line = self._stream.readline(MAX_INPUT_BYTES + 1)
        self.line_number += 1
        if len(line) > MAX_INPUT_BYTES:
            # What follows is the rest of this line, and no command.
            self._stream = BytesIO()
            raise InputError(f"It is over the limit of {MAX_INPUT_BYTES // 10**6} MB.")
        try:
            return line.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InputError("It is not UTF-8. Save the script as UTF-8.") from error
