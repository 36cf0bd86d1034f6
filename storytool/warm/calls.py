"""What a command can ask for. The same function answers, whichever process it is in."""

from collections.abc import Mapping, Sequence
from typing import Any

from storytool.language import refuse_other_languages
from storytool.progress import Progress

LANGUAGE = "language"


def perform(
    call: str, arguments: Sequence[Any], options: Mapping[str, Any], progress: Progress
) -> Any:
    """`call` is LANGUAGE, or the name of a function of the API."""
    if call == LANGUAGE:
        return refuse_other_languages(*arguments)
    from storytool import api

    return getattr(api, call)(*arguments, **options, progress=progress)
