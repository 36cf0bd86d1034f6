"""Failures that a user can mend. Each message names the cause and the cure, in a line or two."""


class StorytoolError(Exception):
    """The base of every error that storytool raises on purpose."""


class InputError(StorytoolError):
    """A story, a change or an option cannot be used. Other stories are unaffected."""


class ModelError(StorytoolError):
    """A model cannot be fetched, built or loaded."""


class Cancelled(Exception):
    """No failure: the result of this work is no longer wanted."""
