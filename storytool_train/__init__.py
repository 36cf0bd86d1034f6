"""Training and evaluation for storytool's models."""
