"""`SubsetGPClassifier`: canonical GP, the baselines of Lemczyk and Heywood."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from joblib import effective_n_jobs

from gpcore.estimators.generational import (
    GENERATIONAL_CONSTRAINTS,
    MAX_ROWS_A_GENERATION,
    GenerationalClassifier,
)
from gpcore.estimators.parameters import one_of, whole
from gpcore.search.canonical import SAMPLINGS, CanonicalSettings
from gpcore.search.lexicase import lexicase
from gpcore.search.operators import Function, Operator, resolve
from gpcore.search.subsets import evolve
from gpcore.search.task import Outcome, Proceed, Task

SELECTIONS = ("tournament", "lexicase")
TOURNAMENT_SIZE = 7


class SubsetGPClassifier(GenerationalClassifier):
    """One tree from generational GP, trained on all rows or on a new subset each generation.

    Its operators may be your own: each a function, or its import path. See docs/operators.md.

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
    selection : "tournament", "lexicase", function or None
        `f(errors, count, random)` gives the parents' indices, from errors of trees x rows.
        None leaves the choice to `tournament_size`.
    fitness : function or None
        `f(outputs, y)` gives the errors of trees x rows. None counts the wrong rows.
    variation : function or None
        `f(parents, toolbox, random)` gives the children, in place of crossover and mutation.
    crossover_rate, mutation_rate : float
        The chance of each when children are bred.
    record_history : bool
        Keep `history_`, and the models for `staged_predict`.
    primitives, max_nodes, max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GENERATIONAL_CONSTRAINTS,
        "sampling": [one_of(*SAMPLINGS)],
        "subset_size": [whole(2, MAX_ROWS_A_GENERATION)],
        "vote": ["boolean"],
        "dss_difficulty": [one_of("wrong", "right")],
        **{role: [str, callable, None] for role in ("selection", "fitness", "variation")},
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
        selection: str | Function | None = None,
        fitness: str | Function | None = None,
        variation: str | Function | None = None,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.2,
        record_history: bool = False,
        primitives: Sequence[str] = CanonicalSettings.primitives,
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
        self.selection = selection
        self.fitness = fitness
        self.variation = variation
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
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
        settings = self._settings(CanonicalSettings, **self._operators())
        searches = 1 if len(self.classes_) == 2 else len(self.classes_)  # these share the threads
        threads = max(1, effective_n_jobs(self.n_jobs) // searches)
        return evolve(task, settings, seed, proceed, threads)

    def _operators(self) -> dict[str, Any]:
        """The settings that the three operator parameters stand for."""
        found: dict[str, Any] = {
            role: resolve(role, operator)
            for role in ("fitness", "variation")
            if (operator := getattr(self, role)) is not None
        }
        if self.selection == "tournament":
            found.update(selection=None, tournament_size=self.tournament_size or TOURNAMENT_SIZE)
        elif self.selection == "lexicase":
            found.update(selection=Operator("selection", lexicase))
        elif self.selection is not None:
            found.update(selection=resolve("selection", self.selection, SELECTIONS))
        return found
