"""Writing a file so that a reader finds the old one or the new one, never half of either."""

import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_partial_files: set[Path] = set()


def check_writable(path: Path) -> None:
    """Raises an OSError that says why `atomic_path` would fail."""
    folder = path.resolve().parent
    if path.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if not folder.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(path if _is_stream(path) else folder, os.W_OK):
        raise PermissionError(f"Cannot write {path}: permission denied.")


def _is_stream(path: Path) -> bool:
    """A device or a pipe, which must be written to, not replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Like `replacing`, for a path that a user gave: links are followed, and the mode is kept."""
    given = Path(path)
    check_writable(given)
    if _is_stream(given):
        yield given
        return
    with replacing(target := given.resolve()) as temporary:
        yield temporary
        if target.exists():
            temporary.chmod(target.stat().st_mode)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `target` if the block succeeds."""
    # The suffix stays, as many writers choose their format by it.
    temporary = target.with_name(f".{secrets.token_hex(8)}.partial{target.suffix}")
    with _removed_at_the_end(temporary):
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.replace(target)


@contextmanager
def _removed_at_the_end(partial: Path) -> Iterator[None]:
    """Also when a signal ends the process, for which Python runs no `finally`."""
    in_main = threading.current_thread() is threading.main_thread()
    unhandled = [n for n in _ENDINGS if in_main and signal.getsignal(n) == signal.SIG_DFL]
    _partial_files.add(partial)
    for number in unhandled:
        signal.signal(number, _remove_and_end)
    try:
        yield
    finally:
        partial.unlink(missing_ok=True)
        _partial_files.discard(partial)
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def _remove_and_end(number: int, frame: object) -> None:
    for partial in list(_partial_files):
        partial.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
