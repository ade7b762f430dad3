"""Study folders for tests, and a pass over a study that does its jobs in this process."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.shipped import SHIPPED
from gpcore.study.config import load_study
from gpcore.study.orders import WORK, read_order
from gpcore.study.plan import Plan
from gpcore.study.results.tables import SCHEMAS, read_table
from gpcore.study.schedule import Schedule
from gpcore.study.steps import STEPS

COPIED = ("Snakefile", "dvc.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
TREE = {"estimator": "sklearn.tree.DecisionTreeClassifier", "params": {"max_features": 1}}
VRM = {
    "estimator": "gpcore.VicinalGPClassifier",
    "input": "normalised",
    "params": {"max_evaluations": 300, "samples_per_row": 10, "record_history": True},
    "sweep": {"sigma2": [0.01, 1]},
    "tune": "sigma2",
}
OWN = {"name": "own", "path": "own.csv", "target": "outcome"}


def write_own_table(folder, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(61, 2)).round(3), columns=["dose", "age"])
    table["ward"] = random.choice(["east", "west"], 61)
    table["outcome"] = np.where(table["dose"] + random.normal(size=61) / 2 > 0, "well", "ill")
    table.to_csv(folder / "own.csv", index=False)


def write_study(folder=Path(), name="mini", **keys):
    study = {"splits": 2, "runs": 2, "datasets": [OWN], "methods": {"tree": TREE}} | keys
    path = folder / "config" / "studies" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(study, indent=1))
    return path


def make_folder(folder, **keys):
    """A folder like the one that `gpcore init` makes, set to run the study `mini`."""
    shutil.copytree(SHIPPED / "workflow", folder / "workflow")
    write_study(folder, **keys)
    write_own_table(folder)
    (folder / ".dvc").mkdir()
    for name in COPIED:
        shutil.copy(SHIPPED / name, folder / name)
    settings = (SHIPPED / "config" / "config.yaml").read_text().replace("quick", "mini")
    (folder / "config" / "config.yaml").write_text(settings)
    return folder


def plan_of(name="mini", **keys):
    return Plan(name, load_study(write_study(name=name, **keys)))


def run_here(plan, cores=1):
    """Do a pass up to the result tables, and copy them to reports/."""
    shutil.rmtree(WORK, ignore_errors=True)
    Schedule(plan).results(cores)
    for step in ("prepare", "tune", "evolve", "aggregate"):
        for order in sorted((WORK / plan.name / step).glob("*.json")):
            STEPS[step](**read_order(order)["task"])
    shutil.copytree(plan.results, Path("reports", plan.name), dirs_exist_ok=True)
    return read_table(plan.results / "runs.parquet")


def tables(folder):
    """All that must be the same in two passes: everything but times."""
    found = {name: read_table(folder / f"{name}.parquet") for name in SCHEMAS}
    found["runs"].pop("fit_seconds")
    return {name: table.to_csv() for name, table in found.items()}


def blocks(folder=Path()):
    """The content of each file of finished runs. It holds times, so a repeated run would show."""
    paths = sorted(folder.glob("data/*/runs/*/*/split*.gz"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}
