"""`SearchClassifier`: a search of the user's own, with all that the other estimators have."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from gpcore.estimators.base import CALIBRATION_ROWS_PER_CLASS, FormulaClassifier, Found, Training
from gpcore.estimators.budget import Budget
from gpcore.estimators.front import Front, Option, calibrated
from gpcore.estimators.history import History
from gpcore.estimators.parameters import COMMON_CONSTRAINTS, whole
from gpcore.estimators.rows import Rows
from gpcore.model.formula import Rule
from gpcore.search.custom import CustomOutcome, CustomSettings, evolve
from gpcore.search.generational import MAX_DEPTH, GenerationalSettings
from gpcore.search.operators import Function, Operator, imported
from gpcore.search.task import Member, Outcome, Proceed, Task


class SearchClassifier(FormulaClassifier):
    """The formula that your own search finds. See docs/own-search.md.

    Parameters
    ----------
    search : function, or its import path
        `f(X, y, toolbox, random)` gives a tree that is above zero for the second of two classes,
        or a score for each class. A generator yields its best so far, once a generation.
    options : dict or None
        Further arguments for the search, by name.
    one_vs_rest : bool
        With more than two classes, run the search for each class against the rest.
    max_depth : int
        With `primitives` and `max_nodes`, what the toolbox builds.
    record_history : bool
        Keep `history_`, and the models for `staged_predict`.
    primitives, max_nodes, max_time, class_weight, n_jobs, verbose, random_state
        As for every estimator: see docs/estimators.md. `max_time` can stop only a generator.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **COMMON_CONSTRAINTS,
        "search": [str, callable],
        "options": [dict, None],
        "one_vs_rest": ["boolean"],
        "max_depth": [whole(1)],
        "record_history": ["boolean"],
    }

    def __init__(
        self,
        search: str | Function | None = None,
        *,
        options: dict[str, Any] | None = None,
        one_vs_rest: bool = False,
        max_depth: int = MAX_DEPTH,
        record_history: bool = False,
        primitives: Sequence[str] = GenerationalSettings.primitives,
        max_nodes: int = 1000,
        max_time: float | None = None,
        class_weight: dict[Any, float] | str | None = None,
        n_jobs: int | None = None,
        verbose: int | Callable[[float], object] = 0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.search = search
        self.options = options
        self.one_vs_rest = one_vs_rest
        self.max_depth = max_depth
        self.record_history = record_history
        self.primitives = primitives
        self.max_nodes = max_nodes
        self.max_time = max_time
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _fit(self, X: Any, y: Any, sample_weight: Any, budget: Budget) -> Self:
        super()._fit(X, y, sample_weight, budget)
        if not self.n_evaluations_:  # the search went past its toolbox, so its cost is unknown
            del self.n_evaluations_, self.rows_evaluated_
        return self

    def _search_all(self, training: Training, seed: int, budget: Budget) -> Found:
        if self.one_vs_rest and training.task.labels.max() > 1:
            return super()._search_all(training, seed, budget)
        scorers, risk, evaluations, rows, steps = self._scores(training.task, seed, budget.proceed)
        sample = None
        if isinstance(scorers[0].rules[0], Rule):
            sample = Rows(*training.task).sample(CALIBRATION_ROWS_PER_CLASS, seed)
            scorers = (calibrated(scorers[0], sample, None),)
        histories = [History(steps, sample)] if self.record_history else []
        return Found(scorers, Front([Option(scorers, risk)]), evaluations, rows, histories)

    def _search(self, task: Task, seed: int, proceed: Proceed) -> Outcome:
        (scorer,), risk, evaluations, rows, steps = self._scores(task, seed, proceed)
        history = steps if self.record_history else None
        front = (Member(scorer.rules[0], risk),)
        return Outcome(scorer.rules, front, evaluations, rows, history)

    def _scores(self, task: Task, seed: int, proceed: Proceed) -> CustomOutcome:
        function = partial(imported("search", self.search or ""), **self.options or {})
        limits = tuple(self.primitives), self.max_nodes, self.max_depth
        return evolve(task, CustomSettings(Operator("search", function), *limits), seed, proceed)
