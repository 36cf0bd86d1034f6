"""The API as the commands call it: in the warm process if that can be, and else in this one."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from storytool.errors import InputError, ModelError, StorytoolError
from storytool.models.manifest import find_trained, shipped_names
from storytool.progress import CHECK_SECONDS, Progress, follows_edits
from storytool.results import Ending, Rewrite, Skeleton
from storytool.settings import IDLE_SECONDS
from storytool.story import Edit, Story
from storytool.warm import launch
from storytool.warm.calls import LANGUAGE, perform
from storytool.warm.identity import identity
from storytool.warm.place import Unavailable
from storytool.warm.wire import Lost

# A process that dies gets one successor, which all its clients share.
_TRIES = 2
_ERRORS = {kind.__name__: kind for kind in (InputError, ModelError)}


class Client:
    """Threads may share one. `options` are the API's arguments."""

    def __init__(self, *, model: str, device: str, warm: bool) -> None:
        self._model, self._device = model, device
        self._warm_model: Path | None = None
        try:
            folder = find_trained(model)
        except ModelError:
            return  # the API will say so, and a slip of the keys has cost no warm process
        self._model = model if model in shipped_names() else str(folder)
        self._warm_model = folder if warm else None

    def refuse_other_languages(self, text: str, name: str, progress: Progress) -> None:
        self.call(LANGUAGE, text, name, progress=progress)

    def rewrite(self, story: Story, **options: Any) -> Rewrite:
        return self.call("rewrite", story, **options)

    def skeleton(self, story: Story, **options: Any) -> Skeleton:
        return self.call("skeleton", story, **options)

    def end(self, story: Mapping[str, Any] | str, **options: Any) -> Ending:
        return self.call("end", story, **options)

    def keep_warm(self) -> None:
        """For a thread of its own, while a writer may ask for more at any moment."""
        while self._warm_model:
            time.sleep(IDLE_SECONDS / 3)
            launch.touch()

    def call(self, name: str, *arguments: Any, progress: Progress, **options: Any) -> Any:
        request = name, arguments, options | {"model": self._model, "device": self._device}
        if not (model := self._warm_model):
            return perform(*request, progress)
        once = _Once(progress)
        try:
            for _ in range(_TRIES):
                try:
                    return _ask(identity(model, self._device), request, once)
                except Lost:
                    progress.check()
        except Unavailable as reason:
            if reason.args:
                progress.note(str(reason))
        self._warm_model = None
        return perform(*request, once)


class _Once(Progress):
    """A call that is made again says the same things again, and the listener must not hear them."""

    def __init__(self, listener: Progress) -> None:
        self.listener = listener
        self._heard: set[str | tuple[Edit, ...]] = set()

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        self.listener.update(task, done, total, in_bytes=in_bytes)

    def note(self, message: str) -> None:
        if self._is_new(message):
            self.listener.note(message)

    def edited(self, edits: list[Edit]) -> None:
        if self._is_new(tuple(edits)):
            self.listener.edited(edits)

    def check(self) -> None:
        self.listener.check()

    def _is_new(self, news: str | tuple[Edit, ...]) -> bool:
        known = news in self._heard
        self._heard.add(news)
        return not known


def _ask(identity: str, request: Sequence[Any], progress: _Once) -> Any:
    """However this ends, the channel closes, and that stops the work."""
    with launch.reach(identity, progress) as channel:
        channel.send("call", *request, follows_edits(progress.listener))
        while True:
            progress.check()
            if not channel.stirs(within=CHECK_SECONDS):
                continue
            match channel.receive():
                case "update", task, done, total, in_bytes:
                    progress.update(task, done, total, in_bytes=in_bytes)
                case "note", message:
                    progress.note(message)
                case "edited", edits:
                    progress.edited(edits)
                case "error", kind, message:
                    raise _ERRORS.get(kind, StorytoolError)(message)
                case "result", result:
                    return result
