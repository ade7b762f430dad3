"""A whole run with a selection operator in Python, in gpcore and in DEAP on numpy.

Both call the same function on the same kind of matrix, score every tree on every row in float64,
and breed as lil-gp does, within the same limits.
"""

import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.speed import Findings, Setup
from benchmarks.speed.evaluators import BINARY, N_FEATURES, UNARY, deap_primitives
from gpcore import SubsetGPClassifier
from gpcore.search.generational import MAX_DEPTH, MUTATION_DEPTH

POPULATION, GENERATIONS, MAX_NODES = 200, 50, 1000
SAMPLED_ROWS = 64
SEEDS = 2

Select = Callable[[np.ndarray, int, np.random.Generator], np.ndarray]


def all_at_once(errors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Down-sampled lexicase on errors of zero or one. Each parent's pool is a column of bits."""
    right = np.packbits(errors[:, rng.choice(errors.shape[1], SAMPLED_ROWS, False)] == 0, axis=0)
    pools = np.packbits(np.ones((len(errors), count), bool), axis=0)
    for rows in rng.random((SAMPLED_ROWS, count)).argsort(axis=0):
        passed = pools & right.take(rows, axis=1)
        pools = np.where(passed.max(axis=0), passed, pools)
    return (np.unpackbits(pools, axis=0) * rng.random((8 * len(pools), count))).argmax(axis=0)


def one_by_one(errors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The same selection as a plain loop, as in docs/operators.md."""
    rows, parents = rng.choice(errors.shape[1], SAMPLED_ROWS, False), []
    for _ in range(count):
        pool = np.arange(len(errors))
        for row in rng.permutation(rows):
            pool = pool[errors[pool, row] == errors[pool, row].min()]
            if len(pool) == 1:
                break
        parents.append(rng.choice(pool))
    return np.array(parents)


CASES = [(1000, "Arrays", all_at_once), (1000, "Loop", one_by_one), (10_000, "Arrays", all_at_once)]


def problem(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(N_FEATURES, n_rows))
    return x.T, x[0] * x[1] + x[2] - x[3] * x[4] * x[5] + rng.normal(size=n_rows) / 2 > 0


def gpcore(X: Any, y: Any, names: tuple[str, ...], select: Select, seed: int) -> float:
    """This and `deap` give the training error of the best tree of the run."""
    model = SubsetGPClassifier("full", selection=select, primitives=names, random_state=seed)
    model.set_params(population_size=POPULATION, generations=GENERATIONS, max_nodes=MAX_NODES)
    return float(model.fit(X, y)._members[0].risk)


def deap(X: Any, y: Any, names: tuple[str, ...], select: Select, seed: int) -> float:
    from deap import gp

    random.seed(seed)
    rng, primitives = np.random.default_rng(seed), deap_primitives(names)
    primitives.context["sqrt"] = lambda a: np.sqrt(np.abs(a))

    def scion(pset: Any, type_: Any) -> Any:
        return gp.genHalfAndHalf(pset, 0, MUTATION_DEPTH, type_)

    trees = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(POPULATION)]
    errors, least, columns = np.empty((POPULATION, len(y)), np.float32), len(y), list(X.T)
    for _ in range(GENERATIONS):
        for index, tree in enumerate(trees):
            wrong = (gp.compile(tree, primitives)(*columns) > 0) != y
            errors[index], least = wrong, min(least, int(np.count_nonzero(wrong)))
        parents = [trees[index] for index in select(errors, POPULATION, rng)]
        trees = []
        while parents:
            if len(parents) > 1 and random.random() < 0.8:
                mates = [parents.pop(), parents.pop()]
                children = gp.cxOnePointLeafBiased(*map(gp.PrimitiveTree, mates), termpb=0.1)
            else:
                mates = [parents.pop()]
                children = gp.mutUniform(gp.PrimitiveTree(mates[0]), scion, primitives)
            for parent, child in zip(mates, children, strict=True):
                fits = len(child) <= MAX_NODES and child.height <= MAX_DEPTH
                trees.append(child if fits else parent)
    return least / len(y)


def _timed(
    run: Callable[..., float], operator: Select, *problem: Any, seed: int
) -> tuple[float, float, float]:
    """The run's CPU seconds, those in the operator, and its error."""
    inside = 0.0

    def select(errors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        nonlocal inside
        start = time.process_time()
        parents = operator(errors, count, rng)
        inside += time.process_time() - start
        return parents

    start = time.process_time()
    error = run(*problem, select, seed)
    return time.process_time() - start, inside, error


@np.errstate(all="ignore")
def measure(setup: Setup) -> Findings:
    gpcore(*problem(100), BINARY, all_at_once, 0)  # loads the compiled code
    header = "Rows|Operator|gpcore|Of that, the operator|DEAP|Errors|x DEAP"
    lines = [header.split("|")]
    for n_rows, label, operator in CASES[1:2] if setup.trial else CASES:
        task = *problem(n_rows), BINARY + UNARY
        turns = [
            [_timed(run, operator, *task, seed=seed) for run in (gpcore, deap)]
            for seed in range(1 if setup.trial else SEEDS)
        ]
        (ours, inside, our_error), (theirs, _, their_error) = np.mean(turns, axis=0)
        seconds = (f"{figure:.2f} s" for figure in (ours, inside, theirs))
        errors = f"{our_error:.0%}, {their_error:.0%}"
        lines.append([f"{n_rows:,}", label, *seconds, errors, f"{theirs / ours:.1f}"])
    return Findings(lines)
