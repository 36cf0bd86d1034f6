"""A scripted API that needs no torch. Run as a program, it is `storytool` with that API.

With STALL=load the models never finish loading; with STALL=rewrite the first rewrite hangs after
one sentence.
"""

import os
import threading

from storytool import api
from storytool.draft import mark_draft
from storytool.results import AffectedSentence, Rewrite, Skeleton, describe_ending
from storytool.sketch import blank_out
from storytool.story import Edit, apply_edits

SWAPS = {"puppy": ["parrot"], "barked": ["squawked", "screeched"], "leash": ["perch", "cage"]}
ENDINGS = ["all was well.", "the phone rang."]


def _stall(place):
    if os.environ.get("STALL") == place:
        del os.environ["STALL"]
        threading.Event().wait()


def _blanks(story, keep, blank, freedom):
    going = ({*SWAPS} if freedom else set()) - {*keep} | {*blank}
    for sentence in mark_draft(story):
        if words := [word for word in sentence.words if word.text in going and not word.locked]:
            yield sentence, words


def _edits(words, take):
    wordings = (SWAPS.get(word.text, ["something"]) for word in words)
    return [
        Edit.at(word.start, word.text, new[take % len(new)])
        for word, new in zip(words, wordings, strict=True)
    ]


def skeleton(story, *, keep, blank, freedom, model, device, progress):
    sentences = []
    for sentence, words in _blanks(story, keep, blank, freedom):
        text = blank_out(story.draft[: sentence.end], words)[sentence.start :]
        sentences.append(AffectedSentence(sentence.start, sentence.end, " ".join(text.split())))
    return Skeleton(None, "", [], sentences)


def rewrite(story, *, keep, blank, freedom, n, seed, effort, model, device, progress):
    best, other = [], []
    for _, words in _blanks(story, keep, blank, freedom):
        best += _edits(words, 0)
        other += _edits(words, 1)
        progress.edited(_edits(words, 0))
        _stall("rewrite")
    text = apply_edits(story.draft, best)
    alternatives = [story.ending(apply_edits(story.draft, other))][: n - 1]
    return Rewrite(None, text, story.ending(text), best, alternatives)


def end(story, *, sentences, start, n, seed, effort, model, device, progress):
    additions = [f" {start or 'Then'} {one}" * sentences for one in ENDINGS]
    return describe_ending(None, story, additions[:n])


def preload(*, model, device, progress):
    _stall("load")


def install(set_attribute=setattr):
    for function in skeleton, rewrite, end, preload:
        set_attribute(api, function.__name__, function)


if __name__ == "__main__":
    from storytool.cli.main import main

    install()
    main(prog_name="storytool")
