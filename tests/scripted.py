"""The command with a scripted API in place of the models. Run it, or call `run`."""

import re
import sys
from unittest.mock import patch

from click.testing import CliRunner

from storytool import api, results
from storytool.cli.main import main
from storytool.read import plot_from_record
from storytool.splice import with_changes
from storytool.story import Edit, apply_edits

FOLLOWS = {"puppy": "parrot", "barked": "squawked", " loudly": ""}
CHANGE = ("--replace", "a puppy", "--with", "a parrot")
TEXT = "Zoë got a puppy.\nThe puppy barked loudly.\nZoë slept.\n"
REVISED = "Zoë got a parrot.\nThe parrot squawked.\nZoë slept.\n"
COMMAND = [sys.executable, __file__]

calls = []


def rewrite(story, **options):
    calls[:] = [options]
    found = re.compile("|".join(FOLLOWS)).finditer(story.draft, story.ending_start)
    edits = [Edit.at(match.start(), match[0], FOLLOWS[match[0]]) for match in found]
    text = apply_edits(story.draft, edits)
    others = [story.ending(text).replace("squawked", "sang")][: options["n"] - 1]
    return results.Rewrite(story.id, text, story.ending(text), with_changes(story, edits), others)


def end(story, **options):
    calls[:] = [options]
    story_id, text = plot_from_record(story)
    return results.describe_ending(story_id, text, [" She woke.", " It snowed."][: options["n"]])


def scripted():
    return patch.multiple(api, rewrite=rewrite, end=end)


def run(*arguments, stdin=None):
    with scripted():
        arguments = list(map(str, arguments))
        return CliRunner().invoke(main, arguments, input=stdin, catch_exceptions=False)


if __name__ == "__main__":
    with scripted():
        main(prog_name="storytool")
