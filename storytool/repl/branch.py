"""One version of the story: its text, the suggestions that wait, and undo and redo."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from storytool.locate import story_since
from storytool.story import Edit, Story, apply_edits, carry_edits, invert_edits

# A sentence, and what it would become.
Wording = tuple[str, str]


@dataclass(frozen=True)
class Request:
    """What the model was last asked: to follow all steps from number `since`, or for an ending.

    `exact`: the first step's edits are the writer's change itself, and not a coarse comparison.
    """

    since: int
    exact: bool = True
    keep: tuple[str, ...] = ()
    blank: tuple[str, ...] = ()
    ending_sentences: int = 0
    ending_start: str = ""
    answered: bool = False


@dataclass(frozen=True)
class Step:
    """Only what a command altered, so that undo costs no copy of the story or its suggestions."""

    label: str
    edits: tuple[Edit, ...]
    dropped: tuple[Edit, ...]
    added: tuple[Edit, ...]
    before: Request | None
    after: Request | None
    rejected: tuple[Wording, ...] = ()

    @property
    def inverse(self) -> "Step":
        edits = tuple(invert_edits(self.edits))
        return Step(self.label, edits, self.added, self.dropped, self.after, self.before)


@dataclass
class Branch:
    """`text` holds the writer's changes and all they accepted. `waiting` are edits of it."""

    text: str
    file: str | None = None
    waiting: tuple[Edit, ...] = ()
    request: Request | None = None
    done: list[Step] = field(default_factory=list)
    undone: list[Step] = field(default_factory=list)

    def fork(self) -> "Branch":
        return replace(self, file=None, done=list(self.done), undone=[])

    def change(self, label: str, edits: Sequence[Edit], *, exact: bool = True) -> None:
        """The writer's own change. It joins an earlier one that has not been seen through."""
        request = self.request
        if request and not request.ending_sentences and (self.waiting or not request.answered):
            request = replace(request, answered=False)
        else:
            request = Request(len(self.done), exact)
        self._take(self._step(label, edits, (), request))

    def suggest(self, label: str, suggestions: Sequence[Edit], request: Request | None) -> None:
        self._take(self._step(label, (), suggestions, request))

    def answer(self, suggestions: Sequence[Edit], request: Request) -> None:
        """Make these part of the latest change, so that one undo takes back both."""
        self.done[-1] = replace(self.done[-1], added=tuple(suggestions), after=request)
        self.waiting, self.request = tuple(suggestions), request

    def settle(
        self,
        label: str,
        suggestions: Iterable[Edit],
        edits: Sequence[Edit],
        rejected: Iterable[Wording] = (),
    ) -> None:
        """Take suggestions off the list, and make `edits`: the same ones, others, or none."""
        rest = carry_edits(_without(self.waiting, suggestions), past=edits)
        step = self._step(label, edits, rest, self.request)
        self._take(replace(step, rejected=tuple(rejected)))

    def undo(self) -> Step:
        self._apply(self.done[-1].inverse)
        self.undone.append(self.done.pop())
        return self.undone[-1].inverse

    def redo(self) -> Step:
        self._apply(self.undone[-1])
        self.done.append(self.undone.pop())
        return self.done[-1]

    def text_before(self, step_number: int) -> str:
        text = self.text
        for step in reversed(self.done[step_number:]):
            text = apply_edits(text, invert_edits(step.edits))
        return text

    def story(self, request: Request) -> Story:
        """For the API. Accepted sentences count as the writer's own, so they stay."""
        steps = [step for step in self.done[request.since :] if step.edits]
        earlier = self.text_before(request.since)
        if request.exact and len(steps) == 1:
            return Story(earlier, steps[0].edits, changes_made=True)
        return story_since(earlier, self.text)

    def rejected(self, request: Request) -> set[Wording]:
        return {wording for step in self.done[request.since :] for wording in step.rejected}

    def _step(
        self, label: str, edits: Sequence[Edit], waiting: Sequence[Edit], request: Request | None
    ) -> Step:
        # A suggestion that touches an edit could come back on its wrong side, so it is recorded.
        clear = [one for one in self.waiting if not _touches(one, edits)]
        moved, wanted = carry_edits(clear, past=edits), set(waiting)
        steady = {old: new for old, new in zip(clear, moved, strict=True) if new in wanted}
        dropped, added = _without(self.waiting, steady), _without(waiting, steady.values())
        return Step(label, tuple(edits), dropped, added, self.request, request)

    def _take(self, step: Step) -> None:
        self._apply(step)
        self.done.append(step)
        self.undone.clear()

    def _apply(self, step: Step) -> None:
        carried = carry_edits(_without(self.waiting, step.dropped), past=step.edits)
        waiting = in_order([*carried, *step.added])
        self.text = apply_edits(self.text, step.edits)
        self.waiting, self.request = waiting, step.after


def in_order(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    return tuple(sorted(edits, key=lambda edit: (edit.start, edit.end)))


def _without(edits: Iterable[Edit], unwanted: Iterable[Edit]) -> tuple[Edit, ...]:
    gone = set(unwanted)
    return tuple(edit for edit in edits if edit not in gone)


def _touches(edit: Edit, others: Sequence[Edit]) -> bool:
    nearest = bisect_left(others, edit.start, key=lambda other: other.end)
    return nearest < len(others) and others[nearest].start <= edit.end
