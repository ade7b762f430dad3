"""Turn the raw files of a catalogue entry into attributes and classes, as its layout says."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpcore.datasets.catalogue import Layout, RawFile
from gpcore.datasets.checksums import find_fault


def parse_files(
    files: tuple[RawFile, ...], layout: Layout, folder: Path
) -> tuple[pd.DataFrame, pd.Series, NDArray[np.bool_]]:
    """Attributes, classes, and which rows come from a test file; all in the files' order."""
    parts = [_read(file, layout, folder / file.name) for file in files]
    is_test = np.repeat([file.test for file in files], [len(part) for part in parts])
    # A column at a time, each freed as it is joined, so that KDD99 is never in memory twice.
    columns = {name: _join([part.pop(name) for part in parts]) for name in list(parts[0])}
    classes = columns.pop(layout.label)
    return pd.DataFrame(columns, copy=False), classes.rename("class"), is_test


def _read(file: RawFile, layout: Layout, path: Path) -> pd.DataFrame:
    if fault := find_fault(file, path):
        raise ValueError(f"{path} is damaged: {fault}. Delete it, and it will be fetched again.")
    kept = [name for name in layout.columns if name not in layout.drop]
    text = {layout.label, *layout.text}
    read = partial(
        pd.read_csv,
        path,
        header=None,
        sep=r"\s+" if layout.separator == " " else layout.separator,
        quotechar=layout.quote,
        skiprows=file.skip_lines,
        skipinitialspace=True,
        na_values=layout.missing,
        keep_default_na=False,
    )
    try:
        # Given too few or too many names, pandas would shift or pad the columns without a word.
        if (width := read(nrows=1).shape[1]) != len(layout.columns):
            raise ValueError(f"it has {width} columns, not {len(layout.columns)}")
        types = {name: str if name in text else "float64" for name in kept}
        table = read(names=layout.columns, usecols=kept, dtype=types)
    except ValueError as error:
        raise ValueError(f"{path} does not fit its layout in the catalogue: {error}") from error
    table = table.astype({name: "category" for name in kept if name in text})
    table[layout.label] = _name_classes(table[layout.label], layout)
    return table.dropna(subset=None if layout.drop_incomplete else layout.label)


def _name_classes(labels: pd.Series, layout: Layout) -> pd.Series:
    """Each row's class; missing where its label belongs to none, which drops the row."""
    if not layout.classes:
        return labels
    names = {str(label): str(name) for name, group in layout.classes.items() for label in group}
    renamed = {label: names.get(label, layout.other_class) for label in labels.cat.categories}
    return labels.map(renamed).astype("category")


def _join(pieces: list[pd.Series]) -> pd.Series:
    if isinstance(pieces[0].dtype, pd.CategoricalDtype):
        joined = pd.api.types.union_categoricals(pieces, sort_categories=True)
        return pd.Series(joined.remove_unused_categories())
    return pd.concat(pieces, ignore_index=True)
