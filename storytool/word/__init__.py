"""Word files: their text, and edits of it as tracked changes."""
