"""What a study consists of, and where each part is kept.

Every path holds a key: a hash of all that is known to decide the file's content. So neither dates
nor Snakemake's records are needed to know what is stale.
"""

import itertools
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import gpcore
from gpcore.datasets.catalogue import Entry
from gpcore.study.environments import environment_key
from gpcore.study.errors import StudyError, unknown
from gpcore.study.fingerprint import (
    REVISIONS,
    digest,
    file_checksum,
    file_fingerprint,
    fingerprint,
    import_paths,
)
from gpcore.study.runs.watching import source_files
from gpcore.study.settings.config import Config, read_catalogue
from gpcore.study.settings.study_file import combinations, variant_name

DATA = Path("data")
REPORTS = Path("reports")
NOTES = Path(".snakemake", "gpcore")  # what gpcore can work out again
# Formulas are printed, and the tables made, again for each release. That takes no run.
PRINTER = f"{gpcore.__version__} {REVISIONS['results']}"
BUILT_IN_METRICS = (
    *("test_error", "balanced_accuracy", "detection_rate", "false_positive_rate", "auc"),
    *("log_loss", "train_error", "fresh_error", "n_nodes", "fit_seconds", "evaluations"),
    "rows_evaluated",
)

Cell = tuple[int, int]  # split, run


class NotPreparedError(Exception):
    """Planning cannot go on until this prepared file, its argument, exists."""


@dataclass(frozen=True)
class Data:
    """A data set of a study: an `entry` of the catalogue, or a user's `file`.

    With a `design`, it is a set of independent replications of that.
    """

    home: Path  # the study's folder in data/
    name: str
    entry: Entry | None = None
    file: Config | None = None
    design: Config | None = None

    @property
    def own_files(self) -> list[Path]:
        """The user's table, and its test file if it has one."""
        return [Path(self.file[key]) for key in ("path", "test") if self.file and key in self.file]

    @cached_property
    def checksum(self) -> str:
        try:
            return " ".join(map(file_checksum, self.own_files))
        except OSError as error:
            raise StudyError(f"Could not read the data set {self.name}: {error}") from None

    @cached_property
    def key(self) -> str:
        if self.design:
            return digest(replace(self, design=None).key, self.design, REVISIONS["runs"])
        if self.entry:
            return digest(
                self.entry.recipe(), REVISIONS["downloads" if self.entry.files else "generators"]
            )
        assert self.file is not None
        how = {k: self.file[k] for k in self.file.keys() - {"path", "test", "title", "credit"}}
        suffixes = [path.suffixes[-2:] for path in self.own_files]
        return digest(how, suffixes, self.checksum, REVISIONS["own_tables"])

    @property
    def raw_key(self) -> str:
        return digest([file.sha256 for file in self.entry.files] if self.entry else [])[:8]

    @property
    def raw_folder(self) -> Path:
        return self.home / "raw" / f"{self.name}-{self.raw_key}"

    @property
    def raw_files(self) -> list[Path]:
        return [self.raw_folder / file.name for file in self.entry.files] if self.entry else []

    @property
    def prepared(self) -> Path:
        return self.home / "prepared" / f"{self.name}-{self.key}.parquet"

    @property
    def runs_folder(self) -> Path:
        return self.home / "runs" / self.name

    @property
    def has_fixed_split(self) -> bool:
        return self.entry.train_share is None if self.entry else len(self.own_files) > 1

    @property
    def caption(self) -> dict[str, str]:
        source = vars(self.entry) if self.entry else self.file or {}
        title, credit = source.get("title", self.name), source.get("credit", "")
        if not self.design:
            return {"title": title, "credit": credit}
        problem = source.get("title", self.design["from"])
        title = f"{problem}, {self.design['train_rows']:,} rows"
        return {"title": title, "credit": credit, "replicates": self.design["from"]}


@dataclass(frozen=True)
class Series:
    """One estimator with one set of parameters on one data set: a run for any split and number.

    With `tune`, a list of further parameters, each "run" is a cross-validation of those instead.
    """

    dataset: str
    prepared: str
    seed: int
    estimator: str
    input: str | None
    params: Config
    row_order: str
    splitter: Config | None = None
    tune: list[Config] | None = None
    environment: str | None = None

    @cached_property
    def code(self) -> list[str]:
        """The import paths that its settings name, but for those of another environment."""
        if self.environment:
            return sorted(import_paths(self.splitter))
        named = import_paths([self.params, self.splitter, self.tune])
        return sorted({self.estimator, *named})

    @cached_property
    def key(self) -> str:
        steps = REVISIONS["runs"], self.tune and REVISIONS["tuning"]
        environment = self.environment and environment_key(self.environment)
        code = steps, environment, fingerprint(*self.code)
        rows = Path(self.prepared).name, self.seed, self.input, self.row_order, self.splitter
        return digest(rows, self.estimator, self.params, self.tune, code)[:12]


class Variant(NamedTuple):
    """The runs of a series that a method asks for. `swept` is its part of the method's sweep."""

    method: str
    swept: Config
    series: Series
    splits: int | None  # None is all that the splitter makes
    runs: int
    seconds: float | None  # the study file's own guess at the time of one run
    position: int = 0  # in the sweep

    @property
    def name(self) -> str:
        return variant_name(self.method, self.swept)


