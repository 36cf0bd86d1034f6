"""A story's branches, and the files that they were opened from and saved to."""

import os
import re
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from storytool.document import Document
from storytool.errors import InputError
from storytool.repl.branch import Branch
from storytool.repl.numbered import numbered
from storytool.story import check_length

FIRST_BRANCH = "main"


@dataclass(frozen=True)
class Saved:
    """Digests of a file's bytes and of its text, when it was last opened or saved."""

    content: str
    text: str


@dataclass
class Work:
    """`origin` is the file that was opened, if any. Files go by their real paths."""

    title: str
    branches: dict[str, Branch]
    current: str = FIRST_BRANCH
    origin: str | None = None
    opened_text: str | None = None
    saved: dict[str, Saved] = field(default_factory=dict)
    _documents: dict[str, Document] = field(default_factory=dict, compare=False)

    @classmethod
    def from_text(cls, text: str, title: str) -> "Work":
        check_length(len(text))
        if not numbered(text).spans:
            raise InputError(f"There is no sentence in {title}. Give it a story.")
        return cls(title, {FIRST_BRANCH: Branch(text)})

    @classmethod
    def from_document(cls, document: Document) -> "Work":
        work = cls.from_text(document.text, Path(document.name).name)
        work.origin = work.branch.file = real_path(document.name)
        work.count_as_opened()
        work.saved[work.origin] = Saved(_digest(document.content), _digest(document.text))
        work._documents[work.origin] = document
        return work

    @property
    def branch(self) -> Branch:
        return self.branches[self.current]

    @property
    def unfinished(self) -> list[str]:
        """The branches that have something to lose."""
        return [name for name, one in self.branches.items() if self.is_unsaved(one) or one.waiting]

    @property
    def at_stake(self) -> str:
        several = len(self.branches) > 1
        return f"{self.title} ({', '.join(self.unfinished)})" if several else self.title

    def count_as_opened(self) -> None:
        """This text is no work of the writer's: it is never unsaved, even once written over."""
        self.opened_text = _digest(self.branch.text)

    def is_unsaved(self, branch: Branch) -> bool:
        safe = {self.opened_text, *(saved.text for saved in self.saved.values())}
        return _digest(branch.text) not in safe

    def named(self, name: str) -> Branch:
        if name not in self.branches:
            raise InputError(f'There is no branch "{name}", only {", ".join(self.branches)}.')
        return self.branches[name]

    def switch(self, name: str) -> None:
        self.named(name)
        self.current = name

    def fork(self, name: str) -> None:
        if not re.fullmatch(r"[\w-]{1,40}", name):
            raise InputError("A branch's name is one word of up to 40 letters, digits or hyphens.")
        if name in self.branches:
            raise InputError(f"There is already a branch {name}. `switch {name}` goes to it.")
        self.branches[name] = self.branch.fork()
        self.current = name

    def save(self, branch: Branch, file: str) -> None:
        """`file` is a real path. If it is new to us, it takes the origin's kind and encoding."""
        known = file in self.saved and Path(file).exists()
        (self._document(file) if known else self._pattern()).save(branch.text, Path(file))
        written = Document.open(file)
        if not known:
            self._documents[file] = written
        self.saved[file] = Saved(_digest(written.content), _digest(branch.text))
        for other in self.branches.values():
            other.file = None if other.file == file else other.file
        branch.file = file

    def _document(self, file: str) -> Document:
        if file not in self._documents:
            # The work was recovered, so no Document has watched the file in between.
            document = Document.open(file)
            if _digest(document.content) != self.saved[file].content:
                raise InputError(
                    f"{Path(file).name} has changed since this work was done, so it was left "
                    "alone. Use `save FILE` with another name."
                )
            self._documents[file] = document
        return self._documents[file]

    def _pattern(self) -> Document:
        if self.origin in self._documents:
            return Document(self.title, self._documents[self.origin].content)
        if self.origin and Path(self.origin).is_file():
            return Document.open(self.origin)
        return Document(self.title, b"")


def real_path(name: str) -> str:
    return os.path.realpath(os.path.expanduser(name))  # noqa: PTH111 (Path's raises on ~nobody)


def _digest(content: str | bytes) -> str:
    encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return sha256(encoded).hexdigest()
