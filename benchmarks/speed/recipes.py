"""The manual's recipes, against the built-in choices and against the same search on DEAP."""

import io
import random
import re
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer

from benchmarks.speed import ROOT, Findings, Setup, Target
from benchmarks.speed.evaluators import BINARY, UNARY, deap_primitives
from benchmarks.speed.operators import MAX_NODES, problem
from gpcore import CoevolutionGPClassifier, SearchClassifier, VicinalGPClassifier
from gpcore.search.generational import MAX_DEPTH, MUTATION_DEPTH

SIGMA2, SEEDS = 0.1, 3
VRM_SEEDS = 30  # since a run's time turns on the size of its trees

Run = Callable[[int], object]  # of a seed


def recipes(page: str) -> dict[str, Any]:
    """All that a page's examples define."""
    names: dict[str, Any] = {}
    text = (ROOT / "docs" / page).read_text("utf-8")
    with redirect_stdout(io.StringIO()):
        exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)), names)
    return names


class DeapTree:
    """A tree of DEAP's, with what the recipe asks of a `Node`."""

    def __init__(self, nodes: list[Any]) -> None:
        self.nodes, self.size = nodes, len(nodes)
        self._key = " ".join([node.name for node in nodes])

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: Any) -> bool:
        return bool(self._key == other._key)

    def __rmul__(self, weight: float) -> float:
        return weight  # DEAP's side is spared building the model


class DeapToolbox:
    """DEAP's own generators, variation and evaluation, under the recipe's names."""

    def __init__(self, names: tuple[str, ...]) -> None:
        from deap import gp

        self._gp, self._set = gp, deap_primitives(names)
        self._set.context["sqrt"] = lambda a: np.sqrt(np.abs(a))

    def ramped(self, _: object, count: int) -> list[DeapTree]:
        return [DeapTree(self._gp.genHalfAndHalf(self._set, 2, 6)) for _ in range(count)]

    def grow(self, _: object, depth: int) -> DeapTree:
        return DeapTree(self._gp.genGrow(self._set, 0, depth))

    def evaluate(self, trees: list[DeapTree], X: np.ndarray) -> list[np.ndarray]:
        gp, columns = self._gp, list(X.T)
        outputs = (gp.compile(gp.PrimitiveTree(tree.nodes), self._set)(*columns) for tree in trees)
        return [own if np.isfinite(own).all() else np.zeros(len(X)) for own in outputs]

    def crossover(self, mother: DeapTree, father: DeapTree, *_: object) -> list[DeapTree]:
        copies = (self._gp.PrimitiveTree(tree.nodes) for tree in (mother, father))
        return [self._kept(self._gp.cxOnePointLeafBiased(*copies, termpb=0.1)[0], mother)]

    def mutate(self, tree: DeapTree, *_: object) -> DeapTree:
        scion = partial(self._gp.genHalfAndHalf, min_=0, max_=MUTATION_DEPTH)
        (child,) = self._gp.mutUniform(self._gp.PrimitiveTree(tree.nodes), scion, self._set)
        return self._kept(child, tree)

    def _kept(self, child: Any, parent: DeapTree) -> DeapTree:
        return DeapTree(child) if len(child) <= MAX_NODES and child.height <= MAX_DEPTH else parent


def _on_deap(names: tuple[str, ...], X: np.ndarray, y: np.ndarray) -> tuple[Run, Run]:
    """As DEAP is commonly used, an individual at a time; and inside the recipe's own loop."""
    toolbox, recipe, y = DeapToolbox(names), recipes("own-search.md"), y.astype(int)
    recipe.update(crossover=toolbox.crossover, mutate=toolbox.mutate)
    size, generations = recipe["m3gp"].__defaults__
    counts = np.bincount(y)
    classes = y, np.diag(1 / counts)[:, y], counts / len(y)

    def fitness(trees: list[DeapTree]) -> tuple[int, int]:
        errors, *_ = recipe["nearest_centroid"](np.array(toolbox.evaluate(trees, X)), *classes)
        return errors, sum(tree.size for tree in trees)

    def one_by_one(seed: int) -> None:
        random.seed(seed)
        rng = np.random.default_rng(seed)
        population = [[tree] for tree in toolbox.ramped(rng, size)]
        for _ in range(generations):
            ranked = sorted(population, key=fitness)
            winners = rng.integers(size, size=(size - 1, 2, 5)).min(axis=2)
            children = [recipe["breed"](ranked[a], ranked[b], toolbox, rng) for a, b in winners]
            population = [ranked[0], *children]

    def sharing(seed: int) -> object:
        random.seed(seed)
        return list(recipe["m3gp"](X, y, toolbox, np.random.default_rng(seed)))

    return one_by_one, sharing


def _fits(estimator: Any, *data: np.ndarray) -> Run:
    return lambda seed: estimator.set_params(random_state=seed).fit(*data)


def _line(label: str, peer: str, seeds: int, ours: Run, theirs: Run) -> list[str]:
    """The mean seconds of each, in turns."""
    turns = np.zeros((seeds, 2))
    for seed, index in np.ndindex(turns.shape):
        start = time.process_time()
        (ours, theirs)[index](seed)
        turns[seed, index] = time.process_time() - start
    own, other = turns.mean(axis=0)
    return [label, f"{own:.2f}", peer, f"{other:.2f}", f"{own / other:.2f}"]


@np.errstate(all="ignore")
def measure(setup: Setup) -> Findings:
    own, seeds = recipes("operators.md"), 1 if setup.trial else SEEDS
    lines = [["Run", "Seconds", "Against", "Seconds", "Ratio"]]
    half = [array[::2] for array in load_breast_cancer(return_X_y=True)]
    vrm, pgpc = partial(VicinalGPClassifier, SIGMA2), partial(CoevolutionGPClassifier)
    rules = {"learner_pruning": own["least_shared_credit"], "point_pruning": own["least_telling"]}
    for label, kind, params, data in [
        ("VRM, mixup", vrm, {"vicinity": own["mixup"]}, half),
        ("VRM, local widths", vrm, {"vicinity": "local"}, half),
        ("VRM, smoothness", vrm, {"complexity": "smoothness"}, half),
        ("VRM, nodes counted in Python", vrm, {"complexity": lambda tree, X: tree.size}, half),
        ("PGPC, both rules in Python", pgpc, rules, problem(20_000)),
    ]:
        runs = _fits(kind(**params), *data), _fits(kind(), *data)
        for run in runs:
            run(0)  # loads the compiled code
        count = VRM_SEEDS if kind is vrm and not setup.trial else seeds
        lines.append(_line(label, "The default", count, *runs))
    names, data = BINARY + UNARY, problem(100 if setup.trial else 1000)
    m3gp = _fits(SearchClassifier(recipes("own-search.md")["m3gp"], primitives=names), *data)
    for peer, run in zip(["DEAP", "DEAP, sharing trees"], _on_deap(names, *data), strict=True):
        lines.append(_line("M3GP", peer, seeds, m3gp, run))
    ratios = {(line[0], line[2]): float(line[-1]) for line in lines[1:]}
    limits = {
        ("VRM, mixup", "The default"): 1.3,
        ("PGPC, both rules in Python", "The default"): 3,
        ("M3GP", "DEAP"): 1 / 3,
    }
    targets = [Target(f"{k[0]}, x the time", ratios[k], at_most=most) for k, most in limits.items()]
    return Findings(lines, targets)
