"""Defaults, limits and the user's folders. Cheap to import, so that `--help` can use it."""

import os
from pathlib import Path
from typing import Literal

DEFAULT_FREEDOM = 0.75
DEVICES = ("auto", "cuda", "cpu")
EFFORTS = ("normal", "high")
# How long the warm process waits for more work.
IDLE_SECONDS = 300

# Input past these limits is refused at once. Each is far above real use.
MAX_INPUT_BYTES = 64_000_000
MAX_UNPACKED_BYTES = 128_000_000
MAX_STORY_CHARACTERS = 3_000_000
MAX_RESULTS = 20
MAX_ENDING_SENTENCES = 20


def user_folder(kind: Literal["cache", "config", "state"]) -> Path:
    if home := os.environ.get("STORYTOOL_HOME"):
        return Path(home).expanduser() / ("" if kind == "config" else kind)
    import platformdirs

    return getattr(platformdirs.PlatformDirs("storytool", appauthor=False), f"user_{kind}_path")
