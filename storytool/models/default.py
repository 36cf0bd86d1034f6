"""The default sketcher and customizer: one backbone, and one reading of a window for both."""

import random
from collections.abc import Sequence

import torch

from storytool.choose import last_resort, why_unfit
from storytool.errors import InputError
from storytool.models.backbone import Backbone, Past, Reading
from storytool.models.decode import Tape
from storytool.models.filler import Filler
from storytool.models.interfaces import Fill
from storytool.models.prompts import Prompts, WindowPrompt
from storytool.models.sketch_head import SketchHead
from storytool.sketch import Sketch
from storytool.windows import Window

ATTEMPTS = 3
# What it costs a candidate to have a sentence for which no attempt was fit.
GIVEN_UP = -30.0


class DefaultModel:
    def __init__(self, backbone: Backbone, head: SketchHead, prompts: Prompts) -> None:
        self.backbone, self.head, self.prompts = backbone, head, prompts
        self._last_read: tuple[list[int], Reading] | None = None

    @torch.inference_mode()
    def sketch(self, window: Window) -> list[list[float]]:
        prompt = self.prompts.window(window)
        logits = self.head(self._read(prompt).tapped, window, prompt)
        return [sentence.causal().tolist() for sentence in logits]

    @torch.inference_mode()
    def customize(
        self, window: Window, sketches: Sequence[Sketch], chance: random.Random | None
    ) -> dict[int, Fill]:
        prompt = self.prompts.window(window)
        tape = Tape(tuple(prompt.tokens), self._read(prompt).past)
        fills = {}
        for position, sketch in enumerate(sketches):
            if any(sketch.blanks):
                fills[position], tape = self._fill(tape, sketch, window, chance)
        return fills

    def _fill(
        self, tape: Tape, sketch: Sketch, window: Window, chance: random.Random | None
    ) -> tuple[Fill, Tape]:
        for attempt in range(ATTEMPTS):
            retry = random.Random(attempt) if attempt else None
            filler = Filler(self.backbone, self.prompts, tape, sketch, chance or retry)
            fill = filler.fill()
            if fill and not why_unfit(fill.text, sketch, window):
                return fill, filler.tape
        text = last_resort(sketch)
        return Fill(text, GIVEN_UP), filler.tape.first(filler.start).plus(self.prompts.answer(text))

    def _read(self, prompt: WindowPrompt) -> Reading:
        # The window, its skeletons and their wordings must all fit.
        if 4 * len(prompt.tokens) > self.backbone.shape.context:
            raise InputError(
                f"A passage of the text comes to {len(prompt.tokens):,} tokens, too many for its "
                "few words. Remove what is not English prose, or put it in a code block."
            )
        last = self._last_read
        if last is None or last[0] != prompt.tokens:
            self._last_read = None  # free the old states first
            last = self._last_read = prompt.tokens, self.backbone([(Past(), prompt.tokens)])[0]
        return last[1]
