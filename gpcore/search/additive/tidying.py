"""A sum as a reader wants it: each term one effect, none twice, and a column's terms together."""

from collections.abc import Iterator

import numpy as np

from gpcore.model.digits import rounded
from gpcore.model.formula import Sum, Term
from gpcore.model.tree import branch_starts
from gpcore.search.additive.evolution import OVERHEAD


def tidied(
    intercept: float, given: list[Term], evolved: list[Term], groups: np.ndarray, max_nodes: int
) -> Sum:
    """An evolved term that is itself a sum is opened, unless that would pass `max_nodes`.

    `groups` gives each feature's column. The `given` terms keep their shape.
    """
    weights = {tree: weight for weight, tree in given}
    room = max_nodes - sum(len(tree) + OVERHEAD for _, tree in given + evolved)
    for term in evolved:
        parts = list(_parts(term))
        varying = [part for part in parts if not isinstance(part.tree[-1], float)]
        growth = sum(len(tree) + OVERHEAD for _, tree in varying) - len(term.tree) - OVERHEAD
        if growth <= room:
            room -= growth
            intercept += sum(
                weight * float(tree[0]) for weight, tree in parts if (weight, tree) not in varying
            )
        else:
            varying = [term]
        for weight, tree in varying:
            weights[tree] = rounded(weights.get(tree, 0.0) + weight, 12)

    def place(term: Term) -> tuple[bool, list[int], int, list[int]]:
        features = sorted({node for node in term.tree if isinstance(node, int)})
        columns = sorted(set(groups[features].tolist()))
        return len(columns) > 1, columns, len(term.tree), features

    kept = {tree for _, tree in given}
    terms = [Term(weight, tree) for tree, weight in weights.items() if weight or tree in kept]
    return Sum(round(intercept, 2) + 0.0, tuple(sorted(terms, key=place)))


def _parts(term: Term) -> Iterator[Term]:
    """The term split at its outer + and -, with constant factors moved into the weights."""
    weight, tree = term
    if tree[-1] in ("add", "sub"):
        middle = branch_starts(tree)[-2]
        yield from _parts(Term(weight, tree[:middle]))
        yield from _parts(Term(weight if tree[-1] == "add" else -weight, tree[middle:-1]))
    elif tree[-1] == "mul" and isinstance(tree[-2], float):
        yield from _parts(Term(weight * tree[-2], tree[:-2]))
    else:
        yield term
