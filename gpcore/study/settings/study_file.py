"""From a study file to a checked study with every key filled.

A study stays plain JSON data, since it is hashed and saved with its results.
"""

import itertools
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any

from gpcore.study.errors import StudyError, unknown
from gpcore.study.fingerprint import closure
from gpcore.study.settings.config import SCHEMAS, Config, read_catalogue
from gpcore.study.settings.own_files import find_file, own_files
from gpcore.study.settings.replications import KEYS, replicated
from gpcore.study.settings.schema import read_yaml, validate

COUNTS = ("splits", "runs")
DEFAULTS: Config = {
    "seed": 1,
    "splits": 5,
    "splitter": None,
    "runs": 1,
    "row_order": "shuffled",
    "failures": "stop",
    "predictions": None,
    "report": {},
    "metrics": ["test_error", "balanced_accuracy"],
    "comparisons": [],
}


def load_study(path: Path, looks_up_methods: bool = True, **changes: Any) -> Config:
    """The study in the file `path`, with the `changes` of config.yaml and `--config`.

    Only the methods that are left are looked up, so the others need not be installed.
    """
    written = read_yaml(path)
    validate(written, SCHEMAS / "study.schema.yaml", str(path))
    counts = {key: int(changes.pop(key)) for key in COUNTS if key in changes}
    datasets, methods = changes.pop("datasets", None), changes.pop("methods", None)
    study = _fill(written | changes, path)
    known = {*read_catalogue(), *study["files"], *study["replications"]}
    _check_names(study, known, path)
    for name, method in study["methods"].items():
        _check_sweep(method, f"the method {name!r} of {path}")
    for key, count in counts.items():
        _set_count(study, key, count)
    if methods is not None:
        _set_methods(study, _names(methods))
    if datasets is not None:
        _set_datasets(study, _names(datasets), known)
    study["comparisons"] = [
        pair
        for pair in study["comparisons"]
        if all(name.partition("[")[0] in study["methods"] for name in pair)
    ]
    for method in study["methods"].values():
        # The study file's `splits` is not about replications, but any other caps them.
        limits = method.get("splits"), counts.get("splits")
        method["replications"] = min(filter(None, limits), default=None)
        for key in ("datasets", "row_order", *COUNTS):
            method.setdefault(key, study[key])
    if methods is not None:  # so that no other data set is fetched
        used = {name for method in study["methods"].values() for name in method["datasets"]}
        study["datasets"] = [name for name in study["datasets"] if name in used]
    if looks_up_methods:
        for method in study["methods"].values():
            _look_up(method, path)
    return study


def combinations(sweep: Config) -> list[Config]:
    """Each choice of one value for every swept parameter."""
    return [dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values())]


def variant_name(method: str, swept: Config) -> str:
    values = ",".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in swept.items()
    )
    return f"{method}[{values}]" if values else method


def _fill(written: Config, path: Path) -> Config:
    all_of_the_splitters = {"splits": None} if "splitter" in written else {}
    study: Config = {"title": path.stem} | DEFAULTS | all_of_the_splitters | written
    for key in ("seed", *COUNTS):
        study[key] = study[key] and int(study[key])
    study["files"], study["replications"] = {}, {}
    study["datasets"] = _define(study, written["datasets"], path)
    study["methods"] = {
        name: {
            "label": name,
            "input": None,
            "params": {},
            "sweep": {},
            "tune": None,
            "auxiliary": False,
            **method,
            # Copied, since a YAML alias may share them between methods.
            "overrides": {key: dict(own) for key, own in method.get("overrides", {}).items()},
        }
        for name, method in written["methods"].items()
    }
    for method in study["methods"].values():
        if "datasets" in method:
            method["datasets"] = list(dict.fromkeys(_define(study, method["datasets"], path)))
    return study


