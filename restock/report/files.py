"""Writing a file so that a reader finds the old one or the new one, and never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from restock.errors import RestockError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the path of a draft, which takes the place of `path` if the block ends well."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise RestockError(f"cannot write {path}: {error.strerror or error}; choose another path") from error
    finally:
        with suppress(OSError):
            draft.unlink()
