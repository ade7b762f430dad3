"""Rough costs of a run, which size jobs and their requests to a cluster. No result depends on them.

The figures are CPU seconds and megabytes, mostly within a factor of three in the shipped studies.
"""

from gpcore.study.plan import Data, Plan, Series, Variant

FOLDS = 5
BYTES_PER_ROW = 100  # of a user's file, which planning does not parse
OTHER_SECONDS = (0.3, 1e-4)  # for any run, and for each row


def rows(data: Data) -> int:
    if data.entry:
        return data.entry.rows
    return sum(file.stat().st_size for file in data.own_files) // BYTES_PER_ROW


def seconds(variant: Variant, data: Data) -> float:
    """Of one cell of the variant's series."""
    series = variant.series
    fits = FOLDS * len(series.tune) if series.tune else 1
    return fits * (variant.seconds or _fit_seconds(series, rows(data)))


def megabytes(data: Data, input: str | None = "raw") -> int:
    """Of a job that holds this data set. Any input but the raw table has a column a category."""
    return 100 * round(7 + rows(data) / (100_000 if input == "raw" else 50_000))


def largest_job(plan: Plan) -> int:
    """The megabytes of the study's largest job of runs."""
    return max(megabytes(plan.data[v.series.dataset], v.series.input) for v in plan.variants)


def outcome_megabytes(plan: Plan) -> int:
    """Of the jobs that make the tables and the report, which may fit a model again."""
    runs = sum((variant.splits or 100) * variant.runs for variant in plan.variants)
    return largest_job(plan) + 500 + runs // 50


def _fit_seconds(series: Series, n_rows: int) -> float:
    params = series.params
    match series.estimator:
        case "gpcore.VicinalGPClassifier":
            sigma2 = 1 if series.tune else params.get("sigma2", "cv")
            once = 0.03 + (3e-6 * n_rows if sigma2 == 0 else min(3e-4 * n_rows, 0.6))
            if sigma2 != 0 and not params.get("early_exit", True):
                once *= 5 if params.get("threshold_search", "binned") == "binned" else 15
            budget = params.get("max_evaluations", 10_000) / 10_000
            return 0.01 + once * budget * (1 + 4 * FOLDS if sigma2 == "cv" else 1)
        case "gpcore.SubsetGPClassifier" if params.get("sampling") == "full":
            return (0.3 + 1e-4 * n_rows) * params.get("generations", 500) / 500
        case "gpcore.SubsetGPClassifier" | "gpcore.CoevolutionGPClassifier":
            return 0.45 * params.get("generations", 500) / 500 + 3e-7 * n_rows
        case "gpcore.GPClassifier":
            return 0.3 + min(2e-4 * n_rows, 10)
    return OTHER_SECONDS[0] + OTHER_SECONDS[1] * n_rows
