"""Errors that a user can put right, shown without a traceback."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class StudyError(ValueError):
    """The message names the cause and says what to do."""


def unknown(what: str, name: object, known: Iterable[str], where: str = "") -> StudyError:
    """The error for a name that is not among `known`, with the likeliest one if any is close."""
    choices = sorted(known)
    close = get_close_matches(str(name), choices, n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."
    return StudyError(f"Unknown {what} {name!r}{f' in {where}' if where else ''}. {advice}")


@contextmanager
def exiting() -> Iterator[None]:
    """End the process with the message, which Snakemake would bury in its own traceback."""
    try:
        yield
    except StudyError as error:
        sys.exit(f"Error: {error}")


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """For a file that the pipeline made, and can make again."""
    try:
        yield path
    except (OSError, ValueError) as error:
        raise StudyError(
            f"Could not read {path} ({error}). If it is damaged, delete it and run the study "
            "again: finished runs are kept."
        ) from None
