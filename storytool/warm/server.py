"""The warm process: a thread for each call, until it is idle, replaced or told to stop."""

import os
import resource
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Lock, Thread
from typing import Any, NoReturn

from storytool.errors import ModelError, StorytoolError
from storytool.progress import Progress
from storytool.settings import IDLE_SECONDS
from storytool.story import Edit
from storytool.warm.calls import LANGUAGE, perform
from storytool.warm.wire import Channel, Lost

_TICK_SECONDS = 1


class Relay(Progress):
    def __init__(self, channel: Channel, abandon_download: Callable[[], None]) -> None:
        self._channel, self._abandon_download = channel, abandon_download

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        try:
            self._channel.send("update", task, done, total, in_bytes)
        except Lost:
            if in_bytes:
                self._abandon_download()
            raise

    def note(self, message: str) -> None:
        self._channel.send("note", message)

    def check(self) -> None:
        # A client sends nothing after its call, so this can only be the end.
        if self._channel.stirs(within=0):
            raise Lost


class EditRelay(Relay):
    def edited(self, edits: list[Edit]) -> None:
        self._channel.send("edited", edits)


class Server:
    def __init__(self, identity: str, listener: socket.socket) -> None:
        self._identity, self._listener = identity, listener
        self._path = Path(listener.getsockname())
        self._file = self._path.stat()
        self._counting = Lock()
        self._clients, self._last_used = 0, time.monotonic()
        self._leaving = self._has_models = False

    def run(self) -> NoReturn:
        self._listener.settimeout(_TICK_SECONDS)
        while True:
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                self._count(0)
                continue
            self._count(+1)
            connection.settimeout(IDLE_SECONDS)  # a suspended client must not hold it for ever
            Thread(target=self._serve, args=(Channel(connection),), daemon=True).start()

    def _serve(self, channel: Channel) -> None:
        with channel:
            try:
                channel.send(self._identity, os.getpid())
                match channel.receive():
                    case ["stop"]:
                        self._exit()
                    case ["leave"]:
                        self._leaving = True
                    case "call", name, arguments, options, with_edits:
                        relay = (EditRelay if with_edits else Relay)(channel, self._exit_if_alone)
                        channel.send(*self._answer(name, arguments, options, relay))
            except Lost:
                pass
            except Exception:
                # Its state is now in doubt. If the fault comes again, the client will show it.
                self._leaving = True
            finally:
                self._count(-1)

    def _answer(self, name: str, arguments: Any, options: Any, relay: Relay) -> tuple[Any, ...]:
        try:
            result = perform(name, arguments, options, relay)
        except (StorytoolError, OSError) as error:
            # The cause may be inherited, like a limit on files, and must not outlive its cure.
            self._leaving |= isinstance(error, ModelError | OSError) and not self._has_models
            return "error", type(error).__name__, str(error)
        self._has_models |= name != LANGUAGE
        return "result", result

    def _count(self, change: int) -> None:
        with self._counting:
            self._clients += change
            if change:
                self._last_used = time.monotonic()
            idle = time.monotonic() - self._last_used > IDLE_SECONDS
            if not self._clients and (self._leaving or idle or not self._can_be_found()):
                self._exit()

    def _can_be_found(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(self._path.stat(), self._file)
        return False

    def _exit_if_alone(self) -> None:
        """A download may report from threads of its own, where raising does not stop it."""
        with self._counting:
            if self._clients == 1:
                self._exit()

    def _exit(self) -> NoReturn:
        with suppress(OSError):
            if self._can_be_found():
                self._path.unlink()
        os._exit(0)  # Python's own exit can hang on a thread that is inside torch


def serve(identity: str, listener: str, lock: str) -> NoReturn:
    """`listener` and `lock` are the numbers of inherited files."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would put stories on the disk
    for number in listener, lock:
        os.set_inheritable(int(number), False)
    Server(identity, socket.socket(fileno=int(listener))).run()


def _import_ahead() -> None:
    """While the first story's language is checked. Both need numpy, so it comes first, whole."""
    for name in "numpy", "storytool.models.load":
        import_module(name)


if __name__ == "__main__":
    Thread(target=_import_ahead, daemon=True).start()
    serve(*sys.argv[1:])
