"""Bound the words that the models hold at once, however many stories are under way."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from storytool.progress import CHECK_SECONDS, Progress


class Room:
    """First come, first served. Work that is larger than the room has it alone."""

    def __init__(self, words: int) -> None:
        self._words = self._free = words
        self._queue: deque[object] = deque()
        self._changed = Condition()

    @contextmanager
    def taken(self, words: int, progress: Progress) -> Iterator[None]:
        words, ticket, taken = min(words, self._words), object(), 0

        def fits() -> bool:
            return self._queue[0] is ticket and words <= self._free

        try:
            with self._changed:
                self._queue.append(ticket)
                try:
                    while not self._changed.wait_for(fits, CHECK_SECONDS):
                        progress.check()
                    self._free, taken = self._free - words, words
                finally:
                    self._queue.remove(ticket)
                    self._changed.notify_all()
            yield
        finally:
            with self._changed:
                self._free += taken
                self._changed.notify_all()


# One full window, or eight short stories: a word takes over a megabyte while it is rewritten.
ROOM = Room(words=520)
