"""The studies of the working folder, and the folder of reports/ that each ends in."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from gpcore.pipeline.fork_server import Server, preload
from gpcore.report.roles import check_sections
from gpcore.study.errors import exiting
from gpcore.study.fingerprint import ESTIMATORS
from gpcore.study.plan import NOTES, REPORTS, Plan
from gpcore.study.settings.config import (
    Config,
    find_study,
    read_config,
    read_module_config,
    study_files,
)
from gpcore.study.settings.study_file import load_study


class Studies:
    """The study that `config` chooses, and the others, which are read only if a file is wanted.

    A module with a `config` of its own stands `alone`: config/config.yaml is then not gpcore's.
    """

    @exiting()
    def __init__(
        self, config: Mapping[str, Any], root: Path, alone: bool, server: Server | None
    ) -> None:
        study, changes = read_module_config(config) if alone else read_config(config)
        recorded, usual = (study, changes) if alone else read_config()
        path = find_study(study)
        self.folder = destination(root / REPORTS / path.stem, is_trial=changes != usual)
        self.folders: dict[str, tuple[Path, Config]] = {
            name: (file, usual if name in (recorded, path.stem) else {})
            for name, file in (study_files() | {path.stem: path}).items()
        } | {self.folder.name: (path, changes)}
        self.of_folder = cache(exiting()(lambda name: read_plan(*self.folders[name], root, server)))
        self.chosen: Plan = self.of_folder(self.folder.name)

    def plan(self, wildcards: Mapping[str, str]) -> Plan:
        """The plan that wants a file of data/. A trial shares that folder with its whole study."""
        study, file = wildcards["study"], (wildcards["key"], wildcards.get("dataset", ""))
        is_chosen = study == self.chosen.name and self.chosen.has(*file)
        return self.chosen if is_chosen else self.of_folder(study)


def read_plan(
    path: Path, changes: Mapping[str, Any], root: Path = Path(), server: Server | None = None
) -> Plan:
    """The plan of a study file, once all that it names has been checked."""
    sys.path.insert(0, str(Path.cwd()))  # as in the jobs, for code of one's own
    plan = Plan(path.stem, load_study(path, **changes), root=root)
    named = {variant.series.estimator for variant in plan.variants}
    preload(*named & {f"gpcore.{name}" for name in ESTIMATORS})
    if plan.config["report"]:
        check_sections(load_study(path, looks_up_methods=False), path)
    checked = NOTES / "checked" / plan.results.name  # the check takes seconds of imports
    if not (checked.exists() or plan.results.exists()):
        _check_imports(plan, server)
        checked.mkdir(parents=True, exist_ok=True)
    return plan


def _check_imports(plan: Plan, server: Server | None) -> None:
    if server is None:
        from gpcore.study.runs.checking import check_imports

        check_imports(plan)
    elif status := server.run(
        "--check", text=json.dumps({"name": plan.name, "config": plan.config})
    ):
        # With 1, it has named the mistake.
        sys.exit(
            1 if status == 1 else f"Error: Importing the study's code ended with status {status}."
        )


def destination(folder: Path, is_trial: bool) -> Path:
    """A pass altered on the command line never replaces a report that is committed to git."""
    command = ["git", "ls-files", "--", str(folder / "README.md")]
    tracked = (
        is_trial and shutil.which("git") and subprocess.run(command, capture_output=True).stdout
    )
    return folder.with_name(f"{folder.name}.trial") if tracked else folder
