"""Canonical generational GP, as lil-gp runs it for Lemczyk and Heywood (their Table 1).

PGPC and the baselines share these learners, their breeding and their scoring. The search is in
float64, since the attributes are raw and exp of them leaves float32's range at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns, new_evaluator, padded
from gpcore.engine.jit import entry, kernel
from gpcore.engine.parts import Parts, tally_parts
from gpcore.engine.sharing import NO_WEIGHTS, load_forest, new_graph, run_forest
from gpcore.engine.streams import below, new_stream, spin, uniform
from gpcore.engine.thresholds import Sorter, exact_cut, new_sorter
from gpcore.engine.trees import Forest, new_forest, put, tree_at
from gpcore.engine.variation import Grammar, cross, graft, grow, pick_point, ramped
from gpcore.expression.tree import Node
from gpcore.model.formula import Rule, margins_of
from gpcore.search.language import Language
from gpcore.search.operators import Offers
from gpcore.search.task import Member, Task

MUTATION_DEPTH = 4
MAX_DEPTH = 17
NOBODY = np.empty(0, np.int64)
TRIES_FOR_A_NEW_TREE = 20  # a tiny grammar may have fewer trees than the population


@dataclass(frozen=True)
class GenerationalSettings:
    generations: int = 500
    population_size: int = 50
    primitives: tuple[str, ...] = ("add", "sub", "mul", "div", "sin", "cos", "exp", "sqrt")
    max_nodes: int = 1000
    fit_threshold: bool = False
    tournament_size: int | None = None  # None is the roulette wheel
    crossover_rate: float = 0.8
    mutation_rate: float = 0.2
    record_history: bool = False

    def language(self, n_features: int) -> Language:
        limit = self.max_nodes - self.fit_threshold  # a threshold is a node too
        branching = len(self.primitives) / (len(self.primitives) + n_features)
        return Language(self.primitives, n_features, limit, MAX_DEPTH, branching)


class Learners(NamedTuple):
    """Learner `i` says class 1 where `signs[i] * (tree - thresholds[i])` is above zero."""

    codes: np.ndarray
    sizes: np.ndarray
    thresholds: np.ndarray
    signs: np.ndarray

    @property
    def trees(self) -> Forest:
        return Forest(self.codes, self.sizes)

    def take(self, indices: np.ndarray | slice) -> "Learners":
        """With only as much room as the longest of them needs."""
        sizes = self.sizes[indices]
        codes = np.ascontiguousarray(self.codes[indices, : sizes.max(initial=1)])
        return Learners(codes, sizes, self.thresholds[indices], self.signs[indices])

    def join(self, others: "Learners") -> "Learners":
        sizes, *rest = map(np.concatenate, zip(self[1:], others[1:], strict=True))
        count, width = len(self.sizes), sizes.max()
        codes = np.zeros((len(sizes), width), np.int32)
        codes[:count, : self.codes.shape[1]] = self.codes[:, :width]
        codes[count:, : others.codes.shape[1]] = others.codes[:, :width]
        return Learners(codes, sizes, *rest)

    def margins(self, outputs: np.ndarray) -> np.ndarray:
        return self.signs[:, None] * (outputs - self.thresholds[:, None])

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        return self.margins(outputs) > 0


class Selection(NamedTuple):
    chosen: np.ndarray  # a parent for each child, or none
    fitness: np.ndarray  # the errors for a tournament, and the wheel's running total for roulette
    tournament_size: int


class Breeder:
    """Makes each generation's learners, with the paper's threshold of zero."""

    def __init__(self, settings: GenerationalSettings, language: Language, seed: int) -> None:
        self._grammar = language.grammar
        self._stream = new_stream(seed)
        self._size = int(settings.population_size)
        self._tournament_size = int(settings.tournament_size or 0)
        self._rates = float(settings.crossover_rate), float(settings.mutation_rate)

    def first_generation(self) -> Learners:
        trees = new_forest(self._size, self._grammar.max_nodes)
        seen: set[bytes] = set()
        for index in range(self._size):
            for _ in range(TRIES_FOR_A_NEW_TREE):
                tree = ramped(self._grammar, self._stream, index)
                if tree.tobytes() not in seen:
                    break
            seen.add(tree.tobytes())
            trees.codes[index, : len(tree)], trees.sizes[index] = tree, len(tree)
        return self.learners(trees)

    def children_of(
        self, parents: Learners, errors: np.ndarray, chosen: np.ndarray = NOBODY
    ) -> Learners:
        """Parents are selected by their `errors`, or taken in turn from those `chosen`."""
        trees = new_forest(self._size + 2, self._grammar.max_nodes)
        selection = self._selection(errors, chosen)
        _breed(self._grammar, self._stream, parents.trees, selection, self._rates, trees)
        return self.learners(trees)

    def select(self, errors: np.ndarray) -> np.ndarray:
        """The index of a parent for each child."""
        chosen = np.empty(self._size, np.int64)
        _select_each(self._stream, self._selection(errors, NOBODY), chosen)
        return chosen

    def _selection(self, errors: np.ndarray, chosen: np.ndarray) -> Selection:
        is_wheel = not self._tournament_size and not len(chosen)
        fitness = np.cumsum(1 / (1 + errors)) if is_wheel else errors
        return Selection(chosen, fitness, self._tournament_size)

    def learners(self, trees: Forest) -> Learners:
        size = self._size
        return Learners(trees.codes[:size], trees.sizes[:size], np.zeros(size), np.ones(size))


@kernel
def _select(stream: np.ndarray, selection: Selection, child: int) -> int:
    chosen, fitness, tournament_size = selection
    if len(chosen):
        return chosen[child % len(chosen)]
    if not tournament_size:
        return spin(stream, fitness)
    winner = below(stream, len(fitness))
    for _ in range(tournament_size - 1):
        rival = below(stream, len(fitness))
        if fitness[rival] < fitness[winner]:
            winner = rival
    return winner


@entry
def _select_each(stream: np.ndarray, selection: Selection, chosen: np.ndarray) -> None:
    for child in range(len(chosen)):
        chosen[child] = _select(stream, selection, child)


@entry
def _breed(
    grammar: Grammar,
    stream: np.ndarray,
    parents: Forest,
    selection: Selection,
    rates: tuple[float, float],
    children: Forest,
) -> None:
    """One draw decides on crossover and mutation, so that they coincide as seldom as they can.

    `children` has two spare places: for the second child of a last crossover, and to mutate from.
    """
    born, spare = 0, len(children.sizes) - 1
    while born < spare - 1:
        parent = tree_at(parents, _select(stream, selection, born))
        draw, litter = uniform(stream), 1
        if draw < rates[0]:
            mate, litter = tree_at(parents, _select(stream, selection, born + 1)), 2
            cross(grammar, stream, parent, mate, children, born)
        else:
            put(children, born, parent)
        if draw >= 1 - rates[1]:
            for child in range(born, born + litter):
                put(children, spare, tree_at(children, child))
                parent, limit = tree_at(children, spare), below(stream, MUTATION_DEPTH + 1)
                scion = grow(grammar, stream, limit * below(stream, 2), limit)  # full or grown
                graft(grammar, parent, pick_point(parent, stream), scion, children, child)
        born += litter


class Bench:
    """Evaluates learners on rows. Its scratch space grows to fit what it is given."""

    def __init__(self, language: Language) -> None:
        self.rows_evaluated = 0
        self._language, self._n_rows, self._room_for_constants = language, 0, 0
        columns = new_columns(language.n_features, 0, np.float64)
        self._evaluator = new_evaluator(columns, np.empty(0), 0)
        self._graph = new_graph(0, 0)
        self._outputs = new_columns(0, 0, np.float64)

    def set_rows(self, features: np.ndarray) -> None:
        self._n_rows, n_features = features.shape
        if padded(self._n_rows) > self._evaluator.columns.shape[1]:
            columns = new_columns(n_features, self._n_rows, np.float64)
            self._evaluator = self._evaluator._replace(columns=columns)
        self._evaluator.columns[:, : self._n_rows] = features.T

    def outputs(self, learners: Learners) -> np.ndarray:
        """A row for each learner, valid until the next call."""
        return next(self.chunks(learners, self._n_rows))[:, : self._n_rows]

    def chunks(self, learners: Learners, length: int) -> Iterator[np.ndarray]:
        """The outputs on `length` rows at a time, with padding that keeps them contiguous."""
        n_trees = len(learners.sizes)
        if n_trees > len(self._outputs) or padded(length) > self._outputs.shape[1]:
            self._outputs = new_columns(max(n_trees, len(self._outputs)), length, np.float64)
        trees, constants = self._language.for_evaluator(learners.trees)
        self._make_room(trees, constants)
        load_forest(self._evaluator, self._graph, trees, NO_WEIGHTS)
        for start in range(0, self._n_rows, length):
            stop = min(start + length, self._n_rows)
            run_forest(self._evaluator, self._graph, start, stop, self._outputs[:n_trees])
            self.rows_evaluated += n_trees * (stop - start)
            yield self._outputs[:n_trees]

    def tally(self, trees: Forest, constants: list[float], parts: Parts) -> np.ndarray:
        """The weight of the rows on which each tree is above zero, in the parts that it takes.

        The trees and constants are from `for_evaluator`.
        """
        self._make_room(trees, constants)
        evaluator = self._evaluator._replace(columns=parts.columns)
        scratch = Forest(np.empty_like(trees.codes), np.empty_like(trees.sizes))
        totals = np.zeros(len(trees.sizes), np.int64)
        tally_parts(evaluator, self._graph, parts, trees, scratch, totals)
        return totals

    def _make_room(self, trees: Forest, constants: list[float]) -> None:
        n_nodes = int(trees.sizes.sum()) + len(trees.sizes)
        if n_nodes > len(self._graph.nodes) or len(constants) > self._room_for_constants:
            self._room_for_constants = 2 * len(constants)
            room = np.zeros(self._room_for_constants)
            self._evaluator = new_evaluator(self._evaluator.columns, room, 2 * n_nodes)
            self._graph = new_graph(2 * n_nodes, 2 * n_nodes)
        if constants:
            self._evaluator.blocks[: len(constants)] = np.reshape(constants, (-1, 1))


@dataclass
class _Shown:
    """Learners on rows, worked out only if an operator asks, and then only once."""

    learners: Learners
    language: Language
    features: np.ndarray

    @cached_property
    def trees(self) -> list[Node]:
        return [rule.tree for rule in rules_of(self.learners, self.language)]

    @cached_property
    def outputs(self) -> np.ndarray:
        bench = Bench(self.language)
        bench.set_rows(self.features)
        return self.learners.margins(bench.outputs(self.learners))


def offers_of(learners: Learners, language: Language, rows: Task, generation: int) -> Offers:
    """What an operator may ask about these learners on these rows."""
    shown = _Shown(learners, language, rows.features)
    return {
        "trees": lambda: list(shown.trees),
        "outputs": lambda: shown.outputs,
        "X": lambda: rows.features,
        "y": lambda: rows.labels,
        "generation": lambda: generation,
    }


def fit_thresholds(learners: Learners, outputs: np.ndarray, weights: np.ndarray) -> None:
    """Give each learner its best threshold and direction.

    `weights` has one signed row for all the learners, or one for each.
    """
    outputs, weights = np.ascontiguousarray(outputs), np.ascontiguousarray(weights)
    _fit_thresholds(learners, outputs, weights, new_sorter(outputs.shape[1]))


@entry
def _fit_thresholds(
    learners: Learners, outputs: np.ndarray, weights: np.ndarray, sorter: Sorter
) -> None:
    for index in range(len(outputs)):
        cut = exact_cut(outputs[index], weights[index % len(weights)], sorter)
        learners.thresholds[index], learners.signs[index] = cut.threshold, cut.sign


def rules_of(
    learners: Learners, language: Language, known: dict[Any, Rule] | None = None
) -> tuple[Rule, ...]:
    """The learners as a model holds them. `known` spares decoding those of earlier calls."""
    rules, known = [], {} if known is None else known
    for codes, size, threshold, sign in zip(*learners, strict=True):
        if (key := (codes[:size].tobytes(), threshold, sign)) not in known:
            known[key] = Rule(language.tree(codes[:size]), float(threshold), int(sign))
        rules.append(known[key])
    return tuple(rules)


def rescore(learners: Learners, language: Language, task: Task) -> tuple[Member, ...]:
    """Each learner's rule, with its exact risk on the task's rows."""
    features, members = np.asfortranarray(task.features), []
    rules = rules_of(learners, language)
    for rule, margin in zip(rules, margins_of(rules, features), strict=True):
        wrong = (margin > 0) != task.labels
        members.append(Member(rule, float(task.weights[wrong].sum() / task.weights.sum())))
    return tuple(members)
