"""What the two estimators after Lemczyk and Heywood share."""

from dataclasses import fields
from typing import Any, TypeVar

import numpy as np
from sklearn.utils import Tags

from gpcore.estimators.base import FormulaClassifier, Found, Training
from gpcore.estimators.budget import Budget
from gpcore.estimators.parameters import COMMON_CONSTRAINTS, share, whole
from gpcore.model.encoding import Encoding, fit_encoding
from gpcore.search.generational import GenerationalSettings

MAX_ROWS_A_GENERATION = 100_000
GENERATIONAL_CONSTRAINTS: dict[str, list[Any]] = {
    **COMMON_CONSTRAINTS,
    "generations": [whole(1)],
    "population_size": [whole(1, 10_000)],
    "fit_threshold": ["boolean"],
    "tournament_size": [whole(1, 10_000), None],
    "crossover_rate": [share()],
    "mutation_rate": [share()],
    "record_history": ["boolean"],
}

AnySettings = TypeVar("AnySettings", bound=GenerationalSettings)


class GenerationalClassifier(FormulaClassifier):
    """Attributes stay raw, and text is coded from 0 in order of first appearance."""

    _rehearsal = "generational"

    def _encode(self, table: Any) -> Encoding:
        return fit_encoding(table, categories="code")

    def _settings(self, kind: type[AnySettings], **changes: Any) -> AnySettings:
        values = {field.name: getattr(self, field.name) for field in fields(kind)}
        values.update(primitives=tuple(self.primitives), **changes)
        return kind(**values)

    def _search_all(self, training: Training, seed: int, budget: Budget) -> Found:
        if self._rows_per_class() is not None:
            # Rows are drawn class by class, so classes are balanced already. Sample weights act
            # within a class, and only explicit class weights move the classes' shares.
            _, labels, weights = task = training.task
            chosen = self.class_weight if isinstance(self.class_weight, dict) else {}
            shares = np.array([chosen.get(label, 1) for label in self.classes_.tolist()])
            weights = weights / (np.bincount(labels, weights) / np.bincount(labels))[labels]
            training = training._replace(task=task._replace(weights=weights * shares[labels]))
        return super()._search_all(training, seed, budget)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # the paper's learners have no constants
        return tags
