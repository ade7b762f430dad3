"""The pinned results of each revision in gpcore/study/revisions.json.

    python -m tests.study.pins [--check] [PART ...]

raises the revision of each part whose results have changed, and pins the new ones. A new case is
pinned without that. With `--check` it writes nothing, and fails if there is anything to write.
"""

import contextlib
import hashlib
import io
import json
import os
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.datasets.catalogue import load_catalogue
from gpcore.engine.primitives import PRIMITIVES
from gpcore.report import write_report
from gpcore.study import fingerprint
from gpcore.study.fingerprint import REVISIONS
from gpcore.study.plan import Series
from gpcore.study.prepare.catalogued import prepare_entry
from gpcore.study.prepare.file import POOL, prepare
from gpcore.study.prepare.own import prepare_file
from gpcore.study.prepare.replications import cut, generate
from gpcore.study.runs.metrics import score
from gpcore.study.runs.performing import perform
from gpcore.study.runs.splits import ScoredSplit
from tests.engine.test_evaluation import vector_outputs
from tests.study.folders import TREE, VRM, plan_of, run_here, tables, write_own_table

PINS = Path(__file__).with_name("pins.json")
FIXTURES = Path(__file__).with_name("fixtures")
MOST_ROWS = 50_000  # of a downloaded data set that is pinned
BRIEF = {"generations": 15, "record_history": True}
VICINAL = {"max_evaluations": 600, "samples_per_row": 20, "record_history": True}
OWN = "tests.estimators"  # where operators of a user's are
# By case: the problem, and the parameters.
SETTINGS = {
    "GPClassifier": {
        "sum": ("sum", {"record_history": True}),
        "law": ("law", {}),
        "rules": ("rules", {}),
        "grades": ("grades", {}),
        "constrained": ("sum", {"monotonic_cst": {"a": 1}, "class_weight": "balanced"}),
    },
    "VicinalGPClassifier": {
        "erm": ("law", VICINAL | {"sigma2": 0}),
        "vrm": ("sum", VICINAL | {"sigma2": 0.1, "jump_out": 5}),
        "exact": ("grades", VICINAL | {"sigma2": 0.1, "threshold_search": "exact"}),
        "tuned": ("law", VICINAL),
        "local": ("sum", VICINAL | {"sigma2": 0.1, "vicinity": "local"}),
        "smoothness": ("law", VICINAL | {"sigma2": 0.1, "complexity": "smoothness"}),
        "own": (
            "sum",
            VICINAL | {"vicinity": f"{OWN}.test_vicinal_operators.jitter", "sigma2": 0.1},
        ),
    },
    "CoevolutionGPClassifier": {
        "paper": ("sum", BRIEF),
        "literal": ("law", BRIEF | {"archive_parents": False, "prune_newcomers": False}),
        "improved": ("grades", BRIEF | {"fit_threshold": True, "tournament_size": 4}),
        "random": ("rules", BRIEF | {"learner_pruning": "random", "point_pruning": "random"}),
        "vicinal": ("sum", BRIEF | {"sigma2": 0.01, "vicinity": "local"}),
        "weighted": ("law", BRIEF | {"voting": f"{OWN}.test_coevolution_operators.by_age"}),
    },
    "SearchClassifier": {
        "one tree": ("law", {"search": f"{OWN}.test_custom.random_search", "record_history": True}),
    },
    "SubsetGPClassifier": {
        **{s: ("sum", BRIEF | {"sampling": s}) for s in ("dss", "full", "random", "cycling")},
        "vote": ("grades", BRIEF | {"sampling": "balanced", "vote": True, "fit_threshold": True}),
        "lexicase": ("law", BRIEF | {"selection": "lexicase"}),
    },
}


def checksum(value):
    """Numbers count to float32's precision, since numpy's last bits differ between CPUs."""

    def plain(value):
        if isinstance(value, pd.DataFrame):
            return [[name, column.tolist()] for name, column in value.items()]
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)

    text = json.dumps(value, default=plain, sort_keys=True)
    rounded = json.loads(text, parse_float=lambda number: f"{float(number):.7g}")
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:12]


