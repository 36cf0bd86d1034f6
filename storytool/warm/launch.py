"""Find the warm process, and start, replace or stop it."""

import socket
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count
from threading import Thread
from typing import NamedTuple

from storytool.errors import StorytoolError
from storytool.progress import Progress
from storytool.warm.identity import environment
from storytool.warm.place import Place, Unavailable
from storytool.warm.wire import Channel, Lost

PROGRAM = [sys.executable, "-P", "-m", "storytool.warm.server"]
_GREETING_SECONDS = 30
_PAUSE_SECONDS, _QUIET_PAUSES = 0.05, 60


class Greeted(NamedTuple):
    """The greeting, "leave" and "stop" pass between versions, and so must never change."""

    channel: Channel
    identity: str
    pid: int


def reach(identity: str, progress: Progress) -> Channel:
    """A channel to a process of this identity. One of another first finishes its work and goes."""
    try:
        place = Place.here()
        place.make()
        pauses = count()
        while True:
            if found := _greet(place) or _start(place, identity):
                if found.identity == identity:
                    return found.channel
                with found.channel as channel, suppress(Lost):
                    channel.send("leave")
            if next(pauses) == _QUIET_PAUSES:
                progress.note(
                    "Waiting for another storytool, which has other models or settings. "
                    "--no-warm would run beside it."
                )
            progress.check()
            time.sleep(_PAUSE_SECONDS)
    except OSError as error:
        raise Unavailable from error


def touch() -> int | None:
    """The id of the warm process, if there is one. Its idle time begins anew."""
    with suppress(Unavailable, OSError):
        if found := _greet(Place.here()):
            with found.channel:
                return found.pid
    return None


def stop() -> bool:
    """Returns when the process has gone, and says whether there was one."""
    try:
        found = _greet(Place.here())
    except TimeoutError as error:
        raise StorytoolError(
            "The warm process does not answer. Kill it: it runs storytool.warm.server."
        ) from error
    except (Unavailable, OSError):
        return False
    if found:
        with found.channel as channel, suppress(Lost):
            channel.send("stop")
            channel.receive()
    return bool(found)


def _greet(place: Place) -> Greeted | None:
    place.check_private()
    try:
        return _hear(_connect(place))
    except (FileNotFoundError, ConnectionError, BlockingIOError):
        return None


def _start(place: Place, identity: str) -> Greeted | None:
    """None if a process holds the lock, as one does that is starting or leaving."""
    import fcntl
    import subprocess

    with place.lock.open("ab") as lock, socket.socket(socket.AF_UNIX) as listener:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        # The process inherits the lock and the socket, so clients can queue while it starts.
        place.socket.unlink(missing_ok=True)
        listener.bind(str(place.socket))
        place.socket.chmod(0o600)
        listener.listen()
        connection = _connect(place)
        inherited = listener.fileno(), lock.fileno()
        process = subprocess.Popen(
            [*PROGRAM, identity, *map(str, inherited)],
            pass_fds=inherited,
            env=environment(),
            cwd="/",
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    Thread(target=process.wait, daemon=True).start()
    if not (found := _hear(connection)):
        raise Unavailable
    return found


def _connect(place: Place) -> socket.socket:
    with ExitStack() as unless_connected:
        connection = unless_connected.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(_GREETING_SECONDS)
        connection.connect(str(place.socket))
        unless_connected.pop_all()
    return connection


def _hear(connection: socket.socket) -> Greeted | None:
    with ExitStack() as unless_greeted, suppress(Lost):
        channel = unless_greeted.enter_context(Channel(connection))
        if not channel.stirs(within=_GREETING_SECONDS):
            raise TimeoutError
        found = Greeted(channel, *channel.receive())
        unless_greeted.pop_all()
        return found
    return None
