"""The paper's two stand-ins for a sketcher. Both know the first reference."""

import random
from itertools import compress

from storytool.progress import Progress
from storytool.story import Story
from storytool.windows import Window
from storytool.words import folded_words, split_words
from storytool_train.labels import outside_lcs

ORACLES = ("lcs", "random")


class Oracle:
    """Blanks the words that the reference changed or, `at_random`, as many words."""

    def __init__(self, story: Story, reference: str, *, at_random: bool) -> None:
        words = split_words(story.draft, story.ending_start)
        causal = outside_lcs([word.folded for word in words], folded_words(reference))
        if at_random:
            random.Random(story.draft).shuffle(causal)
        self._blanked = {word.start for word in compress(words, causal)}

    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        return [
            [float(word.start in self._blanked) for word in sentence.words]
            for sentence in window.sentences
        ]
