"""Refuse text that is plainly not English. When in doubt, it is English."""

import re
from functools import cache
from threading import Lock
from typing import Any

from storytool.errors import InputError

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
# Less evidence than this, in UTF-8, proves nothing. Bytes, as a Chinese letter says more than ours.
_FEWEST_BYTES = 50
_SAMPLES, _SAMPLE_CHARACTERS = 10, 400
_LEAST_CHANCE = 1e-4

_loading = Lock()


def refuse_other_languages(text: str, name: str) -> None:
    """One English passage is enough: a story may quote another language at length."""
    step = max(_SAMPLE_CHARACTERS, len(text) // _SAMPLES)
    guess = None
    for start in range(0, len(text), step):
        # Names are in any language, and a refrain should count once.
        words = _WORD.findall(text[start : start + _SAMPLE_CHARACTERS])
        evidence = " ".join(dict.fromkeys(word for word in words if not word[0].isupper()))
        if len(evidence.encode()) >= _FEWEST_BYTES:
            with _loading:
                identifier = _identifier()
            ranked = identifier.rank(evidence)
            if dict(ranked)["en"] >= _LEAST_CHANCE:
                return
            guess = guess or ranked[0][0]
    if guess:
        raise InputError(
            f'{name} is not in English (its language code seems to be "{guess}"). '
            "storytool reads only English: translate it first."
        )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