def problem(name, groups=None):
    random = np.random.RandomState(0)
    X = pd.DataFrame(random.uniform(1, 9, (500, 4)).round(2), columns=[*"abcd"])
    X["ward"] = pd.Categorical(random.choice(["east", "north", "west"], len(X)))
    total = X["a"] - (X["b"] - 5) ** 2 / 3 + 2 * (X["ward"] == "east") + random.logistic(size=500)
    labels = {
        "sum": total > 4,
        "grades": pd.Series(np.digitize(total, [2, 6])),
        "law": X["a"] * X["b"] / X["c"] ** 2 > 1,
        "rules": ((X["a"] > 6) & (X["b"] < 4)) | ((X["ward"] == "west") & (X["c"] > 5)),
    }[name]
    X.loc[::17, "d"] = np.nan
    return prepare(X, labels, np.full(len(X), POOL), 0.6, None, "", groups)


def run(data, estimator, params, input="raw", row_order="shuffled", metrics=(), **rest):
    """All of a run's record but its times and the printing of its formulas."""
    series = Series("pinned", "", 1, estimator, input, params, row_order, **rest)
    record = perform(series, ScoredSplit(data, series, 1), (1, 2))
    history = json.loads(record.pop("history", "{}"))
    record["history"] = {name: column for name, column in history.items() if name != "seconds"}
    record["front"] = [member | {"formula": None} for member in record.get("front", ())]
    if metrics:
        record |= score(metrics, record["predictions"], data)
    return record | dict.fromkeys(("fit_seconds", "formula", "models", "encoding"))


def splitter(name, **params):
    return {"estimator": f"sklearn.model_selection.{name}", "params": params}


def of_estimator(name):
    for case, (data, params) in SETTINGS[name].items():
        yield case, run(problem(data), f"gpcore.{name}", params)
    # A change to a last bit shows in few runs as short as those, and in most of full length.
    calls = [(*range(arity), own) for own, (arity, _) in PRIMITIVES.items()]
    rows = np.random.RandomState(0).uniform(-20, 20, (200, 2))
    outputs = [vector_outputs(calls, rows, dtype) for dtype in (np.float32, np.float64)]
    yield "primitives", [np.asarray(own).tobytes().hex() for own in outputs]


