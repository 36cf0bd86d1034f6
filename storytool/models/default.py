"""The default sketcher and customizer: one backbone, and one reading of a window for both."""

from collections.abc import Iterator, Sequence

import torch

from storytool.choose import last_resort
from storytool.models.backbone import Backbone, Reading
from storytool.models.candidates import Breadth, WordingSearch
from storytool.models.critic import Critic
from storytool.models.decode import Tape
from storytool.models.interfaces import Fill, Search
from storytool.models.passes import run
from storytool.models.past import Past
from storytool.models.prompts import Prompts, WindowPrompt
from storytool.models.sketch_head import SketchHead
from storytool.sketch import Sketch
from storytool.windows import Window

NORMAL = Breadth(rounds=1, branches=3, margin=0.0)
WIDE = Breadth(rounds=2, branches=4, margin=3.5)
# What it costs a result to have a sentence for which no wording was fit.
GIVEN_UP = -30.0
# What a wording loses for each earlier result that has it.
USED = 2.0


class DefaultModel:
    def __init__(self, backbone: Backbone, head: SketchHead, prompts: Prompts) -> None:
        self.backbone, self.head, self.prompts = backbone, head, prompts
        self._last_read: tuple[Window, WindowPrompt, Reading] | None = None

    @torch.inference_mode()
    def sketch(self, window: Window) -> list[list[float]]:
        prompt, reading = self._read(window)
        return [one.causal().tolist() for one in self.head(reading.tapped, window, prompt)]

    def customize(
        self, window: Window, sketches: Sequence[Sketch], search: Search
    ) -> Iterator[tuple[int, Fill]]:
        prompt, reading = self._read(window)
        tape = Tape(tuple(prompt.tokens), reading.past)
        breadth = WIDE if search.wide or search.chance else NORMAL
        critic = Critic(self.head, self.prompts, window)
        for position, sketch in enumerate(sketches):
            if not any(sketch.blanks):
                continue
            searching = WordingSearch(self.prompts, tape, sketch, window)
            if not (wordings := run(self.backbone, searching.run(breadth))):
                fill = Fill(last_resort(sketch), GIVEN_UP)
                tape = searching.tape.plus(self.prompts.answer(fill.text))
            else:
                texts, opinions = [one.text for one in wordings], [0.0] * len(wordings)
                if search.wide and len(wordings) > 1:
                    opinions = run(self.backbone, critic.judge(position, texts))
                fills = [
                    Fill(one.text, one.score + opinion)
                    for one, opinion in zip(wordings, opinions, strict=True)
                ]
                fill = _pick(fills, sketch, search)
                tape = wordings[fills.index(fill)].tape
            critic.settle(position, fill.text)
            window = window.having_said(position, fill.text)
            yield position, fill

    @torch.inference_mode()
    def _read(self, window: Window) -> tuple[WindowPrompt, Reading]:
        last = self._last_read
        if last is None or last[0] != window:
            self._last_read = last = None  # free the old states first
            prompt = self.prompts.window(window)
            self.backbone.shape.check_room(len(prompt.tokens))
            last = self._last_read = window, prompt, self.backbone([(Past(), prompt.tokens)])[0]
        return last[1:]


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
