"""Try the stories, several at once so that they share passes over the weights, and tabulate."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from storytool.api import preload
from storytool.models.interfaces import Sketcher
from storytool.models.load import load_models
from storytool.progress import Progress
from storytool_train.corpus import is_to_end
from storytool_train.evaluation import rewrites
from storytool_train.evaluation.endings import EndingScorer, try_ending
from storytool_train.evaluation.oracles import ORACLES
from storytool_train.evaluation.rewrites import Line, Scores
from storytool_train.evaluation.sketches import compare_sketches, try_sketches

IN_FLIGHT = 8

Outcome = TypeVar("Outcome")


class _Stoppable(Progress):
    stopped = False

    def check(self) -> None:
        if self.stopped:
            raise CancelledError


def evaluate_rows(
    rows: Sequence[dict[str, Any]],
    options: dict[str, Any],
    *,
    sketcher: str | None,
    save: Path | None,
    quick: bool,
    progress: Progress,
) -> list[tuple[str, ...]]:
    """The table to print. `options` are the API's."""
    preload(model=options["model"], device=options["device"], progress=progress)
    if not is_to_end(rows[0]):
        stand_in: Sketcher | str | None = sketcher
        if sketcher:
            options = options | {
                "model": load_models(options["model"], options["device"], progress)
            }
        if sketcher and sketcher not in ORACLES:
            stand_in = load_models(sketcher, options["device"], progress).sketcher
        attempt = partial(rewrites.try_story, sketcher=stand_in, **options)
        outcomes = try_all(attempt, rows, save, progress)
        return _table(rewrites.compare(outcomes), len(rows), decimals=1)
    scorer = EndingScorer(rows, progress, quick=quick)
    options = {name: value for name, value in options.items() if name != "freedom"}
    endings = try_all(partial(try_ending, **options), rows, save, progress)
    return _table(scorer.compare(endings), len(rows), decimals=2)


def evaluate_sketches(
    rows: Sequence[dict[str, Any]], options: dict[str, Any], progress: Progress
) -> list[tuple[str, ...]]:
    preload(model=options["model"], device=options["device"], progress=progress)
    labels = try_all(partial(try_sketches, **options), rows, None, progress)
    return _table(compare_sketches(labels), len(rows), decimals=1)


def try_all(
    attempt: Callable[..., tuple[Line, Outcome]],
    rows: Sequence[dict[str, Any]],
    save: Path | None,
    progress: Progress,
) -> list[Outcome]:
    """Lines are saved in order, as they come. An error or an interrupt stops the other stories."""
    pool, quiet, outcomes = ThreadPoolExecutor(IN_FLIGHT), _Stoppable(), []
    with ExitStack() as stack:
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(setattr, quiet, "stopped", True)
        saved = stack.enter_context(save.open("w", encoding="utf-8")) if save else None
        for done, (line, outcome) in enumerate(pool.map(partial(attempt, progress=quiet), rows), 1):
            outcomes.append(outcome)
            if "error" in line:
                progress.note(f"Story {done} counts as having no ending. {line['error']}")
            progress.update("Evaluating", done, len(rows))
            if saved:
                print(json.dumps(line), file=saved, flush=True)
    return outcomes


def _table(columns: dict[str, Scores], stories: int, *, decimals: int) -> list[tuple[str, ...]]:
    def cell(score: float | None) -> str:
        return "-" if score is None else f"{score:.{decimals}f}"

    lines = [
        (name, *(cell(column.get(name)) for column in columns.values()))
        for name in columns["model"]
    ]
    return [(f"{stories} stories", *columns), *lines]
