"""What a study consists of, and where each part is kept.

Every path holds a key: a hash of all that decides the file's content. So a file that exists is
valid, and neither dates nor Snakemake's records are needed to know what is stale.
"""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.datasets.catalogue import Entry
from gpcore.study.config import Config, read_catalogue
from gpcore.study.errors import StudyError, unknown
from gpcore.study.fingerprint import (
    digest,
    estimator_fingerprint,
    file_checksum,
    fingerprint,
    resource_checksums,
)

DATA = Path("data")
REPORTS = Path("reports")

Cell = tuple[int, int]  # split, run


@dataclass(frozen=True)
class Data:
    """A data set of a study: an `entry` of the catalogue, or a user's `file`."""

    study: str
    name: str
    entry: Entry | None = None
    file: Config | None = None

    @cached_property
    def checksum(self) -> str:
        """Of the user's file."""
        try:
            return file_checksum(Path(self.file["path"])) if self.file else ""
        except OSError as error:
            raise StudyError(f"Could not read the data set {self.name}: {error}") from None

    @cached_property
    def key(self) -> str:
        if self.entry:
            return digest(self.entry.recipe(), fingerprint("gpcore.study.prepare.catalogued"))
        assert self.file is not None
        how = {key: self.file[key] for key in self.file.keys() - {"path", "title", "credit"}}
        suffixes = Path(self.file["path"]).suffixes[-1:]
        return digest(how, suffixes, self.checksum, fingerprint("gpcore.study.prepare.own"))

    @property
    def raw_folder(self) -> Path:
        checksums = [file.sha256 for file in self.entry.files] if self.entry else []
        return DATA / self.study / "raw" / f"{self.name}-{digest(checksums)[:8]}"

    @property
    def raw_files(self) -> list[Path]:
        return [self.raw_folder / file.name for file in self.entry.files] if self.entry else []

    @property
    def prepared(self) -> Path:
        return DATA / self.study / "prepared" / f"{self.name}-{self.key}.parquet"

    @property
    def has_fixed_split(self) -> bool:
        return self.entry is not None and self.entry.train_share is None


@dataclass(frozen=True)
class Series:
    """One estimator with one set of parameters on one data set: a run for any split and number.

    With `tune`, a parameter and its values, each "run" is a cross-validation of those instead.
    """

    study: str
    dataset: str
    prepared: str
    seed: int
    estimator: str
    input: str
    params: Config
    row_order: str
    tune: tuple[str, list[Any]] | None = None

    @cached_property
    def key(self) -> str:
        classes = [self.estimator, *nested_estimators([self.params, self.tune])]
        code = [fingerprint(f"gpcore.study.run.{'tuning' if self.tune else 'fitting'}")]
        code += map(estimator_fingerprint, classes)
        rows = Path(self.prepared).name, self.seed, self.input, self.row_order
        return digest(rows, self.estimator, self.params, self.tune, code)

    @property
    def folder(self) -> Path:
        return DATA / self.study / "runs" / self.dataset / self.key


class Variant(NamedTuple):
    """The runs of a series that a method asks for. `swept` is its part of the method's sweep."""

    method: str
    swept: Config
    series: Series
    splits: int
    runs: int
    seconds: float | None  # the study file's own guess at the time of one run

    @property
    def name(self) -> str:
        values = ",".join(
            f"{key}={value if isinstance(value, str) else json.dumps(value)}"
            for key, value in self.swept.items()
        )
        return f"{self.method}[{values}]" if values else self.method

    @property
    def cells(self) -> list[Cell]:
        return list(itertools.product(range(self.splits), range(self.runs)))

    def run_id(self, cell: Cell) -> str:
        return "r" + digest(self.series.study, self.name, self.series.key, cell)[:12]


class Plan:
    """The data sets, `variants` and `tunings` of a study, and the folders of its outcome."""

    def __init__(self, name: str, config: Config) -> None:
        self.name, self.config = name, config
        catalogue, files = read_catalogue(), config["files"]
        named = [config["datasets"], *(method["datasets"] for method in config["methods"].values())]
        self.data: dict[str, Data] = {}
        for key in itertools.chain(*named):
            if key not in files and key not in catalogue:
                raise unknown("data set", key, catalogue, f"the study {name}")
            entry = None if key in files else catalogue[key]
            self.data[key] = Data(name, key, entry, files.get(key))
        self.variants: list[Variant] = []
        self.tunings: list[Variant] = []
        for data in self.data.values():
            for method in config["methods"]:
                if data.name in config["methods"][method]["datasets"]:
                    self._add(method, data)

    def _add(self, name: str, data: Data) -> None:
        method = self.config["methods"][name]
        override = method["overrides"].get(data.name, {})
        params, sweep = method["params"] | override.get("params", {}), method["sweep"]
        own = method | override
        splits = 1 if data.has_fixed_split else int(own["splits"])
        where = (self.name, data.name, data.prepared.as_posix(), self.config["seed"])
        order = self.config["row_order"]
        base = Series(*where, method["estimator"], method["input"], params, order)
        for values in itertools.product(*sweep.values()):
            swept = dict(zip(sweep, values, strict=True))
            series = replace(base, params=params | swept)
            runs = int(own["runs"])
            self.variants.append(Variant(name, swept, series, splits, runs, own.get("seconds")))
        if method["tune"]:
            series = replace(base, tune=(method["tune"], sweep[method["tune"]]))
            self.tunings.append(Variant(name, {}, series, splits, 1, own.get("seconds")))

    def describe(self, dataset: str) -> dict[str, str]:
        """A data set's title and credit."""
        data = self.data[dataset]
        source = vars(data.entry) if data.entry else data.file or {}
        return {"title": source.get("title", dataset), "credit": source.get("credit", "")}

    @cached_property
    def results(self) -> Path:
        series = [variant.series.key for variant in self.variants + self.tunings]
        titles = [self.describe(name) for name in self.data]
        code = fingerprint("gpcore.study.aggregate")
        # As text, since the order of the methods counts here.
        key = digest(json.dumps(self.config), series, titles, code)
        return DATA / self.name / "results" / key

    @cached_property
    def report(self) -> Path:
        package = "gpcore.report"
        key = digest(self.results.name, fingerprint(package), resource_checksums(package))
        return DATA / self.name / "report" / key


def nested_estimators(value: Any) -> Iterator[str]:
    """The import paths of the estimators written inside a parameter's value."""
    if isinstance(value, dict):
        if isinstance(value.get("estimator"), str):
            yield value["estimator"]
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from nested_estimators(item)
