"""Split prose into sentences, passing over the parts of Markdown that are not story."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import sentencex

from storytool.words import STRAIGHT_QUOTES, Word, spaced_words, split_words

# Text that runs on without a full stop is cut here, so that it still fits a window.
MAX_SENTENCE_WORDS = 120

_NOT_STORY = re.compile(
    # Front matter. A later chapter's is told from a scene break by its lower-case key.
    r"(?:\A---[ \t\r]*\n[\w-]+|^---[ \t\r]*\n[a-z_-]+):"
    r"(?:.*\n){1,200}?(?:---|\.\.\.)[ \t\r]*$"
    # A code block. Tildes with a blank line after them are a scene break.
    r"|^[ ]{0,3}(?P<fence>```|~~~(?!~*\s*\n\s*\n))(?:.*\n)+?[ ]{0,3}(?P=fence).*$"
    r"|^[ \t]*(?:[-*_=#~][ \t\r]*){3,}$",  # a scene break or an underline
    re.MULTILINE,
)
_MARKER = r"[ \t]*(?:#{1,6}|[-*+>])[ \t]+"
_PARAGRAPH = re.compile(
    r"^[ \t]*#{1,6}[ \t]+(?P<heading>.*)"
    rf"|^(?:{_MARKER})?(?P<body>[^\S\n]*\S.*(?:\n(?!{_MARKER})[^\S\n]*\S.*)*)",
    re.MULTILINE,
)
_QUOTE_OR_SPACE = re.compile(r"[\s\"*_]|(?<!\w)'|'(?!\w)")


@dataclass(frozen=True)
class Sentence:
    """`was` is its earlier wording if it has been changed: empty, if it was inserted.

    A deleted sentence has a `was` and no words.
    """

    words: tuple[Word, ...]
    opens_paragraph: bool = False
    was: str | None = None

    @property
    def text(self) -> str:
        """In plain spelling."""
        return "".join(spaced_words(self.words)).lstrip()

    @property
    def words_in_text(self) -> list[Word]:
        """The same words, with their spelling and offsets in `text`."""
        ends = accumulate(map(len, spaced_words(self.words)))
        return [
            Word(word.plain, end - 1 - len(word.plain), end - 1, word.locked)
            for word, end in zip(self.words, ends, strict=True)
        ]

    @property
    def editable(self) -> bool:
        return not all(word.locked for word in self.words)

    @property
    def start(self) -> int:
        return self.words[0].start

    @property
    def end(self) -> int:
        return self.words[-1].end

    def reworded(self, text: str) -> "Sentence":
        """For a model to read: the new words' offsets count in `text`, and none is locked."""
        return replace(self, words=tuple(split_words(text)))


def has_stop(text: str) -> bool:
    """Whether plain text ends as a whole sentence does."""
    return text.rstrip("\"')]*_ ").endswith((".", "!", "?", "…", "—"))


def split_sentences(text: str) -> Iterator[Sentence]:
    story = _NOT_STORY.sub(lambda match: " " * len(match[0]), text)
    for match in _PARAGRAPH.finditer(story):
        start, end = match.span("heading" if match["body"] is None else "body")
        for index, words in enumerate(_split_paragraph(text, start, end)):
            yield Sentence(words, opens_paragraph=index == 0)


def _split_paragraph(text: str, start: int, end: int) -> Iterator[tuple[Word, ...]]:
    # Line wraps mean nothing, and sentencex would keep a whole quoted speech together.
    unquoted = _QUOTE_OR_SPACE.sub(" ", text[start:end].translate(STRAIGHT_QUOTES))
    ends = {
        start + found["start_index"] + len(found["text"].rstrip())
        for found in sentencex.get_sentence_boundaries("en", unquoted)
    }
    sentence: list[Word] = []
    complete = False
    for word in split_words(text, start, end):
        apart = bool(sentence) and sentence[-1].end < word.start
        # A small letter goes on with the sentence, as the tag does in: "Go!" she said.
        is_tag = apart and sentence[-1].plain in "\"'" and word.text[0].islower()
        complete = complete and not is_tag
        if (complete and apart) or len(sentence) == MAX_SENTENCE_WORDS:
            yield tuple(sentence)
            sentence, complete = [], False
        sentence.append(word)
        complete = word.end in ends or (complete and not word.text.isalnum())
    if sentence:
        yield tuple(sentence)
