"""Splice: put new wordings into the draft as the smallest edits, in the draft's own style."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from storytool.align import hunk_edit, hunks_around_locks
from storytool.sentences import Sentence
from storytool.story import Edit, Story, invert_edits
from storytool.words import split_words

_OPENING = re.compile(r"(?<![^\s(\[—*_\"'“‘])[\"'](?=[\w\"'*_])")


def splice(story: Story, wordings: Iterable[tuple[Sentence, str]]) -> list[Edit]:
    """The edits of the draft that give these sentences, in order, their new wordings."""
    draft = story.draft
    styled = quote_style(draft)
    changed = [(undo.start, undo.end) for undo in invert_edits(story.changes)]
    edits: list[Edit] = []
    for sentence, wording in wordings:
        if wording:
            edits += _sentence_edits(draft, sentence, styled(wording))
            continue
        start = sentence.start
        floor = max((end for _, end in changed if end <= start), default=0)
        ceiling = min((begin for begin, _ in changed if begin >= sentence.end), default=len(draft))
        last = edits[-1] if edits else None
        if last and not last.new and floor <= last.start and not draft[last.end : start].strip():
            edits.pop()  # neighbours go together, or both would take the space between
            start = last.end - len(last.old.lstrip())
        gone = deletion(draft, start, sentence.end)
        start, end = max(gone.start, floor, edits[-1].end if edits else 0), min(gone.end, ceiling)
        edits.append(Edit(start, end, draft[start:end], ""))
    return edits


def with_changes(story: Story, edits: Iterable[Edit]) -> list[Edit]:
    """Edits of the draft as edits of the input, the writer's changes among them."""
    edits = list(edits)
    if story.changes_made:
        return edits
    in_draft = [*invert_edits(story.changes), *edits]
    in_input = [*story.changes, *story.in_input(edits)]
    order = sorted(range(len(in_draft)), key=lambda i: (in_draft[i].start, in_draft[i].end))
    return [in_input[i] for i in order if in_input[i].old != in_input[i].new]


def deletion(text: str, start: int, end: int) -> Edit:
    """Delete a span together with the lesser of the spaces beside it, so that no gap is left."""
    left, right = start, end
    while left and text[left - 1].isspace():
        left -= 1
    while right < len(text) and text[right].isspace():
        right += 1
    before, after = text[left:start], text[end:right]
    if text[start:end] != text[start:end].strip():
        pass  # the span already has its space
    elif not left:
        end = right
    elif right == len(text) or (before and not after and not text[end].isalnum()):
        start = left
    elif before and after:
        start, end = (left, end) if before.count("\n") <= after.count("\n") else (start, right)
    return Edit(start, end, text[start:end], "")


def _sentence_edits(draft: str, sentence: Sentence, wording: str) -> list[Edit]:
    words = split_words(wording)
    hunks = hunks_around_locks(sentence.words, [word.plain for word in words])
    assert hunks is not None, "a wording that lost a locked word is never chosen"
    return [hunk_edit(hunk, draft, sentence.words, wording, words) for hunk in hunks]


@lru_cache(maxsize=1)
def quote_style(draft: str) -> Callable[[str], str]:
    """A function that curls each kind of straight quote that the draft mostly curls."""
    forms = {'"': "“”", "'": "‘’"}
    curly = {mark: sum(map(draft.count, pair)) - draft.count(mark) for mark, pair in forms.items()}
    # A draft that never uses one kind is judged by the other.
    curls = {mark: pair for mark, pair in forms.items() if (curly[mark] or sum(curly.values())) > 0}

    def styled(wording: str) -> str:
        opened = _OPENING.sub(lambda quote: curls.get(quote[0], quote[0])[0], wording)
        return opened.translate({ord(mark): pair[1] for mark, pair in curls.items()})

    return styled
