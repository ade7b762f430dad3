"""Run a user's whole search, and turn the trees that it returns into a model's scorers."""

import inspect
import reprlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.primitives import MAX_TREE_NODES
from gpcore.expression.definitions import read_primitives
from gpcore.expression.tree import Call, Constant, Node
from gpcore.model.formula import Rule, Scorer, Sum, Term
from gpcore.search.history import Recorder, Step, Steps
from gpcore.search.operators import Operator
from gpcore.search.task import Proceed, Task
from gpcore.search.toolbox import Toolbox, plain_trees

_UNPLANNED = 2**62  # steps: a generator does not say how many it will take


class CustomSettings(NamedTuple):
    search: Operator
    primitives: tuple[str, ...]
    max_nodes: int
    max_depth: int


class CustomOutcome(NamedTuple):
    """What a search gave. A `Rule` is only a margin, while a `Sum` is a log-odds already."""

    scorers: tuple[Scorer, ...]  # one for two classes, else one a class
    risk: float
    evaluations: int
    rows_evaluated: int
    history: Steps


def evolve(task: Task, settings: CustomSettings, seed: int, proceed: Proceed) -> CustomOutcome:
    """A generator's search ends with its last yield, or when `proceed` says so."""
    search, (X, y, weights) = settings.search, task
    if "weights" not in search.asks and weights.min() < weights.max():
        raise ValueError(
            f"The rows have unequal weights, which the search {search.name} would ignore. Give it "
            "a parameter `weights`, or leave out sample_weight and class_weight."
        )
    toolbox = Toolbox(X.shape[1], settings.primitives, settings.max_nodes, settings.max_depth)
    definitions = read_primitives(settings.primitives).definitions
    recorder, n_classes = Recorder[tuple[Scorer, ...]](_UNPLANNED), int(y.max()) + 1
    result = search({"weights": lambda: weights}, X, y, toolbox, np.random.default_rng(seed))
    scorers: tuple[Scorer, ...] = ()
    for step, given in enumerate(_results(search, result), 1):
        try:
            trees = plain_trees(_one_or_each(given, n_classes), X.shape[1], definitions)
            scorers = _scorers(trees)
        except ValueError as error:
            raise search.fault(str(error)) from None
        recorder.record(scorers, step, toolbox.n_evaluations)
        if not proceed(0):
            break
    if not scorers:
        raise search.fault("a generator that yielded nothing")
    margins = np.array([scorer.margin(X) for scorer in scorers])
    wrong = (margins[0] > 0 if n_classes == 2 else margins.argmax(axis=0)) != y
    risk = float(weights[wrong].sum() / weights.sum())
    history: Steps = partial(list, [Step(columns, own) for own, columns in recorder.kept()])
    return CustomOutcome(scorers, risk, toolbox.n_evaluations, toolbox.rows_evaluated, history)


def _results(search: Operator, result: Any) -> Iterator[Any]:
    """What a function returned, or what a generator yields and then, if anything, returns."""
    if not inspect.isgenerator(result):
        yield result
        return
    with search.blamed():
        last = yield from result
    if last is not None:
        yield last


def _one_or_each(result: Any, n_classes: int) -> Sequence[Any]:
    if isinstance(result, Node):
        if n_classes == 2:
            return [result]
        raise ValueError(
            f"one tree, but there are {n_classes} classes. Return a score for each, or set "
            "one_vs_rest=True"
        )
    is_list = isinstance(result, list | tuple) or np.ndim(result) == 1
    if is_list and len(result) == n_classes:
        return result
    found = f"{len(result)} items" if is_list else reprlib.repr(result)
    raise ValueError(f"{found}, but must return a tree, or one for each of the {n_classes} classes")


def _scorers(trees: list[Node]) -> tuple[Scorer, ...]:
    if len(trees) == 1:
        return (Scorer((Rule(trees[0]),)),)
    scores = [trees[1] - trees[0]] if len(trees) == 2 else trees
    return tuple(Scorer((_as_sum(score),)) for score in scores)


def _as_sum(score: Node) -> Sum:
    """Split at the outermost + and -, with the weights of equal terms added up."""
    intercept, weights = 0.0, dict[Node, float]()
    for sign, part in score.summands():
        match part:
            case Constant(value):
                intercept += sign * value
            case Call("mul", (Constant(weight), tree) | (tree, Constant(weight))):
                weights[tree] = weights.get(tree, 0.0) + sign * weight
            case tree:
                weights[tree] = weights.get(tree, 0.0) + sign
    total = Sum(intercept, tuple(Term(weight, tree) for tree, weight in weights.items() if weight))
    if total.n_nodes > MAX_TREE_NODES:
        raise ValueError(
            f"a score of {total.n_nodes:,} nodes, where the limit is {MAX_TREE_NODES:,}"
        )
    return total
