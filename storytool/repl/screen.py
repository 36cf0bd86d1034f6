"""Draw sentences and edits. All text reaches rich as `Text`, so none of it is read as markup."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import monotonic

from rich import box
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from storytool.repl.numbered import Numbered, one_line
from storytool.show import NEW_MARKS, OLD_MARKS, defused, in_colour
from storytool.sketch import BLANK
from storytool.story import Edit

# How each side of an edit looks: its style, and the marks that stand in for it without colour.
_OLD, _NEW = ("red strike", OLD_MARKS), ("bold green", NEW_MARKS)


class Screen:
    """The story goes to standard output, and all else to standard error."""

    def __init__(self) -> None:
        self._out = Console(force_terminal=sys.stdout.isatty())
        self._errors = Console(force_terminal=sys.stderr.isatty(), stderr=True)
        if self._out.is_terminal and self._errors.is_terminal:
            # Only the console that draws the status line knows to print above it.
            self._errors = self._out
        self._coloured = in_colour()

    @property
    def height(self) -> int:
        return self._out.height

    def note(self, message: str, style: str = "") -> None:
        """What stands in backticks is something to type."""
        text = Text(defused(message), style)
        text.highlight_regex(r"`[^`]+`", "cyan")
        self._print(self._errors, self._wrapped(self._errors, Text(), text))

    def heading(self, title: str) -> None:
        self.note(title, "bold")

    def sentences(
        self, story: Numbered, numbers: Iterable[int], edits: Mapping[int, Sequence[Edit]]
    ) -> None:
        self._print(self._out, [line for _, line in self._sentence_lines(story, numbers, edits)])

    def suggestions(self, story: Numbered, edits: Iterable[Edit]) -> None:
        groups = story.group(edits)
        self.sentences(story, groups, groups)

    def fitting(
        self,
        story: Numbered,
        numbers: Sequence[int],
        edits: Mapping[int, Sequence[Edit]],
        room: int,
    ) -> Sequence[int]:
        """As many of these sentences as fit in `room` lines of a terminal; at least one."""
        if self._out.is_terminal:
            for count, (number, _) in enumerate(self._sentence_lines(story, numbers, edits), 1):
                if count > room:
                    return numbers[: numbers.index(number) or 1]
        return numbers

    def skeleton(self, story: Numbered, number: int, skeleton: str) -> None:
        text = Text(defused(skeleton))
        text.highlight_words([BLANK], "bold yellow")
        self._print(self._out, self._wrapped(self._out, _gutter(story, number), text))

    def side_by_side(self, names: Sequence[str], story: Numbered, edits: Iterable[Edit]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True, leading=1)
        table.add_column(justify="right", style="dim", no_wrap=True)
        for name in names:
            table.add_column(Text(defused(name)), ratio=1, overflow="fold")
        for number, own in story.group(edits).items():
            # An edit may run on into a later sentence, which is then shown to its end.
            end = max(own[-1].end, story.spans[story.number_at(own[-1].end - 1) - 1][1])
            excerpt = story.excerpt(number, [*own, Edit.at(end, "", "")])
            left = self._marked(*excerpt, old=("bold red", _OLD[1]), new=None)
            table.add_row(str(number), left, self._marked(*excerpt, old=None))
        self._out.print(table)

    def definitions(self, rows: Sequence[tuple[str, str]]) -> None:
        width = max(len(term) for term, _ in rows) + 2
        for term, meaning in rows:
            lead = Text.assemble((defused(term).ljust(width), "cyan"))
            self._print(self._out, self._wrapped(self._out, lead, Text(defused(meaning))))

    @contextmanager
    def busy(self, doing: Callable[[], str]) -> Iterator[None]:
        """A status line, under whatever is printed meanwhile."""
        began = monotonic()

        def status() -> Text:
            line = f"{defused(doing())}, {monotonic() - began:.0f} s. Ctrl-C stops."
            return Text(line, "dim", no_wrap=True, overflow="ellipsis")

        if not self._out.is_terminal or self._out.is_dumb_terminal:
            yield
            return
        with Live(console=self._out, get_renderable=status, transient=True, refresh_per_second=2):
            yield

    def _sentence_lines(
        self, story: Numbered, numbers: Iterable[int], edits: Mapping[int, Sequence[Edit]]
    ) -> Iterator[tuple[int, Text]]:
        previous = None
        for number in numbers:
            if number in story.paragraphs and previous == number - 1:
                yield number, Text()
            text = self._marked(*story.excerpt(number, edits.get(number, ())))
            for line in self._wrapped(self._out, _gutter(story, number), text):
                yield number, line
            previous = number

    def _marked(
        self,
        text: str,
        edits: Sequence[Edit],
        old: tuple[str, str] | None = _OLD,
        new: tuple[str, str] | None = _NEW,
    ) -> Text:
        marked, done = Text(), 0

        def add_plain(piece: str) -> None:
            spaced = re.sub(r"[ \t\r\n]+", " ", piece)
            marked.append(defused(spaced.lstrip(" ") if marked.plain[-1:] in " " else spaced))

        for edit in edits:
            add_plain(text[done : edit.start])
            for words, look in (edit.old, old), (edit.new, new):
                if look and (core := defused(one_line(words))):
                    add_plain(" " * words[0].isspace())
                    marked.append(Text(core, look[0]) if self._coloured else look[1].format(core))
                    add_plain(" " * words[-1].isspace())
                elif look:
                    add_plain(words)
                if self._coloured and look is old and new and edit.old and edit.new[:1].isalnum():
                    add_plain(" ")
            done = edit.end
        add_plain(text[done:])
        return marked

    @staticmethod
    def _wrapped(console: Console, lead: Text, text: Text) -> list[Text]:
        """With a hanging indent. Off a terminal there is no width to wrap at."""
        if not console.is_terminal:
            return [lead + text]
        first, *rest = text.wrap(console, max(console.width - len(lead), 10))
        return [lead + first, *(Text(" " * len(lead)) + line for line in rest)]

    @staticmethod
    def _print(console: Console, lines: Sequence[Text]) -> None:
        if lines:
            console.print(Text("\n").join(lines), soft_wrap=True)


def _gutter(story: Numbered, number: int) -> Text:
    return Text.assemble((f"{number:>{len(str(len(story.spans))) + 1}}  ", "dim"))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
