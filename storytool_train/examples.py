"""The shared backbone's training examples, as tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from storytool.models.prompts import Prompts, WindowPrompt
from storytool.sentences import split_sentences
from storytool_train.corpus import Ending, Revision
from storytool_train.labels import LabelledWindow, label_windows


@dataclass(frozen=True)
class Rewriting:
    """A `seed` varies the freedom at which the customizer's skeletons are drawn."""

    labelled: LabelledWindow
    prompt: WindowPrompt
    seed: int | None

    @classmethod
    def of(cls, labelled: LabelledWindow, prompts: Prompts, seed: int | None) -> "Rewriting":
        return cls(labelled, prompts.window(labelled.window), seed)

    @property
    def tokens(self) -> list[int]:
        return self.prompt.tokens


@dataclass(frozen=True)
class Continuing:
    tokens: list[int]
    answer: list[int]

    @classmethod
    def of(cls, row: Ending, prompts: Prompts) -> "Continuing":
        return cls(prompts.ending(split_sentences(row.story)), prompts.answer(row.ending))


Example = Rewriting | Continuing


def dev_examples(rows: Iterable[Revision | Ending], prompts: Prompts) -> list[Example]:
    examples: list[Example] = []
    for row in rows:
        if isinstance(row, Ending):
            examples.append(Continuing.of(row, prompts))
        else:
            examples += [Rewriting.of(labelled, prompts, None) for labelled in label_windows(row)]
    return examples


def split_passes(examples: Iterable[Example], tokens: int) -> Iterator[Sequence[Example]]:
    """Parts of at most this many prompt tokens, or of one example."""
    part: list[Example] = []
    for example in examples:
        if part and sum(len(one.tokens) for one in [*part, example]) > tokens:
            yield part
            part = []
        part.append(example)
    yield part
