"""Score any model through the public API."""
