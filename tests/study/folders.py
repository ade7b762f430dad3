"""Study folders for tests, and a pass over a study that does its jobs in this process."""

import importlib
import json
import shutil
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd

from gpcore.pipeline import staleness, work
from gpcore.pipeline.jobs import blocks_of, survey
from gpcore.pipeline.studies import read_plan
from gpcore.shipped import SHIPPED
from gpcore.study import environments, fingerprint, syntax
from gpcore.study.results.tables import SCHEMAS, read_table
from gpcore.study.runs.metrics import find_scoring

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


def forget_code():
    """For a test that edits a module, or works in another folder than the last."""
    for owner in (environments, fingerprint, syntax, staleness):
        for function in vars(owner).values():
            if hasattr(function, "cache_clear") and function is not fingerprint._providers:
                function.cache_clear()
    find_scoring.cache_clear()
    sys.modules.pop("mine", None)
    importlib.invalidate_caches()


def write_module(source):
    """The user's own module, `mine`."""
    Path("mine.py").write_text(textwrap.dedent(source))
    shutil.rmtree("__pycache__", ignore_errors=True)
    forget_code()


def plan_of(name="mini", **keys):
    return read_plan(write_study(name=name, **keys), {})


def left_to_do(plan):
    return sum(
        len(variants) * len(splits) * len(runs) for variants, splits, runs in survey(plan)[1]
    )


def run_job(rule, plan, output, **wildcards):
    job = {"config": plan.config, "wildcards": wildcards | {"study": plan.name}}
    work.run(rule, output, **json.loads(json.dumps(job)))


def run_here(plan, cores=1):
    """Do a pass up to the result tables, and copy them to reports/."""
    for data in plan.data.values():
        run_job("prepare", plan, data.prepared, dataset=data.name, key=data.key)
    for path in blocks_of(plan, cores)[1]:
        run_job("evolve", plan, path, dataset=path.parts[3], key=path.parent.name)
    run_job("aggregate", plan, plan.results / "runs.parquet", key=plan.results.name)
    shutil.copytree(plan.results, Path("reports", plan.name), dirs_exist_ok=True)
    return read_table(plan.results / "runs.parquet")


def tables(folder):
    """All that must be the same in two passes: everything but times."""
    found = {name: read_table(folder / f"{name}.parquet") for name in SCHEMAS}
    del found["runs"]["fit_seconds"], found["history"]["seconds"]
    return {name: table.to_csv() for name, table in found.items()}


def blocks(folder=Path()):
    """The content of each file of finished runs. It holds times, so a repeated run would show."""
    paths = sorted(folder.glob("data/*/runs/*/*/*/[!.]*.parquet"))
    return {path.relative_to(folder): path.read_bytes() for path in paths}
