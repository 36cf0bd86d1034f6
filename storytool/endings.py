"""Endings: choose among a model's tries, and join them to the story."""

import random

from storytool.choose import has_stray_mark, open_marks
from storytool.errors import ModelError
from storytool.models.interfaces import Ender
from storytool.plot import Plot
from storytool.progress import Progress
from storytool.room import ROOM
from storytool.sentences import has_stop, split_sentences
from storytool.splice import quote_style
from storytool.words import folded_words

# Tries in a round, beyond one for each ending that is wanted.
SPARE_TRIES = {"normal": 3, "high": 11}
ROUNDS = 3
# The room that one try at one sentence needs.
TRY_WORDS = 8


def choose_endings(
    plot: Plot, ender: Ender, *, n: int, effort: str, seed: int, progress: Progress
) -> list[str]:
    """Up to `n` different endings, the best first."""
    chance = random.Random(seed)
    found: dict[tuple[str, ...], tuple[float, str]] = {}
    for _ in range(ROUNDS):
        count = n - len(found) + SPARE_TRIES[effort]
        with ROOM.taken(plot.size + count * plot.sentences * TRY_WORDS, progress):
            fills = ender.end(plot, count, chance, progress)
        for fill in fills:
            if _is_whole(fill.text, plot):
                found.setdefault(tuple(folded_words(fill.text)), (fill.score, fill.text))
        if len(found) >= n:
            break
    if not found:
        raise ModelError("The model wrote no whole ending. Try another --seed or --start.")
    return [text for _, text in sorted(found.values(), reverse=True)[:n]]


def addition(text: str, plot: Plot, ending: str) -> str:
    """What to put after the last word of `text`, in its style, with any space that joins it."""
    rest = ending[len(plot.unfinished) :]
    if plot.opens_paragraph:
        rest = ("\r\n" if "\r\n" in text else "\n") * 2 + rest
    elif not plot.unfinished:
        rest = " " + rest
    # Which way a quote curls depends on the character before it.
    return quote_style(text)(text.rstrip()[-1] + rest)[1:]


def _is_whole(ending: str, plot: Plot) -> bool:
    sentences = [sentence.text for sentence in split_sentences(ending)]
    earlier = plot.shown
    paragraph = max((i for i, one in enumerate(earlier) if one.opens_paragraph), default=0)
    # A speech that the story left open may be closed by the ending.
    with_paragraph = " ".join([*(one.text for one in earlier[paragraph:]), ending])
    return (
        any(map(str.isalnum, ending[len(plot.begun) :]))
        and has_stop(ending)
        and len(sentences) >= plot.sentences
        and not has_stray_mark(ending, plot.begun)
        and not (any(open_marks(ending)) and any(open_marks(with_paragraph)))
        and len(set(sentences) - {one.text for one in earlier}) == len(sentences)
    )
