"""Word files: what is read, and the tracked changes that are written."""

import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from hypothesis import given, settings
from hypothesis import strategies as st

from storytool import InputError
from storytool.document import Document

THEIRS = 'w:author="Editor"'
BODY = f"""
<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr><w:r><w:t>Pets</w:t></w:r></w:p>
<w:p>
  <w:r><w:t xml:space="preserve">Mia got a </w:t></w:r>
  <w:r><w:rPr><w:i/></w:rPr><w:t>do</w:t></w:r><w:bookmarkStart w:id="1" w:name="here"/>
  <w:r><w:rPr><w:i/></w:rPr><w:t>g</w:t></w:r><w:bookmarkEnd w:id="1"/>
  <w:r><w:t>.</w:t><w:footnoteReference w:id="2"/><w:br/><w:t xml:space="preserve">It </w:t></w:r>
  <w:del w:id="3" {THEIRS}><w:r><w:delText>howled</w:delText></w:r></w:del>
  <w:ins w:id="4" {THEIRS}><w:r><w:t>often barked loudly</w:t></w:r></w:ins>
  <w:r><w:t xml:space="preserve"> at </w:t></w:r>
  <w:hyperlink w:anchor="here"><w:r><w:rPr><w:u/></w:rPr><w:t>the vet</w:t></w:r></w:hyperlink>
</w:p>
<w:tbl><w:tr>
  <w:tc><w:p><w:r><w:t>Left cell</w:t></w:r></w:p></w:tc>
  <w:tc><w:p><w:r><w:t>Right</w:t><w:tab/><w:t>cell</w:t></w:r></w:p></w:tc>
</w:tr></w:tbl>
<w:p><w:r><w:t>Mia slept.</w:t></w:r></w:p><w:p/><w:p><w:r><w:t>The end.</w:t></w:r></w:p>
"""
TEXT = (
    "Pets\n\nMia got a dog.\nIt often barked loudly at the vet\n\n"
    "Left cell\n\nRight\tcell\n\nMia slept.\n\n\n\nThe end.\n"
)
OURS = '[@w:author="storytool"]'


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(scope="module")
def word():
    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{BODY}</w:body>"))
    # The template's styles take far longer to load than all the rest.
    for key in list(document.part.rels):
        del document.part.rels[key]
    return Document("draft.docx", saved(document))


def tracked(word, text):
    return docx.Document(io.BytesIO(word.encoded(text))).element


def rejected(root):
    """Each character with its format and setting, once our changes have been rejected."""
    found = []
    for node in root.xpath(f"//w:p//w:r[not(ancestor::w:ins{OURS})]/*[not(self::w:rPr)] | //w:p"):
        if node.tag != qn("w:p"):
            looks = [one.tag for one in node.getparent().iterfind(f"{qn('w:rPr')}/*")]
            within = [
                one.tag for one in node.iterancestors() if one.get(qn("w:author")) != "storytool"
            ]
            text = node.text if node.tag in (qn("w:t"), qn("w:delText")) else [node.tag]
            found += [(character, looks, within) for character in text]
    return found, len(root.xpath(f"//w:p[not(w:pPr/w:rPr/w:ins{OURS})]"))


def test_the_text_is_what_word_shows_with_changes_accepted(word):
    assert word.text == TEXT


def test_a_word_split_over_runs_is_replaced_in_its_own_format(word):
    root = tracked(word, TEXT.replace("a dog", "a cat"))
    assert root.xpath(f"//w:del{OURS}//w:delText/text()") == ["do", "g"]
    assert root.xpath(f"//w:ins{OURS}/w:r[w:rPr/w:i]/w:t/text()") == ["cat"]


def test_an_edit_inside_an_earlier_insertion_keeps_both_authors(word):
    root = tracked(word, TEXT.replace("barked", "purred"))
    assert root.xpath(f"//w:ins[@{THEIRS}]/w:del{OURS}//w:delText/text()") == ["barked"]
    assert root.xpath(f"//w:p/w:ins{OURS}//w:t/text()") == ["purred"]


def test_a_link_takes_a_replacement_but_not_the_words_after_it(word):
    root = tracked(word, TEXT.replace("vet", "nurse").replace("Left", "Top"))
    assert root.xpath("//w:hyperlink/w:ins//w:t/text() | //w:tc//w:ins//w:t/text()") == [
        "nurse",
        "Top",
    ]
    root = tracked(word, TEXT.replace("vet", "vet today"))
    assert root.xpath(f"//w:p/w:ins{OURS}/w:r[not(w:rPr/w:u)]/w:t/text()") == [" today"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("Mia slept.\n\n", ""), ("The end.", "The end.\n\nOr not."), ("often ", "sat.\n\nIt ")],
)
def test_paragraphs_come_and_go(word, old, new):
    text = TEXT.replace(old, new)
    assert Document("", word.encoded(text)).text == text


SPLICES = st.tuples(
    st.integers(0, len(TEXT) - 1),
    st.integers(0, 25),
    st.sampled_from(["", "cat", " a <b> ", "\n\n", "x\n\ny", "\n", "\t"]),
)


@settings(max_examples=60)
@given(st.lists(SPLICES, max_size=4))
def test_accepting_gives_the_new_text_and_rejecting_the_old_file(word, splices):
    text = TEXT
    for start, length, new in splices:
        text = text[:start] + new + text[start + length :]
    content = word.encoded(text)
    # Space may differ, since the end of a table's cell cannot be deleted.
    assert "".join(Document("", content).text.split()) == "".join(text.split())
    root = docx.Document(io.BytesIO(content)).element
    assert rejected(root) == rejected(tracked(word, TEXT))
    ids = root.xpath("//*[@w:author]/@w:id")
    assert len(ids) == len(set(ids))
    assert not root.xpath("//w:ins//w:ins | //w:del//w:del | //w:del//w:t | //w:del//w:ins")


def test_saving_twice_tracks_changes_from_the_first_text(word, tmp_path):
    (path := tmp_path / "draft.docx").write_bytes(word.content)
    document = Document.open(path)
    for pet in "a cat", "a hen":
        document.save(TEXT.replace("a dog", pet))
    assert docx.Document(path).element.xpath(f"//w:ins{OURS}//w:t/text()") == ["hen"]
    document.save(TEXT, tmp_path / "plain.txt")
    assert (tmp_path / "plain.txt").read_text() == TEXT


def test_an_archive_that_is_too_big_or_no_word_file_is_refused(word, monkeypatch):
    with zipfile.ZipFile(other := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", " " * 2_000_000)
    for content in other.getvalue(), word.content[:500]:
        with pytest.raises(InputError, match="nor a Word file"):
            Document("draft.docx", content)
    monkeypatch.setattr("storytool.word.read.MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to over the limit of 1 MB"):
        Document("draft.docx", other.getvalue())
