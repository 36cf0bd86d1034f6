"""An endless, repeatable stream of examples, drawn from several sources by their shares."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

from storytool_train.corpus import Ending, Revision, find_files, read_source
from storytool_train.recipe import Source


class Mixture:
    """No example of a source comes twice until all have come once."""

    def __init__(self, sources: Sequence[Source], folders: Sequence[Path], seed: int) -> None:
        self._shares = [source.share for source in sources]
        self._pools = []
        digest = hashlib.sha256()
        for source in sources:
            files = find_files(source, folders)
            self._pools.append(read_source(source, files, both_ways=True))
            for file in files:
                digest.update(file.read_bytes())
        self.digest = digest.hexdigest()[:16]
        self._random = random.Random(seed)
        self._unseen: list[list[Revision | Ending]] = [[] for _ in sources]
        self._drawn: list[Revision | Ending] = []

    @property
    def rows(self) -> list[Revision | Ending]:
        return [row for pool in self._pools for row in pool]

    def __getitem__(self, number: int) -> Revision | Ending:
        while len(self._drawn) <= number:
            (source,) = self._random.choices(range(len(self._pools)), self._shares)
            pool = self._pools[source]
            if not self._unseen[source]:
                self._unseen[source] = self._random.sample(pool, len(pool))
            self._drawn.append(self._unseen[source].pop())
        return self._drawn[number]
