"""The line under the prompt."""

from storytool.repl.context import Repl
from storytool.repl.screen import count


def toolbar(repl: Repl, width: int) -> str:
    """What does not fit goes: first the hint, and then the start of the line."""
    parts = []
    if work := repl.work:
        parts.append(work.title + " (unsaved)" * work.is_unsaved(work.branch))
        if len(work.branches) > 1:
            parts.append(f"on {work.current}")
        if waiting := repl.waiting:
            parts.append(count(len(waiting), "suggestion"))
    if status := repl.loader.status or "No model" * repl.loader.failed:
        parts.append(status)
    hinted, line = (" " + " | ".join(shown) for shown in ([*parts, "F1 help"], parts))
    if len(hinted) <= width:
        return hinted
    return line if len(line) <= width else "…" + line[1 - width :]
