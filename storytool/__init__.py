"""Change one sentence, and the rest of the story follows, with the fewest edits."""

from typing import TYPE_CHECKING, Any

from storytool.errors import InputError, ModelError, StorytoolError
from storytool.progress import Progress

if TYPE_CHECKING:
    from storytool.api import end, rewrite, skeleton

__version__ = "0.3.0"
__all__ = ["InputError", "ModelError", "Progress", "StorytoolError", "end", "rewrite", "skeleton"]


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that `--help` and usage errors are instant.
    if name not in __all__:
        raise AttributeError(f"module 'storytool' has no attribute {name!r}")
    from storytool import api

    return getattr(api, name)
