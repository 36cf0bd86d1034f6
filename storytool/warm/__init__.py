"""The warm process, which keeps the models loaded between commands, and the commands' way to it."""
