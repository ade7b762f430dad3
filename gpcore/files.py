"""Writing a file so that a reader finds the old one or the new one, never half of either."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    given = Path(path)
    if given.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if given.exists() and not given.is_file():
        yield given  # a device or a pipe must be written to, not replaced
        return
    target = given.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    # The suffix stays, as many writers choose their format by it.
    temporary = target.with_name(f".{secrets.token_hex(8)}.partial{target.suffix}")
    try:
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
