"""The public API, and the way of one story through it."""

from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike, fspath
from threading import Lock
from typing import Any

from storytool.alternatives import find_alternatives
from storytool.customize import customize
from storytool.draft import mark_draft
from storytool.endings import addition, choose_endings
from storytool.errors import InputError
from storytool.locate import locate_replacements, story_since
from storytool.models.interfaces import Models, Search
from storytool.plot import CLOSING_WORDS, OPENING_WORDS, Plot
from storytool.progress import Progress, follows_edits
from storytool.read import plot_from_record, story_from_record
from storytool.results import Ending, Rewrite, Skeleton, describe_ending, describe_skeleton
from storytool.sentences import MAX_SENTENCE_WORDS, Sentence, split_sentences
from storytool.settings import (
    DEFAULT_FREEDOM,
    DEVICES,
    EFFORTS,
    MAX_ENDING_SENTENCES,
    MAX_RESULTS,
)
from storytool.sketch import Steering
from storytool.splice import splice, with_changes
from storytool.story import Story, apply_edits, check_length
from storytool.words import plain, split_words

StoryInput = Story | Mapping[str, Any] | str

_loading = Lock()


def rewrite(
    story: StoryInput,
    *,
    replace: Mapping[str, str] | None = None,
    everywhere: bool = False,
    since: str | None = None,
    keep: str | Sequence[str] = (),
    blank: str | Sequence[str] = (),
    freedom: float = DEFAULT_FREEDOM,
    n: int = 1,
    effort: str = "normal",
    seed: int = 0,
    model: str | PathLike[str] = "default",
    device: str = "auto",
    progress: Progress | None = None,
) -> Rewrite:
    """Rewrite what follows a change, with the fewest edits.

    `story` is a dict with the fields of the JSON input, or prose. For prose, name the change with
    `replace`, a dict from old text to new, or give the earlier text as `since`. The other
    arguments are the command's options; `everywhere` is `--all`.
    """
    _check_search(n, effort)
    story, progress = _as_story(story, replace, everywhere, since), progress or Progress()
    steering = _steer(story, keep, blank, freedom)
    attempt = partial(customize, steering, _load(model, device, progress), progress)

    def tell(sentence: Sentence, wording: str) -> None:
        if follows_edits(progress):
            progress.edited(splice(story, [(sentence, wording)]))

    best = attempt(Search(wide=effort == "high", seed=seed), on_wording=tell)
    edits = splice(story, best.wordings)
    text = apply_edits(story.draft, edits)
    alternatives = [
        story.ending(apply_edits(story.draft, splice(story, other.wordings)))
        for other in find_alternatives(best, attempt, count=n - 1, seed=seed)
    ]
    return Rewrite(story.id, text, story.ending(text), with_changes(story, edits), alternatives)


def skeleton(
    story: StoryInput,
    *,
    replace: Mapping[str, str] | None = None,
    everywhere: bool = False,
    since: str | None = None,
    keep: str | Sequence[str] = (),
    blank: str | Sequence[str] = (),
    freedom: float = DEFAULT_FREEDOM,
    model: str | PathLike[str] = "default",
    device: str = "auto",
    progress: Progress | None = None,
) -> Skeleton:
    """Find the words that depend on a change. The arguments are those of `rewrite`."""
    story, progress = _as_story(story, replace, everywhere, since), progress or Progress()
    steering = _steer(story, keep, blank, freedom)
    models = _load(model, device, progress)
    sketched = customize(steering, models, progress, Search(), sketch_only=True)
    return describe_skeleton(story, sketched.sketches)


def end(
    story: Mapping[str, Any] | str,
    *,
    n: int = 1,
    sentences: int = 1,
    start: str = "",
    effort: str = "normal",
    seed: int = 0,
    model: str | PathLike[str] = "default",
    device: str = "auto",
    progress: Progress | None = None,
) -> Ending:
    """Write an ending for prose, or for a dict with `text` or `plot`.

    The other arguments are the command's options.
    """
    _check_search(n, effort)
    if not 1 <= sentences <= MAX_ENDING_SENTENCES:
        raise InputError(f"sentences must be from 1 to {MAX_ENDING_SENTENCES}.")
    story_id, text = (None, story) if isinstance(story, str) else plot_from_record(story)
    _check_texts(text, start)
    if len(split_words(start)) > MAX_SENTENCE_WORDS:
        raise InputError(f"--start is over the limit of {MAX_SENTENCE_WORDS} words. Shorten it.")
    if not any(map(str.isalnum, text)) or not any(split_sentences(text)):
        raise InputError("The story is empty. Give it at least a few words to end.")
    plot, progress = Plot.of(text, sentences=sentences, start=plain(start)), progress or Progress()
    if None in plot.context:
        progress.note(
            f"The story is long, so its ending follows from about its first {OPENING_WORDS} "
            f"and last {CLOSING_WORDS} words."
        )
    ender = _load(model, device, progress).ender
    endings = choose_endings(plot, ender, n=n, progress=progress, effort=effort, seed=seed)
    return describe_ending(story_id, text, [addition(text, plot, one) for one in endings])


def preload(
    *,
    model: str | PathLike[str] = "default",
    device: str = "auto",
    progress: Progress | None = None,
) -> None:
    """Load the models ahead of their first use. Another thread may be doing the same."""
    _load(model, device, progress or Progress())


def count_passes(*, model: str, device: str, progress: Progress) -> int | None:
    """How many passes this process has made over the backbone, if the model has one."""
    backbone = getattr(_load(model, device, progress).sketcher, "backbone", None)
    return getattr(backbone, "passes", None)


def _as_story(
    story: StoryInput, replace: Mapping[str, str] | None, everywhere: bool, since: str | None
) -> Story:
    if not isinstance(story, str):
        if replace or since is not None:
            raise InputError("replace and since are for prose. Pass the story as a string.")
        return story if isinstance(story, Story) else story_from_record(story)
    if replace and since is None:
        return Story(story, locate_replacements(story, replace.items(), everywhere=everywhere))
    if since is not None and not replace:
        return story_since(since, story)
    raise InputError("Name the change to prose with one of replace={OLD: NEW} and since=EARLIER.")


def _steer(
    story: Story, keep: str | Sequence[str], blank: str | Sequence[str], freedom: float
) -> Steering:
    if not 0 <= freedom <= 1:
        raise InputError("freedom must be from 0 to 1.")
    _check_texts(story.text, story.draft)
    keep, blank = ([one] if isinstance(one, str) else one for one in (keep, blank))
    return Steering(list(mark_draft(story)), keep=keep, blank=blank, freedom=freedom)


def _check_search(n: int, effort: str) -> None:
    if not 1 <= n <= MAX_RESULTS:
        raise InputError(f"n must be from 1 to {MAX_RESULTS}.")
    if effort not in EFFORTS:
        raise InputError(f"effort must be one of {', '.join(EFFORTS)}.")


def _check_texts(*texts: str) -> None:
    check_length(max(map(len, texts)))
    try:
        "".join(texts).encode()
    except UnicodeEncodeError as error:
        broken = ascii(error.object[error.start])
        raise InputError(
            f"The text holds {broken}, which is not a character. Remove it."
        ) from error


def _load(model: str | PathLike[str] | Models, device: str, progress: Progress) -> Models:
    if isinstance(model, Models):
        return model  # an evaluation has put these together
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}.")
    # Imported last, so that bad input is refused before torch has to load.
    from storytool.models.load import load_models

    with _loading:
        return load_models(fspath(model), device, progress)
