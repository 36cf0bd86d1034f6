"""How slow work reports on itself, without knowing who is listening."""

from storytool.story import Edit

CHECK_SECONDS = 0.1


class Progress:
    """Says nothing. Override any method to listen."""

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        """A task has reached `done` of `total`. It is over when the two are equal."""

    def note(self, message: str) -> None:
        """Something that the user should know, and that is not an error."""

    def edited(self, edits: list[Edit]) -> None:
        """A rewrite has settled one sentence. Offsets count in the text with the changes made."""

    def check(self) -> None:
        """Called every CHECK_SECONDS while a model works, in the caller's thread. Raise to stop."""


def follows_edits(progress: Progress) -> bool:
    """Working out each sentence's edits early takes time, which is spent only for a listener."""
    return type(progress).edited is not Progress.edited
