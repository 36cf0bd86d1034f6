"""Defaults, limits and the user's folders. Cheap to import, so that `--help` can use it."""

import os
from pathlib import Path

DEFAULT_FREEDOM = 0.5
DEVICES = ("auto", "cuda", "cpu")

# Input past these limits is refused at once. Each is far above real use.
MAX_INPUT_BYTES = 64_000_000
MAX_STORY_CHARACTERS = 3_000_000
MAX_RESULTS = 20


def cache_folder() -> Path:
    if home := os.environ.get("STORYTOOL_HOME"):
        return Path(home).expanduser() / "cache"
    import platformdirs

    return platformdirs.user_cache_path("storytool", appauthor=False)
