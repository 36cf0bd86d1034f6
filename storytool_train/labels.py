"""Turn a revision into what the models learn from: windows, causal labels and new sentences."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from storytool.align import find_hunks, word_edits
from storytool.draft import mark_draft
from storytool.sentences import Sentence
from storytool.story import Edit, apply_edits
from storytool.windows import WINDOW_WORDS, Walk, Window
from storytool.words import plain, plain_words
from storytool_train.corpus import Revision


@dataclass(frozen=True)
class LabelledWindow:
    """For each sentence: its ideal wording, and which of its words are causal."""

    window: Window
    targets: list[str]
    causal: list[list[bool]]


def label_windows(
    revision: Revision, *, window_words: int = WINDOW_WORDS
) -> Iterator[LabelledWindow]:
    walk = Walk(mark_draft(revision.story), window_words=window_words)
    for window in walk:
        targets = [_target(one, revision.story.draft, revision.edits) for one in window.sentences]
        causal = list(map(causal_labels, window.sentences, targets))
        if any(sentence.editable for sentence in window.sentences):
            yield LabelledWindow(window, targets, causal)
        for position, labels in enumerate(causal):
            if any(labels):
                walk.revise(position, targets[position])


def half_mended(labelled: LabelledWindow, chance: random.Random) -> LabelledWindow:
    """The window as the critic meets it: mended up to a sentence, and that one perhaps in part."""
    sentences = list(labelled.window.sentences)
    broken = [
        index
        for index, (one, causal) in enumerate(zip(sentences, labelled.causal, strict=True))
        if any(causal) and labelled.targets[index] and not any(word.locked for word in one.words)
    ]
    mended = broken[: chance.randint(1, len(broken))] if broken else []
    for index in mended:
        text = sentences[index].text
        edits = word_edits(text, labelled.targets[index])
        if index == mended[-1] and len(edits) > 1 and chance.random() < 0.6:
            del edits[chance.randrange(len(edits))]
        sentences[index] = sentences[index].reworded(apply_edits(text, edits))
    window = replace(labelled.window, sentences=tuple(sentences))
    causal = list(map(causal_labels, sentences, labelled.targets))
    return LabelledWindow(window, labelled.targets, causal)


def causal_labels(sentence: Sentence, target: str) -> list[bool]:
    """Words outside the longest common subsequence, and a neighbour of each insertion."""
    words = sentence.words
    causal = [False] * len(words)
    for gone, _ in find_hunks([word.plain for word in words], plain_words(target)):
        sides = [
            i for i in (gone.start, gone.start - 1) if 0 <= i < len(words) and not words[i].locked
        ]
        neighbour = sorted(sides, key=lambda i: not words[i].text[0].isalnum())[:1]
        for index in gone or neighbour:
            causal[index] = not words[index].locked
    return causal


def outside_lcs(words: Sequence[str], other: Sequence[str]) -> list[bool]:
    """The paper's labels: for each word, whether the longest common subsequence lacks it."""
    gone = {index for hunk in find_hunks(words, other) for index in hunk.old}
    return [index in gone for index in range(len(words))]


def _target(sentence: Sentence, draft: str, edits: Sequence[Edit]) -> str:
    if not sentence.words:
        return ""
    start, end = sentence.start, sentence.end
    # An edit that spans sentences puts its new words in the first, and only deletes from the rest.
    inside = [
        replace(
            edit,
            start=max(edit.start - start, 0),
            end=edit.end - start,
            new=edit.new if edit.start >= start - 1 else "",
        )
        for edit in edits
        if (edit.start < end and edit.end > start) or start <= edit.start == edit.end <= end
    ]
    return plain(apply_edits(draft[start:end], inside))
