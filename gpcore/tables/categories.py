"""Categories and labels: which spellings are one word, in training and for a model."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from gpcore.model.encoding import Column
from gpcore.model.grammar import MARKERS, category_keys, fold, tidy
from gpcore.model.reading import Reading
from gpcore.tables import cells as limits
from gpcore.tables.cells import Cells, Note, TableError, shorten

MOST_SPELLINGS_REMEMBERED = 20_000


def read_categories(cells: Cells, note: Note, verbatim: bool) -> tuple[pd.Categorical, Reading]:
    """Spellings of one word become one category, under the commonest spelling."""
    spellings, indices = _distinct(cells)
    if verbatim:
        return _categorical([text or None for text in spellings], indices), Reading(verbatim=True)
    keys = [fold(spelling) for spelling in spellings]
    sizes: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for spelling, key, size in zip(spellings, keys, np.bincount(indices).tolist(), strict=True):
        if key not in MARKERS:
            sizes[key][spelling.strip()] += size
    names = {key: tidy(max(group, key=group.__getitem__)) for key, group in sizes.items()}
    categories = [names.get(key) for key in keys]
    changed = [
        (text, name) for text, name in zip(spellings, categories, strict=True) if text != name
    ]
    reading = Reading(
        spellings=tuple(sorted((text, name) for text, name in changed if name is not None)),
        missing=tuple(sorted(text for text, name in changed if text and name is None)),
    )
    _tell_changes(cells.name, reading, names, note)
    return _categorical(categories, indices), reading


def _tell_changes(column: str, reading: Reading, names: dict[str, str], note: Note) -> None:
    changes = {
        f"{shorten(text.strip())!r} as {shorten(name)!r}": None
        for text, name in reading.spellings
        if text.strip() != name
    }
    # Among other short codes, NA may well be North America, Namibia or sodium.
    if names and all(len(name) <= 4 and name[0].isupper() for name in names.values()):
        codes = (text.strip() for text in reading.missing if fold(text) == "na")
        changes |= {f"{text!r} as missing": None for text in codes if set(names) != {"yes", "no"}}
    if changes:
        more = f" and {len(changes) - 3:,} more alike" if len(changes) > 3 else ""
        note(
            f"In column {column!r}, read {', '.join(list(changes)[:3])}{more}. "
            "--verbatim keeps a column's cells as written."
        )


class KnownCategories:
    """Reads each cell as the category of a model's column that it spells, if there is one."""

    def __init__(self, column: Column) -> None:
        rules = column.reading or Reading()
        self._verbatim = rules.verbatim
        self._respelled = dict.fromkeys(rules.missing) | dict(rules.spellings)
        self._exact = set(column.categories)
        self._keys = category_keys(column.categories)
        self._name = lru_cache(MOST_SPELLINGS_REMEMBERED)(self._category)

    def read(self, cells: Cells) -> pd.Categorical:
        spellings, indices = _distinct(cells)
        return _categorical(list(map(self._name, spellings)), indices)

    def _category(self, written: str) -> str | None:
        if written in self._respelled:
            return self._respelled[written]
        if self._verbatim or written in self._exact:
            return written or None
        if written.strip() in self._exact:
            return written.strip()
        return self._keys.get(fold(written), tidy(written))


def as_labels(labels: pd.Categorical, target: str, verbatim: bool) -> pd.Series:
    """Integers if every label is a whole number, and otherwise text."""
    classes = list(labels.categories)
    if not classes:
        raise TableError(f"column {target!r} has no labels.")
    if len(classes) > limits.MAX_CLASSES:
        raise TableError(
            f"column {target!r} has {len(classes):,} different values; the limit is "
            f"{limits.MAX_CLASSES} classes. The target must be a class, not a measurement or an id."
        )
    pattern = r"(0|-?[1-9]\d{0,17})" + ("" if verbatim else r"([.,]0{1,2})?")
    whole = [re.fullmatch(pattern, name, re.ASCII) for name in classes]
    numbers = [int(match[1]) for match in whole if match]
    values = np.array(numbers) if all(whole) else np.array(classes, dtype=object)
    return pd.Series(values[labels.codes], name=target)


def _distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    encoded = cells.written().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _categorical(names: list[str | None], indices: np.ndarray) -> pd.Categorical:
    codes, categories = pd.factorize(np.array(names, dtype=object))
    return pd.Categorical.from_codes(codes[indices], categories)
