"""Result folders with invented numbers, whose right findings are known in advance."""

import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpcore.report.document import Picture, Tabular
from gpcore.report.results import BUILT_IN, Results
from gpcore.study.results.tables import FORMAT_VERSION, make_table

TEST_ROWS = 1000


class Invented:
    """Collects runs as the pipeline would write them."""

    def __init__(self, folder, **config):
        self.folder = folder
        self.config = {"title": "Invented", "seed": 1, "metrics": ["test_error"]}
        self.config |= {"row_order": "shuffled", "comparisons": []}
        self.config |= {"methods": {}, "report": {}, **config}
        self.datasets, self.runs, self.fronts, self.history = {}, [], [], []
        self.metrics = {}  # the study's own

    def method(self, name, **settings):
        defaults = {"estimator": "some.Classifier", "label": name, "params": {}, "tune": None}
        self.config["methods"][name] = defaults | {"row_order": self.config["row_order"]} | settings

    def add(self, dataset, method, errors, *, swept=None, front=None, history=(), **columns):
        """`errors` are test errors: a list a split, with an item a run. NaN is a failed run."""
        facts = {"title": dataset, "credit": "", "rows": 2000, "attributes": 5, "positive": "yes"}
        facts |= {"class_counts": {"no": 1000, "yes": 1000}, "checksum": f"sum-of-{dataset}"}
        facts["splitter"] = {"kind": "resampled", "name": None, "grouped": False}
        self.datasets.setdefault(dataset, facts)
        if method not in self.config["methods"]:
            self.method(method)
        settings = self.config["methods"][method]
        suffix = "".join(f"[{key}={value}]" for key, value in (swept or {}).items())
        for split, runs in enumerate(errors):
            for run, error in enumerate(np.atleast_1d(runs)):
                run_id = f"r{len(self.runs)}"
                row = dict.fromkeys([*BUILT_IN, "formula"]) | _scored(error)
                row |= {"run_id": run_id, "dataset": dataset, "split": split, "run": run}
                row |= {"method": method, "variant": method + suffix, "seed": len(self.runs)}
                row |= {"params": json.dumps(settings["params"] | (swept or {})), "chosen": True}
                row |= {"estimator": settings["estimator"], "n_train": 1000, "n_test": TEST_ROWS}
                row |= {"fit_seconds": 1.0, "n_nodes": 9, "rows_evaluated": 1000}
                if np.isnan(error):
                    self.runs.append(row | dict.fromkeys(BUILT_IN) | {"failure": "Oops: no luck"})
                    continue
                row |= {"degenerate": False}
                self.runs.append(
                    row | {k: v(error) if callable(v) else v for k, v in columns.items()}
                )
                for member, (size, risk, offset) in enumerate(front or ()):
                    self.fronts.append(
                        {"run_id": run_id, "member": member, "size": size, "risk": risk}
                        | {"formula": "x0 > 0", "fresh_error": self.runs[-1]["fresh_error"]}
                        | _scored(error + offset)
                    )
                steps = history(error) if callable(history) else history
                self.history += [{"run_id": run_id, **step} for step in steps]

    def replicate(self, dataset):
        """Make a data set named like `hastie-n100` one of independent replications."""
        problem, _, rows = dataset.partition("-n")
        facts = self.datasets[dataset]
        facts |= {"replicates": problem, "title": f"{problem}, {rows} rows"}
        facts["splitter"]["kind"] = "independent"
        count = len({run["split"] for run in self.runs if run["dataset"] == dataset})
        self.config.setdefault("replications", {})[dataset] = {"replications": count}
        for run in self.runs:
            run["n_train"] = int(rows) if run["dataset"] == dataset else run["n_train"]

    def write(self):
        self.folder.mkdir(exist_ok=True)
        for name in ("runs", "fronts", "history"):
            rows = getattr(self, name)
            columns = make_table(name, rows)
            for metric in self.metrics if name == "runs" else ():
                values = pa.array([row.get(metric) for row in rows], pa.float64())
                columns = columns.append_column(metric, values)
            pq.write_table(columns, self.folder / f"{name}.parquet")
        provenance = {"commit": "0123abc", "packages": {"numpy": "2.9"}, "cpu": "Some CPU"}
        study = {"name": "invented", "config": self.config, "datasets": self.datasets}
        study |= {"format": FORMAT_VERSION, "metrics": self.metrics}
        provenance["gpcore_commit"] = None
        (self.folder / "study.json").write_text(json.dumps(study | {"provenance": provenance}))
        return Results(self.folder)


def _scored(error):
    if np.isnan(error):
        return {}
    count = round(error * TEST_ROWS)
    error = count / TEST_ROWS
    return {
        "test_errors": count,
        "test_error": error,
        "train_error": error / 2,
        "balanced_accuracy": 1 - error,
    }


def table(section, name):
    """A table's rows as dicts, with numbers as their values."""
    (found,) = (b for b in section.elements if isinstance(b, Tabular) and b.name == name)
    return [
        {key: getattr(cell, "value", cell) for key, cell in zip(found.header, row, strict=True)}
        for row in found.rows
    ]


def words(section):
    """All its paragraphs."""
    return " ".join(each for each in section.elements if isinstance(each, str))


def pictures(section):
    return [each for each in section.elements if isinstance(each, Picture)]


def verdict(section, name, part):
    return claim(section, name, part)["Verdict"]


def claim(section, name, part):
    (row,) = (row for row in table(section, name) if part in row["Claim"])
    return row


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))
