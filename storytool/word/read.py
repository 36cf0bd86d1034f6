"""The text of a .docx file's body, as Word shows it with every tracked change accepted."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any, NamedTuple

import docx
from docx.oxml.ns import qn

from storytool.errors import InputError
from storytool.settings import MAX_UNPACKED_BYTES

Element = Any

# A blank line, because a single line end would be taken for a wrap.
PARAGRAPH_END = "\n\n"
PARAGRAPH, RUN, TEXT = qn("w:p"), qn("w:r"), qn("w:t")

_CHARACTERS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_DELETED = (qn("w:del"), qn("w:moveFrom"))


class Piece(NamedTuple):
    """`node` is a child of a run or, for a paragraph's end, the paragraph."""

    start: int
    end: int
    node: Element


class WordFile:
    def __init__(self, content: bytes, name: str) -> None:
        try:
            self.document = docx.Document(_unpacked(content, name))
            shown = list(_shown(self.document.element.body))
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib, lxml and docx each have several of their own
            raise InputError(
                f"{name} is not text, nor a Word file that can be read. "
                "Save it as .docx or as plain text."
            ) from error
        self.pieces: list[Piece] = []
        for node, text in shown:
            start = self.pieces[-1].end if self.pieces else 0
            self.pieces.append(Piece(start, start + len(text), node))
        self.text = "".join(text for _, text in shown).removesuffix("\n")


def _shown(element: Element) -> Iterator[tuple[Element, str]]:
    """Runs are not searched, which leaves out text boxes, drawings and the codes of fields."""
    if element.tag == RUN:
        for child in element:
            if text := child.text if child.tag == TEXT else _CHARACTERS.get(child.tag):
                yield child, text
    elif element.tag not in _DELETED:
        for child in element:
            yield from _shown(child)
        if element.tag == PARAGRAPH and not _runs_on(element):
            yield element, PARAGRAPH_END


def following_paragraph(paragraph: Element) -> Element | None:
    """None before a table, and at the end of a cell or the document."""
    block = next(paragraph.itersiblings(PARAGRAPH, qn("w:tbl"), qn("w:sdt")), None)
    return block if block is not None and block.tag == PARAGRAPH else None


def _runs_on(paragraph: Element) -> bool:
    marks = paragraph.iterfind(f"{qn('w:pPr')}/{qn('w:rPr')}/*")
    return (
        any(mark.tag in _DELETED for mark in marks) and following_paragraph(paragraph) is not None
    )


def _unpacked(content: bytes, name: str) -> io.BytesIO:
    """The archive without compression, so that a small file cannot swell to fill the memory."""
    unpacked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(unpacked, "w") as copy:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
            raise InputError(f"{name} unpacks to over the limit of {limit}. Split it up.")
        for member in {one.filename: one for one in archive.infolist()}.values():
            # Word uses no other method, and zipfile bounds its reading of no other.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile(member.filename)
            with archive.open(member) as stream:
                copy.writestr(member.filename, stream.read(member.file_size))
    return unpacked
