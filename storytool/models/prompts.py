"""Every input format of the shared backbone. Training and use both build their tokens here.

With ‹ and › for the two control tokens, which no text can spell:

    window     ‹ context and draft ›                   a change reads  ‹old OLD ‹new NEW ‹story
    customize  old [blanked] words ‹ new sentence ›    after the window, for each blanked sentence
    end        ‹ story ‹ending sentences ›
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from storytool.errors import ModelError
from storytool.sentences import Sentence
from storytool.sketch import Sketch
from storytool.story import Edit, apply_edits
from storytool.windows import Window
from storytool.words import Word, spaced_words

OPEN, CLOSE = "<|im_start|>", "<|im_end|>"


@dataclass(frozen=True)
class WindowPrompt:
    """`word_tokens` holds, for each of the window's sentences, where each word's last token is."""

    tokens: list[int]
    word_tokens: list[list[int]]


class Prompts:
    def __init__(self, tokenizer_file: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.encode_special_tokens = True  # a text that spells one is only text
        controls = {
            token.content: i for i, token in self.tokenizer.get_added_tokens_decoder().items()
        }
        if not {OPEN, CLOSE} <= controls.keys():
            raise ModelError(f"The base model's tokenizer needs the tokens {OPEN} and {CLOSE}.")
        self.open, self.close = controls[OPEN], controls[CLOSE]
        self.control_tokens = set(controls.values())
        self.never_written = sorted(self.control_tokens - {self.close})

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(list(tokens))

    def sentence(self, text: str) -> list[int]:
        """Always led by a space, so that a sentence has the same tokens wherever it stands."""
        return self.encode(" " + text) if text else []

    def words(self, sentence: Sequence[Word], run: range) -> list[int]:
        return self.encode("".join(spaced_words(sentence)[run.start : run.stop]))

    def window(self, window: Window) -> WindowPrompt:
        story = self.story([*window.context, *window.sentences])
        return WindowPrompt([*story.tokens, self.close], story.word_tokens[len(window.context) :])

    def skeleton(self, sketch: Sketch) -> list[int]:
        """Blanked words are shown in brackets, so that the customizer can keep what still fits."""
        marked = [Edit.at(run.start, run.old, f"[{run.old}]") for run in sketch.blanked_runs]
        return [*self.sentence(apply_edits(sketch.sentence.text, marked)), self.open]

    def answer(self, text: str) -> list[int]:
        """A customized sentence or an ending. With no text, the sentence is dropped."""
        return [*self.sentence(text), self.close]

    def ending(self, story: Iterable[Sentence | None]) -> list[int]:
        return [*self.story(story).tokens, *self.label("ending")]

    def label(self, word: str) -> list[int]:
        return [self.open, *self.encode(word)]

    def story(self, sentences: Iterable[Sentence | None]) -> WindowPrompt:
        tokens: list[int] = [self.open]
        word_tokens: list[list[int]] = []
        for sentence in sentences:
            if sentence is None:
                tokens += self.label("...")
                word_tokens.append([])
                continue
            if sentence.opens_paragraph and word_tokens:
                tokens += self.encode("\n")
            if sentence.was is not None:
                tokens += [*self.label("old"), *self.sentence(sentence.was), *self.label("new")]
            word_tokens.append(self._append_words(sentence, tokens))
            if sentence.was is not None:
                tokens += self.label("story")
        return WindowPrompt(tokens, word_tokens)

    def _append_words(self, sentence: Sentence, tokens: list[int]) -> list[int]:
        pieces = spaced_words(sentence.words)
        encoding = self.tokenizer.encode("".join(pieces), add_special_tokens=False)
        last_tokens, token, end = [], 0, 0
        for piece in pieces:
            end += len(piece)
            while token + 1 < len(encoding.ids) and encoding.offsets[token + 1][0] < end:
                token += 1
            last_tokens.append(len(tokens) + token)
        tokens += encoding.ids
        return last_tokens
