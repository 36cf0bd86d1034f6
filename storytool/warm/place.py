"""Where the warm process listens: in a folder that only this user can enter."""

import hashlib
import os
import socket
import stat
from dataclasses import dataclass
from pathlib import Path

from storytool.settings import user_folder

# The longest path that a socket can have on macOS; Linux allows 107.
_MOST_BYTES = 103


class Unavailable(Exception):
    """No warm process can be had. It has a message only if the user can mend that."""


@dataclass(frozen=True)
class Place:
    folder: Path

    @classmethod
    def here(cls) -> "Place":
        if not hasattr(socket, "AF_UNIX"):
            raise Unavailable
        state = user_folder("state").resolve()
        # A home may be shared by machines, or with root, and a process cannot be.
        owner = ascii((state, socket.gethostname(), os.getuid()))
        name = hashlib.sha256(owner.encode()).hexdigest()[:12]
        place = cls(state / f"warm-{name}")
        # Not TMPDIR, which may be as long, and may differ from one shell to the next.
        too_long = len(os.fsencode(place.socket)) > _MOST_BYTES
        return cls(Path("/tmp", f"storytool-{name}")) if too_long else place

    @property
    def socket(self) -> Path:
        return self.folder / "socket"

    @property
    def lock(self) -> Path:
        """The warm process holds this for as long as it lives."""
        return self.folder / "lock"

    def make(self) -> None:
        for folder in self.folder.parent, self.folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def check_private(self) -> None:
        """A socket that another user could have put there must not be sent a story."""
        found = self.folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
            raise Unavailable(
                f"{self.folder} is not yours alone, so no warm process is used. "
                "Delete it, or use --no-warm."
            )
