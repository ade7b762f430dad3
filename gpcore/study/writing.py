"""Writing files of a study: whole or not at all, and naming the file if that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpcore.files import replacing
from gpcore.study.errors import StudyError


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block succeeds.

    A link is replaced and never followed, since it may lead into DVC's cache.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            yield temporary
    except OSError as error:
        raise StudyError(
            f"Could not write {path}: {error.strerror or error}. Check the free space and the "
            "permissions, and run the study again: finished runs are kept."
        ) from None
