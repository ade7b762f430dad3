"""Rough costs of a run, which size jobs and their requests to a cluster. No result depends on them.

The figures are CPU seconds and megabytes, mostly within a factor of three in the shipped studies.
"""

import math

from gpcore.study.plan import Data, Plan, Series, Variant
from gpcore.study.settings.replications import USUAL_TEST_ROWS

FOLDS = 5
BYTES_PER_ROW = 100  # of a user's file, which planning does not parse
CLUSTER_SECONDS = 300  # of a block


def seconds(plan: Plan, variants: list[Variant]) -> float:
    """Of one cell of each variant."""
    return sum(
        (FOLDS * len(v.series.tune) if v.series.tune else 1)
        * (v.seconds or _fit_seconds(v.series, _split_rows(plan.data[v.series.dataset])))
        for v in variants
    )


def start_seconds(plan: Plan, variant: Variant, forks: bool) -> float:
    """Of a job's imports and its reading of data. A fork has gpcore and scikit-learn already."""
    series = variant.series
    is_imported = not series.environment and series.estimator.startswith(("gpcore.", "sklearn."))
    return (0.3 if forks and is_imported else 2) + 2e-6 * _rows(plan.data[series.dataset])


def minutes(plan: Plan, key: str) -> int:
    """The time limit of the job with this key. A block is cut to size, but has at least a cell."""
    return 10 + math.ceil(4 * max(CLUSTER_SECONDS, seconds(plan, plan.variants_of(key))) / 60)


def megabytes(plan: Plan, dataset: str = "") -> int:
    """Of a job on this data set, or of the tables and the report, which may fit any model again."""
    if not dataset:
        runs = sum((variant.splits or 100) * variant.runs for variant in plan.variants)
        return max(megabytes(plan, name) for name in plan.data) + 500 + runs // 50
    # Any input but the raw table has a column a category.
    wide = any(v.series.input != "raw" for v in plan.variants if v.series.dataset == dataset)
    return 100 * round(7 + _rows(plan.data[dataset]) / (50_000 if wide else 100_000))


def _split_rows(data: Data) -> int:
    """The rows of a data set whose halves cost as much to train on."""
    return 2 * data.design["train_rows"] if data.design else _rows(data)


def _rows(data: Data) -> int:
    if data.design and data.entry and data.entry.sample:
        others = data.design.get("test_rows", USUAL_TEST_ROWS) + data.design.get("fresh_rows", 0)
        return data.design["replications"] * (data.design["train_rows"] + others)
    size = sum(file.stat().st_size for file in data.own_files)
    return data.entry.rows if data.entry else size // BYTES_PER_ROW


def _fit_seconds(series: Series, n_rows: int) -> float:
    params = series.params
    match series.estimator:
        case "gpcore.VicinalGPClassifier":
            sigma2 = 1 if series.tune else params.get("sigma2", "cv")
            once = 0.02 + (3e-6 * n_rows if sigma2 == 0 else min(6e-5 * n_rows, 0.15))
            if sigma2 != 0 and not params.get("early_exit", True):
                once *= 8 if params.get("threshold_search", "binned") == "binned" else 25
            budget = params.get("max_evaluations", 10_000) / 10_000
            return 0.01 + once * budget * (1 + 4 * FOLDS if sigma2 == "cv" else 1)
        case "gpcore.SubsetGPClassifier" if params.get("sampling") == "full":
            return (0.3 + 4e-5 * n_rows) * params.get("generations", 500) / 500
        case "gpcore.SubsetGPClassifier" | "gpcore.CoevolutionGPClassifier":
            return 0.45 * params.get("generations", 500) / 500 + 3e-7 * n_rows
        case "gpcore.GPClassifier":
            return 0.3 + min(2e-4 * n_rows, 10)
    return 0.3 + 1e-4 * n_rows
