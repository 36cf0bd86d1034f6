"""A recipe's data: an endless, repeatable stream drawn from its sources, and its dev set."""

import hashlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path

from storytool_train.corpus import Ending, Revision, find_files, read_source
from storytool_train.held_out import HeldOut
from storytool_train.recipe import Recipe, Source
from storytool_train.rows import BadRows, Row, matching_files


class Mixture:
    """No example of a source comes twice until all have come once.

    `admit` sees every example, and raises InputError at one that the model cannot take.
    """

    def __init__(
        self,
        recipe: Recipe,
        folders: Sequence[Path],
        admit: Callable[[Revision | Ending], None] = lambda _: None,
    ) -> None:
        held_out = HeldOut(
            [one for glob in recipe.held_out for one in matching_files(glob, folders)]
        )
        digest, faults = hashlib.sha256(), []

        def read(source: Source, *, training: bool) -> list[Revision | Ending]:
            def check(row: Row, example: Revision | Ending) -> None:
                if training:
                    held_out.refuse(row, example)
                admit(example)

            files = find_files(source, folders)
            for file in files if training else ():
                digest.update(file.read_bytes())
            try:
                return read_source(source, files, both_ways=training, check=check)
            except BadRows as error:
                faults.extend(error.faults)
                return []

        self._pools = [read(source, training=True) for source in recipe.train]
        self.dev = [row for source in recipe.dev for row in read(source, training=False)]
        if faults:
            raise BadRows(faults)
        self.digest = digest.hexdigest()[:16]
        self._shares = [source.share for source in recipe.train]
        self._random = random.Random(recipe.seed)
        self._unseen: list[list[Revision | Ending]] = [[] for _ in recipe.train]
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