def _define(study: Config, items: list[str | Config], path: Path) -> list[str]:
    """The names of the data sets that a list stands for. What it defines goes into `study`."""
    names = []
    for item in items:
        if isinstance(item, str):
            names.append(item)
            continue
        tables = own_files(item, path) if "target" in item else [(item.get("name"), None)]
        for table, file in tables:
            name = table or item["from"]
            designs = replicated(name, item, path) if "replications" in item else {}
            for own, design in designs.items():
                if study["replications"].setdefault(own, design) != design:
                    raise StudyError(
                        f"{path} defines {own!r} in two ways. Give one another `name`."
                    )
            names += designs or [name]
            if file:
                how = {key: value for key, value in file.items() if key not in KEYS}
                study["files"] |= dict.fromkeys(designs or [name], how)
    return names


def _look_up(method: Config, study_file: Path) -> None:
    """Find its environment and its usual input, which stays None if it may extend one of ours."""
    if "environment" in method:
        method["environment"] = find_file("conda file or Python", method["environment"], study_file)
        method["input"] = method["input"] or "standardised"
    elif method["estimator"].startswith("gpcore."):
        method["input"] = method["input"] or "raw"
    elif not any(name.startswith("gpcore.") for name in closure(method["estimator"])):
        method["input"] = method["input"] or "standardised"


def _check_names(study: Config, known: set[str], path: Path) -> None:
    for name, design in study["replications"].items():
        if name not in study["files"] and design["from"] not in read_catalogue():
            raise unknown("data set", design["from"], read_catalogue(), f"a `from` of {path}")
    for name, uses in Counter[str](study["datasets"]).items():
        if name not in known:
            raise unknown("data set", name, known, str(path))
        if uses > 1:
            raise StudyError(f"{path} lists the data set {name!r} twice. Remove or rename one.")
    comparable = set(study["methods"])
    for name, method in study["methods"].items():
        comparable |= {variant_name(name, swept) for swept in combinations(method["sweep"])}
        for dataset in (*method.get("datasets", ()), *method["overrides"]):
            if dataset not in known:
                raise unknown("data set", dataset, known, f"the method {name!r} of {path}")
    for name in (name for pair in study["comparisons"] for name in pair):
        if name not in comparable:
            raise unknown("method", name, comparable, f"the comparisons of {path}")


def _check_sweep(method: Config, where: str) -> None:
    tuned = [method["tune"]] if isinstance(method["tune"], str) else method["tune"]
    if tuned and set(tuned) != method["sweep"].keys():
        raise StudyError(
            f"Correct {where}: `tune` needs a sweep over {', '.join(tuned)} and no other "
            "parameter. To tune several, list them all, as in `tune: [C, gamma]`."
        )
    variants = [variant_name("", swept)[1:-1] for swept in combinations(method["sweep"])]
    for name in method.get("labels", {}):
        if not method["sweep"]:
            raise StudyError(f"Correct {where}: `labels` needs a sweep. Did you mean `label`?")
        if name not in variants:
            raise unknown("variant", name, variants, f"the labels of {where}")
    for own in (method, *method["overrides"].values()):
        if both := sorted(method["sweep"].keys() & own.get("params", {}).keys()):
            raise StudyError(f"Correct {where}: {both[0]!r} is in both sweep and params.")


def _set_count(study: Config, key: str, count: int) -> None:
    """Fewer than the study's also caps the methods' own counts; more leaves those alone."""
    if count < (study[key] or math.inf):
        for method in study["methods"].values():
            for own in (method, *method["overrides"].values()):
                if key in own:
                    own[key] = min(own[key], count)
    study[key] = count


def _names(given: str | list[str]) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    return list(dict.fromkeys(name.strip() for name in names))


def _set_methods(study: Config, names: list[str]) -> None:
    for name in names:
        if name not in study["methods"]:
            raise unknown("method", name, study["methods"], "`methods`")
    study["methods"] = {name: own for name, own in study["methods"].items() if name in names}


def _set_datasets(study: Config, names: list[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown("data set", name, known, "`datasets`")
    methods = study["methods"]
    for name, method in list(methods.items()):
        if "datasets" in method:
            method["datasets"] = [dataset for dataset in method["datasets"] if dataset in names]
            if not method["datasets"]:
                del methods[name]
    if not methods:
        raise StudyError(f"No method of the study runs on {', '.join(names)}. Change `datasets`.")
    study["datasets"] = names
    study["files"] = {name: file for name, file in study["files"].items() if name in names}
