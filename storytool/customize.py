"""Customize: carry the changes through a draft, window by window."""

import random
from dataclasses import dataclass

from storytool.choose import last_resort, why_unfit
from storytool.models.interfaces import Models
from storytool.progress import Progress
from storytool.sentences import Sentence
from storytool.sketch import Sketch, Steering
from storytool.windows import Walk


@dataclass(frozen=True)
class Candidate:
    """Each sentence's sketch, new wordings for some, and how likely the customizer finds those."""

    sketches: list[Sketch]
    wordings: list[tuple[Sentence, str]]
    log_probability: float


def customize(
    steering: Steering,
    models: Models,
    progress: Progress,
    *,
    chance: random.Random | None = None,
    sketch_only: bool = False,
) -> Candidate:
    """With `chance` the wordings are sampled; without, they are the likeliest.

    A window's sketch depends on the edits before it, so `sketch_only` spares just the last.
    """
    walk = Walk(steering.sentences)
    all_sketches: list[Sketch] = []
    wordings: list[tuple[Sentence, str]] = []
    log_probability = 0.0
    for number, window in enumerate(walk, 1):
        if len(walk) > 1:
            progress.update("Reading the story", number - 1, len(walk))
        if not any(sentence.editable for sentence in window.sentences):
            causal = [[0.0] * len(sentence.words) for sentence in window.sentences]
        else:
            causal = models.sketcher.sketch(window)
        sketches = list(map(steering.sketch, window.sentences, causal))
        all_sketches += sketches
        if (sketch_only and number == len(walk)) or not any(any(one.blanks) for one in sketches):
            continue
        for position, fill in models.customizer.customize(window, sketches, chance).items():
            sketch = sketches[position]
            # Checked here, so that the promises hold whichever model wrote it.
            wording = last_resort(sketch) if why_unfit(fill.text, sketch, window) else fill.text
            log_probability += fill.log_probability
            if wording != sketch.sentence.text:
                wordings.append((sketch.sentence, wording))
                walk.revise(position, wording)
    if len(walk) > 1:
        progress.update("Reading the story", len(walk), len(walk))
    return Candidate(all_sketches, wordings, log_probability)
