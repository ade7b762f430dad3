"""What the rules ask about the folder's studies: each job's inputs, params and resources."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from gpcore.pipeline import costs
from gpcore.pipeline.jobs import blocks_of, cells_of
from gpcore.pipeline.publishing import RESULT_FILES, STAMPS, destination, report_folder, stamp
from gpcore.report import roles
from gpcore.study.errors import StudyError
from gpcore.study.plan import REPORTS, Data, Plan, Variant
from gpcore.study.settings.config import find_study, read_config, study_files
from gpcore.study.settings.schema import validate
from gpcore.study.settings.study_file import load_study

SNAKEMAKE_MEGABYTES = 300  # what its own processes take inside a cluster job
_SECTIONS = Path(roles.__file__).with_name("sections.schema.yaml")

Wildcards = Any


def read_plan(path: Path, changes: Mapping[str, Any]) -> Plan:
    """The plan of a study file, once all that it names has been checked."""
    config = load_study(path, **changes)
    if config["report"]:
        whole = load_study(path)
        validate(config["report"], _SECTIONS, f"the report section of {path}")
        roles.check_roles(whole["report"], whole["methods"], str(path))
    plan = Plan(path.stem, config)
    checked = STAMPS / "checked" / plan.results.name  # the check takes seconds of imports
    if not (checked.exists() or plan.results.exists()):
        from gpcore.study.runs.checking import check_imports

        sys.path.insert(0, str(Path.cwd()))  # as in the jobs, for a method of one's own
        check_imports(plan)
        checked.parent.mkdir(parents=True, exist_ok=True)
        checked.touch()
    return plan


class Studies:
    """The study that `config` chooses, and the others, which are read only if a file is wanted.

    `cores()` is how many jobs run at once on this machine, or None on a cluster. Bad input ends
    the process with a message, as Snakemake would bury an exception in its own traceback.
    """

    def __init__(self, config: Mapping[str, Any], cores: Callable[[], int | None]) -> None:
        with _exiting():
            (recorded, usual), (study, changes) = read_config(), read_config(config)
            path = find_study(study)
        self.folder = destination(path.stem, is_trial=changes != usual)
        self._sources = {
            name: (file, usual if name in (recorded, path.stem) else {})
            for name, file in (study_files() | {path.stem: path}).items()
        } | {self.folder.name: (path, changes)}
        self.folders = "|".join(map(re.escape, self._sources))  # those of reports/, as a pattern
        self.of_folder = cache(_exiting()(lambda name: read_plan(*self._sources[name])))
        self.blocks = cache(_exiting()(lambda plan: blocks_of(plan, cores())))
        self.chosen = self.of_folder(self.folder.name)

    def plan(self, wildcards: Wildcards) -> Plan:
        """The plan that has this key for its results or its report."""
        plans = self._plans(wildcards.study)
        return _first(p for p in plans if wildcards.key in (p.results.name, report_folder(p).name))

    def data(self, wildcards: Wildcards) -> Data:
        sets = (p.data.get(wildcards.dataset) for p in self._plans(wildcards.study))
        name = f"{wildcards.dataset}-{wildcards.key}"
        return _first(d for d in sets if d and name in (d.prepared.stem, d.raw_folder.name))

    def variants(self, wildcards: Wildcards) -> tuple[Plan, list[Variant]]:
        """The plan that wants a block, and those of the block's series that it still has."""
        keys = wildcards.series.split("-")

        def among(plan: Plan) -> list[Variant]:
            every = plan.variants + plan.tunings
            known = {v.series.key: v for v in every if v.series.dataset == wildcards.dataset}
            return [known[key] for key in keys if key in known]

        return _first((p, own) for p in self._plans(wildcards.study) if (own := among(p)))

    def _plans(self, study: str) -> Iterator[Plan]:
        folders = [self.folder.name] * (self.chosen.name == study) + [study]
        return (self.of_folder(name) for name in folders if name in self._sources)

    # Inputs

    def raw_files(self, wildcards: Wildcards) -> list[str]:
        return list(map(str, self.data(wildcards).raw_files))

    def prepared(self, wildcards: Wildcards) -> str:
        return self.variants(wildcards)[1][0].series.prepared

    def source(self, wildcards: Wildcards) -> Path:
        """The keyed file that a file of reports/ is a copy of."""
        plan = self.of_folder(wildcards.folder)
        keyed = plan.results if wildcards.file in RESULT_FILES else report_folder(plan)
        return keyed / wildcards.file

    def stamp(self, wildcards: Wildcards) -> str:
        return str(stamp(self.source(wildcards), REPORTS / wildcards.folder / wildcards.file))

    # Params. They take `output`, so Snakemake does not compare them with an earlier pass's: the
    # output's path holds a hash of all in them that matters.

    def download(self, wildcards: Wildcards, output: list[str]) -> str:
        entry = self.data(wildcards).entry
        file = _first(own for own in (entry.files if entry else ()) if own.name == wildcards.file)
        return _json(output, file=asdict(file))

    def dataset(self, wildcards: Wildcards, output: list[str]) -> str:
        data = self.data(wildcards)
        return _json(output, study=data.study, dataset=data.name, file=data.file)

    def block(self, wildcards: Wildcards, output: list[str]) -> str:
        plan, variants = self.variants(wildcards)
        return _json(
            output,
            method=variants[0].method,
            series={variant.series.key: asdict(variant.series) for variant in variants},
            cells=cells_of(wildcards.cells),
            keeping=plan.keeping,
            record_failures=plan.config["failures"] == "record",
        )

    def study(self, wildcards: Wildcards, output: list[str]) -> str:
        plan = self.plan(wildcards)
        return _json(output, study=plan.name, config=plan.config)

    def copy(self, wildcards: Wildcards, output: list[str]) -> str:
        return _json(output, source=str(self.source(wildcards)))

    # Resources, which grow with each attempt

    def mem_mb(self, wildcards: Wildcards, attempt: int) -> int:
        if hasattr(wildcards, "series"):
            plan, (variant, *_) = self.variants(wildcards)
            megabytes = costs.megabytes(plan.data[wildcards.dataset], variant.series.input)
        elif hasattr(wildcards, "dataset"):
            megabytes = costs.megabytes(self.data(wildcards))
        else:
            megabytes = costs.outcome_megabytes(self.plan(wildcards))
        return (megabytes + SNAKEMAKE_MEGABYTES) * attempt

    def runtime(self, wildcards: Wildcards, attempt: int) -> int:
        """In minutes."""
        if not hasattr(wildcards, "series"):
            return 20 * attempt
        plan, variants = self.variants(wildcards)
        each = sum(costs.seconds(variant, plan.data[wildcards.dataset]) for variant in variants)
        return (10 + math.ceil(4 * each * len(cells_of(wildcards.cells)) / 60)) * attempt


@contextmanager
def _exiting() -> Iterator[None]:
    try:
        yield
    except StudyError as error:
        sys.exit(f"Error: {error}")


def _first(matches: Iterator[Any]) -> Any:
    for match in matches:
        return match
    raise StudyError("No study has this file. Its settings, code or data may just have changed.")


def _json(output: list[str], **arguments: Any) -> str:
    return json.dumps(arguments | {"output": str(output[0])})
