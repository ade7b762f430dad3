"""Doing a batch of runs, and saving them as it goes, so that an interruption loses little."""

import copy
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from gpcore.study.blocks import Records, survey, write_block
from gpcore.study.errors import StudyError, reading
from gpcore.study.plan import Cell, Series
from gpcore.study.prepare.file import read_prepared
from gpcore.study.provenance import cpu_name
from gpcore.study.run import fitting
from gpcore.study.run.seeds import split_seed
from gpcore.study.run.splits import Split

SECONDS_BETWEEN_SAVES = 20
REHEARSAL_ROWS_PER_CLASS = 20
MOST_ROWS_KEPT = 300_000  # over all the splits that are held for reuse


class Runner:
    """Does runs, keeping the latest splits."""

    def __init__(self) -> None:
        self._splits: dict[tuple[str, int, str, str], Split] = {}
        self._rehearsed: set[str] = set()

    def split(self, series: Series, number: int) -> Split:
        seed = split_seed(series.seed, series.dataset, number)
        key = series.prepared, seed, series.input, series.row_order
        if key not in self._splits:
            held = sum(split.n_train + len(split.y_scored) for split in self._splits.values())
            if held > MOST_ROWS_KEPT:
                self._splits.clear()
            with reading(Path(series.prepared)) as path:
                data = read_prepared(path)
            self._splits[key] = Split(data, *key[1:])
        return self._splits[key]

    def rehearse(self, series: Series) -> None:
        """Compile or load the estimator's kernels on a few rows, so that no run's time has that."""
        # Switches choose which kernels run; numbers only size their work.
        switches = {key: on for key, on in series.params.items() if isinstance(on, bool | str)}
        variety = f"{series.estimator}{switches}"
        if variety in self._rehearsed or not series.estimator.startswith("gpcore."):
            return
        self._rehearsed.add(variety)
        split = copy.copy(self.split(series, 0))
        X, y = split.X_train, split.y_train
        few = [np.flatnonzero(y == label)[:REHEARSAL_ROWS_PER_CLASS] for label in np.unique(y)]
        rows = np.concatenate(few)
        split.X_train, split.y_train = X.take(rows, axis=0), y[rows]
        if series.tune:
            params = series.params | {series.tune[0]: series.tune[1][0]}
            series = replace(series, params=params, tune=None)
        fitting.fit(series, split, (0, 0))

    def perform(self, series: Series, cell: Cell) -> fitting.Record:
        try:
            self.rehearse(series)
            if series.tune:
                from gpcore.study.run import tuning  # not needed by, nor loaded for, other runs

                return tuning.perform(series, self.split(series, cell[0]), cell)
            return fitting.perform(series, self.split(series, cell[0]), cell) | {"cpu": cpu_name()}
        except StudyError:
            raise
        except Exception as error:
            raise StudyError(
                f"{series.estimator} with {series.params} failed on split {cell[0]} of "
                f"{series.dataset}. {type(error).__name__}: {error}"
            ) from error

    def complete(self, series: Series, cells: list[Cell]) -> int:
        """Do and save those of `cells` that no block holds yet, and count them."""
        finished, damaged = survey(series.folder)
        for path in damaged:
            path.unlink(missing_ok=True)
        cells = [cell for cell in cells if cell not in finished]
        unsaved: Records = {}
        saved_at = time.monotonic()
        try:
            for cell in cells:
                unsaved[cell] = self.perform(series, cell)
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    write_block(series.folder, unsaved)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            if unsaved:
                write_block(series.folder, unsaved)
        return len(cells)
