"""How the learners of canonical GP meet the training rows, and what errors they make there.

Each class has `errors(learners)`, a total for each learner, and `last_rows`, the rows that it used.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import count

import numpy as np

from gpcore.engine.bins import signed_weights
from gpcore.engine.jit import entry
from gpcore.engine.parts import new_parts
from gpcore.search import sampling
from gpcore.search.canonical import CanonicalSettings
from gpcore.search.generational import Bench, Learners, fit_thresholds, offers_of
from gpcore.search.language import Language
from gpcore.search.operators import Offers, Operator
from gpcore.search.task import MAX_OUTPUTS, Task

CHUNK_ROWS = 512  # the outputs of some hundreds of learners stay in the second-level cache
NO_MATRIX = np.empty((0, 0), np.float32)


class FullData:
    """The paper's Regular: every learner meets every distinct row, and cuts at zero.

    Of the `threads`, all but the caller come from the `pool`. The tallies are whole numbers, so
    they do not depend on which thread takes which rows.
    """

    def __init__(self, task: Task, language: Language, pool: Executor, threads: int) -> None:
        self.last_rows = rows = sampling.distinct_rows(task)
        weights = signed_weights(rows.labels, rows.weights).astype(np.int64)
        self._row_weight = np.abs(weights).sum() / len(task.labels)
        self._missed = weights[weights > 0].sum()  # by a learner that never says class 1
        self._parts = new_parts(rows.features, weights, threads)
        self._benches = [Bench(language) for _ in range(min(threads, len(self._parts.bounds)))]
        self._language, self._pool = language, pool

    def errors(self, learners: Learners) -> np.ndarray:
        work = *self._language.for_evaluator(learners.trees), self._parts
        self._parts.taken[0] = 0
        others = [self._pool.submit(bench.tally, *work) for bench in self._benches[1:]]
        tallies = self._benches[0].tally(*work)
        tallies += sum(other.result() for other in others if not other.cancel())
        return (self._missed - tallies) / self._row_weight


class FullDataWithThresholds:
    """Every learner meets every distinct row, and gets its best threshold there."""

    def __init__(self, task: Task, language: Language) -> None:
        self.last_rows = sampling.distinct_rows(task)
        self._bench = Bench(language)
        self._bench.set_rows(self.last_rows.features)
        self._weights = signed_weights(self.last_rows.labels, self.last_rows.weights)
        self._row_weight = np.abs(self._weights).sum(dtype=np.int64) / len(task.labels)

    def errors(self, learners: Learners) -> np.ndarray:
        return _count_errors(self._bench, learners, self._weights, True) / self._row_weight


def _count_errors(
    bench: Bench,
    learners: Learners,
    weights: np.ndarray,
    fit_threshold: bool,
    matrix: np.ndarray = NO_MATRIX,
) -> np.ndarray:
    """The signed `weights` of each learner's wrong rows, added up. `matrix` gets a 1 for each."""
    length = len(weights) if fit_threshold else min(len(weights), CHUNK_ROWS)
    errors = np.zeros(len(learners.sizes), np.int64)
    for start, outputs in zip(count(0, length), bench.chunks(learners, length)):
        if fit_threshold:
            fit_thresholds(learners, outputs[:, :length], weights[None])
        own = weights[start : start + length]
        _add_errors(learners.thresholds, learners.signs, outputs, own, errors, matrix, start)
    return errors


@entry
def _add_errors(
    thresholds: np.ndarray,
    signs: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    errors: np.ndarray,
    matrix: np.ndarray,
    start: int,
) -> None:
    for index in range(len(errors)):
        threshold, sign, own, total = thresholds[index], signs[index], outputs[index], 0
        for row in range(len(weights)):
            wrong = (sign * (own[row] - threshold) > 0) != (weights[row] > 0)
            total += abs(weights[row]) * wrong
        errors[index] += total
        if len(matrix):
            marks = matrix[index, start:]
            for row in range(len(weights)):
                marks[row] = (sign * (own[row] - threshold) > 0) != (weights[row] > 0)


class Subsets:
    """Each generation meets the next subset of rows."""

    def __init__(
        self, task: Task, settings: CanonicalSettings, language: Language, seed: int
    ) -> None:
        self._bench = Bench(language)
        self._task, self._settings = task, settings
        size, n_learners = settings.subset_size, settings.population_size
        if settings.sampling == "cycling":
            self._subsets = sampling.cycling_subsets(len(task.labels), size, n_learners)
            offsets = np.arange(size + n_learners - 1) - np.c_[:n_learners]
            self._windows = (offsets >= 0) & (offsets < size)
        else:
            self._subsets = _drawn_subsets(task, settings, seed)

    def errors(self, learners: Learners) -> np.ndarray:
        task, settings, rows = self._task, self._settings, next(self._subsets)
        cycling = settings.sampling == "cycling"  # the others have drawn their rows by weight
        weights = task.weights[rows] if cycling else np.ones(len(rows))
        self.last_rows = subset = Task(task.features[rows], task.labels[rows], weights)
        signed = signed_weights(subset.labels, weights) * (self._windows if cycling else [[True]])

        self._bench.set_rows(subset.features)
        outputs = self._bench.outputs(learners)
        if settings.fit_threshold:
            fit_thresholds(learners, outputs, signed)
        wrong = learners.decide(outputs) != subset.labels
        _note_difficulty(self._subsets, rows, wrong, settings)
        sizes = np.abs(signed).astype(np.int64)
        return (wrong * sizes).sum(axis=1) * settings.subset_size / sizes.sum(axis=1)


