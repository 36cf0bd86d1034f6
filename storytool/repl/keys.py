"""Key bindings, beyond prompt-toolkit's own."""

from functools import partial

from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from storytool.repl.context import Repl
from storytool.repl.registry import COMMANDS, first_word, lookup


def command_keys(repl: Repl) -> KeyBindings:
    keys = KeyBindings()
    for command in COMMANDS.values():
        if command.key:
            keys.add(command.key.lower())(partial(_run, command.name))

    @keys.add(Keys.BracketedPaste)
    def _paste(event: KeyPressEvent) -> None:
        """With no story open, what is pasted is the story, unless it is a command."""
        pasted = event.data.replace("\r\n", "\n").replace("\r", "\n")
        is_command = event.current_buffer.text or lookup(first_word(pasted)[0])
        event.current_buffer.insert_text(pasted if is_command or repl.work else f"paste {pasted}")

    return keys


def story_keys() -> KeyBindings:
    keys = KeyBindings()
    keys.add("c-d")(lambda event: event.current_buffer.validate_and_handle())
    return keys


def _run(name: str, event: KeyPressEvent) -> None:
    # A half-typed line is not thrown away.
    if not event.current_buffer.text:
        event.current_buffer.text = name
        event.current_buffer.validate_and_handle()
