"""`storytool repl`: a thin caller of the API, round a state that knows nothing of terminals."""
