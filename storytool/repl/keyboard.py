"""The prompts that a person at a terminal types at."""

from collections.abc import Mapping
from textwrap import fill

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.output import create_output
from prompt_toolkit.validation import Validator

from storytool.repl.completion import CommandCompleter
from storytool.repl.context import Repl
from storytool.repl.keys import command_keys, story_keys
from storytool.repl.registry import parse
from storytool.repl.toolbar import toolbar
from storytool.settings import user_folder


class Keyboard:
    present = True

    def __init__(self, repl: Repl, *, history: bool) -> None:
        self._repl = repl
        self._output = create_output(always_prefer_tty=True)
        self._commands: PromptSession[str] = PromptSession(
            "storytool> ",
            history=_saved_history() if history else InMemoryHistory(),
            completer=CommandCompleter(repl),
            reserve_space_for_menu=4,
            key_bindings=command_keys(repl),
            bottom_toolbar=lambda: toolbar(repl, self._output.get_size().columns),
            enable_suspend=True,
            output=self._output,
        )

    def command(self) -> str:
        # The toolbar moves by itself only while the models load.
        return self._commands.prompt(refresh_interval=0.5 if self._repl.loader.status else 0)

    def story(self) -> str:
        return self._aside().prompt(
            multiline=True,
            key_bindings=story_keys(),
            bottom_toolbar="Paste or type the story. Ctrl-D ends, Ctrl-C cancels.",
        )

    def text(self, prompt: str, prefilled: str, *, otherwise: str) -> str:
        return self._aside().prompt(
            prompt, default=prefilled, bottom_toolbar="Enter when done. Ctrl-C cancels."
        )

    def choice(self, question: str, answers: Mapping[str, str], *, otherwise: str) -> str:
        keys = answers.keys()
        spellings = {word: key for key in keys for word in (key, answers[key].split()[0])}
        answer = self._aside().prompt(
            f"{question} [{','.join(keys)}] ",
            bottom_toolbar=_legend(answers, self._output.get_size().columns),
            validator=Validator.from_callable(
                lambda typed: typed.strip().lower() in spellings,
                f"Type one of {', '.join(keys)}, then Enter.",
                move_cursor_to_end=True,
            ),
            validate_while_typing=False,
        )
        return spellings[answer.strip().lower()]

    def _aside(self) -> PromptSession[str]:
        """It has no history, and Ctrl-D leaves only the question."""
        return PromptSession(output=self._output, eof_exception=KeyboardInterrupt)


class _CommandHistory(FileHistory):
    def append_string(self, string: str) -> None:
        if parse(string)[0] != "paste":
            super().append_string(string)


def _saved_history() -> History:
    path = user_folder("state") / "history"
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    return _CommandHistory(path)


def _legend(answers: Mapping[str, str], width: int) -> str:
    # No-break spaces keep each key on the line of its meaning.
    entries = (f"{key}: {meaning}".replace(" ", "\xa0") for key, meaning in answers.items())
    return fill("   ".join(entries), width - 1).replace("\xa0", " ")
