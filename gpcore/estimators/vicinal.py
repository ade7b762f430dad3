"""`VicinalGPClassifier`: Pareto-converging GP on vicinal risk, after Ni and Rockett."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, ClassVar

import numpy as np

from gpcore.engine.risk import THRESHOLD_SEARCHES
from gpcore.engine.vicinity import affordable
from gpcore.estimators.base import FormulaClassifier, Found, Training
from gpcore.estimators.budget import Budget
from gpcore.estimators.parameters import COMMON_CONSTRAINTS, one_of, real, share, whole
from gpcore.estimators.rows import Rows
from gpcore.estimators.tuning import FOLDS, Choice, cross_validate_parameter
from gpcore.model.encoding import Encoding, fit_encoding
from gpcore.search.complexity import COMPLEXITIES
from gpcore.search.operators import Function, Operator, resolve
from gpcore.search.pcgp import SteadyStateSettings, evolve
from gpcore.search.task import Outcome, Proceed, Task
from gpcore.search.vicinities import VICINITIES

SIGMA2_GRID = (0.001, 0.01, 0.1, 1.0)
UNTUNED_SIGMA2 = 0.01  # where there is no time, or no row, to cross-validate
TUNING_ROWS_PER_CLASS = 5000
LEAST_TUNING_SECONDS = 0.5
ROWS_PER_CLASS_AND_SECOND = 20_000


class VicinalGPClassifier(FormulaClassifier):
    """One tree and a threshold, evolved to be right on a cloud of points around each row.

    Each feature is divided by its standard deviation. The search keeps a Pareto front of risk
    against complexity, and its member of least risk predicts.

    A function of your own may also be given by its import path. See docs/operators.md.

    Parameters
    ----------
    sigma2 : float or "cv"
        The variance of the cloud. 0 is plain training error. "cv" chooses among 0.001, 0.01, 0.1
        and 1 by five-fold cross-validation, which takes 20 more searches.
    vicinity : "gaussian", "local" or function
        Clouds of one width, or of widths that follow each row's distance to its neighbours.
        `f(X, y, count, random)` gives samples of count x rows x features, in scaled units.
    complexity : "nodes", "smoothness" or function
        What is minimised beside the risk. `f(tree, X)` gives a number.
    samples_per_row : int
        Points in each row's cloud; fewer on large tables, above all with many classes.
    population_size, max_evaluations, max_depth : int
        Trees alive at once, trees scored in one search, and the depth of a tree.
    early_exit : bool
        Stop scoring a child that is very likely to be discarded, or to be dominated.
    threshold_search : "binned", "exact" or "golden"
        How thresholds are found during the search. Returned formulas get the exact one.
    jump_out : int
        The paper's shortcut through a row's cloud; 0 turns it off.
    crossover_rate, mutation_rate : float
        The chance of each when children are bred.
    record_history : bool
        Keep `history_`, and the models for `staged_predict`.
    primitives, max_nodes, max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md.

    Attributes
    ----------
    sigma2_ : float or None
        The variance that was used; None with a vicinity of your own that does not ask for it.
    """

    _rehearsal = "vicinal"
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **COMMON_CONSTRAINTS,
        "sigma2": [real(0), one_of("cv")],
        "vicinity": [str, callable],
        "complexity": [str, callable],
        "samples_per_row": [whole(1)],
        "population_size": [whole(2, 100_000)],
        "max_evaluations": [whole(1)],
        "max_depth": [whole(1)],
        "early_exit": ["boolean"],
        "threshold_search": [one_of(*THRESHOLD_SEARCHES)],
        "jump_out": [whole(0)],
        "crossover_rate": [share()],
        "mutation_rate": [share()],
        "record_history": ["boolean"],
    }

    def __init__(
        self,
        sigma2: float | str = "cv",
        *,
        vicinity: str | Function = "gaussian",
        complexity: str | Function = "nodes",
        samples_per_row: int = 200,
        population_size: int = 100,
        max_evaluations: int = 10_000,
        max_depth: int = 17,
        early_exit: bool = True,
        threshold_search: str = "binned",
        jump_out: int = 0,
        crossover_rate: float = 1.0,
        mutation_rate: float = 1.0,
        record_history: bool = False,
        primitives: Sequence[str] = SteadyStateSettings.primitives,
        max_nodes: int = 1000,
        max_time: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int | Callable[[float], object] = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.sigma2 = sigma2
        self.vicinity = vicinity
        self.complexity = complexity
        self.samples_per_row = samples_per_row
        self.population_size = population_size
        self.max_evaluations = max_evaluations
        self.max_depth = max_depth
        self.early_exit = early_exit
        self.threshold_search = threshold_search
        self.jump_out = jump_out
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

    def _encode(self, table: Any) -> Encoding:
        return fit_encoding(table, scaling="unit_variance")

    def _rows_per_class(self) -> int | None:
        """Under a time limit, no more rows than leave time to search."""
        if self.max_time is None or self.max_time == np.inf:
            return None
        return int(ROWS_PER_CLASS_AND_SECOND * max(self.max_time, 1))

    def _search_all(self, training: Training, seed: int, budget: Budget) -> Found:
        vicinity = self._operators()["vicinity"]
        has_width = not isinstance(vicinity, Operator) or "sigma2" in vicinity.asks
        if self.sigma2 != "cv" or not has_width:
            self.sigma2_ = float(self.sigma2) if has_width else None
            return super()._search_all(training, seed, budget)

        final_work = 1 / (FOLDS * len(SIGMA2_GRID) + 1)
        rows = training.rows.sample(TUNING_ROWS_PER_CLASS, seed)
        # The larger the table, the less the variance matters, and the more time the search needs.
        tuning = budget.part(1 - final_work, len(rows.labels) / len(training.rows.labels) / 2)
        choice = self._tune(rows, seed, tuning)
        tuning.proceed(1)
        self.sigma2_ = choice.value or UNTUNED_SIGMA2
        found = super()._search_all(training, seed, budget.part(final_work))
        return found._replace(
            evaluations=found.evaluations + choice.evaluations,
            rows_evaluated=found.rows_evaluated + choice.rows_evaluated,
        )

    def _tune(self, rows: Rows, seed: int, budget: Budget) -> Choice:
        if budget.seconds_left < LEAST_TUNING_SECONDS:
            return Choice(None, [])
        trial = copy.copy(self).set_params(class_weight=None, verbose=0, record_history=False)
        X, y, weights = rows
        return cross_validate_parameter(
            trial, "sigma2", SIGMA2_GRID, X, y, seed=seed, sample_weight=weights, budget=budget
        )

    def _search(self, task: Task, seed: int, proceed: Proceed) -> Outcome:
        settings = {field.name: getattr(self, field.name) for field in fields(SteadyStateSettings)}
        settings.update(sigma2=self.sigma2_ or 0.0, primitives=tuple(self.primitives))
        count = affordable(task.features, self.samples_per_row, len(self.classes_))
        settings.update(samples_per_row=count)
        return evolve(task, SteadyStateSettings(**settings | self._operators()), seed, proceed)

    def _operators(self) -> dict[str, Any]:
        return {
            "vicinity": resolve("vicinity", self.vicinity, VICINITIES),
            "complexity": resolve("complexity", self.complexity, COMPLEXITIES),
        }
