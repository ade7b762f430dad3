"""The section that says what was run, on what, and with which code, so that it can be repeated."""

import json
from typing import Any

import pandas as pd

import gpcore
from gpcore.report.document import Section, TableCell, Tabular, counted, in_full, listed
from gpcore.report.prose import worded
from gpcore.report.results import Results

_SPLITS = {
    "independent": "independent replications",
    "resampled": "random",
    "folds": "folds",
    "time": "successive periods",
    "fixed": "given test rows",
}
_MOST_WORDS = 300  # of a printed table


def record_section(results: Results) -> Section:
    checksums = [
        [results.title(name), facts["checksum"]]
        for name, facts in results.study["datasets"].items()
    ]
    return worded(
        "sections/record.j2",
        results,
        datasets=_dataset_table(results).within(_MOST_WORDS),
        methods=_method_table(results).within(_MOST_WORDS),
        speed_ups=_speed_ups(results),
        provenance=_provenance_table(results),
        checksums=Tabular("checksums", ["Data set", "Checksum"], checksums, printed=False),
    )


def _setting(values: dict[str, Any] | list[str] | str) -> str:
    if not isinstance(values, dict):
        return values if isinstance(values, str) else ", ".join(values)
    return ", ".join(
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
    )


def _dataset_table(results: Results) -> Tabular:
    sizes = results.attempts.groupby("dataset")[["n_train", "n_test"]].mean().round()
    rows: list[list[TableCell]] = [
        [
            results.title(name),
            *map(in_full, (facts["rows"], facts["attributes"], *sizes.loc[name])),
            _splitting(results, name),
            "; ".join(f"{label}: {count:,}" for label, count in facts["class_counts"].items()),
            facts.get("credit") or "",
        ]
        for name, facts in results.study["datasets"].items()
        if name in sizes.index
    ]
    header = ["Data set", "Rows", "Attributes", "Training rows", "Test rows", "Splits", "Classes"]
    return Tabular("datasets", [*header, "Credit"], rows)


def _splitting(results: Results, dataset: str) -> str:
    splitter = results.splitter(dataset)
    return (splitter["name"] or _SPLITS[splitter["kind"]]) + ", by group" * splitter["grouped"]


def _run_counts(results: Results, runs: pd.DataFrame) -> str:
    """How many splits and runs a method had, and where."""
    places: dict[str, list[str]] = {}
    for dataset in results.study["datasets"]:
        here = runs[runs["dataset"] == dataset]
        if len(here):
            size = f"{counted(here['split'].nunique(), 'split')} × "
            places.setdefault(size + counted(here["run"].nunique(), "run"), []).append(dataset)
    return "; ".join(
        f"{size} on "
        + (listed(map(results.title, names)) if len(names) < 4 else f"{len(names)} data sets")
        for size, names in places.items()
    )


def _method_table(results: Results) -> Tabular:
    rows = []
    for name, method in results.methods.items():
        runs = results.attempts[results.attempts["method"] == name]
        if runs.empty:
            continue
        settings = [_setting(method.get("params") or {})]
        settings += [
            f"{key}: {_setting(method[key])}"
            for key in ("sweep", "tune", "input", "row_order", "environment")
            if method.get(key) not in (None, {}, "shuffled")
        ]
        settings += [
            f"on {results.title(dataset)}: {_setting(own['params'])}"
            for dataset, own in method.get("overrides", {}).items()
            if own.get("params") and dataset in set(runs["dataset"])
        ]
        described = "; ".join(filter(None, settings))
        rows.append(
            [results.label(name), method["estimator"], described, _run_counts(results, runs)]
        )
    return Tabular("methods", ["Method", "Estimator", "Settings", "Runs"], rows)


def _speed_ups_of(estimator: str, params: dict[str, Any]) -> tuple[str | int, ...] | None:
    """Their names, but jump-out as its count. None for an estimator that has no speed-ups."""
    if estimator.endswith(".SubsetGPClassifier") and params.get("sampling") == "full":
        return ("distinct_rows",)
    if not estimator.endswith(".VicinalGPClassifier"):
        return None
    settings = gpcore.VicinalGPClassifier().get_params() | params
    samples = settings["samples_per_row"] if settings["sigma2"] else 1
    used = {
        "early_exit": settings["early_exit"],
        "binned": settings["threshold_search"] == "binned",
        settings["jump_out"]: 0 < settings["jump_out"] < samples,
    }
    return tuple(name for name, on in used.items() if on)


def _speed_ups(results: Results) -> dict[tuple[str | int, ...], list[str]]:
    """The methods that used each set of speed-ups."""
    users: dict[tuple[str | int, ...], list[str]] = {}
    for name, method in results.methods.items():
        settings = results.runs.loc[results.runs["method"] == name, "params"].unique()
        kinds = dict.fromkeys(_speed_ups_of(method["estimator"], json.loads(s)) for s in settings)
        who = ("some runs of " if len(kinds) > 1 else "") + results.label(name)
        for used in kinds:
            if used is not None:
                users.setdefault(used, []).append(who)
    return users


def _provenance_table(results: Results) -> Tabular:
    origin = results.study["provenance"]

    def versions(packages: dict[str, str]) -> str:
        return ", ".join(f"{name} {version}" for name, version in packages.items())

    rows = [
        ["Study", f"{results.study['name']}, seed {results.config['seed']}"],
        ["Commit", origin["commit"] or "not run in a git checkout"],
        *([["gpcore's commit", origin["gpcore_commit"]]] if origin["gpcore_commit"] else []),
        ["CPU", origin["cpu"]],
        ["Packages", versions(origin["packages"])],
        *(
            [f"Packages of {results.label(n)}", versions(p)]
            for n, p in origin["environments"].items()
        ),
    ]
    return Tabular("provenance", ["Item", "Value"], rows, printed=False)
