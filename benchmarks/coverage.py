"""How often the 95% interval that `gpcore fit` prints holds the accuracy on new rows.

    python -m benchmarks.coverage [TABLES]

Each kind of table is drawn TABLES times, and fitted with no option but --weights. The truth is the
saved model's weighted accuracy on 20,000 new rows, which come from new patients.
"""

import json
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from typer.testing import CliRunner

import gpcore
from gpcore.cli import app

TABLES, NEW_ROWS, VISITS = 25, 20_000, 10


def measured(rows: int, random: Generator) -> pd.DataFrame:
    table = pd.DataFrame(random.normal(size=(rows, 5)).round(2), columns=list("abcde"))
    return table.assign(y=1.5 * table.a + table.b * table.c > random.logistic(size=rows))


def coarse(rows: int, random: Generator) -> pd.DataFrame:
    table = pd.DataFrame(random.integers(3, size=(rows, 3)), columns=list("abc"))
    return table.assign(y=table.a + table.b / 2 - 1.7 > random.logistic(size=rows))


def patients(rows: int, random: Generator) -> pd.DataFrame:
    """Each has a risk of their own, which their height and weight let a formula memorise."""
    own = np.arange(rows) // VISITS
    height, weight, risk = random.normal(size=(3, own[-1] + 1)).round(2)[:, own]
    table = pd.DataFrame({"patient_id": own, "height": height, "weight": weight})
    table["dose"] = random.normal(size=rows).round(2)
    return table.assign(y=table.dose + weight + 3 * risk > random.logistic(size=rows))


def surveyed(table: pd.DataFrame, random: Generator) -> pd.DataFrame:
    return table.assign(w=np.round(1000 * random.lognormal(0.3 * table.a, 0.5)))


def copied(table: pd.DataFrame, random: Generator) -> pd.DataFrame:
    return table.loc[table.index.repeat(random.geometric(1 / 3, len(table)))]


class Kind(NamedTuple):
    draw: Callable[[int, Generator], pd.DataFrame]
    rows: int
    written: Callable[[pd.DataFrame, Generator], pd.DataFrame] = lambda table, _: table


KINDS = {
    "Repeated four times": Kind(measured, 200, lambda table, _: pd.concat([table] * 4)),
    "Uneven copies": Kind(measured, 200, copied),
    "Counts": Kind(coarse, 1000, lambda table, _: table.value_counts().reset_index(name="w")),
    "Survey weights": Kind(lambda n, random: surveyed(measured(n, random), random), 300),
    "Survey of categories": Kind(lambda n, random: surveyed(coarse(n, random), random), 300),
    "A class weight": Kind(lambda n, random: measured(n, random).eval("w = 1 + 4*y"), 300),
    "Ids in digits": Kind(patients, 400),
    "Ids in text, and copies": Kind(
        patients,
        400,
        lambda table, random: copied(
            table.assign(patient_id=table.patient_id.map("P{:04}".format)), random
        ),
    ),
}


def measure(kind: Kind, random: Generator, folder: Path) -> dict[str, float]:
    data, model, scores = (folder / name for name in ("data.csv", "model.json", "scores.json"))
    table = kind.written(kind.draw(kind.rows, random), random)
    table.astype({"y": int}).to_csv(data, index=False)
    command = ["fit", data, "-t", "y", "-o", model, "--json", scores, "--jobs", 1]
    command += ["--weights", "w"] * ("w" in table)
    if (done := CliRunner().invoke(app, list(map(str, command)))).exit_code:
        raise RuntimeError(done.output) from done.exception
    fitted, new, printed = (
        gpcore.load(model),
        kind.draw(NEW_ROWS, random),
        json.loads(scores.read_text()),
    )
    with warnings.catch_warnings(action="ignore"):  # of rows beyond the training ranges
        truth = fitted.score(new[fitted.feature_names_in_], new.y.astype(int), new.get("w"))
    low, high = printed["accuracy_interval"]
    return {
        "Held": low <= truth <= high,
        "Printed": printed["accuracy"],
        "New rows": truth,
        "Width": high - low,
    }


def main() -> None:
    tables = int(sys.argv[1]) if sys.argv[1:] else TABLES
    with tempfile.TemporaryDirectory() as folder:
        trials = pd.DataFrame(
            {"Kind": name, **measure(kind, np.random.default_rng([place, seed]), Path(folder))}
            for place, (name, kind) in enumerate(KINDS.items())
            for seed in range(tables)
        )
    print(trials.groupby("Kind", sort=False).mean().round(3).to_string())
    print(f"The interval held in {trials['Held'].sum()} of {len(trials)} tables.")


if __name__ == "__main__":
    main()
