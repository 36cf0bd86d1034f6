"""Other rewrites of a story, which really differ from the best one and from each other."""

import random
from collections import Counter
from collections.abc import Callable

from storytool.customize import Candidate
from storytool.models.interfaces import Search

# A try may repeat an earlier result, so each alternative gets this many.
TRIES = 3


def find_alternatives(
    best: Candidate, customize: Callable[[Search], Candidate], *, count: int, seed: int
) -> list[Candidate]:
    """Up to `count` of them, the best first."""
    if not count or not best.fills:
        return []
    search = Search(chance=random.Random(seed), used=Counter())
    found, latest = {best.gist: best}, best
    for _ in range(TRIES * count):
        search.used.update((sentence.start, fill.text) for sentence, fill in latest.fills)
        latest = customize(search)
        if latest.wordings:
            found.setdefault(latest.gist, latest)
        if len(found) > count:
            break
    return sorted(list(found.values())[1:], key=lambda other: -other.score)
