"""Show: results on standard output, and everything else on standard error.

Text reaches rich as `Text`, so nothing in a story is read as markup. Importing rich takes longer
than all else that a piped command does, so that waits until something is drawn.
"""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Any, TextIO

from storytool.errors import Cancelled
from storytool.progress import Progress
from storytool.story import Edit, Story

if TYPE_CHECKING:
    from rich import progress as bars

    from storytool.results import Skeleton

# Control characters become their pictures, so that a story cannot drive the terminal.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | dict.fromkeys(
    range(127, 160), 65533
)
OLD_MARKS, NEW_MARKS = "[-{}-]", "{{+{}+}}"
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SHADES = ((0.8, 160), (0.6, 166), (0.4, 136), (0.2, 101), (0.1, 240))


def on_terminal() -> bool:
    return sys.stdout.isatty()


def in_colour(stream: TextIO | None = None) -> bool:
    if not (stream or sys.stdout).isatty():
        return False
    from rich.console import Console

    console = Console(file=stream, force_terminal=True)
    return console.color_system is not None and not console.no_color


def print_text(text: str) -> None:
    """Piped, these very characters in UTF-8, line ends included."""
    if not on_terminal():
        print_bytes(text.encode(errors="backslashreplace"))
    elif text:
        _print_styled([(text, "")])


def print_json(fields: dict[str, Any]) -> None:
    print_bytes(json.dumps(fields).encode() + b"\n")


def print_bytes(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def print_note(message: str) -> None:
    print(defused(" ".join(message.split("\n"))), file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    print_text("".join(line + "\n" for line in lines))


def print_coloured_edits(text: str, edits: Sequence[Edit], own: Collection[Edit] = ()) -> None:
    """The writer's own edits are cyan, new words are green, and dropped words are struck out."""
    shown, done = [], 0
    for edit in edits:
        shown.append((text[done : edit.start], ""))
        if edit.new:
            shown.append((edit.new, "bold cyan" if edit in own else "bold green"))
        else:
            shown.append((edit.old, "strike red"))
        done = edit.end
    _print_styled([*shown, (text[done:], "")])


def print_diff(diff: str) -> None:
    if not in_colour():
        print_text(diff)
    elif diff:
        lines = defused(diff).removesuffix("\n").split("\n")
        _print_styled((f"{line}\n", _DIFF_STYLES.get(line[:1], "")) for line in lines)


def print_offer(heading: str, edit: Edit, before: str, after: str) -> None:
    """An edit in its setting, on standard error. The brackets make it plain without colour."""
    shown = [
        (f"\n{heading}\n", "cyan"),
        (before, ""),
        (OLD_MARKS.format(edit.old) if edit.old else "", "red"),
        (NEW_MARKS.format(edit.new) if edit.new else "", "green"),
        (after, ""),
    ]
    _print_styled(shown, sys.stderr)


def print_shaded_words(
    story: Story, skeleton: "Skeleton", span: tuple[int, int], lead: str = ""
) -> None:
    """A span of the input, each word shaded by its probability and underlined if it is a blank."""
    shown, (done, end) = [(lead, "dim")], span
    for word in skeleton.words:
        if done <= word.start and word.end <= end:
            shade = next(
                (f"bright_white on color({c})" for bar, c in _SHADES if word.causal >= bar), ""
            )
            shown.append((story.input[done : word.start], ""))
            shown.append((word.text, shade + " bold underline" * word.blank))
            done = word.end
    _print_styled([*shown, (story.input[done:end], "")])


class StandardError(Progress):
    """Notes always; a bar only on a terminal. Threads may share it."""

    def __init__(self) -> None:
        self._bar: bars.Progress | None = None
        self._task: tuple[str, float] | None = None
        self._screen = RLock()
        self._cancelled = False

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        if not sys.stderr.isatty():
            return
        with self._screen:
            if done >= total or (task, total) != self._task:
                self.close()
            if done < total:
                self._task, self._bar = (
                    (task, total),
                    self._bar or _bar(task, done, total, in_bytes),
                )
                self._bar.update(self._bar.task_ids[0], completed=done)

    def note(self, message: str) -> None:
        with self._screen:
            print_note(message)

    def check(self) -> None:
        if self._cancelled:
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled = True

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keeps off the screen while a result is printed."""
        with self._screen:
            self.close()
            yield

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._task = None


def defused(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_VISIBLE).encode(errors="replace").decode()


def _bar(task: str, done: float, total: float, in_bytes: bool) -> "bars.Progress":
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
    )
    bar.add_task(defused(task), total=total, completed=int(done))
    bar.start()
    return bar


def _print_styled(pieces: Iterable[tuple[str, str]], stream: TextIO | None = None) -> None:
    """Each piece is a text and its style."""
    from rich.console import Console
    from rich.text import Text

    text = Text.assemble(*((defused(piece), style) for piece, style in pieces))
    console = Console(
        file=stream, soft_wrap=True, color_system="auto" if in_colour(stream) else None
    )
    console.print(text, end="" if text.plain.endswith("\n") else "\n")
