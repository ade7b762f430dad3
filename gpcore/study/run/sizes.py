"""The size of another library's fitted classifier, in the nodes that a formula would need."""

from typing import Any

import numpy as np


def count_nodes(estimator: Any) -> int | None:
    """Of a tree, an ensemble of trees, a linear model or a gplearn program; otherwise None."""
    if hasattr(estimator, "best_estimator_"):
        return count_nodes(estimator.best_estimator_)
    if hasattr(estimator, "steps"):
        return count_nodes(estimator.steps[-1][1])
    if hasattr(estimator, "tree_"):
        return int(estimator.tree_.node_count)
    if hasattr(estimator, "_program"):
        return int(estimator._program.length_)
    if hasattr(estimator, "_predictors"):
        return sum(len(tree.nodes) for trees in estimator._predictors for tree in trees)
    if hasattr(estimator, "estimators_"):
        parts = estimator.estimators_
        counts = [count_nodes(part) for part in getattr(parts, "flat", parts)]
        return None if None in counts else sum(filter(None, counts))
    if isinstance(getattr(estimator, "coef_", None), np.ndarray):
        # A weight, an attribute, a product and a sum for each term, and the intercepts.
        return 4 * int(np.count_nonzero(estimator.coef_)) + len(np.atleast_2d(estimator.coef_))
    return None
