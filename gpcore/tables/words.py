"""Names of columns, sheets and labels, which people type with varying case and spacing."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from gpcore.model.grammar import fold
from gpcore.tables.cells import listing


def name_key(name: str) -> str:
    """Equal for `Zip code`, `zip_code` and `ZipCode`."""
    return re.sub("[ _]", "", fold(name))


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name spelled like `wanted`, or else the only one that differs just in case or spacing."""
    if wanted in names:
        return wanted
    for key in (fold, name_key):
        folded = key(wanted)
        matches = [name for name in names if key(name) == folded]
        if len(matches) == 1:
            return matches[0]
    return None


def suggest(wanted: str, names: Sequence[str]) -> str:
    """What to say after `wanted` was not found among `names`."""
    by_fold = {fold(name): name for name in names}
    close = get_close_matches(fold(wanted), by_fold, n=1)
    guess = f"Did you mean {by_fold[close[0]]!r}? " if close else ""
    return f"{guess}There are: {listing(list(names))}."
