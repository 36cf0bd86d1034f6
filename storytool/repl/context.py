"""What every command is handed."""

from collections.abc import Sequence

from storytool.errors import InputError
from storytool.repl.activity import Loader
from storytool.repl.branch import Branch
from storytool.repl.numbered import Numbered, numbered
from storytool.repl.recovery import Journal
from storytool.repl.screen import Screen, count
from storytool.repl.suggest import Suggester
from storytool.repl.work import Work
from storytool.repl.writer import Writer
from storytool.story import Edit

# Lines that a page leaves free, for the notes round it, the prompt, its menu and the toolbar.
_PAGE_MARGIN = 10


class Repl:
    writer: Writer

    def __init__(self, suggester: Suggester) -> None:
        self.suggester = suggester
        self.loader = Loader(suggester.preload)
        self.screen = Screen()
        self.work: Work | None = None
        self.journal = Journal()
        self.unread: Sequence[int] = ()

    @property
    def opened(self) -> Work:
        if not self.work:
            raise InputError("No story is open. Use `open FILE`, or `paste`.")
        return self.work

    @property
    def branch(self) -> Branch:
        return self.opened.branch

    @property
    def story(self) -> Numbered:
        return numbered(self.branch.text)

    @property
    def waiting(self) -> dict[int, list[Edit]]:
        """The suggestions, by sentence number."""
        return self.story.group(self.branch.waiting)

    def remember(self) -> None:
        """Call after each change, and before anything slow."""
        try:
            self.journal.write(self.work)
        except OSError as error:
            self.screen.note(
                f"Cannot keep a copy of your work in {self.journal.path.parent}: "
                f"{error.strerror}. A crash would lose it, so `save` soon.",
                "yellow",
            )

    def page(self, numbers: Sequence[int]) -> None:
        """As many of these sentences as fit the screen. `more` shows the rest."""
        story, waiting = self.story, self.waiting
        numbers = [number for number in numbers if number in story.numbers]
        shown = self.screen.fitting(story, numbers, waiting, self.screen.height - _PAGE_MARGIN)
        self.screen.sentences(story, shown, waiting)
        self.unread = numbers[len(shown) :]
        if self.unread:
            left = count(len(self.unread), "more sentence")
            self.screen.note(f"{left}: `more`, `show N` or `find TEXT`.", "dim")

    def say_what_waits(self, done: str = "") -> None:
        if done:
            self.screen.note(done)
        if left := len(self.waiting):
            choices = "`accept`, `reject`, `review` or `another`"
            self.screen.note(f"{count(left, 'suggestion')}: {choices}.")
