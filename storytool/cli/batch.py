"""Work on several stories at once, so that they share passes, and give their outcomes in order."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue
from threading import Thread
from typing import TypeVar

from storytool.errors import InputError
from storytool.read import Record

Result = TypeVar("Result")
Outcome = tuple[Record, Result | InputError]

IN_FLIGHT = 8
# More than are in flight, so that one slow story does not leave the others' places empty.
READ_AHEAD = 2 * IN_FLIGHT


def outcomes(
    work: Callable[[Record], Result], records: Iterator[Record], cancel: Callable[[], None]
) -> Generator[Outcome[Result], None, None]:
    """Close it when done. `cancel` must make the work that is under way end soon."""

    def attempt(record: Record) -> Outcome[Result]:
        try:
            return record, work(record)
        except InputError as error:
            return record, error

    # Singly until the models are loaded: if they cannot be, that fails once, and Ctrl-C is heard.
    for record, outcome in map(attempt, records):
        yield record, outcome
        if not isinstance(outcome, InputError):
            yield from _in_order(attempt, records, cancel)
            return


def _in_order(
    work: Callable[[Record], Result], records: Iterator[Record], cancel: Callable[[], None]
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(IN_FLIGHT)
    begun: Queue[Future[Result] | Exception | None] = Queue(READ_AHEAD)

    def read() -> None:
        try:
            for record in records:
                begun.put(pool.submit(work, record))
            begun.put(None)
        except Exception as error:
            begun.put(error)

    # In a thread, as a script may wait for an answer before it sends the next line.
    Thread(target=read, daemon=True).start()
    try:
        while (first := begun.get()) is not None:
            if isinstance(first, Exception):
                raise first
            yield first.result()
    finally:
        cancel()
        pool.shutdown(cancel_futures=True)
