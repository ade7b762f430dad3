"""`SubsetGPClassifier`: canonical GP, the baselines of Lemczyk and Heywood."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from gpcore.estimators.generational import (
    GENERATIONAL_CONSTRAINTS,
    MAX_ROWS_A_GENERATION,
    GenerationalClassifier,
)
from gpcore.estimators.parameters import one_of, whole
from gpcore.search.subsets import SAMPLINGS, Settings, evolve
from gpcore.search.task import Outcome, Proceed, Task


class SubsetGPClassifier(GenerationalClassifier):
    """One tree from generational GP, trained on all rows or on a new subset each generation.

    Parameters
    ----------
    sampling : "dss", "full", "random", "cycling" or "balanced"
        Dynamic subset selection, every row (the paper's Regular), random rows, a window that
        moves through the table, or random rows with half from each class.
    generations, population_size : int
        How many generations are bred, and the learners in each.
    subset_size : int
        Rows in a subset.
    vote : bool
        Predict by a vote of the better half of the population, not by its best learner.
    dss_difficulty : "wrong" or "right"
        Whether a row's difficulty counts the learners wrong on it or, as the paper words it, right.
    fit_threshold : bool
        Fit each learner's threshold and direction on its rows, instead of cutting at zero.
    tournament_size : int or None
        Choose parents by tournament; None is the paper's roulette wheel.
    record_history : bool
        Keep `history_`.
    primitives, max_nodes, max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GENERATIONAL_CONSTRAINTS,
        "sampling": [one_of(*SAMPLINGS)],
        "subset_size": [whole(2, MAX_ROWS_A_GENERATION)],
        "vote": ["boolean"],
        "dss_difficulty": [one_of("wrong", "right")],
    }

    def __init__(
        self,
        sampling: str = "dss",
        *,
        generations: int = 500,
        population_size: int = 50,
        subset_size: int = 50,
        vote: bool = False,
        dss_difficulty: str = "wrong",
        fit_threshold: bool = False,
        tournament_size: int | None = None,
        record_history: bool = False,
        primitives: Sequence[str] = Settings.primitives,
        max_nodes: int = 1000,
        max_time: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int | Callable[[float], object] = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.sampling = sampling
        self.generations = generations
        self.population_size = population_size
        self.subset_size = subset_size
        self.vote = vote
        self.dss_difficulty = dss_difficulty
        self.fit_threshold = fit_threshold
        self.tournament_size = tournament_size
        self.record_history = record_history
        self.primitives = primitives
        self.max_nodes = max_nodes
        self.max_time = max_time
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _rows_per_class(self) -> int | None:
        return self.generations * self.subset_size if self.sampling == "balanced" else None

    def _search(self, task: Task, seed: int, proceed: Proceed) -> Outcome:
        return evolve(task, self._settings(Settings), seed, proceed)
