"""The paper's ending generator, as the text logic meets it."""

import random
from collections.abc import Sequence

from storytool.errors import InputError
from storytool.models.interfaces import Fill
from storytool.models.pointer.network import Generator
from storytool.models.pointer.search import beam_search
from storytool.models.pointer.spelling import Spelling, fold, split_pieces
from storytool.models.pointer.vocabulary import END, START, UNKNOWN, ExtendedVocabulary, Vocabulary
from storytool.plot import Plot
from storytool.progress import Progress
from storytool.sentences import has_stop

BEAM = 4


class PointerEnder:
    def __init__(self, generator: Generator, vocabulary: Vocabulary, spelling: Spelling) -> None:
        self.generator, self.vocabulary, self.spelling = generator, vocabulary, spelling
        self._stops = [index for word, index in vocabulary.ids.items() if has_stop(word)]

    def end(self, plot: Plot, count: int, chance: random.Random, progress: Progress) -> list[Fill]:
        """Nothing is left to `chance`."""
        story = split_pieces(" ".join(one.text for one in plot.shown))
        begun = split_pieces(plot.begun)
        self._check(plot, story, begun)
        progress.check()
        extended = ExtendedVocabulary(self.vocabulary, fold(story))

        def forbidden(written: Sequence[int]) -> list[int]:
            """An ending has a word of the model's own, and then a stop."""
            text = "".join(extended.decode(written))
            if not any(map(str.isalnum, text)):
                return [UNKNOWN, START, END, *self._stops]
            return [UNKNOWN, START] if has_stop(text) else [UNKNOWN, START, END]

        found = beam_search(
            self.generator,
            extended.encode(fold(story)),
            width=max(BEAM, count),
            begun=extended.encode(fold(begun)),
            forbidden=forbidden,
        )
        fills = []
        for score, ids in found[:count]:
            rest = self.spelling.write(extended.decode(ids), story=story, begun=begun)
            fills.append(Fill((plot.begun + rest).lstrip(), score))
        return fills

    def _check(self, plot: Plot, story: Sequence[str], begun: Sequence[str]) -> None:
        limit = self.generator.architecture.plot_words
        if None in plot.context or len(story) + len(begun) > limit:
            raise InputError(
                f"The story is over this model's limit of {limit} words and punctuation marks. "
                "Shorten it, or use --model default."
            )
        if plot.sentences > 1:
            raise InputError(
                "This model writes one sentence. Drop --sentences, or use --model default."
            )
        if not story:
            raise InputError(
                "This model needs a whole sentence before the ending. "
                "Finish one, or use --model default."
            )