def of_runs():
    grouped, bayes = problem("sum", np.arange(500) // 7), "sklearn.naive_bayes.GaussianNB"
    metrics = ["f1_macro", "neg_brier_score", "roc_auc"]
    yield "standardised", run(problem("sum"), bayes, {}, "standardised", metrics=metrics)
    yield "normalised", run(problem("grades"), bayes, {}, "normalised", "file")
    for case, how in {
        "each_run": {"row_order": "each_run"},
        "folds": {"splitter": splitter("GroupShuffleSplit")},
    }.items():
        yield case, run(grouped, *TREE.values(), "normalised", **how)
    design = {"name": "pinned", "seed": 1, "replications": 3, "train_rows": 40, "fresh_rows": 9}
    yield "cut", run(cut(problem("sum"), design), bayes, {}, "normalised")
    yield "drawn", run(generate(load_catalogue()["law_loan"], design), bayes, {}, "normalised")


def of_tuning():
    tune = [{"max_depth": depth} for depth in (1, 3, 30, 40)]
    tuned = partial(run, estimator=TREE["estimator"], params={}, input="normalised", tune=tune)
    yield "stratified", tuned(problem("grades"))
    yield "grouped", tuned(problem("sum", np.arange(500) // 7))
    yield "time", tuned(problem("sum"), splitter=splitter("TimeSeriesSplit"))


def of_catalogue(downloaded):
    """A download is left out unless GPCORE_MIRROR is a folder that holds it."""
    mirror = Path(os.environ.get("GPCORE_MIRROR", ""))
    for name, entry in load_catalogue().items():
        at_hand = all((mirror / file.name).is_file() for file in entry.files)
        if bool(entry.files) == downloaded and at_hand and entry.rows <= MOST_ROWS:
            yield name, sampled(prepare_entry(entry, mirror))


def sampled(data):
    step = len(data.y) // 200 + 1
    summary = data.summary | {"checksum": None}
    return data.X[::step], data.y[::step], data.part[::step], data.train_share, summary


def of_own_tables():
    columns = {
        "id": lambda n: f"P{n:04}",
        "site": lambda n: n // 4,
        "dose": lambda n: f'"{n * 37 % 101 * 12.5:,}"',
        "share": lambda n: f"{n * 7 % 100}%",
        "price": lambda n: f"${n * 3 % 17}.50",
        "seen": lambda n: f"{n % 28 + 1:02}/{n % 12 + 1:02}/2021",
        "at": lambda n: f"{n % 24:02}:{n * 7 % 60:02}",
        "ward": lambda n: ("East", "east ", "West", "NA", "")[n % 5],
        "age": lambda n: (20 + n % 9, "", -9999)[n % 7 // 5 * (1 + n % 2)],
        "smokes": lambda n: ("yes", "no")[n % 3 > 0],
        "outcome": lambda n: ("ill", "well")[n * 5 % 11 > 4],
    }
    for name, rows in (("train.csv", range(80)), ("test.csv", range(80, 100))):
        lines = [",".join(str(cell(n)) for cell in columns.values()) for n in rows]
        Path(name).write_text("\n".join([",".join(columns), *lines]))
    for case, how in {
        "plain": {},
        "declared": {"missing": -9999, "group": "site", "positive": "ill", "categorical": ["age"]},
        "tested": {"test": "test.csv", "drop": ["price"]},
    }.items():
        data = prepare_file({"path": "train.csv", "target": "outcome"} | how, "")
        yield case, (sampled(data), data.groups)


def of_results():
    write_own_table(Path())
    # A written sum, so that a change to GPClassifier's search puts only its own studies behind.
    written = {"formula": "score = 2*dose - 0.5*abs(age) + 0.4"}
    gp = {"estimator": "gpcore.GPClassifier", "params": written, "runs": 1}
    methods = {"vrm": VRM, "tree": TREE, "gp": gp}
    plan = plan_of(methods=methods, metrics=["test_error", "f1"], splits=1)
    ids = run_here(plan)["run_id"]
    for name, text in tables(plan.results).items():
        for number, run_id in enumerate(ids):  # they follow the revisions themselves
            text = text.replace(run_id, str(number))
        yield name, pd.read_csv(io.StringIO(text))


def of_report():
    write_report(FIXTURES / "version2", Path("report"), recall=None)
    for path in sorted(Path("report").rglob("*.*")):
        if path.suffix != ".pdf":  # which the system's zlib compresses
            yield path.relative_to("report").as_posix(), path.read_text(encoding="utf-8")


PARTS = {
    **{name: partial(of_estimator, name) for name in SETTINGS},
    "downloads": partial(of_catalogue, downloaded=True),
    "generators": partial(of_catalogue, downloaded=False),
    "own_tables": of_own_tables,
    "report": of_report,
    "results": of_results,
    "runs": of_runs,
    "tuning": of_tuning,
}


def present_pin(part):
    """What pins.json should hold for a part, given what it does hold."""
    pinned = json.loads(PINS.read_bytes()).get(part, {"revision": 0, "cases": {}})
    scratch = tempfile.TemporaryDirectory()
    with scratch, contextlib.chdir(scratch.name), warnings.catch_warnings(action="ignore"):
        cases = {case: checksum(result) for case, result in PARTS[part]()}
    changed = any(pinned["cases"].get(case, now) != now for case, now in cases.items())
    if part == "report":  # whose cases are its files
        changed |= cases.keys() != pinned["cases"].keys()
    kept = pinned["cases"] if part == "downloads" else {}
    return {"revision": max(REVISIONS[part], pinned["revision"] + changed), "cases": kept | cases}


def fault(part):
    """Why a part's results are not those of its revision, if they are not."""
    now, pinned = present_pin(part), json.loads(PINS.read_bytes()).get(part, {})
    if now == pinned and now["revision"] == REVISIONS[part]:
        return None
    cases = [case for case, own in now["cases"].items() if own != pinned.get("cases", {}).get(case)]
    return (
        f"The results of {part} are not those pinned for revision {REVISIONS[part]} "
        f"({', '.join(cases)}). If that is meant, call `python -m tests.study.pins {part}`."
    )


def main(arguments):
    parts = [name for name in arguments if name != "--check"] or list(PARTS)
    if "--check" in arguments:
        sys.exit("\n".join(filter(None, map(fault, parts))) or 0)
    pins = json.loads(PINS.read_bytes()) | {part: present_pin(part) for part in parts}
    revisions = REVISIONS | {part: pins[part]["revision"] for part in parts}
    for part in (part for part in parts if revisions[part] != REVISIONS[part]):
        print(f"Raised {part} to revision {revisions[part]}.")
    declared = Path(fingerprint.__file__).with_name("revisions.json")
    for path, content in ((PINS, pins), (declared, revisions)):
        path.write_text(json.dumps(content, indent=1, sort_keys=True) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
