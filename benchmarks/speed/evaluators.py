"""The same random trees and rows, made ready for each tool's evaluator."""

import operator
import time
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.evaluation import (
    TILE_ROWS,
    evaluate_each,
    new_columns,
    new_evaluator,
    to_columns,
)
from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.trees import CODES, Forest

N_FEATURES = 30
BINARY = ("add", "sub", "mul", "div")
UNARY = ("sin", "cos", "exp", "sqrt")

BATCH_OUTPUTS = 500_000  # a search uses its trees' outputs and drops them, so few are kept at once

Tree = tuple[int | str, ...]  # columns and primitives, in postfix order
Batch = tuple[slice, slice]  # some of the trees, and some of the rows
Evaluate = Callable[[slice, slice], Any]  # gives the outputs of a batch


class Work(NamedTuple):
    trees: list[Tree]  # of one size
    rows: np.ndarray  # float32, column-major

    @property
    def node_rows(self) -> int:
        return sum(map(len, self.trees)) * len(self.rows)

    @property
    def orders(self) -> list[list[Batch]]:
        """A few trees at a time on all rows; and for many rows, all trees on a few at a time."""
        n_trees, n_rows = len(self.trees), len(self.rows)
        shapes = [(max(1, BATCH_OUTPUTS // n_rows), n_rows)]
        if n_rows > BATCH_OUTPUTS:
            shapes.append((n_trees, BATCH_OUTPUTS // n_trees // TILE_ROWS * TILE_ROWS))
        return [
            [
                (slice(tree, min(tree + trees, n_trees)), slice(row, min(row + rows, n_rows)))
                for row in range(0, n_rows, rows)
                for tree in range(0, n_trees, trees)
            ]
            for trees, rows in shapes
        ]


@lru_cache(1)
def random_work(n_trees: int, n_nodes: int, n_rows: int, functions: bool) -> Work:
    """Rows are positive, since Operon's sqrt is not protected."""
    rng = np.random.default_rng(0)

    def tree(size: int) -> Tree:
        if size == 1:
            return (int(rng.integers(N_FEATURES)),)
        if size == 2 or (functions and rng.random() < 0.3):
            return (*tree(size - 1), str(rng.choice(UNARY)))
        left = 2 * int(rng.integers((size - 1) // 2)) + 1
        return (*tree(left), *tree(size - 1 - left), str(rng.choice(BINARY)))

    rows = rng.random((N_FEATURES, n_rows), np.float32).T + np.float32(0.5)
    return Work([tree(n_nodes) for _ in range(n_trees)], rows)


def _fold(tree: Tree, leaf: Callable[[int], Any], apply: Callable[..., Any]) -> Any:
    stack = []
    for symbol in tree:
        if isinstance(symbol, int):
            stack.append(leaf(symbol))
        else:
            first = -PRIMITIVES[symbol].arity
            stack[first:] = [apply(symbol, *stack[first:])]
    return stack[0]


def gpcore(work: Work) -> Evaluate:
    size = len(work.trees[0])
    codes = [[s if isinstance(s, int) else CODES[s] for s in tree] for tree in work.trees]
    forest = Forest(np.array(codes, np.int32), np.full(len(codes), size))
    evaluator = new_evaluator(to_columns(work.rows, np.float32), np.empty(0), size)
    buffer = cache(partial(new_columns, dtype=np.float32))

    def evaluate(trees: slice, rows: slice) -> np.ndarray:
        outputs = buffer(trees.stop - trees.start, rows.stop - rows.start)
        some = Forest(forest.codes[trees], forest.sizes[trees])
        evaluate_each(evaluator, some, rows.start, rows.stop, outputs)
        return outputs[:, : rows.stop - rows.start]

    return evaluate


def operon(work: Work) -> Evaluate:
    import pyoperon as op

    dataset = op.Dataset(work.rows)  # a view, which `work` keeps alive
    hashes = {variable.Index: variable.Hash for variable in dataset.Variables}

    def variable(index: int) -> list[Any]:
        node = op.Node.Variable(1.0)
        node.HashValue = hashes[index]
        return [node]

    def apply(name: str, *operands: list[Any]) -> list[Any]:
        nodes = [node for operand in reversed(operands) for node in operand]  # first operand last
        return [*nodes, getattr(op.Node, name.title())()]

    nodes = (_fold(tree, variable, apply) for tree in work.trees)
    trees = [op.Tree(tree).UpdateNodes() for tree in nodes]
    buffer = cache(partial(np.zeros, dtype=np.float32))

    def evaluate(some: slice, rows: slice) -> np.ndarray:
        outputs = buffer((some.stop - some.start, rows.stop - rows.start))
        op.EvaluateTrees(trees[some], dataset, op.Range(rows.start, rows.stop), outputs.ravel(), 1)
        return outputs

    return evaluate


def _prefix(tree: Tree, leaf: Callable[[int], Any], functions: dict[str, Any]) -> list[Any]:
    def apply(name: str, *operands: list[Any]) -> list[Any]:
        return [functions[name], *(node for operand in operands for node in operand)]

    return _fold(tree, lambda index: [leaf(index)], apply)


def protected_division(a: Any, b: Any) -> Any:
    return np.where(b == 0, 1, a / b)


NUMPY_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg")},
    **{name: getattr(np, name) for name in UNARY},
    "div": protected_division,
}


def gplearn(work: Work) -> Evaluate:
    from gplearn._program import _Program
    from gplearn.functions import _Function

    functions = {
        name: _Function(function, name, PRIMITIVES[name].arity)
        for name, function in NUMPY_FUNCTIONS.items()
    }
    programs = [_Program.__new__(_Program) for _ in work.trees]  # `execute` needs only the nodes
    for program, tree in zip(programs, work.trees, strict=True):
        program.program = _prefix(tree, int, functions)
    return lambda some, rows: [program.execute(work.rows[rows]) for program in programs[some]]


def deap_primitives(names: tuple[str, ...]) -> Any:
    from deap import gp

    primitives = gp.PrimitiveSet("main", N_FEATURES)
    for name in names:
        primitives.addPrimitive(NUMPY_FUNCTIONS[name], PRIMITIVES[name].arity, name=name)
    return primitives


def deap(work: Work) -> Evaluate:
    """On whole columns through numpy, with the trees compiled beforehand."""
    from deap import gp

    primitives = deap_primitives(BINARY + UNARY)
    prefix = partial(_prefix, leaf=lambda i: primitives.mapping[f"ARG{i}"])
    trees = (gp.PrimitiveTree(prefix(tree, functions=primitives.mapping)) for tree in work.trees)
    compiled = [gp.compile(tree, primitives) for tree in trees]

    def evaluate(some: slice, rows: slice) -> list[np.ndarray]:
        columns = list(work.rows[rows].T)
        return [function(*columns) for function in compiled[some]]

    return evaluate


TOOLS = {"gpcore": gpcore, "Operon": operon, "gplearn": gplearn, "DEAP": deap}


def rate(tool: str, *shape: Any) -> float:
    """10⁹ nodes x rows a second on `random_work(*shape)`.

    It is the best of two passes in each order of the batches.
    """
    work = random_work(*shape)
    evaluate, least = TOOLS[tool](work), np.inf
    for batches in 2 * work.orders:
        start = time.process_time()
        for batch in batches:
            evaluate(*batch)
        least = min(least, time.process_time() - start)
    return work.node_rows / least / 1e9
