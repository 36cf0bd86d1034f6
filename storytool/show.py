"""Show: results on standard output, and everything else on standard error.

Text reaches rich as `Text`, so nothing in a story is read as markup.
"""

import json
import sys
from collections.abc import Collection, Sequence
from typing import Any, TextIO

from rich import progress as bars
from rich.console import Console
from rich.text import Text

from storytool.progress import Progress
from storytool.results import Skeleton
from storytool.story import Edit, Story

# Control characters become their pictures, so that a story cannot drive the terminal.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | dict.fromkeys(
    range(127, 160), 65533
)
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_SHADES = ((0.8, 160), (0.6, 166), (0.4, 136), (0.2, 101), (0.1, 240))


def on_terminal() -> bool:
    return sys.stdout.isatty()


def in_colour(stream: TextIO | None = None) -> bool:
    console = Console(file=stream, force_terminal=(stream or sys.stdout).isatty())
    return console.color_system is not None and not console.no_color


def print_text(text: str) -> None:
    """Piped, these very characters in UTF-8, line ends included."""
    if not on_terminal():
        print_bytes(text.encode(errors="backslashreplace"))
    elif text:
        _print_styled(Text(defused(text)))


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
    shown, done = Text(), 0
    for edit in edits:
        shown.append(defused(text[done : edit.start]))
        if edit.new:
            shown.append(defused(edit.new), "bold cyan" if edit in own else "bold green")
        else:
            shown.append(defused(edit.old), "strike red")
        done = edit.end
    _print_styled(shown.append(defused(text[done:])))


def print_diff(diff: str) -> None:
    if not in_colour():
        print_text(diff)
    elif diff:
        lines = defused(diff).split("\n")
        _print_styled(Text("\n").join(Text(one, _DIFF_STYLES.get(one[:1], "")) for one in lines))


def print_offer(heading: str, edit: Edit, before: str, after: str) -> None:
    """An edit in its setting, on standard error. The brackets make it plain without colour."""
    shown = Text.assemble(
        (f"\n{defused(heading)}\n", "cyan"),
        defused(before),
        (f"[-{defused(edit.old)}-]" if edit.old else "", "red"),
        (f"{{+{defused(edit.new)}+}}" if edit.new else "", "green"),
        defused(after),
    )
    _print_styled(shown, sys.stderr)


def print_shaded_words(
    story: Story, skeleton: Skeleton, span: tuple[int, int], lead: str = ""
) -> None:
    """A span of the input, each word shaded by its probability and underlined if it is a blank."""
    shown, (done, end) = Text.assemble((defused(lead), "dim")), span
    for word in skeleton.words:
        if done <= word.start and word.end <= end:
            shade = next(
                (f"bright_white on color({c})" for bar, c in _SHADES if word.causal >= bar), ""
            )
            shown.append(defused(story.input[done : word.start]))
            shown.append(defused(word.text), shade + " bold underline" * word.blank)
            done = word.end
    _print_styled(shown.append(defused(story.input[done:end])))


class StandardError(Progress):
    """Notes always; a bar only on a terminal."""

    def __init__(self) -> None:
        self._bar: bars.Progress | None = None
        self._task: tuple[str, float] | None = None

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        if done >= total or (task, total) != self._task:
            self.close()
        if done >= total or not sys.stderr.isatty():
            return
        if self._bar is None:
            self._task = task, total
            self._bar = bars.Progress(
                bars.TextColumn("{task.description}", markup=False),
                bars.BarColumn(),
                bars.DownloadColumn() if in_bytes else bars.MofNCompleteColumn(),
                bars.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=2,
            )
            self._bar.add_task(defused(task), total=total, completed=int(done))
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done)

    def note(self, message: str) -> None:
        print_note(message)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        self._bar = self._task = None


def defused(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_VISIBLE).encode(errors="replace").decode()


def _print_styled(text: Text, stream: TextIO | None = None) -> None:
    console = Console(
        file=stream, soft_wrap=True, color_system="auto" if in_colour(stream) else None
    )
    console.print(text, end="" if text.plain.endswith("\n") else "\n")
