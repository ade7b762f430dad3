"""What every estimator does once it is fitted: predict, explain, choose, export and save."""

import copy
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from gpcore.estimators import pickles
from gpcore.estimators.front import Front
from gpcore.estimators.history import History, staged_indices
from gpcore.estimators.parameters import plain_label, to_saved
from gpcore.estimators.prediction import Output, apply, counted, explanation_table, in_order
from gpcore.estimators.rows import Rows, checked_table
from gpcore.model.explanation import explanation
from gpcore.model.formula import Model
from gpcore.search.task import Member


class FittedClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose fitted state is a `Model`. A subclass's `fit` or `load` supplies it."""

    classes_: np.ndarray
    _front: Front  # this and the histories are not in a model file
    _histories: Sequence[History]
    _typical: Rows | None = None  # training rows, which a file or a pickle holds only counts of

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self.n_nodes_ = model.n_nodes

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label."""
        indices = self._apply(Model.predict_index, X)
        return self.classes_[indices]

    def predict_proba(self, X: Any) -> np.ndarray:
        """One column for each of `classes_`. `predict` gives the highest, or follows a cut-off."""
        return self._apply(Model.probabilities, X)

    def decision_function(self, X: Any) -> np.ndarray:
        """The log-odds of `classes_[1]`; with more than two classes, a column for each."""
        return self._apply(Model.scores, X)

    def explain(self, X: Any) -> pd.DataFrame:
        """Each effect's part of `decision_function`, and the "baseline" of a typical row.

        An effect is all the terms that read the same columns. With more than two classes,
        `explain(X)[label]` is the table for that class's score.
        """
        values = self._apply(explanation, X, by_class=False)
        table = explanation_table(self.model_, 0 - values if self._is_reversed else values)
        return table.set_axis(X.index) if isinstance(X, pd.DataFrame) else table

    def _apply(self, output: Output, X: Any, by_class: bool = True) -> np.ndarray:
        check_is_fitted(self)
        output = in_order(output, self.model_, self.classes_) if by_class else output
        return apply(output, self.model_, self._matched(checked_table(X)))

    def _matched(self, table: Any) -> Any:
        """Check the columns as scikit-learn does, under the model's names or the file's."""
        columns = self.model_.encoding.columns
        respelled = {c.header: c.name for c in columns if c.header != c.name}
        if respelled and isinstance(table, pd.DataFrame) and set(respelled) <= set(table.columns):
            table = table.rename(columns=respelled)
        if isinstance(table, pd.DataFrame) and not hasattr(self, "feature_names_in_"):
            # A model file can't tell an array from a DataFrame whose columns were x0, x1, ...
            names = [column.name for column in columns]
            if set(table.columns) == set(names):
                return table[names]
        return validate_data(self, table, reset=False, skip_check_array=True)

    @property
    def terms_(self) -> pd.DataFrame:
        """The formula's terms, with `term`, `weight` and the `columns` that each reads.

        After `refit` it also has each weight's `low` and `high`, and the three as odds ratios.
        """
        from gpcore.model.export.terms import terms_table

        check_is_fitted(self)
        return terms_table(self.model_)

    @property
    def effects_(self) -> pd.DataFrame:
        """What `plot_effects` draws, at a few values of each column: `effect`, `at`, `log_odds`."""
        from gpcore.model.effects import effects_table

        check_is_fitted(self)
        return effects_table(self.model_)

    def plot_effects(self) -> Any:
        """Draw each effect over the spread of its columns, and return the matplotlib figure."""
        from matplotlib import pyplot

        from gpcore.estimators.plotting import plot_effects

        check_is_fitted(self)
        return plot_effects(self.model_, pyplot.figure())

    @property
    def front_(self) -> pd.DataFrame:
        """The formulas to choose from, with `size`, `risk` and `formula`. See `select`."""
        return self._fitted_front().table(self.model_)

    def select(self, row: int) -> Self:
        """A fitted copy that predicts with that row of `front_`.

        Where `front_` has a `class` column, the row replaces only that class's formula.
        """
        chosen = self._fitted_front().select(self.model_, row)
        return self._copy_with(replace(chosen, training=None))

    def with_threshold(self, threshold: float) -> Self:
        """A fitted copy that predicts `classes_[1]` where its probability is above `threshold`.

        The cut-off goes into the model file and every export. Probabilities and
        `decision_function` stay as they are. It needs two classes, and a new fit forgets it.
        """
        check_is_fitted(self)
        model = self.model_.with_threshold(threshold)
        if self._is_reversed:  # in decimal, so that 0.7 gives 0.3
            model = model.with_threshold(float(1 - Decimal(repr(model.threshold))))
        if doubt := model.threshold_doubt():
            warnings.warn(doubt, stacklevel=2)
        return self._copy_with(model)

    @property
    def _is_reversed(self) -> bool:
        """Whether the formula speaks for the first of two `classes_`."""
        return len(self.classes_) == 2 and plain_label(self.classes_[1]) != self.model_.classes[1]

    def _copy_with(self, model: Model) -> Self:
        chosen = copy.copy(self)
        chosen._adopt(model)
        return chosen

    def plot_front(self, ax: Any = None) -> Any:
        """Draw risk against size, ring what predicts, and return the matplotlib axes."""
        from gpcore.estimators.plotting import plot_front

        return plot_front(self._fitted_front().options, self.model_, ax)

    @property
    def _members(self) -> list[Member]:
        """The rows of `front_` without their formulas; none for more than two classes."""
        options = self._fitted_front().options if len(self.model_.classes) == 2 else ()
        return [Member(option.scorers[0].rules[0], option.risk) for option in options]

    def _fitted_front(self) -> Front:
        check_is_fitted(self)
        if not hasattr(self, "_front"):
            raise AttributeError("A model file holds one model, and no front. Fit again for one.")
        return self._front

    @property
    def history_(self) -> pd.DataFrame:
        """One row for each recorded step of the search."""
        tables = [pd.DataFrame(history()) for history in self._recorded()]
        if len(tables) == 1:
            return tables[0]
        for label, table in zip(self.model_.classes, tables, strict=True):
            table.insert(0, "class", label)
        return pd.concat(tables, ignore_index=True)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """For each step of `history_`, the labels from the model that the search had then."""
        histories, table = self._recorded(), self._matched(checked_table(X))
        stages = staged_indices(histories, self.model_, self.classes_, table)
        return (self.classes_[indices] for indices in stages)

    def _recorded(self) -> Sequence[History]:
        check_is_fitted(self)
        if not getattr(self, "_histories", ()):
            raise AttributeError("history_ and staged_predict need a fit with record_history=True.")
        return self._histories

    def export(
        self,
        format: str = "text",
        *,
        table: str | None = None,
        header: Sequence[str] | None = None,
        dialect: str | None = None,
        probability: bool = False,
        reasons: int | None = None,
    ) -> str:
        """The model to read (text, sympy, latex) or to run (python, sql, c, excel).

        `table` is what the SQL reads from, `dialect` is "sqlite", "duckdb" or "postgres", and
        `reasons` is how many columns it names for each prediction. `header` names the spreadsheet's
        columns from A on, and with `probability` its formula gives a probability, not the label.
        """
        from gpcore.model.export import export

        check_is_fitted(self)
        return export(
            self.model_,
            format,
            table=table,
            header=header,
            dialect=dialect,
            probability=probability,
            reasons=reasons,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its parameters as JSON, for `gpcore.load`."""
        from gpcore.model.file import save_model

        check_is_fitted(self)
        # A user's subclass is saved as the estimator of ours that it extends.
        ours = next(cls for cls in type(self).__mro__ if cls.__module__.startswith("gpcore."))
        params = {name: getattr(self, name) for name in ours._get_param_names()}  # type: ignore[attr-defined]
        save_model(self._counted_model(), path, estimator=ours.__name__, params=to_saved(params))

    def _counted_model(self) -> Model:
        return counted(self.model_, self._typical) if self._typical else self.model_

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = pickles.stamped(super().__getstate__())
        return state | {"model_": self._counted_model()} if state.pop("_typical", None) else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickles.brought_up_to_date(state, type(self)))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")