def _drawn_subsets(task: Task, settings: CanonicalSettings, seed: int) -> Iterator[np.ndarray]:
    draw = {
        "dss": sampling.DynamicSubsets,
        "balanced": sampling.balanced_subsets,
        "random": sampling.random_subsets,
    }[settings.sampling]
    return draw(task, settings.subset_size, np.random.default_rng(seed))


def _note_difficulty(
    subsets: Iterator[np.ndarray], rows: np.ndarray, wrong: np.ndarray, settings: CanonicalSettings
) -> None:
    if isinstance(subsets, sampling.DynamicSubsets):
        counted = wrong if settings.dss_difficulty == "wrong" else ~wrong
        subsets.difficulty[rows] = counted.sum(axis=0)


class ErrorMatrix:
    """Keeps each learner's weighted error on each row in `matrix`, for a user's operators.

    All learners meet the same rows, and repeated rows stay apart.
    """

    def __init__(
        self, task: Task, settings: CanonicalSettings, language: Language, seed: int
    ) -> None:
        self._bench = Bench(language)
        self._language, self._generations = language, count()
        self._task, self._settings = task._replace(weights=_relative(task.weights)), settings
        n_rows, size = len(task.labels), settings.subset_size
        self._subsets: Iterator[np.ndarray] | None = None
        if settings.sampling == "full":
            if (cells := n_rows * settings.population_size) > MAX_OUTPUTS:
                raise ValueError(
                    f"With these operators, population_size times the {n_rows:,} rows is "
                    f"{cells:,} errors, and the limit is {MAX_OUTPUTS:,}, to fit in memory. "
                    'Lower it, or use sampling="random".'
                )
            self._use(self._task)
        elif settings.sampling == "cycling":
            self._subsets = ((start + np.arange(size)) % n_rows for start in count(0, size))
        else:
            self._subsets = _drawn_subsets(task, settings, seed)
            self._task = task._replace(weights=np.ones(n_rows))  # its rows are drawn by weight

    def _use(self, rows: Task) -> None:
        self.last_rows, self._signed = rows, signed_weights(rows.labels, rows.weights)
        self._bench.set_rows(rows.features)

    def errors(self, learners: Learners) -> np.ndarray:
        settings = self._settings
        if self._subsets is not None:
            rows = next(self._subsets)
            self._use(Task(*(array[rows] for array in self._task)))
        _, labels, weights = self.last_rows
        if settings.fitness is None:
            totals = self._mark(learners)
        else:
            outputs = self._bench.outputs(learners)
            if settings.fit_threshold:
                fit_thresholds(learners, outputs, self._signed[None])
            margins = learners.margins(outputs)
            offers = offers_of(learners, self._language, self.last_rows, next(self._generations))
            self.matrix = _measure(settings.fitness, offers, margins, labels)
            with np.errstate(over="ignore"):
                self.matrix *= weights
                totals = self.matrix.sum(axis=1)
        if self._subsets is not None and settings.sampling == "dss":
            wrong = (margins > 0) != labels if settings.fitness else self.matrix > 0
            _note_difficulty(self._subsets, rows, wrong, settings)
        return totals

    def _mark(self, learners: Learners) -> np.ndarray:
        """A row's error is its weight if the learner is wrong on it, and otherwise zero."""
        signed, weights = self._signed, self.last_rows.weights
        self.matrix = np.empty((len(learners.sizes), len(signed)), np.float32)
        fits = self._settings.fit_threshold
        totals = _count_errors(self._bench, learners, signed, fits, self.matrix)
        if (weights != 1).any():
            self.matrix *= weights.astype(np.float32)
        return totals * weights.sum() / np.abs(signed).sum(dtype=np.int64)


def _measure(
    fitness: Operator, offers: Offers, outputs: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Each tree's error on each row, in float64."""
    result = fitness(offers, outputs, labels)
    errors = fitness.array(result, "biuf", outputs.shape, "a number for each tree and row")
    if not errors.min() > -np.inf:
        tree, row = np.argwhere(~(errors > -np.inf))[0]
        raise fitness.fault(
            f"{errors[tree, row]} for an output of {outputs[tree, row]:g} and a label of "
            f"{labels[row]}. An error must be a number, or inf for the worst"
        )
    return errors.astype(np.float64)


def _relative(weights: np.ndarray) -> np.ndarray:
    """With a mean of one."""
    return weights / weights.mean() if weights.min() < weights.max() else np.ones(len(weights))
