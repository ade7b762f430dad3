"""Names, categories and labels, which people type with varying case and spacing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from gpcore.datasets.table.cells import MISSING, Cells, Note, listing, shorten

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff]")
_PLAIN_PUNCTUATION = str.maketrans("\u2018’\u201c\u201d–—", "''\"\"--")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")


def tidy(text: str) -> str:
    """The text as it looks: single spaces, composed accents and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """Equal for spellings of one word: `Yes`, ` yes` and `YES.`; also `1` and `1.0`."""
    text = unicodedata.normalize("NFKC", tidy(text)).casefold().translate(_PLAIN_PUNCTUATION)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text.removesuffix(".") or text


def match_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name spelled like `wanted`, or else the only one that differs just in case or spacing."""
    if wanted in names:
        return wanted
    for key in (fold, lambda name: re.sub("[ _]", "", fold(name))):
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


def _distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    encoded = cells.text().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _categorical(names: list[str | None], indices: np.ndarray) -> pd.Categorical:
    codes, categories = pd.factorize(np.array(names, dtype=object))
    return pd.Categorical.from_codes(codes[indices], categories)


def read_categories(cells: Cells, note: Note) -> pd.Categorical:
    """Spellings of one word become one category, under the commonest spelling."""
    spellings, indices = _distinct(cells)
    keys = [fold(spelling) for spelling in spellings]
    groups: dict[str, list[str]] = defaultdict(list)
    for index in np.argsort(-np.bincount(indices), kind="stable"):
        if keys[index] not in MISSING:
            groups[keys[index]].append(spellings[index])
    names = {key: tidy(group[0]) for key, group in groups.items()}
    merged = [
        f"{shorten(spelling)!r} as {shorten(name)!r}"
        for key, name in names.items()
        for spelling in groups[key]
        if spelling != name
    ]
    if merged:
        more = f" and {len(merged) - 3:,} more alike" if len(merged) > 3 else ""
        note(f"In column {cells.name!r}, read {', '.join(merged[:3])}{more}.")
    return _categorical([names.get(key) for key in keys], indices)


def read_known_categories(cells: Cells, known: Sequence[str]) -> pd.Categorical:
    """Each cell under its spelling in `known`, if it has one there."""
    exact = set(known)
    by_fold = {fold(category): category for category in reversed(known)}

    def name(spelling: str) -> str | None:
        if spelling in exact:
            return spelling
        key = fold(spelling)
        return None if key in MISSING else by_fold.get(key, tidy(spelling))

    spellings, indices = _distinct(cells)
    return _categorical([name(spelling) for spelling in spellings], indices)
