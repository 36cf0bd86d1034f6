"""Customize: carry the changes through a draft, window by window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from storytool.choose import last_resort, why_unfit
from storytool.models.interfaces import Fill, Models, Search
from storytool.progress import Progress
from storytool.room import ROOM
from storytool.sentences import Sentence
from storytool.sketch import Sketch, Steering
from storytool.windows import Window
from storytool.words import folded_words


@dataclass(frozen=True)
class Candidate:
    """One rewrite: each sentence's sketch, and a fill for each that has a blank."""

    sketches: list[Sketch]
    fills: list[tuple[Sentence, Fill]]

    @property
    def wordings(self) -> list[tuple[Sentence, str]]:
        return [(one, fill.text) for one, fill in self.fills if fill.text != one.text]

    @property
    def score(self) -> float:
        return sum(fill.score for _, fill in self.fills)

    @property
    def gist(self) -> tuple[tuple[object, ...], ...]:
        """The same for two rewrites that differ only in letter case or spacing."""
        return tuple((one.start, *folded_words(text)) for one, text in self.wordings)


def customize(
    steering: Steering,
    models: Models,
    progress: Progress,
    search: Search,
    *,
    on_wording: Callable[[Sentence, str], None] = lambda *_: None,
    sketch_only: bool = False,
) -> Candidate:
    """The sketcher is shown none of the edits so far, or one wrong edit would breed more."""
    walk, unedited = models.walk(steering.sentences), iter(models.walk(steering.sentences))
    candidate = Candidate([], [])
    for number, window in enumerate(walk, 1):
        if len(walk) > 1:
            progress.update("Reading the story", number - 1, len(walk))
        with ROOM.taken(window.size, progress):
            causal = _causal(next(unedited), models, progress)
            sketches = list(map(steering.sketch, window.sentences, causal))
            candidate.sketches.extend(sketches)
            if sketch_only:
                continue
            for position, fill in _fills(window, sketches, models, search, progress):
                sentence = window.sentences[position]
                candidate.fills.append((sentence, fill))
                if fill.text != sentence.text:
                    walk.revise(position, fill.text)
                    on_wording(sentence, fill.text)
    if len(walk) > 1:
        progress.update("Reading the story", len(walk), len(walk))
    return candidate


def _causal(window: Window, models: Models, progress: Progress) -> list[list[float]]:
    if any(sentence.editable for sentence in window.sentences):
        return models.sketcher.sketch(window, progress)
    return [[0.0] * len(sentence.words) for sentence in window.sentences]


def _fills(
    window: Window, sketches: Sequence[Sketch], models: Models, search: Search, progress: Progress
) -> Iterator[tuple[int, Fill]]:
    """Checked here, so that the promises hold whichever model wrote them."""
    if not any(any(one.blanks) for one in sketches):
        return
    for position, fill in models.customizer.customize(window, sketches, search, progress):
        sketch = sketches[position]
        wording = last_resort(sketch) if why_unfit(fill.text, sketch, window) else fill.text
        window = window.having_said(position, wording)
        yield position, Fill(wording, fill.score)
