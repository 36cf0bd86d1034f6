"""Unified diffs that `patch -p1` and `git apply` take."""

import difflib
import io
import os
import re
from pathlib import Path

from storytool.document import Document

_NO_LINE_END = b"\n\\ No newline at end of file\n"
_NEEDS_QUOTING = re.compile(rb'[\0-\x1f"\\]')


def file_diff(document: Document, text: str) -> bytes:
    """Of the file's very bytes, so that applying it gives what saving would."""
    return _diff(document, document.content, document.encoded(text))


def text_diff(document: Document, text: str) -> str:
    """For reading."""
    return _diff(document, document.text.encode(), text.encode()).decode(errors="replace")


def _diff(document: Document, old: bytes, new: bytes) -> bytes:
    # Not splitlines(): to these programs, only a line feed ends a line.
    sides = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    names = _label("a", document), _label("b", document)
    lines = difflib.diff_bytes(difflib.unified_diff, *sides, *names)
    return b"".join(line if line.endswith(b"\n") else line + _NO_LINE_END for line in lines)


def _label(side: str, document: Document) -> bytes:
    # Neither program takes an absolute path or follows a symlink.
    path = os.path.relpath(document.path.resolve()) if document.path else document.name
    label = os.fsencode(f"{side}/{Path(path).as_posix()}")
    if _NEEDS_QUOTING.search(label):
        return b'"%s"' % _NEEDS_QUOTING.sub(lambda found: b"\\%03o" % found[0][0], label)
    return label + b"\t" * (b" " in label)
