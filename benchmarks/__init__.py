"""The speed table: `python -m benchmarks`, from a checkout. See docs/benchmark.md."""
