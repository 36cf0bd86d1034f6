"""How slow work reports on itself, without knowing who is listening."""


class Progress:
    """Says nothing. Override either method to listen."""

    def update(self, task: str, done: float, total: float, *, in_bytes: bool = False) -> None:
        """A task has reached `done` of `total`. It is over when the two are equal."""

    def note(self, message: str) -> None:
        """Something that the user should know, and that is not an error."""
