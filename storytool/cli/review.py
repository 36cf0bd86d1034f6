"""`--review`: ask about each edit in turn, as `git add -p` does."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from storytool import show
from storytool.results import Rewrite
from storytool.story import Edit, Story, apply_edits

_CONTEXT_CHARACTERS = 90
_BLANK_LINE = re.compile(r"\n\s*\n")
_HELP = (
    "y - make this edit",
    "n - do not make this edit",
    "a - make this edit and all later ones",
    "q - make neither this edit nor any later one (d does the same)",
    "e - type other words for this edit",
    "k - go back to the edit before",
    "Ctrl-C leaves without writing anything.",
)


def review(story: Story, rewrite: Rewrite, place: Callable[[int], str]) -> Rewrite:
    """The rewrite with only the edits that the writer takes. Their own changes always stay."""
    own = set(story.changes_to_input)
    offered = [edit for edit in rewrite.edits if edit not in own]
    answers = dict(zip(offered, _decide(story.input, offered, place), strict=False))
    edits = [
        taken for edit in rewrite.edits if (taken := edit if edit in own else answers.get(edit))
    ]
    text = apply_edits(story.input, edits)
    return replace(rewrite, text=text, ending=story.ending(text), edits=edits)


def _decide(text: str, edits: Sequence[Edit], place: Callable[[int], str]) -> list[Edit | None]:
    """What becomes of each edit, as far as the writer goes."""
    decided: list[Edit | None] = []
    while len(decided) < len(edits):
        edit = edits[len(decided)]
        show.print_offer(f"@@ {place(edit.start)} @@", edit, *_context(text, edit))
        answer = _ask(f"({len(decided) + 1}/{len(edits)}) Make this edit [y,n,a,q,e,k,?]? ")
        match "q" if answer is None else answer.strip().lower():
            case "y" | "yes":
                decided.append(edit)
            case "n" | "no":
                decided.append(None)
            case "a":
                decided += edits[len(decided) :]
            case "q" | "d":
                break
            case "e":
                if words := (_ask("Your words (none to go back): ") or "").strip():
                    decided.append(_reworded(edit, words))
            case "k":
                del decided[-1:]
            case _:
                for line in _HELP:
                    show.print_note(line)
    return decided


def _ask(question: str) -> str | None:
    print(question, end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        print(file=sys.stderr)
    return line or None


def _reworded(edit: Edit, words: str) -> Edit:
    """An edit that adds or drops words holds the space beside them too."""
    was = edit.new if edit.new.strip() else edit.old
    return replace(edit, new=was.replace(was.strip(), words, 1) if was.strip() else f" {words} ")


def _context(text: str, edit: Edit) -> tuple[str, str]:
    """Whole words on either side, within the paragraph."""
    reach = _CONTEXT_CHARACTERS
    before = _BLANK_LINE.split(text[max(0, edit.start - reach) : edit.start])[-1]
    after = _BLANK_LINE.split(text[edit.end : edit.end + reach])[0]
    return (
        "…" + before.partition(" ")[2] if len(before) == reach else before,
        after.rpartition(" ")[0] + "…" if len(after) == reach else after.rstrip(),
    )
