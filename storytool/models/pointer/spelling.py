"""Give case-folded words back their capitals and spaces, as training stories and the plot show.

A *piece* is a word or mark as it was written, led by a space unless it touches the one before.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from storytool.sentences import has_stop
from storytool.words import spaced_words, split_words

# Leads a clue from the opening of a sentence, where a capital proves little.
_OPENER = "^"
_CLOSING_QUOTE = "”"


def split_pieces(text: str) -> list[str]:
    return spaced_words(split_words(text))


def fold(pieces: Iterable[str]) -> list[str]:
    return [piece.lstrip().casefold() for piece in pieces]


@dataclass(frozen=True)
class Spelling:
    """`usual` has each known word's commonest spelling within a sentence.

    A *clue* is how the story last wrote a word. `after_clue` has the commonest spelling after it,
    where that is not the plain guess: once "Rose" has opened a sentence, it stays "Rose".
    The other two list the marks that mostly touch the word before them, and the word after.
    """

    usual: list[str]
    after_clue: dict[str, str]
    touch_before: list[str]
    touch_after: list[str]

    @classmethod
    def learn(cls, stories: Iterable[Sequence[str]], known: Container[str]) -> "Spelling":
        """From the pieces of whole stories."""
        within: defaultdict[str, Counter[str]] = defaultdict(Counter)
        following: defaultdict[str, Counter[str]] = defaultdict(Counter)
        usual: dict[str, str] = {}
        before: Counter[str] = Counter()
        after: Counter[str] = Counter()
        for pieces in stories:
            clues: dict[str, str] = {}
            for word, written, opens in _read(pieces, clues):
                if word in known:
                    usual.setdefault(word, written)
                    if not opens:
                        within[word][written] += 1
                        if word in clues:
                            following[clues[word]][written] += 1
            for (left, right), apart in _gaps(pieces):
                vote = -1 if apart else 1
                before[right] += vote
                # A word before a comma tells nothing of its own habits.
                after[left] += vote if right.isalnum() else 0
        usual |= {word: _commonest(counts) for word, counts in within.items()}
        after_clue = {
            clue: _commonest(counts)
            for clue, counts in following.items()
            # A lead of one may be a slip of the pen.
            if max(counts.values()) > counts[_guess(clue, usual)] + 1
        }
        touching = ([one for one in +votes if not one.isalnum()] for votes in (before, after))
        return cls(list(usual.values()), after_clue, *touching)

    def write(self, words: Sequence[str], *, story: Sequence[str], begun: Sequence[str]) -> str:
        """The text that goes on from `begun`, the pieces of an ending's first words."""
        clues: dict[str, str] = {}
        read = list(_read([*story, *begun], clues))
        # Two words that stand together in the story are written as they are there: "New York".
        pairs = list(pairwise(read))
        leading = {(one.word, two.word): one.written for one, two in pairs if not one.opens}
        trailing = {(one.word, two.word): two.written for one, two in pairs if not two.opens}
        spaces = dict(_gaps(story))
        folded, pieces = ["", *fold(begun), *words, ""], list(begun)
        marks = ["", *_marks(folded[1:])]
        for at, word in enumerate(words, len(begun) + 1):
            left, right = marks[at - 1 : at + 1]
            apart = left not in self.touch_after and right not in self.touch_before
            space = " " * spaces.get((left, right), apart)
            written = (
                leading.get((word, folded[at + 1]))
                or trailing.get((folded[at - 1], word))
                or self._spell(word, clues.get(word))
            )
            if _opens_sentence(pieces[-2:], space + written):
                written = written[0].upper() + written[1:]
            pieces.append(space + written)
        return "".join(pieces[len(begun) :])

    def _spell(self, word: str, clue: str | None) -> str:
        if clue is None:
            return self._usual.get(word, word)
        return self.after_clue.get(clue) or _guess(clue, self._usual)

    @cached_property
    def _usual(self) -> dict[str, str]:
        return dict(zip(fold(self.usual), self.usual, strict=True))


class _Mention(NamedTuple):
    word: str
    written: str
    opens: bool


def _read(pieces: Sequence[str], clues: dict[str, str]) -> Iterator[_Mention]:
    """As each word is given, `clues` holds those of the words before it."""
    for at, (word, piece) in enumerate(zip(fold(pieces), pieces, strict=True)):
        written = piece.lstrip()
        opens = _opens_sentence(pieces[max(0, at - 2) : at], piece)
        yield _Mention(word, written, opens)
        if not opens:
            clues[word] = written
        else:
            clues.setdefault(word, _OPENER + written)


def _opens_sentence(earlier: Sequence[str], piece: str) -> bool:
    if not earlier:
        return True
    return has_stop("".join(earlier)) if piece[0] == " " else earlier[-1] == ' "'


def _guess(clue: str, usual: dict[str, str]) -> str:
    written = clue.removeprefix(_OPENER) or clue
    return clue if written == clue else usual.get(written.casefold(), written)


def _gaps(pieces: Sequence[str]) -> Iterator[tuple[tuple[str, str], bool]]:
    """Each two neighbours, and whether they stand apart."""
    return zip(pairwise(_marks(pieces)), (piece[0] == " " for piece in pieces[1:]), strict=True)


def _marks(pieces: Iterable[str]) -> list[str]:
    """The folded words, with every second quotation mark told from the first."""
    words = fold(pieces)
    for at in [at for at, word in enumerate(words) if word == '"'][1::2]:
        words[at] = _CLOSING_QUOTE
    return words


def _commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0]
