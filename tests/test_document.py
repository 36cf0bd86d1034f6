"""Opening a prose file and saving it again."""

import codecs
import os
import signal
import subprocess
import sys

import pytest

from storytool import InputError
from storytool.document import Document

TEXT = "Zoë Muñoz said, “I got a dog.”\r\nIt barked — all night.\r\n"


@pytest.fixture
def draft(tmp_path):
    (tmp_path / "draft.md").write_bytes(TEXT.encode())
    return tmp_path / "draft.md"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_encoding_mark_and_line_ends_are_kept(draft, mark, encoding):
    draft.write_bytes(mark + TEXT.encode(encoding))
    document = Document.open(draft)
    assert document.text == TEXT
    document.save(TEXT.replace("dog", "big\ncat"))
    assert draft.read_bytes() == mark + TEXT.replace("dog", "big\r\ncat").encode(encoding)


def test_ascii_becomes_utf_8_and_mixed_line_ends_stay(draft):
    draft.write_bytes(b"One.\r\nTwo.\nThree.")
    Document.open(draft).save("Zoë.\r\nTwo.\nThree.")
    assert draft.read_bytes() == "Zoë.\r\nTwo.\nThree.".encode()


def test_permissions_and_a_symlink_are_kept(draft):
    draft.chmod(0o640)
    link = draft.with_name("link.md")
    link.symlink_to(draft.name)
    document = Document.open(link)
    for text in "Once.", "Twice.":
        document.save(text)
        assert draft.read_text() == text
    assert link.is_symlink()
    assert draft.stat().st_mode & 0o777 == 0o640
    assert sorted(draft.parent.iterdir()) == [draft, link]


def test_a_file_that_changed_meanwhile_is_left_alone(draft):
    document = Document.open(draft)
    draft.write_bytes(theirs := TEXT.replace("dog", "hen").encode())
    for to in None, draft:
        with pytest.raises(InputError, match="has changed"):
            document.save("Ours.", to)
    document.save("Ours.", draft.with_name("copy.md"))
    assert (draft.read_bytes(), draft.with_name("copy.md").read_text()) == (theirs, "Ours.")


def test_a_character_that_the_encoding_lacks_is_named(draft):
    draft.write_bytes(TEXT.encode("cp1252"))
    with pytest.raises(InputError, match="cannot hold 'Ł'"):
        Document.open(draft).save("Łukasz.")
    assert draft.read_bytes() == TEXT.encode("cp1252")


@pytest.mark.parametrize("step", ["shutil.copystat", "os.fsync", "os.replace"])
def test_a_kill_during_the_write_loses_nothing(draft, step):
    script = f"""
import os, shutil, signal, sys
from storytool.document import Document
{step} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
Document.open(sys.argv[1]).save("New.")
"""
    assert subprocess.run([sys.executable, "-c", script, draft]).returncode == -signal.SIGKILL
    assert draft.read_bytes() == TEXT.encode()


def test_a_pipe_is_written_to_and_not_replaced(draft):
    os.mkfifo(pipe := draft.with_name("pipe"))
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        Document.open(draft).save("New.", pipe)
        assert (reader.read(), pipe.is_fifo()) == ("New.", True)


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"%PDF-1.4\n1 0 obj", "PDF"),
        (rb"{\rtf1\ansi I got a dog.}", "RTF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "old or password-protected"),
    ],
)
def test_other_formats_are_refused_by_name(content, phrase):
    with pytest.raises(InputError, match=f"draft is .*{phrase}"):
        Document("draft", content)
