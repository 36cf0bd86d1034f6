"""What a model is shown of a story that needs an ending."""

from dataclasses import dataclass

from storytool.sentences import Sentence, has_stop, split_sentences
from storytool.windows import within

# In words and punctuation marks. A longer story is read only at its two ends.
OPENING_WORDS = 150
CLOSING_WORDS = 550


@dataclass(frozen=True)
class Plot:
    """`context` has None for a gap. The ending has `sentences` sentences, and opens with `begun`.

    `unfinished` is the part of `begun` that the story itself had got to.
    """

    context: tuple[Sentence | None, ...]
    sentences: int
    unfinished: str = ""
    start: str = ""
    opens_paragraph: bool = False

    @classmethod
    def of(cls, text: str, *, sentences: int = 1, start: str = "") -> "Plot":
        whole = list(split_sentences(text))
        last = whole[-1]
        line = text[text.rfind("\n", 0, last.start) + 1 : last.start]
        # After a heading, a scene break or a code block, there is no paragraph to go on with.
        apart = line.lstrip().startswith("#") or bool(text[last.end :].strip())
        unfinished = "" if apart or has_stop(last.text) else whole.pop().text
        return cls(_both_ends(whole), sentences, unfinished, start, apart)

    @property
    def begun(self) -> str:
        return f"{self.unfinished} {self.start}".strip()

    @property
    def size(self) -> int:
        return sum(map(_size, self.shown))

    @property
    def shown(self) -> list[Sentence]:
        return [sentence for sentence in self.context if sentence]


def _both_ends(sentences: list[Sentence]) -> tuple[Sentence | None, ...]:
    opening = list(within(sentences, OPENING_WORDS, _size))
    closing = list(within(reversed(sentences[len(opening) :]), CLOSING_WORDS, _size))[::-1]
    gap = [None] * (len(opening) + len(closing) < len(sentences))
    return (*opening, *gap, *closing)


def _size(sentence: Sentence) -> int:
    return len(sentence.words)
