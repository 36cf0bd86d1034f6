"""Score a model's endings, beside the baseline of repeating the plot's last sentence."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import storytool
from storytool.errors import StorytoolError
from storytool.progress import Progress
from storytool.read import plot_from_record
from storytool.sentences import split_sentences
from storytool.words import folded_words
from storytool_train.corpus import ending_from_row
from storytool_train.evaluation.overlap import overlap_scores, start_meteor
from storytool_train.evaluation.rewrites import Line, Scores
from storytool_train.evaluation.similarity import Encoder, similarity_scores


def try_ending(row: dict[str, Any], **options: Any) -> tuple[Line, str]:
    """What `storytool end --json` would print, and the ending: none, for a story that fails."""
    try:
        line = asdict(storytool.end(row, **options))
    except StorytoolError as error:
        return {"id": plot_from_record(row)[0], "error": str(error)}, ""
    del line["insertions"]
    return line, line["ending"]


class EndingScorer:
    """Make it before the endings, so that a failed download wastes none of them."""

    def __init__(self, rows: Sequence[dict[str, Any]], progress: Progress, *, quick: bool) -> None:
        stories = [ending_from_row(row) for row in rows]
        self.plots = [one.story for one in stories]
        self.references = [one.ending for one in stories]
        self.encoder = None if quick else Encoder(progress)
        self.quick = quick

    def compare(self, written: Sequence[str]) -> dict[str, Scores]:
        """A column for each writer. The references are compared only with the plots."""
        writers = {
            "model": written,
            "last sentence": [_last_sentence(plot) for plot in self.plots],
        }
        meteor = None if self.quick else start_meteor()
        references = list(map(folded_words, self.references))
        columns = {
            name: overlap_scores(list(map(folded_words, endings)), references, meteor)
            for name, endings in writers.items()
        }
        if self.encoder:
            for name, endings in (writers | {"reference": self.references}).items():
                scores = similarity_scores(endings, self.plots, self.encoder)
                columns.setdefault(name, {}).update(scores)
        return columns


def _last_sentence(plot: str) -> str:
    return ["", *(sentence.text for sentence in split_sentences(plot))][-1]
