"""What the models are doing, for the toolbar and the status line to read."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from storytool.progress import Progress
from storytool.story import Edit


class Activity(Progress):
    """Prints nothing, since it may be called from the thread that loads the models."""

    def __init__(self, on_edits: Callable[[Sequence[Edit]], None] = lambda edits: None) -> None:
        self.task = ""
        self.notes: deque[str] = deque()
        self._on_edits = on_edits

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        self.task = f"{task} {done / total:.0%}" if done < total else ""

    def note(self, message: str) -> None:
        self.notes.append(message)

    def edited(self, edits: Sequence[Edit]) -> None:
        self._on_edits(edits)


class Loader(Activity):
    """Loads the models while the writer reads and types."""

    def __init__(self, load: Callable[[Progress], None]) -> None:
        super().__init__()
        self.failed = False
        self.thread = threading.Thread(target=self._run, args=(load,), daemon=True)

    @property
    def status(self) -> str:
        """Empty once it is over."""
        return (self.task or "Loading the model") if self.thread.is_alive() else ""

    def _run(self, load: Callable[[Progress], None]) -> None:
        try:
            load(self)
        except Exception:
            # The first command that needs the models tries again, and reports why it cannot.
            self.failed = True