class Keeping(NamedTuple):
    """What a run must keep of its test rows: its predictions, or else its scores on `metrics`."""

    predictions: bool | None  # None leaves it to the size of the data set
    metrics: list[str]  # those that are not built in
    key: str  # of the metrics and their code


class Plan:
    """The data sets, `variants` and `tunings` of a study, and the folders of its outcome.

    A job plans `only` its own data set, since a user's table is read to find its key. `root` holds
    data/ and reports/.
    """

    def __init__(self, name: str, config: Config, only: str = "", root: Path = Path()) -> None:
        self.name, self.config, self.root, self.home = name, config, root, root / DATA / name
        catalogue, methods = read_catalogue(), config["methods"]
        names = itertools.chain(config["datasets"], *(m["datasets"] for m in methods.values()))
        self.data: dict[str, Data] = {}
        for own in (own for own in names if only in ("", own)):
            design = config.get("replications", {}).get(own)
            source = design["from"] if design else own
            if not (file := config["files"].get(own)) and source not in catalogue:
                raise unknown("data set", source, catalogue, f"the study {name}")
            entry, design = (
                None if file else catalogue[source],
                design and design | {"seed": config["seed"]},
            )
            self.data[own] = Data(self.home, own, entry, file, design)
        self.variants: list[Variant] = []
        self.tunings: list[Variant] = []
        self._split_counts: dict[str, int] = {}
        for data, method in itertools.product(self.data.values(), methods):
            if data.name in methods[method]["datasets"]:
                self._add(method, data)

    def _add(self, name: str, data: Data) -> None:
        method = self.config["methods"][name]
        override = method["overrides"].get(data.name, {})
        params, own = method["params"] | override.get("params", {}), self.config | method | override
        splits, splitter = (1, None) if data.has_fixed_split else (own["splits"], own["splitter"])
        if data.design:
            limits = data.design["replications"], override.get("splits"), method["replications"]
            splits, splitter = min(filter(None, limits)), None
        rows = data.name, data.prepared.as_posix(), own["seed"]
        base = Series(*rows, own["estimator"], own["input"], params, own["row_order"], splitter)
        base = replace(base, environment=method.get("environment"))
        whole = Variant(
            name, {}, base, splits and int(splits), int(own["runs"]), own.get("seconds")
        )
        sweep = combinations(own["sweep"])
        for position, swept in enumerate(sweep):
            series = replace(base, params=params | swept)
            self.variants.append(whole._replace(swept=swept, series=series, position=position))
        if method["tune"]:
            self.tunings.append(whole._replace(series=replace(base, tune=sweep), runs=1))

    def has(self, key: str, dataset: str = "") -> bool:
        """Whether it wants the path with this key, which is of a data set or of the whole study."""
        if data := self.data.get(dataset):
            return key in (data.raw_key, data.key) or bool(self.variants_of(key))
        return key == self.results.name or key == self.report.name

    def variants_of(self, key: str) -> list[Variant]:
        """Those that it still has of a block, whose key joins their series' keys."""
        return [self.by_key[own] for own in key.split("-") if own in self.by_key]

    @cached_property
    def by_key(self) -> dict[str, Variant]:
        return {variant.series.key: variant for variant in self.variants + self.tunings}

    def cells(self, variant: Variant) -> list[Cell]:
        """Raises `NotPreparedError` if only the rows can say how many splits the splitter makes."""
        series, limits = variant.series, [variant.splits]
        if series.splitter:
            if series.dataset not in self._split_counts:
                from gpcore.study.runs.splitters import count_splits

                count = count_splits(series.splitter, Path(series.prepared))
                if count is None:
                    raise NotPreparedError(series.prepared)
                self._split_counts[series.dataset] = count
            limits.append(self._split_counts[series.dataset])
        return list(itertools.product(range(min(filter(None, limits))), range(variant.runs)))

    def run_id(self, variant: Variant, cell: Cell) -> str:
        return "r" + digest(self.name, variant.name, variant.series.key, cell)[:12]

    @cached_property
    def keeping(self) -> Keeping:
        metrics = [name for name in self.config["metrics"] if name not in BUILT_IN_METRICS]
        own = [name if "." in name else "sklearn.metrics.get_scorer" for name in metrics]
        code = REVISIONS["runs"], fingerprint(*own)
        return Keeping(self.config["predictions"], metrics, digest(sorted(metrics), code))

    @cached_property
    def results(self) -> Path:
        series = [variant.series.key for variant in self.variants + self.tunings]
        captions: list[Any] = [data.caption for data in self.data.values()]
        code: list[Any] = [PRINTER, self.keeping.key]
        if any("." in name for name in self.keeping.metrics):  # which may load any of these
            code += map(file_fingerprint, source_files())
        # As text, since the order of the methods counts here.
        return self.home / "results" / digest(json.dumps(self.config), series, captions, code)

    @cached_property
    def report(self) -> Path:
        return self.home / "report" / digest(self.results.name, REVISIONS["report"])
