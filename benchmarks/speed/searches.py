"""A whole run of each tool on WDBC's training half: 100 trees alive, 10,000 evaluations.

The peers get the vicinal samples as rows, + - x /, constants, no constant tuning and one thread.
"""

import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer

POPULATION, EVALUATIONS, SAMPLES = 100, 10_000, 200
GENERATIONS = EVALUATIONS // POPULATION

# From sigma² and a seed to the mean size of the last trees, or to a way to look it up afterwards.
Run = Callable[[float, int], float | Callable[[], float]]

_X, _Y = load_breast_cancer(return_X_y=True)
_HALF = np.random.default_rng(0).permutation(len(_Y))[: len(_Y) // 2]
ROWS, LABELS = _X[_HALF] / _X[_HALF].std(axis=0), _Y[_HALF]


def samples(sigma2: float) -> tuple[np.ndarray, np.ndarray]:
    copies = SAMPLES if sigma2 else 1
    rows = np.tile(ROWS.T.astype(np.float32), copies)
    rows += np.random.default_rng(0).standard_normal(rows.shape, np.float32) * sigma2**0.5
    return rows.T, np.tile(LABELS, copies)


def gpcore(sigma2: float, seed: int, **options: Any) -> Callable[[], float]:
    from gpcore import VicinalGPClassifier

    model = VicinalGPClassifier(sigma2, random_state=seed, record_history=True, **options)
    model.fit(ROWS, LABELS)
    return lambda: float(model.history_["mean_nodes"].iloc[-1])


def operon(sigma2: float, seed: int) -> float:
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        objectives=["mse", "length"],  # two objectives make it NSGA-II
        population_size=POPULATION,
        generations=GENERATIONS - 1,
        optimizer_iterations=0,
        model_selection_criterion="mean_squared_error",
        random_state=seed,
    )
    rows, labels = samples(sigma2)
    model.fit(rows, labels.astype(np.float32))
    return float(np.mean([member.Genotype.Length for member in model.individuals_[:POPULATION]]))


def gplearn(sigma2: float, seed: int) -> float:
    from gplearn.genetic import SymbolicClassifier

    model = SymbolicClassifier(population_size=POPULATION, generations=GENERATIONS, low_memory=True)
    model.set_params(random_state=seed).fit(*samples(sigma2))
    return float(model.run_details_["average_length"][-1])


def deap(sigma2: float, seed: int) -> float:
    """NSGA-II on (errors at a threshold of zero, size), with numpy on whole columns."""
    from deap import algorithms, base, creator, gp, tools

    from benchmarks.speed.evaluators import BINARY, deap_primitives

    random.seed(seed)
    rows, labels = samples(sigma2)
    primitives = deap_primitives(BINARY)
    primitives.addEphemeralConstant("constant", random.random)
    if not hasattr(creator, "Tree"):
        creator.create("Fitness", base.Fitness, weights=(-1, -1))
        creator.create("Tree", gp.PrimitiveTree, fitness=creator.Fitness)

    def scored(trees: list[Any]) -> list[Any]:
        for tree in trees:
            outputs = gp.compile(tree, primitives)(*rows.T)
            tree.fitness.values = np.count_nonzero((outputs > 0) != (labels > 0)), len(tree)
        return trees

    toolbox = base.Toolbox()
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register(
        "mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=4), pset=primitives
    )
    trees = scored([creator.Tree(gp.genHalfAndHalf(primitives, 2, 6)) for _ in range(POPULATION)])
    for _ in range(GENERATIONS - 1):
        random.shuffle(trees)
        children = scored(algorithms.varAnd(trees, toolbox, cxpb=1, mutpb=1))
        # Without repeats, or copies of single nodes would take over.
        distinct = {tree.fitness.values: tree for tree in trees + children}
        best = tools.selNSGA2(list(distinct.values()), POPULATION, nd="log")
        trees = [best[index % len(best)] for index in range(POPULATION)]
    return float(np.mean([len(tree) for tree in trees]))


RUNS: dict[str, Run] = {
    "gpcore": gpcore,
    "gpcore, every row": partial(gpcore, early_exit=False),
    "gpcore, with jump-out": partial(gpcore, jump_out=8),
    "Operon": operon,
    "gplearn": gplearn,
    "DEAP": deap,
}


def timed(name: str, sigma2: float, seed: int) -> tuple[float, float]:
    """A run's CPU seconds, and the mean size of its last trees."""
    start = time.process_time()
    size = RUNS[name](sigma2, seed)
    return time.process_time() - start, size() if callable(size) else size
