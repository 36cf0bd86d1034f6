"""The default sketcher and customizer: one backbone, and one reading of a window for both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import torch

from storytool.choose import last_resort
from storytool.models.backbone import Backbone, Skimmed
from storytool.models.candidates import Breadth, WordingSearch
from storytool.models.critic import Critic
from storytool.models.decode import Tape
from storytool.models.engine import Engine
from storytool.models.interfaces import Fill, Search
from storytool.models.past import Past
from storytool.models.prompts import Prompts
from storytool.models.sketch_head import SketchHead
from storytool.progress import Progress
from storytool.sketch import Sketch
from storytool.windows import Window

NORMAL = Breadth(rounds=1, branches=3, margin=0.0)
WIDE = Breadth(rounds=2, branches=4, margin=3.5)
# What it costs a result to have a sentence for which no wording was fit.
GIVEN_UP = -30.0
# What a wording loses for each earlier result that has it.
USED = 2.0


@dataclass
class _Read:
    """A window with no blank is never more than skimmed."""

    tokens: tuple[int, ...]
    causal: list[list[float]]
    skimmed: Skimmed
    past: Past | None = None


class DefaultModel:
    def __init__(self, backbone: Backbone, head: SketchHead, prompts: Prompts) -> None:
        self.backbone, self.head, self.prompts = backbone, head, prompts
        self.engine = Engine(backbone)
        # A reading lasts as long as its window. The latest is kept, for a writer who steers again.
        self._read: WeakKeyDictionary[Window, _Read] = WeakKeyDictionary()
        self._latest: Window | None = None

    def sketch(self, window: Window, progress: Progress) -> list[list[float]]:
        return self._reading(window, progress).causal

    def customize(
        self, window: Window, sketches: Sequence[Sketch], search: Search, progress: Progress
    ) -> Iterator[tuple[int, Fill]]:
        read = self._reading(window, progress)
        read.past = read.past or self.engine.call(
            partial(self.backbone.finish, read.skimmed), progress
        )
        tape = Tape(read.tokens, read.past)
        breadth = WIDE if search.wide or search.chance else NORMAL
        critic = Critic(self.head, self.prompts, window)
        for position, sketch in enumerate(sketches):
            if not any(sketch.blanks):
                continue
            searching = WordingSearch(self.prompts, tape, sketch, window)
            if not (wordings := self.engine.run(searching.run(breadth), progress)):
                fill = Fill(last_resort(sketch), GIVEN_UP)
                tape = searching.tape.plus(self.prompts.answer(fill.text))
            else:
                texts, opinions = [one.text for one in wordings], [0.0] * len(wordings)
                if search.wide and len(wordings) > 1:
                    opinions = self.engine.run(critic.judge(position, texts), progress)
                fills = [
                    Fill(one.text, one.score + opinion)
                    for one, opinion in zip(wordings, opinions, strict=True)
                ]
                fill = _pick(fills, sketch, search)
                tape = wordings[fills.index(fill)].tape
            critic.settle(position, fill.text)
            window = window.having_said(position, fill.text)
            yield position, fill

    def _reading(self, window: Window, progress: Progress) -> _Read:
        read = self._read.pop(window, None)
        self._latest = window  # frees the old states first
        self._read[window] = read = read or self.engine.call(partial(self._skim, window), progress)
        return read

    def _skim(self, window: Window) -> _Read:
        prompt = self.prompts.window(window)
        self.backbone.shape.check_room(len(prompt.tokens))
        skimmed = self.backbone.skim(prompt.tokens)
        causal = [one.causal().tolist() for one in self.head(skimmed.tapped, window, prompt)]
        return _Read(tuple(prompt.tokens), causal, skimmed)


def _pick(fills: Sequence[Fill], sketch: Sketch, search: Search) -> Fill:
    best, chance, sentence = max(fills, key=lambda one: one.score), search.chance, sketch.sentence
    if chance is None:
        return best
    # An alternative may differ in how it mends a sentence, but never by leaving it broken.
    others = [one for one in fills if one is best or one.text != sentence.text]
    scores = torch.tensor(
        [one.score - USED * search.used[sentence.start, one.text] for one in others]
    )
    return chance.choices(others, scores.softmax(0).tolist())[0]
