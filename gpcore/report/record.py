"""The section that says what was run, on what, and with which code, so that it can be repeated."""

import json
from typing import Any

import pandas as pd

import gpcore
from gpcore.report.document import (
    Block,
    Cell,
    Heading,
    Section,
    Table,
    counted,
    exact,
    listed,
)
from gpcore.report.results import Results

_SPEED_UPS_EXPLAINED = {
    "early exit": (
        " (a child is dropped once a sample shows that it is most unlikely to survive, and one "
        "that is clearly dominated is ranked on a sample)"
    ),
    "a binned threshold": (
        " during the search (settled on the early samples where rows have many; returned models "
        "get the exact one)"
    ),
    "scoring each distinct row once": ", with a weight, which changes no error count",
}


def record_section(results: Results) -> Section:
    runs = results.runs
    opening = (
        f"The study holds {counted(len(runs), 'run')} on "
        f"{counted(runs['dataset'].nunique(), 'data set')}. A split divides a data set into "
        "training and test rows, and all methods get the same splits. A run is one fit with its "
        "own seed, and runs.parquet has a row for each."
    )
    blocks: list[Block] = [opening, _dataset_table(results), _method_table(results)]
    blocks += [Heading("Speed-ups"), *_speed_ups(results)]
    blocks += [Heading("Provenance"), *_provenance(results)]
    return Section("What was run", blocks)


def _pairs(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
    )


def _dataset_table(results: Results) -> Table:
    sizes = results.runs.groupby("dataset")[["n_train", "n_test"]].first()
    rows: list[list[Cell]] = [
        [
            results.title(name),
            *map(exact, (facts["rows"], facts["attributes"], *sizes.loc[name])),
            "; ".join(f"{label}: {count:,}" for label, count in facts["class_counts"].items()),
            facts.get("credit") or "",
        ]
        for name, facts in results.study["datasets"].items()
        if name in sizes.index
    ]
    header = ["Data set", "Rows", "Attributes", "Training rows", "Test rows", "Classes", "Credit"]
    return Table("datasets", "The data sets.", header, rows)


def _counts(results: Results, runs: pd.DataFrame) -> str:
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


def _method_table(results: Results) -> Table:
    rows = []
    for name, method in results.methods.items():
        runs = results.runs[results.runs["method"] == name]
        if runs.empty:
            continue
        settings = [_pairs(method.get("params") or {})]
        settings += [
            f"{key}: {_pairs(method[key]) if isinstance(method[key], dict) else method[key]}"
            for key in ("sweep", "tune", "input")
            if method.get(key)
        ]
        settings += [
            f"on {results.title(dataset)}: {_pairs(own['params'])}"
            for dataset, own in method.get("overrides", {}).items()
            if own.get("params") and dataset in set(runs["dataset"])
        ]
        described = "; ".join(filter(None, settings))
        rows.append([results.label(name), method["estimator"], described, _counts(results, runs)])
    caption = "The methods. Parameters that are not listed have their defaults."
    return Table("methods", caption, ["Method", "Estimator", "Settings", "Runs"], rows)


def _speed_ups_of(estimator: str, params: dict[str, Any]) -> tuple[str, ...] | None:
    """None for an estimator that has no speed-ups."""
    if estimator.endswith(".SubsetGPClassifier") and params.get("sampling") == "full":
        return ("scoring each distinct row once",)
    if not estimator.endswith(".VicinalGPClassifier"):
        return None
    settings = gpcore.VicinalGPClassifier().get_params() | params
    samples = settings["samples_per_row"] if settings["sigma2"] else 1
    used = {
        "early exit": settings["early_exit"],
        "a binned threshold": settings["threshold_search"] == "binned",
        f"jump-out after {settings['jump_out']} correct samples of a row": (
            0 < settings["jump_out"] < samples
        ),
    }
    return tuple(name for name, on in used.items() if on)


def _speed_ups(results: Results) -> list[str]:
    users: dict[tuple[str, ...], list[str]] = {}
    for name, method in results.methods.items():
        settings = results.runs.loc[results.runs["method"] == name, "params"].unique()
        kinds = dict.fromkeys(_speed_ups_of(method["estimator"], json.loads(s)) for s in settings)
        who = ("some runs of " if len(kinds) > 1 else "") + results.label(name)
        for used in kinds:
            if used is not None:
                users.setdefault(used, []).append(who)
    unexplained, sentences = dict(_SPEED_UPS_EXPLAINED), []
    for used, labels in users.items():
        if used:
            told = listed(name + unexplained.pop(name, "") for name in used)
            sentences.append(f"Speed-ups of {listed(labels)}: {told}.")
        else:
            sentences.append(f"Every speed-up is turned off in {listed(labels)}.")
    return sentences or ["No method in this study has speed-ups that can be turned off."]


def _provenance(results: Results) -> list[Block]:
    origin = results.study["provenance"]
    rows = [
        ["Study", f"{results.study['name']}, seed {results.config['seed']}"],
        ["Commit", origin["commit"] or "not run in a git checkout"],
        ["CPU", origin["cpu"]],
        [
            "Packages",
            ", ".join(f"{name} {version}" for name, version in origin["packages"].items()),
        ],
    ]
    checksums = [
        [results.title(name), facts["checksum"]]
        for name, facts in results.study["datasets"].items()
    ]
    return [
        Table("provenance", "Where these results come from.", ["Item", "Value"], rows),
        Table("checksums", "Checksums of the data.", ["Data set", "Checksum"], checksums, True),
    ]
