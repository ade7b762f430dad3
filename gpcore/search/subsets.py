"""The baselines of Lemczyk and Heywood (section 3.2): canonical GP on all rows, or on subsets."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from gpcore.engine.bins import signed_weights
from gpcore.engine.jit import entry
from gpcore.search import generational, sampling
from gpcore.search.generational import Bench, Breeder, Learners, fit_thresholds, rescore
from gpcore.search.history import Recorder
from gpcore.search.language import Language
from gpcore.search.probe import probed
from gpcore.search.task import Outcome, Proceed, Task, always

SAMPLINGS = ("dss", "full", "random", "cycling", "balanced")
CHUNK_ROWS = 2048


@dataclass(frozen=True)
class Settings(generational.Settings):
    sampling: str = "dss"
    subset_size: int = 50
    vote: bool = False
    dss_difficulty: str = "wrong"


class FullData:
    """The paper's Regular: every learner meets every distinct row."""

    def __init__(self, task: Task, settings: Settings, language: Language) -> None:
        self.last_rows = sampling.distinct_rows(task)
        self.bench = Bench(language)
        self.bench.set_rows(self.last_rows.features)
        self._weights = signed_weights(self.last_rows.labels, self.last_rows.weights)
        self._row_weight = np.abs(self._weights).sum(dtype=np.int64) / len(task.labels)
        self._fit_threshold = settings.fit_threshold

    def errors(self, learners: Learners) -> np.ndarray:
        length = len(self._weights) if self._fit_threshold else CHUNK_ROWS
        errors = np.zeros(len(learners.sizes), np.int64)
        for start, outputs in zip(count(0, length), self.bench.chunks(learners, length)):
            if self._fit_threshold:
                fit_thresholds(learners, outputs, self._weights[None])
            _add_errors(learners, outputs, self._weights[start:], errors)
        return errors / self._row_weight


@entry
def _add_errors(
    learners: Learners, outputs: np.ndarray, weights: np.ndarray, errors: np.ndarray
) -> None:
    for index in range(len(errors)):
        threshold, sign, total = learners.thresholds[index], learners.signs[index], 0
        for row in range(outputs.shape[1]):
            wrong = (sign * (outputs[index, row] - threshold) > 0) != (weights[row] > 0)
            total += abs(weights[row]) * wrong
        errors[index] += total


class Subsets:
    """Each generation meets the next subset of rows."""

    def __init__(self, task: Task, settings: Settings, language: Language, seed: int) -> None:
        self.bench = Bench(language)
        self._task, self._settings = task, settings
        rng, size = np.random.default_rng(seed), settings.subset_size
        self._subsets: Iterator[np.ndarray]
        if settings.sampling == "cycling":
            self._subsets = sampling.cycling_subsets(
                len(task.labels), size, settings.population_size
            )
            offsets = (
                np.arange(size + settings.population_size - 1) - np.c_[: settings.population_size]
            )
            self._windows = (offsets >= 0) & (offsets < size)
        elif settings.sampling == "dss":
            self._subsets = sampling.DynamicSubsets(task, size, rng)
        elif settings.sampling == "balanced":
            self._subsets = sampling.balanced_subsets(task, size, rng)
        else:
            self._subsets = sampling.random_subsets(task, size, rng)

    def errors(self, learners: Learners) -> np.ndarray:
        task, settings, rows = self._task, self._settings, next(self._subsets)
        cycling = settings.sampling == "cycling"  # the others have drawn their rows by weight
        weights = task.weights[rows] if cycling else np.ones(len(rows))
        self.last_rows = subset = Task(task.features[rows], task.labels[rows], weights)
        signed = signed_weights(subset.labels, weights) * (self._windows if cycling else [[True]])

        self.bench.set_rows(subset.features)
        outputs = self.bench.outputs(learners)
        if settings.fit_threshold:
            fit_thresholds(learners, outputs, signed)
        wrong = learners.decide(outputs) != subset.labels
        if isinstance(self._subsets, sampling.DynamicSubsets):
            counted = wrong if settings.dss_difficulty == "wrong" else ~wrong
            self._subsets.difficulty[rows] = counted.sum(axis=0)
        sizes = np.abs(signed).astype(np.int64)
        return (wrong * sizes).sum(axis=1) * settings.subset_size / sizes.sum(axis=1)


def evolve(task: Task, settings: Settings, seed: int, proceed: Proceed = always) -> Outcome:
    """Return the best learner, or with `vote` the better half of its generation.

    On the full data that is the best of the run. Subsets differ, so there it is the last best.
    """
    recorder = Recorder[Learners](settings.generations)
    full = settings.sampling == "full"
    language = settings.language(task.features.shape[1])
    data = FullData(task, settings, language) if full else Subsets(task, settings, language, seed)
    breeder = Breeder(settings, language, seed)
    n_voters = max(1, settings.population_size // 2) if settings.vote else 1
    population, least = breeder.first_generation(), np.inf
    for generation in range(1, settings.generations + 1):
        errors = data.errors(population)
        if errors.min() < least or not full:
            best, least = (
                population.take(np.lexsort((population.sizes, errors))[:n_voters]),
                errors.min(),
            )
        if settings.record_history:
            recorder.record(best, generation, generation * settings.population_size)
        if not proceed(generation / settings.generations):
            break
        population = breeder.children_of(population, errors)
    voters = rescore(best, language, data.last_rows)
    evaluations = generation * settings.population_size
    rows = data.bench.rows_evaluated if full else evaluations * settings.subset_size
    history = probed(recorder, language, task) if settings.record_history else None
    return Outcome(tuple(voter.rule for voter in voters), voters, evaluations, rows, history)
