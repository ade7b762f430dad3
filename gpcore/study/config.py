"""From config/config.yaml, `--config` and a study file to a checked study with every key filled.

A study stays plain JSON data, since it is hashed and saved with its results.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gpcore.datasets.catalogue import Entry, load_catalogue
from gpcore.report.roles import check_roles
from gpcore.shipped import SHIPPED
from gpcore.study.errors import StudyError, unknown
from gpcore.study.validation import read_yaml, validate

Config = dict[str, Any]

SCHEMAS = SHIPPED / "workflow" / "schemas"
SECTIONS_SCHEMA = Path(__file__).parent.parent / "report" / "sections.schema.yaml"
COUNTS = ("splits", "runs")


def read_settings(command_line: Mapping[str, Any]) -> Config:
    """config/config.yaml, with the values from the command line over it."""
    file, schema = _config_file("config.yaml"), SCHEMAS / "config.schema.yaml"
    settings = read_yaml(file)
    validate(settings, schema, str(file))
    settings = {"splits": None, "runs": None, "datasets": None, **settings, **command_line}
    validate(settings, schema, "--config")
    return settings


def read_catalogue() -> dict[str, Entry]:
    try:
        return load_catalogue(_config_file("datasets.yaml"))
    except ValueError as error:
        raise StudyError(str(error)) from None


def find_study(name_or_path: str) -> Path:
    studies = {file.stem: file for file in _config_file("studies").glob("*.yaml")}
    path = studies.get(name_or_path, Path(name_or_path).expanduser())
    if not path.is_file():
        error = unknown("study", name_or_path, studies)
        raise StudyError(f"{error} A study is a name in config/studies, or the path of a file.")
    if not re.fullmatch(r"\w[\w.-]*", path.stem):
        raise StudyError(
            f"Rename {path}: a study's name becomes a folder's, so it may hold only letters, "
            "digits, underscores, dots and hyphens."
        )
    return path


def load_study(
    path: Path,
    splits: int | None = None,
    runs: int | None = None,
    datasets: list[str] | str | None = None,
) -> Config:
    """The study in the file `path`, cut down or enlarged by the other arguments."""
    written = read_yaml(path)
    validate(written, SCHEMAS / "study.schema.yaml", str(path))
    if "report" in written:
        validate(written["report"], SECTIONS_SCHEMA, f"the report section of {path}")
    study = _fill(written, path)
    known = {*read_catalogue(), *study["files"]}
    _check_names(study, known, path)
    check_roles(study["report"], study["methods"], str(path))
    for key, count in zip(COUNTS, (splits, runs), strict=True):
        if count is not None:
            _set_count(study, key, int(count))
    if datasets is not None:
        names = datasets.split(",") if isinstance(datasets, str) else datasets
        _set_datasets(study, list(dict.fromkeys(name.strip() for name in names)), known)
    for method in study["methods"].values():
        for key in ("datasets", *COUNTS):
            method.setdefault(key, study[key])
    return study


def _config_file(name: str) -> Path:
    """The working folder's own, or else the one that came with gpcore."""
    own = Path("config", name)
    return own if own.exists() else SHIPPED / own


def _fill(written: Config, path: Path) -> Config:
    study: Config = {
        "title": path.stem,
        "seed": 1,
        "splits": 5,
        "runs": 1,
        "row_order": "shuffled",
        "report": {},
        "metrics": ["test_error", "balanced_accuracy"],
        "comparisons": [],
        **written,
    }
    for key in ("seed", *COUNTS):
        study[key] = int(study[key])
    study["files"] = {}
    for item in written["datasets"]:
        if isinstance(item, dict):
            file = {key: value for key, value in item.items() if key != "name"}
            study["files"][item["name"]] = file | {"path": _find_file(item["path"], path)}
    study["datasets"] = [d if isinstance(d, str) else d["name"] for d in written["datasets"]]
    study["methods"] = {
        name: {
            "label": name,
            "input": "raw" if method["estimator"].startswith("gpcore.") else "standardised",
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
    return study


def _find_file(name: str, study_file: Path) -> str:
    for path in (Path(name).expanduser(), study_file.parent / name):
        if path.is_file():
            return str(path)
    raise StudyError(
        f"There is no data file {name!r}, named in {study_file}. Give its path from the folder "
        "where you run the study, or from the study file."
    )


def _check_names(study: Config, known: set[str], path: Path) -> None:
    for name in study["datasets"]:
        if name not in known:
            raise unknown("data set", name, known, str(path))
        if study["datasets"].count(name) > 1:
            raise StudyError(f"{path} lists the data set {name!r} twice. Remove or rename one.")
    for name, method in study["methods"].items():
        where = f"the method {name!r} of {path}"
        for dataset in (*method.get("datasets", ()), *method["overrides"]):
            if dataset not in known:
                raise unknown("data set", dataset, known, where)
        if method["tune"] and list(method["sweep"]) != [method["tune"]]:
            raise StudyError(
                f"Correct {where}: `tune: {method['tune']}` needs a sweep over that parameter "
                "and no other."
            )
        for own in (method, *method["overrides"].values()):
            if both := sorted(method["sweep"].keys() & own.get("params", {}).keys()):
                raise StudyError(f"Correct {where}: {both[0]!r} is in both sweep and params.")
    for pair in study["comparisons"]:
        for name in pair:
            if name not in study["methods"]:
                raise unknown("method", name, study["methods"], f"the comparisons of {path}")


def _set_count(study: Config, key: str, count: int) -> None:
    """Fewer than the study's also caps the methods' own counts; more leaves those alone."""
    if count < study[key]:
        for method in study["methods"].values():
            for own in (method, *method["overrides"].values()):
                if key in own:
                    own[key] = min(own[key], count)
    study[key] = count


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
    study["comparisons"] = [pair for pair in study["comparisons"] if set(pair) <= methods.keys()]
