"""What a fitted classifier of any library says of itself: its size, its cost and its formula.

A rival's environment imports this too, with any version of scikit-learn or none.
"""

from __future__ import annotations

import ast
import inspect
from numbers import Real
from typing import Any

import numpy as np

_FORMULAS = ("formula_", "formula", "_program", "sexpr_")  # the last are gplearn's and HROCH's


def describe(estimator: Any) -> dict[str, Any]:
    """Its columns of runs.parquet."""
    found = {"n_nodes": count_nodes(estimator), "formula": stated_formula(estimator)}
    return {**found, **count_evaluations(estimator)}


def count_nodes(estimator: Any) -> int | None:
    """Its `n_nodes_`, or the nodes of its trees, linear model or program, or None."""
    estimator = _innermost(estimator)
    if isinstance(getattr(estimator, "n_nodes_", None), Real):
        return int(estimator.n_nodes_)
    if hasattr(estimator, "tree_"):
        return int(estimator.tree_.node_count)
    if hasattr(estimator, "_program"):
        return int(estimator._program.length_)
    if hasattr(estimator, "sexpr_"):
        return _nodes_of(ast.parse(estimator.sexpr_, mode="eval").body)
    if hasattr(estimator, "trees_") and hasattr(estimator, "complexity_"):  # FIGS counts splits
        return 2 * int(estimator.complexity_) + len(estimator.trees_)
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


def _nodes_of(node: ast.AST) -> int:
    """Of a formula as HROCH prints it. A square is one node, and so is a negative constant."""
    if isinstance(node, ast.Call):
        return 1 + sum(map(_nodes_of, node.args))
    if isinstance(node, ast.UnaryOp):
        return _nodes_of(node.operand) + (not isinstance(node.operand, ast.Constant))
    if isinstance(node, ast.BinOp):
        is_square = isinstance(node.op, ast.Pow) and getattr(node.right, "value", None) == 2
        return 1 + _nodes_of(node.left) + (0 if is_square else _nodes_of(node.right))
    return 1


def count_evaluations(estimator: Any) -> dict[str, int | None]:
    """Its `n_evaluations_` and `rows_evaluated_`, summed over the classes' own classifiers."""
    parts = _parts(estimator)
    columns = {"evaluations": "n_evaluations_", "rows_evaluated": "rows_evaluated_"}
    counts = {key: [getattr(part, name, None) for part in parts] for key, name in columns.items()}
    return {
        key: None if None in own else int(sum(filter(None, own))) for key, own in counts.items()
    }


def stated_formula(estimator: Any) -> str | None:
    """The text that it gives of its formula. With one for each class, a line each."""
    texts = []
    for part in _parts(estimator):
        stated = (getattr(part, name, None) for name in _FORMULAS)
        formula = next((own for own in stated if own is not None), None)
        if formula is None:
            return None
        texts.append(str(formula() if inspect.ismethod(formula) else formula))
    return "\n".join(texts)


def _is(estimator: Any, name: str) -> bool:
    return any(base.__name__ == name for base in type(estimator).__mro__)


def _innermost(estimator: Any) -> Any:
    if hasattr(estimator, "best_estimator_"):
        return _innermost(estimator.best_estimator_)
    if _is(estimator, "RFE"):
        return _innermost(estimator.estimator_)
    return _innermost(estimator.steps[-1][1]) if _is(estimator, "Pipeline") else estimator


def _parts(estimator: Any) -> list[Any]:
    estimator = _innermost(estimator) if _is(estimator, "Pipeline") else estimator
    return estimator.estimators_ if _is(estimator, "OneVsRestClassifier") else [estimator]
