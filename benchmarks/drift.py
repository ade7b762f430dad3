"""How often `gpcore check` is quiet on fresh rows, and how often it reports a change.

    python -m benchmarks.drift [MODELS]
    python -m benchmarks.drift memory

Each model has training rows of its own, since their luck is most of the risk. Each change is made
to each column of numbers that the formula reads, in 200 rows. Fails if under 19 in 20 fresh
samples are quiet, or under 19 in 20 changes are reported. The second command fails unless memory
is flat from one million labelled rows to three million.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from benchmarks.scaling import measure, write_apart
from gpcore import GPClassifier
from gpcore.cli import app
from gpcore.cli.check import MOVED

CHANGES: dict[str, Callable[[pd.Series], pd.Series]] = {
    "pounds for kilograms": lambda cells: cells * 2.2,
    "a shift of one standard deviation": lambda cells: cells + cells.std(),
    "half empty": lambda cells: cells.mask(cells.index % 2 == 0),
}


def draw(rows: int, seed: int, intercept: float) -> pd.DataFrame:
    """Each table is later than the one before."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "normal": random.normal(70, 12, rows),
            "centred": random.normal(size=rows),
            "uniform": random.uniform(0, 10, rows).round(1),
            "skewed": random.lognormal(8, 1, rows).round(),
            "count": random.poisson(1.5, rows),
            "mostly_zero": random.exponential(50, rows) * (random.random(rows) < 0.2),
            "town": pd.Categorical.from_codes(
                random.zipf(1.5, rows) % 200, [f"town {i}" for i in range(200)]
            ),
            "day": np.datetime64("2000-01-01", "s")
            + 86_400 * (30 * seed + random.integers(0, 30, rows)),
        }
    )
    effects = [
        table.normal / 12 - 5.8,
        table.centred,
        table.uniform / 3 - 1.7,
        np.log(table.skewed) - 8,
    ]
    effects += [table["count"] / 2 - 0.7, table.mostly_zero > 0, table.town == "town 1"]
    table["y"] = sum(effects) + intercept + random.logistic(size=rows) > 0
    table["normal"] = table.normal.mask(random.random(rows) < 0.05)
    return table


def has_moved(table: pd.DataFrame, folder: Path, *options: str) -> bool:
    table.to_parquet(folder / "new.parquet")
    files = [str(folder / name) for name in ("model.json", "new.parquet")]
    result = CliRunner().invoke(app, ["check", *files, *options], catch_exceptions=False)
    assert result.exit_code in (0, MOVED), result.stderr
    return result.exit_code == MOVED


def measure_memory() -> None:
    with TemporaryDirectory() as folder:
        part, data, model = (Path(folder, name) for name in ("part.csv", "data.csv", "model.json"))
        write_apart(part, 5000)
        measure("fit", part, "-t", "label", "--folds", "0", "--jobs", "1", "-o", model)
        write_apart(part, 100_000)
        header, _, lines = part.read_text().partition("\n")
        peaks = []
        for copies in 10, 30:
            with data.open("w") as file:
                file.writelines([header, "\n", *[lines] * copies])
            seconds, megabytes = measure("check", model, data, "-t", "label")
            print(f"{100_000 * copies:,} rows: {seconds:.1f} CPU seconds, {megabytes:.0f} MB")
            peaks.append(megabytes)
    if peaks[1] > 1.15 * peaks[0]:
        sys.exit("A target was missed.")


def main() -> None:
    models, shares = int(sys.argv[1]) if sys.argv[1:] else 20, []
    for rows in 200, 5000:
        right = defaultdict(list)
        for seed in range(0, 10 * models, 10):
            intercept = -5.0 if seed % 20 and rows > 200 else -0.5  # a rare class, or none
            training = draw(rows, seed, intercept)
            model = GPClassifier(random_state=0).fit(training.drop(columns="y"), training.y)
            with TemporaryDirectory() as name:
                model.save((folder := Path(name)) / "model.json")
                for later, size in enumerate([200_000, *[200] * 5], seed + 1):
                    fresh = draw(size, later, intercept)
                    right[f"quiet on {size:,} rows"].append(not has_moved(fresh, folder, "-t", "y"))
                read = [
                    c.name for c in model.model_.pruned().encoding.columns if c.kind == "number"
                ]
                for what, change in CHANGES.items():
                    for column in read:
                        changed = fresh.assign(**{column: change(fresh[column])})
                        # Counted apart, so that the easy columns cannot hide a miss.
                        where = ", mostly zero" * (column == "mostly_zero" and "pounds" in what)
                        right[f"reports {what}{where}"].append(has_moved(changed, folder))
        for what, own in right.items():
            print(f"Fitted on {rows:,} rows, {what}: {sum(own)} of {len(own)}", flush=True)
            shares.append(np.mean(own))
    if min(shares) < 0.95:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    measure_memory() if sys.argv[1:] == ["memory"] else main()
