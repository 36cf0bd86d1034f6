"""Write edits into a .docx file as tracked changes."""

import io
import re
from bisect import bisect_left, bisect_right
from copy import deepcopy
from itertools import count

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from storytool.errors import InputError
from storytool.story import Edit
from storytool.word.compare import differences
from storytool.word.read import (
    PARAGRAPH,
    PARAGRAPH_END,
    RUN,
    TEXT,
    Element,
    Piece,
    WordFile,
    following_paragraph,
)

AUTHOR = "storytool"

_ID, _AUTHOR, _FORMAT = qn("w:id"), qn("w:author"), qn("w:rPr")
_INSERTED = (qn("w:ins"), qn("w:moveTo"))
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def with_tracked_changes(content: bytes, text: str, name: str) -> bytes:
    if found := _NOT_XML.search(text):
        raise InputError(f"A Word file cannot hold {found[0]!a}. Remove it.")
    word = WordFile(content, name)
    if not word.pieces:
        raise InputError(f"{name} has no paragraph to write in. Type something in it first.")
    tracker = _Tracker(word)
    edits = differences(word.text.removesuffix("\n"), text.removesuffix("\n"))
    # From the end, since a node that is split keeps its first part, and so its offset.
    for edit in reversed(list(edits)):
        tracker.track(edit)
    saved = io.BytesIO()
    word.document.save(saved)
    return saved.getvalue()


