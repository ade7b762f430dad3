"""Preparing a data set of the catalogue."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.datasets.catalogue import Entry
from gpcore.datasets.loading import load_dataset
from gpcore.study.prepare.file import FRESH, POOL, TEST, Prepared, prepare


def prepare_entry(entry: Entry, raw_folder: Path) -> Prepared:
    X, y, is_test, fresh = load_dataset(entry, raw_folder)
    part = np.full(len(X), POOL) if is_test is None else np.where(is_test, TEST, POOL)
    checksum = " ".join(file.sha256 for file in entry.files) or checksum_of(X)
    if fresh:
        X, y = pd.concat([X, fresh[0]]), pd.concat([y, fresh[1]])
        part = np.append(part, np.full(len(fresh[1]), FRESH))
    return prepare(X, y, part, entry.train_share, entry.positive, checksum)


def checksum_of(X: pd.DataFrame) -> str:
    """Of attributes that come from no file."""
    codes = {name: column.cat.codes for name, column in X.select_dtypes("category").items()}
    return hashlib.sha256(X.assign(**codes).to_numpy("<f8").tobytes()).hexdigest()
