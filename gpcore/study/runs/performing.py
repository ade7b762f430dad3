"""Doing the runs of one block."""

import inspect
import json
import logging
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gpcore.study.environments import find_python, installed
from gpcore.study.errors import StudyError, reading
from gpcore.study.fingerprint import closure, file_fingerprint
from gpcore.study.plan import PRINTER, Cell, Plan, Series, Variant
from gpcore.study.prepare.file import Prepared, read_prepared
from gpcore.study.provenance import cpu_name
from gpcore.study.runs import fitting
from gpcore.study.runs.blocks import RunBlock, write_block
from gpcore.study.runs.building import find_class, our_base
from gpcore.study.runs.metrics import Predictions, score
from gpcore.study.runs.remote import close_workers, worker_of
from gpcore.study.runs.scores import Outputs
from gpcore.study.runs.seeds import run_seed
from gpcore.study.runs.splits import ScoredSplit
from gpcore.study.runs.watching import Watcher

MOST_ROWS_FOR_PREDICTIONS = 50_000  # of a data set, unless the study says what to keep
REHEARSAL_ROWS_PER_CLASS = 20
_BRIEFLY = {"generations": 3, "population_size": 10, "max_evaluations": 60}

_LOG = logging.getLogger(__name__)
_rehearsed: set[str] = set()


def make_block(path: Path, plan: Plan, variants: list[Variant], cells: list[Cell]) -> None:
    """Do each of `cells` for every variant, all of one method and data set, and write the block."""
    start, series, keeping = time.process_time(), [own.series for own in variants], plan.keeping
    data, records = load_prepared(series[0]), []
    origin = {"cpu": cpu_name()}
    if environment := series[0].environment:
        origin["packages"] = json.dumps(installed(find_python(environment)))
        worker_of(environment)  # an environment that cannot start is no failure of a run
    watcher = Watcher()
    keeps = keeping.predictions
    keeps = data.summary["rows"] <= MOST_ROWS_FOR_PREDICTIONS if keeps is None else keeps
    for number in dict.fromkeys(split for split, _ in cells):
        split = ScoredSplit(data, series[0], number)
        for cell, one in ((c, one) for c in cells if c[0] == number for one in series):
            record: dict[str, Any] = {"series": one.key, "split": cell[0], "run": cell[1]}
            try:
                record |= perform(one, split, cell)
            except Exception as error:
                record |= failed(one, cell, error)
                where = f"Split {cell[0]}, run {cell[1]} of {one.estimator} with {one.params}"
                # A cluster tries again with more memory, so a lack of it is no result.
                if plan.config["failures"] != "record" or isinstance(error, MemoryError):
                    place = f"The method {variants[0].method} failed on the data set {one.dataset}."
                    raise StudyError(f"{place} {where} raised {record['failure']}") from error
                _LOG.exception("%s failed.", where)
            if predictions := record.pop("predictions", None):
                if keeps:
                    record["predictions"] = predictions._asdict()
                else:
                    record["metrics"] = json.dumps(score(keeping.metrics, predictions, data))
            records.append(record | origin | {"input": split.input})
        del split  # before the next is made
    kept = "tuning" if series[0].tune else "predictions" if keeps else keeping.key
    printer = PRINTER if "models" in set().union(*records) else ""
    keys, sources = [one.key for one in series], _sources(series, watcher)
    write_block(RunBlock(path, keys, cells, kept, printer, sources), records)
    _LOG.info("%d runs in %.2f s", len(records), time.process_time() - start)


def _sources(series: list[Series], watcher: Watcher) -> list[tuple[str, str | None]]:
    """The fingerprint of each of the user's files that ran, unless every key already covers it."""
    keyed = [
        {own for own in closure(*one.code).values() if isinstance(own, Path)} for one in series
    ]
    files = close_workers() | watcher.files(has_own_code=any(keyed))
    covered, found = set.intersection(*keyed), []
    for path, is_as_it_ran in ((Path(name), same) for name, same in sorted(files.items())):
        if path not in covered:
            name = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            found.append((name.as_posix(), file_fingerprint(path) if is_as_it_ran else None))
    return found


def load_prepared(series: Series) -> Prepared:
    with reading(Path(series.prepared)) as path:
        return read_prepared(path)


def perform(series: Series, split: ScoredSplit, cell: Cell) -> dict[str, Any]:
    """One run's record, or one tuning's."""
    if series.tune:
        from gpcore.study.runs import tuning  # loads numba, which other libraries' runs don't need

        return tuning.record_tuning(series, split, cell)
    _rehearse(series, split)
    record = fitting.record_run(series, split, cell)
    record["predictions"] = _compact(record.pop("outputs"), split)
    record["history"] = json.dumps(record["history"])
    if "models" not in record:
        return record
    from gpcore.study.runs.printing import printed

    return printed(record)


def failed(series: Series, cell: Cell, error: Exception) -> dict[str, Any]:
    """The record of a run that raised."""
    seed = run_seed(series.seed, series.dataset, *cell)
    return {"failure": f"{type(error).__name__}: {error}", "seed": seed}


def _compact(outputs: Outputs, split: ScoredSplit) -> Predictions:
    def flat(values: np.ndarray | None) -> np.ndarray | None:
        with np.errstate(over="ignore"):
            return values if values is None else values.astype(np.float32).ravel()

    predicted, probabilities, decisions, _ = outputs
    if decisions is not None and split.n_classes == 2:
        decisions = decisions[:, 1]
    rows, actual = split.test_rows.astype(np.int32), split.data.y[split.test_rows].astype(np.int32)
    return Predictions(
        rows, actual, predicted.astype(np.int32), flat(probabilities), flat(decisions)
    )


def _rehearse(series: Series, split: ScoredSplit) -> None:
    """Compile or load an estimator's kernels by a tiny fit, so that no run's time has that."""
    ours = None if series.environment else our_base(find_class(series.estimator))
    # Switches choose which kernels run; numbers only size their work.
    switches = {k: bool(v) if isinstance(v, int | float) else v for k, v in series.params.items()}
    if ours is None or (variety := f"{ours}{switches}") in _rehearsed:
        return
    _rehearsed.add(variety)
    accepted = inspect.signature(ours).parameters
    params = {key: value for key, value in (series.params | _BRIEFLY).items() if key in accepted}
    y = split.y_train
    few = [np.flatnonzero(y == label)[:REHEARSAL_ROWS_PER_CLASS] for label in np.unique(y)]
    tiny = replace(series, estimator=f"{ours.__module__}.{ours.__name__}", params=params)
    with suppress(Exception):  # a real fault shows in the run itself
        fitting.fit(tiny, split.training_on(np.concatenate(few)), (0, 0))
