"""`python -m restock` is the `restock` command."""

from restock.cli import main

if __name__ == "__main__":
    main(prog_name="restock")
