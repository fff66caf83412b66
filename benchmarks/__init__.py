"""Times restock on a generated shop of any size. Run `python -m benchmarks --help`."""
