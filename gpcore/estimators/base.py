"""What the estimators share: everything between the user's data and a search.

A subclass lists its parameters in `__init__` and `_parameter_constraints`, and overrides:

- `_search(task, seed, proceed) -> Outcome`, for two classes. It may run on several threads at
  once. One class against the rest, calibration and the front follow from it.
- or `_search_all(training, seed, budget) -> Found`, to take all classes at once. With
  `record_history`, its `histories` are `[History(steps)]`, where `steps()` gives a list of `Step`.
- `_encode(table)`, to choose the options of `fit_encoding`.
- `_observations(rows)`, if its search weighs evidence, and so must tell counts from copies.
- `_rows_per_class()`, if it needs only so many rows of a large table.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from gpcore.engine.primitives import LARGEST
from gpcore.estimators.budget import Budget
from gpcore.estimators.fitted import FittedClassifier
from gpcore.estimators.front import Front, Option, calibrated
from gpcore.estimators.history import History
from gpcore.estimators.parameters import (
    COMMON_CONSTRAINTS,
    check_memory,
    check_primitives,
    plain_label,
)
from gpcore.estimators.progress import print_progress
from gpcore.estimators.rows import Observations, Rows, take, training_rows
from gpcore.estimators.second_core import compiling_ahead
from gpcore.model.encoding import Encoding, first_appearances, fit_encoding
from gpcore.model.formula import Label, Model, Scorer
from gpcore.model.trends import hold_dates
from gpcore.search.task import Outcome, Proceed, Task

CALIBRATION_ROWS_PER_CLASS = 1000


class Training(NamedTuple):
    rows: Rows  # as the user gave them
    encoding: Encoding
    task: Task  # the same rows, encoded, with all classes
    whole: Rows  # what `rows` is a sample of, if the table is large
    known_classes: Sequence[Label] = ()  # also any that y's type declares, or that have no weight


class Found(NamedTuple):
    """What a fit found. Scorers without a link give log-odds as they are."""

    scorers: tuple[Scorer, ...]  # one for two classes, else one a class
    front: Front
    evaluations: int
    rows_evaluated: int
    histories: Sequence[History] = ()  # one, or one a class
    encoding: Encoding | None = None  # if the trees read other features than the task's
    written: Model | None = None  # the whole model, if it was given as text


class FormulaClassifier(FittedClassifier):
    """Turns the user's rows into a task, and what a search found into a `Model`."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = COMMON_CONSTRAINTS
    _rehearsal: ClassVar[str | None] = None  # the function of `search.rehearsals` that suits it

    primitives: Sequence[str]
    max_nodes: int
    max_time: float | None
    class_weight: dict[Any, float] | str | None
    n_jobs: int | None
    verbose: int | Callable[[float], object]
    random_state: int | np.random.RandomState | None

    def _encode(self, table: Any) -> Encoding:
        return fit_encoding(table)

    def _observations(self, rows: Rows) -> Observations:
        return Observations(rows)

    def _rows_per_class(self) -> int | None:
        """A larger class is sampled before encoding, and reweighted to keep its total weight."""
        return None

    def _search(self, task: Task, seed: int, proceed: Proceed) -> Outcome:
        raise NotImplementedError

    def _search_all(self, training: Training, seed: int, budget: Budget) -> Found:
        """One search for two classes; otherwise one for each class against the rest."""
        task = training.task
        count = int(task.labels.max()) + 1
        positions: Sequence[int | None] = [None] if count == 2 else range(count)

        def search(position: int | None, part: Budget) -> Outcome:
            if position is None:
                return self._search(task, seed, part.proceed)
            own = task._replace(labels=(task.labels == position).astype(np.intp))
            own_seed = np.random.SeedSequence([seed, position]).generate_state(1)[0] >> 1
            return self._search(own, int(own_seed), part.proceed)

        outcomes = budget.map(search, positions)
        sample = Rows(*task).sample(CALIBRATION_ROWS_PER_CLASS, seed)
        sample = sample._replace(table=np.asfortranarray(sample.table))
        scorers, options, histories = [], [], []
        for position, outcome in zip(positions, outcomes, strict=True):
            scorers.append(
                calibrated(Scorer(outcome.rules, weights=outcome.weights), sample, position)
            )
            options += [
                Option((Scorer((rule,)),), risk, position, complexity=complexity)
                for (rule, risk), complexity in zip_longest(outcome.front, outcome.complexities)
            ]
            if outcome.history is not None:
                histories.append(History(outcome.history, sample, position))
        return Found(
            tuple(scorers),
            Front(options, sample),
            sum(outcome.evaluations for outcome in outcomes),
            sum(outcome.rows_evaluated for outcome in outcomes),
            histories,
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Evolve a formula. X is a DataFrame or 2-D array; a row of weight zero is left out.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        self._validate_params()
        check_primitives(self.primitives)
        check_memory(self.get_params(deep=False))
        report = self.verbose if callable(self.verbose) else None
        if report is None and self.verbose:
            report = print_progress(type(self).__name__)
        budget = Budget.start(self.max_time, self.n_jobs, report)
        with compiling_ahead(self._rehearsal):
            fitted = copy.copy(self)._fit(X, y, sample_weight, budget)
        self.__dict__ = fitted.__dict__
        budget.progress.finish()
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, budget: Budget) -> Self:
        given = X, y, sample_weight, self.class_weight
        rows, self.classes_, every_class, counts = training_rows(*given, self._observations)
        validate_data(self, rows.table, skip_check_array=True)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        limit, whole = self._rows_per_class(), rows
        if limit is None or np.bincount(rows.labels).max() <= limit:
            encoding = self._encode(rows.table)
        else:
            # Categories and their codes must be those of the whole table, whatever the sample.
            kept = np.union1d(rows.drawn(limit, seed), first_appearances(rows.table))
            encoding, rows = self._encode(take(rows.table, kept)), rows.sample(limit, seed)
        task = Task(encoding.transform(rows.table), rows.labels, rows.weights)
        is_declared = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
        known = [*map(plain_label, y.dtype.categories if is_declared else every_class)]
        found = self._search_all(Training(rows, encoding, task, whole, known), seed, budget)

        classes = tuple(map(plain_label, self.classes_))
        model = found.written or Model(found.encoding or encoding, classes, found.scorers)
        _check_constants(model)
        typical, places = whole.typical(counts), np.array([*map(model.classes.index, classes)])
        self._typical = typical._replace(labels=places[typical.labels])
        if rows is not whole or counts is not None:  # the classes are not in their true shares
            values = model.encoding.read(typical.table)
            model = replace(model, encoding=model.encoding.profiled(values))
        self._adopt(model if found.written else hold_dates(model))
        self.classes_ = every_class  # also those without weight, as scikit-learn's scorers expect
        if absent := [own for own in model.classes if own not in map(plain_label, every_class)]:
            self.classes_ = np.union1d(every_class, absent)  # a formula names them, but no row has
        self.n_evaluations_ = int(found.evaluations)
        self.rows_evaluated_ = int(found.rows_evaluated)
        self._front, self._histories = found.front, found.histories
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _check_constants(model: Model) -> None:
    """Refuse a formula that no model file could hold, as a column of tiny numbers can cause."""
    trees = (rule.tree for scorer in model.scorers for rule in scorer.rules)
    if all(abs(value) <= LARGEST for tree in trees for value in tree.constants):
        return
    spans = {c.name: (c.high or 0) - (c.low or 0) for c in model.pruned().encoding.columns}
    name = min(spans, key=lambda name: spans[name] or np.inf)
    raise ValueError(
        f"Column {name!r} varies by only {spans[name]:.3g}, so the formula needs a constant above "
        f"the limit of {LARGEST:g}. Rescale the column, or take its logarithm."
    )
