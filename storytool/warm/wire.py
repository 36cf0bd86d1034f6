"""Messages between a command and the warm process: each a length, then that many bytes of JSON."""

import json
import select
import socket
from dataclasses import fields, is_dataclass
from threading import Lock
from typing import Any, Self

from storytool.results import AffectedSentence, Ending, Rewrite, Skeleton, SkeletonWord
from storytool.story import Edit, Story

_LENGTH_BYTES = 4
# Nothing but these, and JSON's own values, can be made from a message.
_CLASSES = {
    kind.__name__: kind
    for kind in (Story, Edit, Rewrite, Skeleton, SkeletonWord, AffectedSentence, Ending)
}


class Lost(Exception):
    """The other side has gone. It is no OSError, so that it cannot pass for a failed file."""


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._sending = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def send(self, *message: Any) -> None:
        # Half a surrogate pair must arrive as it is, to be refused as it would be here.
        text = json.dumps(_pack(list(message)), ensure_ascii=False)
        content = text.encode(errors="surrogatepass")
        try:
            with self._sending:
                self.connection.sendall(len(content).to_bytes(_LENGTH_BYTES) + content)
        except OSError as error:
            raise Lost from error

    def receive(self) -> list[Any]:
        content = self._read(int.from_bytes(self._read(_LENGTH_BYTES)))
        return _unpack(json.loads(content.decode(errors="surrogatepass")))

    def stirs(self, within: float) -> bool:
        """Whether a message, or the end, comes within so many seconds."""
        watch = select.poll()
        watch.register(self.connection, select.POLLIN)
        return bool(watch.poll(1000 * within))

    def _read(self, size: int) -> bytearray:
        content = bytearray()
        try:
            while len(content) < size and (piece := self.connection.recv(size - len(content))):
                content += piece
        except OSError as error:
            raise Lost from error
        if len(content) < size:
            raise Lost
        return content


def _pack(value: Any) -> Any:
    """Each object has one key, its kind. So a dict in a story's id cannot pass for a class."""
    if is_dataclass(value):
        return {type(value).__name__: [_pack(getattr(value, one.name)) for one in fields(value)]}
    if isinstance(value, dict):
        return {"dict": [[key, _pack(one)] for key, one in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": list(map(_pack, value))}
    return list(map(_pack, value)) if isinstance(value, list) else value


def _unpack(value: Any) -> Any:
    if not isinstance(value, dict):
        return list(map(_unpack, value)) if isinstance(value, list) else value
    ((kind, parts),) = value.items()
    if kind == "dict":
        return {key: _unpack(one) for key, one in parts}
    return tuple(map(_unpack, parts)) if kind == "tuple" else _CLASSES[kind](*map(_unpack, parts))
