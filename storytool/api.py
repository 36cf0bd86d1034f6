"""The public API, and the way of one story through it."""

import random
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from storytool.customize import Candidate, customize
from storytool.draft import mark_draft
from storytool.errors import InputError
from storytool.locate import locate_replacements, story_since
from storytool.models.interfaces import Models
from storytool.progress import Progress
from storytool.read import story_from_record
from storytool.results import Rewrite, Skeleton, describe_skeleton
from storytool.settings import DEFAULT_FREEDOM, DEVICES, MAX_RESULTS, MAX_STORY_CHARACTERS
from storytool.sketch import Steering
from storytool.splice import splice, with_changes
from storytool.story import Edit, Story, apply_edits
from storytool.words import folded_words

StoryInput = Story | Mapping[str, Any] | str

# A sample often repeats an earlier result, so each alternative gets this many tries.
_TRIES = 3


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
    if not 1 <= n <= MAX_RESULTS:
        raise InputError(f"n must be from 1 to {MAX_RESULTS}.")
    story, progress = _as_story(story, replace, everywhere, since), progress or Progress()
    steering = _steer(story, keep, blank, freedom)
    models = _load(model, device, progress)

    def revised(candidate: Candidate) -> tuple[str, list[Edit]]:
        edits = splice(story, candidate.wordings)
        return apply_edits(story.draft, edits), edits

    best = customize(steering, models, progress)
    text, edits = revised(best)
    seen, others, chance = {tuple(folded_words(text))}, [], random.Random(seed)
    for _ in range(_TRIES * (n - 1) if any(any(one.blanks) for one in best.sketches) else 0):
        other = customize(steering, models, progress, chance=chance)
        other_text, _ = revised(other)
        if (words := tuple(folded_words(other_text))) not in seen and other.wordings:
            seen.add(words)
            others.append((other.log_probability, story.ending(other_text)))
        if len(others) == n - 1:
            break
    alternatives = [ending for _, ending in sorted(others, reverse=True)]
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
    sketches = customize(
        steering, _load(model, device, progress), progress, sketch_only=True
    ).sketches
    return describe_skeleton(story, sketches)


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
    if max(len(story.text), len(story.draft)) > MAX_STORY_CHARACTERS:
        raise InputError(
            f"The story is over the limit of {MAX_STORY_CHARACTERS:,} characters. Split it up."
        )
    try:
        (story.text + story.draft).encode()
    except UnicodeEncodeError as error:
        broken = ascii(error.object[error.start])
        raise InputError(
            f"The text holds {broken}, which is not a character. Remove it."
        ) from error
    keep, blank = ([one] if isinstance(one, str) else one for one in (keep, blank))
    return Steering(list(mark_draft(story)), keep=keep, blank=blank, freedom=freedom)


def _load(model: str | PathLike[str], device: str, progress: Progress) -> Models:
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}.")
    # Imported last, so that bad input is refused before torch has to load.
    from storytool.models.load import load_models

    return load_models(fspath(model), device, progress)
