"""Complete a command's name, and then the kind of argument that its registry entry names."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from storytool.repl.commands.general import SETTINGS
from storytool.repl.context import Repl
from storytool.repl.numbered import numbered
from storytool.repl.registry import COMMANDS, Completes, lookup
from storytool.words import split_words

_MENU_LENGTH = 200


class CommandCompleter(Completer):
    def __init__(self, repl: Repl) -> None:
        self._repl = repl

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        name, space, argument = document.text_before_cursor.lstrip().partition(" ")
        if not space:
            return (
                _starting(name, self._choices("command"))
                if name or event.completion_requested
                else ()
            )
        command = lookup(name)
        if not command or not command.completes:
            return ()
        if command.completes == "file":
            path = Document(argument.rpartition(" as ")[2])
            return PathCompleter(expanduser=True).get_completions(path, event)
        # The story's words and numbers wait for Tab: a menu at each key would be in the way.
        if command.completes in ("word", "sentence") and not event.completion_requested:
            return ()
        if command.completes in ("sentence", "setting") and " " in argument:
            return ()
        return _starting(argument.rpartition(" ")[2], self._choices(command.completes))

    def _choices(self, kind: Completes) -> Mapping[str, str]:
        """Each choice, and what the menu says of it."""
        if kind == "command":
            return {name: command.help[0] for name, command in COMMANDS.items()}
        if kind == "setting":
            return dict.fromkeys(SETTINGS, "")
        if not (work := self._repl.work):
            return {}
        if kind == "branch":
            return dict.fromkeys(work.branches, "")
        if kind == "word":
            words = {word.plain for word in split_words(work.branch.text) if word.text[0].isalnum()}
            return dict.fromkeys(sorted(words), "")
        story, waiting = numbered(work.branch.text), self._repl.waiting
        numbers = waiting if kind == "suggestion" else story.numbers
        return {str(number): story.line(number, waiting.get(number, ())) for number in numbers}


def _starting(typed: str, choices: Mapping[str, str]) -> Iterator[Completion]:
    found = (one for one in choices if one.casefold().startswith(typed.casefold()))
    for choice in islice(found, _MENU_LENGTH):
        yield Completion(choice, -len(typed), display_meta=choices[choice])
