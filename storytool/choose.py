"""Choose: which wordings of a sentence are fit to show, and what stands in when none is."""

from collections.abc import Sequence

from storytool.align import hunks_around_locks
from storytool.sketch import BLANK, Sketch
from storytool.splice import deletion
from storytool.windows import Window
from storytool.words import Word, find_phrase, plain, plain_words, split_words


def why_unfit(wording: str, sketch: Sketch, window: Window) -> str | None:
    """An empty wording drops the sentence."""
    old = sketch.sentence.text
    if banned_words(wording, sketch):
        return "a blanked word is back"
    if wording == old:
        return None
    if hunks_around_locks(sketch.sentence.words, plain_words(wording)) is None:
        return "a kept word is gone"
    if _open_marks(wording) != _open_marks(old):
        return "a quotation mark or bracket has lost its partner"
    if not wording:
        return None
    if not any(map(str.isalnum, wording)) or (_has_stop(old) and not _has_stop(wording)):
        return "it is cut off"
    strange = {one for one in set(wording) - set(old) if not one.isprintable() or one == "\ufffd"}
    if strange or wording.count(BLANK) > old.count(BLANK):
        return "it has a stray mark"
    changed = (one for one in (*window.context, *window.sentences) if one and one.was is not None)
    if any(wording in (one.text, one.was) for one in changed):
        return "it repeats a changed sentence"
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
    text = sketch.sentence.text
    locks = [word.locked for word in sketch.sentence.words]
    while True:
        words = split_words(text)
        free = ["" if locked else word.folded for word, locked in zip(words, locks, strict=True)]
        found = [(at, at + len(one)) for one in sketch.banned for at in find_phrase(free, one)]
        if not found:
            return text if any(map(str.isalnum, text)) or any(locks) else ""
        first, stop = min(found)
        gone = deletion(text, words[first].start, words[stop - 1].end)
        # Words on both sides must not grow together.
        joins = (
            text[gone.start - 1 : gone.start].strip() and text[gone.end : gone.end + 1].isalnum()
        )
        text = plain(text[: gone.start] + " " * bool(joins) + text[gone.end :])
        del locks[first:stop]


def _has_stop(text: str) -> bool:
    return text.rstrip("\"')]*_ ").endswith((".", "!", "?", "…", "—"))


def _open_marks(text: str) -> tuple[int, ...]:
    words = plain_words(text)
    # An apostrophe after an s is likelier a possessive than a closing quote.
    singles = words.count("'") - text.count("s' ")
    paired = (singles, *(words.count(mark) for mark in '"*_`'))
    nested = (words.count(opening) - words.count(closing) for opening, closing in ("()", "[]"))
    return (*(count % 2 for count in paired), *nested)
