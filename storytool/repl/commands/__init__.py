"""Importing a module registers its commands. `help` lists them in this order."""

# isort: off
from storytool.repl.commands import files, reading, changing, deciding, steering, branching, general

__all__ = ["branching", "changing", "deciding", "files", "general", "reading", "steering"]
