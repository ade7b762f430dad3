"""`CoevolutionGPClassifier`: PGPC, after Lemczyk and Heywood."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from gpcore.estimators.generational import (
    GENERATIONAL_CONSTRAINTS,
    MAX_ROWS_A_GENERATION,
    GenerationalClassifier,
)
from gpcore.estimators.parameters import real, whole
from gpcore.search.coevolution import PRUNING_RULES, CoevolutionSettings, evolve
from gpcore.search.operators import Function, resolve
from gpcore.search.task import Outcome, Proceed, Task
from gpcore.search.vicinities import VICINITIES
from gpcore.search.voting import VOTINGS

_BUILT_IN = {
    "learner_pruning": PRUNING_RULES,
    "point_pruning": PRUNING_RULES,
    "voting": VOTINGS,
    "vicinity": VICINITIES,
}


class CoevolutionGPClassifier(GenerationalClassifier):
    """A vote of trees, coevolved with a small archive of the rows that tell them apart.

    The cost of a fit hardly depends on the number of rows. The defaults are the paper's;
    `fit_threshold=True, fresh_rows=200, tournament_size=4` is far more accurate.

    A function of your own may also be given by its import path. See docs/operators.md.

    Parameters
    ----------
    generations, population_size : int
        How many generations are bred, and the learners in each.
    fresh_rows : int
        Rows drawn in each generation, half from each class.
    max_learners, max_points : int
        The sizes of the two archives.
    learner_pruning, point_pruning : "paper", "random", "none" or function
        What leaves a full archive. With "none", it grows without limit. `f(outcomes, random)` gives
        the learner to drop, and `f(outcomes, X, y, random)` the point.
    voting : "majority" or function
        `f(outcomes, y)` gives each archived learner's weight in the vote.
    sigma2 : float
        Above 0, the points are samples from a cloud of this variance around each row.
    vicinity : "gaussian", "local" or function
        The kind of cloud, as in `VicinalGPClassifier`.
    archive_parents : bool
        Archived learners may be parents.
    prune_newcomers : bool
        A learner may be pruned in the generation that it enters.
    fit_threshold : bool
        Fit each learner's threshold and direction on its rows, instead of cutting at zero.
    tournament_size : int or None
        Choose parents by tournament; None is the paper's roulette wheel.
    crossover_rate, mutation_rate : float
        The chance of each when children are bred.
    record_history : bool
        Keep `history_`, and the models for `staged_predict`.
    primitives, max_nodes, max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **GENERATIONAL_CONSTRAINTS,
        "fresh_rows": [whole(2, MAX_ROWS_A_GENERATION)],
        "max_learners": [whole(1)],
        "max_points": [whole(2, 10_000)],
        "sigma2": [real(0)],
        **{role: [str, callable] for role in _BUILT_IN},
        "archive_parents": ["boolean"],
        "prune_newcomers": ["boolean"],
    }

    def __init__(
        self,
        *,
        generations: int = 500,
        population_size: int = 25,
        fresh_rows: int = 25,
        max_learners: int = 25,
        max_points: int = 25,
        learner_pruning: str | Function = "paper",
        point_pruning: str | Function = "paper",
        voting: str | Function = "majority",
        sigma2: float = 0.0,
        vicinity: str | Function = "gaussian",
        archive_parents: bool = True,
        prune_newcomers: bool = True,
        fit_threshold: bool = False,
        tournament_size: int | None = None,
        crossover_rate: float = 0.8,
        mutation_rate: float = 0.2,
        record_history: bool = False,
        primitives: Sequence[str] = CoevolutionSettings.primitives,
        max_nodes: int = 1000,
        max_time: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int | Callable[[float], object] = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.generations = generations
        self.population_size = population_size
        self.fresh_rows = fresh_rows
        self.max_learners = max_learners
        self.max_points = max_points
        self.learner_pruning = learner_pruning
        self.point_pruning = point_pruning
        self.voting = voting
        self.sigma2 = sigma2
        self.vicinity = vicinity
        self.archive_parents = archive_parents
        self.prune_newcomers = prune_newcomers
        self.fit_threshold = fit_threshold
        self.tournament_size = tournament_size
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

    def _rows_per_class(self) -> int:
        return self.generations * self.fresh_rows  # twice what a run draws from a class

    def _search(self, task: Task, seed: int, proceed: Proceed) -> Outcome:
        own = {role: resolve(role, getattr(self, role), names) for role, names in _BUILT_IN.items()}
        return evolve(task, self._settings(CoevolutionSettings, **own), seed, proceed)
