"""The studies of the working folder, and the folder of reports/ that each ends in."""

import shutil
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from gpcore.report.roles import check_sections
from gpcore.study.errors import exiting
from gpcore.study.plan import REPORTS, Plan
from gpcore.study.settings.config import find_study, read_config, study_files
from gpcore.study.settings.study_file import load_study
from gpcore.study.syntax import NOTES


class Studies:
    """The study that `config` chooses, and the others, which are read only if a file is wanted."""

    @exiting()
    def __init__(self, config: Mapping[str, Any]) -> None:
        (recorded, usual), (study, changes) = read_config(), read_config(config)
        path = find_study(study)
        self.folder = destination(path.stem, is_trial=changes != usual)
        self.folders = {
            name: (file, usual if name in (recorded, path.stem) else {})
            for name, file in (study_files() | {path.stem: path}).items()
        } | {self.folder.name: (path, changes)}
        self.of_folder = cache(exiting()(lambda name: read_plan(*self.folders[name])))
        self.chosen: Plan = self.of_folder(self.folder.name)

    def plan(self, wildcards: Mapping[str, str]) -> Plan:
        """The plan that wants a file of data/. A trial shares that folder with its whole study."""
        study, file = wildcards["study"], (wildcards["key"], wildcards.get("dataset", ""))
        is_chosen = study == self.chosen.name and self.chosen.has(*file)
        return self.chosen if is_chosen else self.of_folder(study)


def read_plan(path: Path, changes: Mapping[str, Any]) -> Plan:
    """The plan of a study file, once all that it names has been checked."""
    sys.path.insert(0, str(Path.cwd()))  # as in the jobs, for code of one's own
    plan = Plan(path.stem, load_study(path, **changes))
    if plan.config["report"]:
        check_sections(load_study(path), path)
    checked = NOTES / "checked" / plan.results.name  # the check takes seconds of imports
    if not (checked.exists() or plan.results.exists()):
        from gpcore.study.runs.checking import check_imports

        check_imports(plan)
        checked.mkdir(parents=True, exist_ok=True)
    return plan


def destination(study: str, is_trial: bool) -> Path:
    """A pass altered on the command line never replaces a report that is committed to git."""
    command = ["git", "ls-files", "--", str(REPORTS / study / "README.md")]
    tracked = (
        is_trial and shutil.which("git") and subprocess.run(command, capture_output=True).stdout
    )
    return REPORTS / (f"{study}.trial" if tracked else study)