class _Tracker:
    def __init__(self, word: WordFile) -> None:
        self._pieces = word.pieces
        used = word.document.element.xpath("//@w:id")
        self._ids = count(1 + max((int(one) for one in used if one.isdecimal()), default=0))

    def track(self, edit: Edit) -> None:
        first = bisect_right(self._pieces, edit.start, key=lambda piece: piece.end)
        stop = bisect_left(self._pieces, edit.end, key=lambda piece: piece.start)
        place = OxmlElement("w:ins")
        runs = []
        for piece in self._pieces[first:stop] if edit.old else ():
            if piece.node.tag != PARAGRAPH:
                runs.append(self._isolate(piece, edit))
            elif edit.start <= piece.start and piece.end <= edit.end:
                self._delete_paragraph_end(piece.node)
        # New words stand after the old ones of their first paragraph, and look like them.
        if runs and self._pieces[first].node.tag != PARAGRAPH:
            model = next((run for run in runs if run.text.strip()), runs[0])
            home = _paragraph_of(runs[0])
            [run for run in runs if _paragraph_of(run) is home][-1].addnext(place)
        else:
            self._put_before(place, self._pieces[first], edit.start)
            model = _plainer_neighbour(place)
        looks = None if model is None else model.find(_FORMAT)
        for run in runs:
            self._delete(run)
        if edit.new:
            self._insert(edit.new, place, looks)
        place.getparent().remove(place)

    def _isolate(self, piece: Piece, edit: Edit) -> Element:
        """A run that holds just the part of this piece which the edit covers."""
        if piece.node.tag == TEXT and edit.end < piece.start + len(piece.node.text):
            _cut(piece.node, edit.end - piece.start)
        node = _cut(piece.node, edit.start - piece.start)
        if node.getnext() is not None:
            self._split_before(node.getnext())
        return self._split_before(node)

    def _put_before(self, place: Element, piece: Piece, offset: int) -> None:
        if piece.node.tag == PARAGRAPH:
            piece.node.append(place)
            return
        after = self._split_before(_cut(piece.node, offset - piece.start))
        # Words before a link are no part of it.
        while after.getparent().tag == qn("w:hyperlink") and after.getprevious() is None:
            after = after.getparent()
        after.addprevious(place)

    def _delete(self, run: Element) -> None:
        deletion = self._revision("w:del")
        run.addprevious(deletion)
        deletion.append(run)
        for text in run.findall(TEXT):
            text.tag = qn("w:delText")
            text.set(qn("xml:space"), "preserve")

    def _delete_paragraph_end(self, paragraph: Element) -> None:
        # With nothing to run on into, the paragraph stays, though perhaps empty.
        if following_paragraph(paragraph) is not None:
            mark = _end_mark(paragraph)
            mark.insert(len(mark.findall(qn("w:ins"))), self._revision("w:del"))

    def _insert(self, text: str, place: Element, looks: Element | None) -> None:
        # One insertion cannot stand inside another.
        while place.getparent().tag in _INSERTED:
            self._lift(place)
        for number, words in enumerate(text.split(PARAGRAPH_END)):
            if number:
                self._break_paragraph(place)
            if words:
                run = OxmlElement("w:r")
                run.text = words
                if looks is not None:
                    run.insert(0, _without(deepcopy(looks), "w:rPrChange"))
                place.addprevious(insertion := self._revision("w:ins"))
                insertion.append(run)

    def _break_paragraph(self, place: Element) -> None:
        while place.getparent().tag != PARAGRAPH:
            self._lift(place)
        first = place.getparent()
        self._split(first, [place, *place.itersiblings()])
        # The old end, with the paragraph's identity and its section, is now the second one's.
        first.attrib.clear()
        _without(first.get_or_add_pPr(), "w:sectPr", "w:pPrChange")
        mark = _without(_end_mark(first), "w:ins", "w:del", "w:moveFrom", "w:moveTo", "w:rPrChange")
        mark.insert(0, self._revision("w:ins"))

    def _lift(self, place: Element) -> None:
        parent = place.getparent()
        if place.getnext() is not None:
            self._split_before(place.getnext())
        parent.addnext(place)
        if not len(parent):
            parent.getparent().remove(parent)

    def _split_before(self, node: Element) -> Element:
        """The parent of `node`, once it has been split so as to begin there."""
        parent, before = node.getparent(), node.getprevious()
        if before is None or _is_properties(before):
            return parent
        return self._split(parent, [node, *node.itersiblings()])

    def _split(self, parent: Element, moved: list[Element]) -> Element:
        twin = parent.makeelement(parent.tag, parent.attrib)
        twin.extend(deepcopy(child) for child in parent if _is_properties(child))
        for element in twin.iter():
            if element.get(_AUTHOR) is not None:
                element.set(_ID, str(next(self._ids)))
        twin.extend(moved)
        parent.addnext(twin)
        return twin

    def _revision(self, tag: str) -> Element:
        return OxmlElement(tag, {_ID: str(next(self._ids)), _AUTHOR: AUTHOR})


def _cut(node: Element, offset: int) -> Element:
    """The text node that begins at `offset` in this one."""
    if offset <= 0:
        return node
    rest = OxmlElement("w:t")
    node.text, rest.text = node.text[:offset], node.text[offset:]
    node.addnext(rest)
    for half in node, rest:
        half.set(qn("xml:space"), "preserve")
    return rest


def _plainer_neighbour(place: Element) -> Element | None:
    near = (next(place.itersiblings(RUN, preceding=way), None) for way in (True, False))
    runs = [run for run in near if run is not None] or place.getparent().findall(
        f"{qn('w:ins')}/{RUN}"
    )
    return min(runs, key=lambda run: len(run.findall(f"{_FORMAT}/*")), default=None)


def _end_mark(paragraph: Element) -> Element:
    properties = paragraph.get_or_add_pPr()
    if properties.find(_FORMAT) is None:
        properties.insert_element_before(OxmlElement("w:rPr"), "w:sectPr", "w:pPrChange")
    return properties.find(_FORMAT)


def _without(element: Element, *tags: str) -> Element:
    for child in list(element.iterchildren(*map(qn, tags))):
        element.remove(child)
    return element


def _paragraph_of(run: Element) -> Element:
    return next(run.iterancestors(PARAGRAPH))


def _is_properties(element: Element) -> bool:
    return str(element.tag).endswith("Pr")
