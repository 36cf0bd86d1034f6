"""The draft's sentences, each marked with what the writer did to it."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from storytool.sentences import MAX_SENTENCE_WORDS, Sentence, split_sentences
from storytool.story import Edit, Story, apply_edits, invert_edits
from storytool.words import Word, plain, split_words


def mark_draft(story: Story) -> Iterator[Sentence]:
    """Lock the writer's new words and all before the first change, and note what stood there."""
    waiting = deque(map(_without_margins, invert_edits(story.changes)))
    seen: set[tuple[str, str]] = set()
    for sentence in split_sentences(story.draft):
        while waiting and waiting[0].end <= sentence.start:
            undo = waiting.popleft()
            if not undo.old and plain(undo.new):
                yield from _deleted(plain(undo.new))
        undos = []
        while waiting and waiting[0].start < sentence.end:
            undos.append(waiting.popleft())
        if undos and undos[-1].end > sentence.end:
            # The change runs on: its later sentences count as inserted.
            waiting.appendleft(replace(undos[-1], new=""))
        words = tuple(
            replace(word, locked=word.start < story.ending_start or _is_changed(word, undos))
            for word in sentence.words
        )
        # A name replaced throughout is news only the first time.
        news = {(undo.old, undo.new) for undo in undos} - seen
        seen |= news
        was = _undone(story.draft, sentence, undos) if news else None
        if was and len(split_words(was)) > MAX_SENTENCE_WORDS:
            # So much went that no window could hold it as one sentence's past.
            yield from _deleted(was)
            was = ""
        yield replace(sentence, words=words, was=was)


def _deleted(text: str) -> Iterator[Sentence]:
    return (Sentence((), was=sentence.text) for sentence in split_sentences(text))


def _without_margins(undo: Edit) -> Edit:
    """Space around new words belongs to no sentence."""
    if not undo.old.strip():
        return Edit.at(undo.start, "", undo.new)
    lead = undo.old[: len(undo.old) - len(undo.old.lstrip())]
    return Edit.at(undo.start + len(lead), undo.old.strip(), undo.new.strip())


def _is_changed(word: Word, undos: Sequence[Edit]) -> bool:
    # A deletion locks its neighbours, so that no edit can reach across it.
    return any(
        word.start < undo.end and undo.start < word.end
        if undo.old
        else word.start - 1 <= undo.start <= word.end + 1
        for undo in undos
    )


def _undone(draft: str, sentence: Sentence, undos: Sequence[Edit]) -> str:
    inside = [
        replace(undo, start=max(undo.start - sentence.start, 0), end=undo.end - sentence.start)
        for undo in undos
    ]
    return plain(apply_edits(draft[sentence.start : sentence.end], inside))
