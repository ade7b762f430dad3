import hashlib
import os
from dataclasses import replace

import pandas as pd
import pytest

from gpcore.datasets.catalogue import load_catalogue
from gpcore.datasets.download import fetch
from gpcore.datasets.loading import load_dataset

CATALOGUE = load_catalogue()

# Attributes, text attributes among them, and rows a class: from the papers and the publishers.
SHAPES = {
    "glass2": (9, 0, {"float": 87, "non-float": 76}),
    "bupa": (6, 0, {"1": 145, "2": 200}),
    "pima": (7, 0, {"No": 355, "Yes": 177}),
    "german": (24, 0, {"good": 700, "bad": 300}),
    "australian": (14, 0, {"0": 383, "1": 307}),
    "heart": (13, 0, {"absent": 150, "present": 120}),
    "wbc": (9, 0, {"benign": 444, "malignant": 239}),
    "wdbc": (30, 0, {"benign": 357, "malignant": 212}),
    "ripley": (2, 0, {"0": 100, "1": 100}),
    "hastie": (2, 0, {"0": 100, "1": 100}),
    "gaussian10": (10, 0, {"0": 100, "1": 100}),
    "adult": (14, 8, {"<=50K": 34_014, ">50K": 11_208}),
    "kdd99": (41, 3, {"normal": 97_278 + 60_593, "attack": 396_743 + 250_436}),
    "banknote": (4, 0, {"0": 762, "1": 610}),
    "breast_cancer": (9, 9, {"no-recurrence-events": 201, "recurrence-events": 85}),
    "thyroid": (5, 0, {"normal": 150, "hyper": 35, "hypo": 30}),
    "mammography": (6, 0, {"-1": 10_923, "1": 260}),
    "horse_colic": (21, 0, {"surgical": 191, "non-surgical": 109}),
    "oil_spill": (48, 0, {"0": 896, "1": 41}),
    "wheat_seeds": (7, 0, {"1": 70, "2": 70, "3": 70}),
    "ecoli": (
        7,
        0,
        {"cp": 143, "im": 77, "pp": 52, "imU": 35, "om": 20, "omL": 5, "imL": 2, "imS": 2},
    ),
    "wine_quality": (11, 0, {"bad": 1640, "good": 3258}),
    "wdbc_builtin": (30, 0, {"benign": 357, "malignant": 212}),
    "unbalanced": (10, 0, {"0": 45_000, "1": 5000}),
    "hastie_small": (2, 0, {"0": 10_050, "1": 10_050}),
    "hastie_large": (2, 0, {"0": 10_500, "1": 10_500}),
    "hastie_100": (2, 0, {"0": 5000, "1": 5000}),
    "digits": (
        64,
        0,
        dict(zip("0123456789", [178, 182, 177, 183, 181, 182, 181, 179, 174, 180], strict=True)),
    ),
    "ringnorm": (20, 0, {"0": 2000, "1": 2000}),
    "waveform": (21, 0, {"0": 1300, "1": 1300, "2": 1300}),
}
FIXED_TRAINING_ROWS = {
    "kdd99": {"normal": 97_278, "attack": 396_743},
    "hastie_small": {"0": 50, "1": 50},
    "hastie_large": {"0": 500, "1": 500},
}


def load(name, folder):
    entry = CATALOGUE[name]
    if entry.files and not os.environ.get("GPCORE_MIRROR"):
        pytest.skip("set GPCORE_MIRROR to a folder or URL that holds the raw files")
    for file in entry.files:
        fetch(file, folder / file.name)
    return load_dataset(entry, folder)


@pytest.mark.parametrize("name", SHAPES)
def test_shape_and_classes(name, tmp_path):
    attributes, text, counts = SHAPES[name]
    X, y, is_test, fresh = load(name, tmp_path)
    assert X.shape == (CATALOGUE[name].rows, attributes)
    assert sorted(map(str, X.dtypes)) == ["category"] * text + ["float64"] * (attributes - text)
    assert y.value_counts().to_dict() == counts
    assert X.isna().any(axis=None) == (name in ("breast_cancer", "horse_colic"))
    training = None if is_test is None else y[~is_test].value_counts().to_dict()
    assert training == FIXED_TRAINING_ROWS.get(name)
    assert (fresh is None) == (CATALOGUE[name].sample is None)


def test_the_downloaded_wdbc_equals_scikit_learns(tmp_path):
    ours, theirs = load("wdbc", tmp_path), load("wdbc_builtin", tmp_path)
    pd.testing.assert_frame_equal(ours.X, theirs.X)
    assert ours.y.tolist() == theirs.y.tolist()


def test_fresh_rows_are_new(tmp_path):
    X, _, _, (X_fresh, y_fresh) = load("gaussian10", tmp_path)
    assert y_fresh.value_counts().tolist() == [10_000, 10_000]
    assert not pd.concat([X, X_fresh]).duplicated().any()


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("ripley", "ec96b0319f5b19c4"),
        ("hastie", "0e8beb6e9598df3c"),
        ("gaussian10", "c02491dee11c8b05"),
        ("unbalanced", "ea44576c07935013"),
    ],
)
def test_generated_values_are_the_same_on_every_machine(name, digest, tmp_path):
    X, y, _, fresh = load(name, tmp_path)
    values = b"".join(part.to_numpy("<f8").tobytes() for part in (X, y, *fresh))
    assert hashlib.sha256(values).hexdigest()[:16] == digest


def test_a_positive_class_that_does_not_occur_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"'yes' in the catalogue.*\['0', '1'\]"):
        load_dataset(replace(CATALOGUE["ripley"], positive="yes"), tmp_path)
