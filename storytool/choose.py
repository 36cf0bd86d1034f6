"""Choose: which wordings of a sentence are fit to show, and what stands in when none is."""

from collections.abc import Sequence
from dataclasses import replace

from storytool.align import hunks_around_locks
from storytool.sentences import Sentence, has_stop
from storytool.sketch import BLANK, Sketch
from storytool.windows import Window
from storytool.words import Word, find_phrase, plain_words, split_words


def why_unfit(wording: str, sketch: Sketch, window: Window) -> str | None:
    """An empty wording drops the sentence."""
    old = sketch.sentence.text
    if banned_words(wording, sketch):
        return "a blanked word is back"
    if wording == old:
        return None
    if hunks_around_locks(sketch.sentence.words, plain_words(wording)) is None:
        return "a kept word is gone"
    if open_marks(wording) != open_marks(old):
        return "a quotation mark or bracket has lost its partner"
    if not wording:
        return None
    if not any(map(str.isalnum, wording)) or (has_stop(old) and not has_stop(wording)):
        return "it is cut off"
    if has_stray_mark(wording, old):
        return "it has a stray mark"
    if any(wording in (one.text, one.was) for one in (*window.context, *window.sentences) if one):
        return "it repeats another sentence"
    return None


def banned_words(wording: str, sketch: Sketch) -> Sequence[Word]:
    """The first banned phrase in `wording`, beyond any that the writer's own words hold."""
    words = split_words(wording)
    locked = [word.folded if word.locked else "" for word in sketch.sentence.words]
    found = []
    for phrase in sketch.banned:
        allowed = len(list(find_phrase(locked, phrase)))
        places = list(find_phrase([word.folded for word in words], phrase))[allowed:]
        found += [(place, place + len(phrase)) for place in places]
    return words[slice(*min(found))] if found else ()


def last_resort(sketch: Sketch) -> str:
    """The sentence as it was, less the words that the writer wants gone."""
    words = list(sketch.sentence.words)
    while True:
        free = ["" if word.locked else word.folded for word in words]
        found = [slice(at, at + len(one)) for one in sketch.banned for at in find_phrase(free, one)]
        if not found:
            break
        gone = min(found, key=lambda span: (span.start, span.stop))
        if gone.start and gone.stop < len(words) and words[gone.stop].text in ".,;:!?":
            words[gone.stop] = replace(words[gone.stop], start=words[gone.start - 1].end)
        del words[gone]
    worth_keeping = any(word.locked or word.text[0].isalnum() for word in words)
    return (
        Sentence(tuple(words)).text if worth_keeping or words == list(sketch.sentence.words) else ""
    )


def has_stray_mark(wording: str, old: str) -> bool:
    """A blank, a control character or half of a character, which `old` did not have."""
    strange = any(not one.isprintable() or one == "\ufffd" for one in set(wording) - set(old))
    return strange or wording.count(BLANK) > old.count(BLANK)


def open_marks(text: str) -> tuple[int, ...]:
    words = plain_words(text)
    # An apostrophe after an s is likelier a possessive than a closing quote.
    singles = words.count("'") - text.count("s' ")
    paired = (singles, *(words.count(mark) for mark in '"*_`'))
    nested = (words.count(opening) - words.count(closing) for opening, closing in ("()", "[]"))
    return (*(count % 2 for count in paired), *nested)
