"""The working folder's config/: which study to run, with which changes, and the catalogue."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gpcore.datasets.catalogue import Entry, load_catalogue
from gpcore.shipped import SHIPPED
from gpcore.study.errors import StudyError, unknown
from gpcore.study.settings.schema import read_yaml, validate

Config = dict[str, Any]

SCHEMAS = SHIPPED / "workflow" / "schemas"


def config_file(name: str = "config.yaml") -> Path:
    """The working folder's own, or else the one that came with gpcore."""
    own = Path("config", name)
    return own if own.exists() else SHIPPED / own


def read_config(given: Mapping[str, Any] | None = None) -> tuple[str, Config]:
    """The chosen study and the changes to it: config.yaml, with the values `given` over it."""
    file, schema = config_file(), SCHEMAS / "config.schema.yaml"
    config = read_yaml(file)
    validate(config, schema, str(file))
    config |= given or {}
    validate(config, schema, "--config")
    return _split(config)


def read_module_config(given: Mapping[str, Any]) -> tuple[str, Config]:
    """The same from the `config` of a Snakemake module, less the keys of the workflow around it."""
    schema = SCHEMAS / "config.schema.yaml"
    ours = read_yaml(schema)["properties"]
    # A key that is nearly one of ours is kept, to be refused as a mistake.
    config = {k: v for k, v in given.items() if get_close_matches(str(k), ours, cutoff=0.85)}
    validate(config, schema, "the config of gpcore's module")
    return _split(config)


def _split(config: Config) -> tuple[str, Config]:
    config.pop("own", None)
    return config.pop("study"), {key: value for key, value in config.items() if value is not None}


def read_catalogue() -> dict[str, Entry]:
    try:
        return load_catalogue(config_file("datasets.yaml"))
    except ValueError as error:
        raise StudyError(str(error)) from None


def study_files() -> dict[str, Path]:
    return {file.stem: file for file in config_file("studies").glob("*.yaml")}


def find_study(name_or_path: str) -> Path:
    studies = study_files()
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
