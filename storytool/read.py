"""Read: from bytes to text, and from JSON to stories."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer

from storytool.errors import InputError
from storytool.locate import locate_replacements
from storytool.settings import MAX_INPUT_BYTES
from storytool.story import Edit, Story

_TIMETRAVEL_FIELDS = ("premise", "initial", "counterfactual", "original_ending")
_PROSE_FIELDS = ("text", "old", "new")
_NOT_AN_OBJECT = 'A story must be a JSON object, such as {"text": …}.'
# Writers have these, and two of them can pass for text.
_OTHER_FORMATS = {
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF file",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
}


@dataclass(frozen=True)
class Record:
    """One story's worth of JSON. `place` names it in a batch; `fault` is why it did not parse."""

    value: Any
    place: str | None = None
    fault: str | None = None

    @property
    def id(self) -> Any:
        return _story_id(_by_lower_key(self.value)) if isinstance(self.value, dict) else None

    def in_file(self, name: str) -> "Record":
        return replace(self, place=f"{name}, {self.place}" if self.place else name)

    def parsed(self) -> Any:
        if self.fault:
            raise InputError(self.fault)
        return self.value

    def fields(self) -> dict[str, Any]:
        if not isinstance(self.parsed(), dict):
            raise InputError(_NOT_AN_OBJECT)
        return self.value


def open_file(name: str) -> BinaryIO:
    try:
        return Path(name).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error


def read_bytes(stream: BinaryIO, name: str, head: bytes = b"") -> bytes:
    """All of a stream, of which `head` has been read already."""
    content = head + stream.read(max(0, MAX_INPUT_BYTES + 1 - len(head)))
    if len(content) > MAX_INPUT_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_INPUT_BYTES // 10**6} MB. Split it up.")
    return content


def decode(content: bytes, name: str) -> tuple[str, str]:
    """The text, without any byte-order mark, and its encoding."""
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise InputError(f"{name} is {kind}. Save it as .docx or as plain text.")
    found = charset_normalizer.from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if found is None or "\0" in str(found):
        raise InputError(
            f"{name} is binary, or not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        )
    return str(found), found.encoding


def read_text(stream: BinaryIO, name: str) -> str:
    return decode(read_bytes(stream, name), name)[0]


def parse_records(text: str, name: str) -> list[Record]:
    """The stories of a JSON object, an array of objects, or JSON Lines."""
    if not text.strip():
        raise InputError(f"{name} is empty. Give it a story.")
    whole = parse_json(text)
    if isinstance(whole.value, list):
        if not whole.value:
            raise InputError(f"{name} is an empty list. Give it a story.")
        return [Record(value, f"story {number}") for number, value in enumerate(whole.value, 1)]
    if not whole.fault:
        return [whole]
    # Not splitlines(): JSON strings may hold the other characters that it splits at.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    records = [parse_json(line, number) for number, line in enumerate(lines, 1) if line.strip()]
    if not text.lstrip().startswith("[") and any(isinstance(one.value, dict) for one in records):
        return records
    hint = " If it is prose, name the change with --replace OLD --with NEW."
    raise InputError(f"{name}: {whole.fault}{'' if text.lstrip()[0] in '{[' else hint}")


def story_from_record(record: Any) -> Story:
    if not isinstance(record, Mapping):
        raise InputError(_NOT_AN_OBJECT)
    fields = _by_lower_key(record)

    def share_present(names: tuple[str, ...]) -> float:
        return sum(name in fields for name in names) / len(names)

    if share_present(_PROSE_FIELDS) > share_present(_TIMETRAVEL_FIELDS):
        text, old, new = (_field(fields, name) for name in _PROSE_FIELDS)
        return Story(text, locate_replacements(text, [(old, new)]), _story_id(fields))
    premise, initial, counterfactual, ending = (_field(fields, name) for name in _TIMETRAVEL_FIELDS)
    for name, value in ("initial", initial), ("original_ending", ending):
        if not value.strip():
            raise InputError(f'The field "{name}" is empty. It needs a sentence.')
    change = Edit.at(len(premise) + 1, initial, counterfactual)
    return Story(f"{premise} {initial} {ending}", (change,), _story_id(fields), in_fields=True)


def plot_from_record(record: Any) -> tuple[Any, str]:
    """The id and text of a story that needs an ending."""
    fields = _by_lower_key(record) if isinstance(record, Mapping) else {}
    story = fields.get("text", fields.get("plot"))
    if isinstance(story, list) and all(isinstance(one, str) for one in story):
        story = " ".join(story)
    if not isinstance(story, str):
        raise InputError('A story to end needs "text", a string, or "plot", a list of sentences.')
    return _story_id(fields), story


def parse_json(text: str, line: int | None = None) -> Record:
    record = Record(None, f"line {line}" if line else None)
    try:
        # Not strict: people type real line breaks and tabs inside strings.
        return replace(record, value=json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        where = f"column {error.colno}" if line else f"line {error.lineno}, column {error.colno}"
        near = " ".join(text[max(0, error.pos - 12) : error.pos + 12].split())
        fault = f"Broken JSON at {where}, near «{near}»: {error.msg.removesuffix(' at')}."
        return replace(record, fault=fault)
    except (RecursionError, ValueError):
        return replace(record, fault="The JSON is nested too deeply, or has too long a number.")


def _by_lower_key(record: Mapping[Any, Any]) -> dict[str, Any]:
    # A key that is spelled exactly wins over its look-alikes.
    return {str(key).strip().lower(): value for key, value in record.items()} | dict(record)


def _story_id(fields: Mapping[str, Any]) -> Any:
    return fields.get("id", fields.get("story_id"))


def _field(fields: Mapping[str, Any], name: str) -> str:
    if name not in fields:
        raise InputError(
            f'The field "{name}" is missing. A story needs {", ".join(_TIMETRAVEL_FIELDS)}; '
            f"or {', '.join(_PROSE_FIELDS)}."
        )
    value = fields[name]
    may_be_list = name == "original_ending"
    if may_be_list and isinstance(value, list) and all(isinstance(one, str) for one in value):
        return " ".join(value)
    if not isinstance(value, str):
        raise InputError(
            f'The field "{name}" must be a string{" or a list of strings" * may_be_list}.'
        )
    return value
