"""The user's defaults for options: STORYTOOL_* variables, and under them config.toml."""

import os
from pathlib import Path
from typing import Any

import click

from storytool.errors import InputError
from storytool.settings import user_folder

FORMAT = 1
# Only matters of taste. Nothing here can make a command write a file, or read another one.
SETTINGS = ("model", "device", "effort", "freedom", "seed", "n", "sentences", "history", "warm")


def user_defaults(command: click.Command) -> dict[str, Any]:
    options = {option.name: option for option in command.params if option.name in SETTINGS}
    if not options:
        return {}
    path = user_folder("config") / "config.toml"
    stored = _read(path)
    faults = [
        f'{path}: there is no setting "{name}". There are {", ".join(SETTINGS)}.'
        for name in stored
        if name not in SETTINGS
    ]
    defaults = {}
    for name, option in options.items():
        variable = f"STORYTOOL_{name}".upper()
        value = os.environ.get(variable) or stored.get(name)
        if value is None:
            continue
        try:
            # As a string, it is judged just as the flag's value would be.
            defaults[name] = option.type.convert(os.path.expanduser(str(value)), option, None)  # noqa: PTH111
        except click.BadParameter as error:
            origin = variable if os.environ.get(variable) else f"{path}: {name}"
            faults.append(f"{origin}: {error.message}")
    if faults:
        raise InputError(" ".join(faults))
    return defaults


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib

    from storytool.read import decode

    try:
        stored = tomllib.loads(decode(path.read_bytes(), str(path))[0])
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: {error}. Its lines look like: device = "cpu"') from error
    if stored.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{path} is not in format {FORMAT}. Upgrade storytool.")
    return stored
