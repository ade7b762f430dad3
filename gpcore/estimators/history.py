"""What a fit recorded: the table `history_`, and the models behind `staged_predict`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from gpcore.estimators.front import calibrated
from gpcore.estimators.prediction import apply, in_order
from gpcore.estimators.rows import Rows
from gpcore.model.formula import Model, Scorer, count_nodes
from gpcore.search.history import Step, Steps


class History:
    """One search's steps. With a `sample`, their scorers are calibrated on it only when needed."""

    def __init__(
        self, steps: Steps, sample: Rows | None = None, position: int | None = None
    ) -> None:
        self._read, self._sample, self._position = steps, sample, position

    def __reduce__(self) -> tuple[Any, ...]:
        """Work everything out now, so that a pickle holds no training rows."""
        pairs = zip(self.steps, self.stages(with_links=True), strict=True)
        return History, (partial(list, [Step(step.columns, own) for step, own in pairs]),)

    @cached_property
    def steps(self) -> Sequence[Step]:
        self._read = partial(list, self._read())  # lets go of the search's rows
        return self._read()

    def __call__(self) -> list[dict[str, float]]:
        """The rows of `history_`."""
        return [
            {**columns, "n_nodes": columns.get("n_nodes", count_nodes(scorers))}
            for columns, scorers in self.steps
        ]

    def stages(self, with_links: bool) -> list[tuple[Scorer, ...]]:
        """Each step's scorers."""
        if self._sample is None or not with_links:
            return [step.scorers for step in self.steps]
        return [
            tuple(calibrated(scorer, self._sample, self._position) for scorer in step.scorers)
            for step in self.steps
        ]


def staged_indices(
    histories: Sequence[History], model: Model, classes: np.ndarray, table: Any
) -> list[np.ndarray]:
    """For each stage, each row's position in `classes`. The table is read once for them all.

    With a history for each class, one that has ended stays at its last step.
    """
    with_links = len(model.classes) > 2 or model.threshold != 0.5  # a link keeps the margin's sign
    series = [history.stages(with_links) for history in histories]
    if not all(map(all, series)):
        raise AttributeError("This history holds no models. Fit again for them.")
    stages = [
        tuple(scorer for own in series for scorer in own[min(step, len(own) - 1)])
        for step in range(max(map(len, series)))
    ]
    places = {stage: place for place, stage in enumerate(dict.fromkeys(stages))}
    predict, width = in_order(Model.predict_index, model, classes), len(model.scorers)

    def predict_each(joined: Model, features: np.ndarray) -> np.ndarray:
        indices = np.empty((len(features), len(places)), np.int16)
        for place in range(len(places)):
            scorers = joined.scorers[place * width : (place + 1) * width]
            indices[:, place] = predict(replace(joined, scorers=scorers), features)
        return indices

    joined = replace(model, scorers=tuple(scorer for stage in places for scorer in stage))
    indices = apply(predict_each, joined, table)
    return [indices[:, places[stage]] for stage in stages]
