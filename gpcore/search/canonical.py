"""The settings of canonical GP, and how it makes each generation from the last."""

import reprlib
from dataclasses import dataclass

import numpy as np

from gpcore.engine.trees import new_forest
from gpcore.expression.tree import Node
from gpcore.search import generational
from gpcore.search.generational import MAX_DEPTH, NOBODY, Breeder, Learners, offers_of
from gpcore.search.language import Language
from gpcore.search.operators import Offers, Operator
from gpcore.search.task import Task
from gpcore.search.toolbox import Toolbox, check_bred

SAMPLINGS = ("dss", "full", "random", "cycling", "balanced")


@dataclass(frozen=True)
class CanonicalSettings(generational.GenerationalSettings):
    sampling: str = "dss"
    subset_size: int = 50
    vote: bool = False
    dss_difficulty: str = "wrong"
    selection: Operator | None = None
    fitness: Operator | None = None
    variation: Operator | None = None

    @property
    def shows_rows(self) -> bool:
        """Whether an operator sees the rows, or the trees' results on them."""
        asks = self.variation.asks if self.variation else ()
        return bool(self.selection or self.fitness or {"outputs", "X", "y"}.intersection(asks))


class Reproduction:
    """Makes each next generation, with the user's selection and variation where there are any."""

    def __init__(self, settings: CanonicalSettings, language: Language, seed: int) -> None:
        self.breeder = Breeder(settings, language, seed)
        self._settings, self._language = settings, language
        limits = language.grammar.max_nodes, MAX_DEPTH
        self._toolbox = Toolbox(language.n_features, settings.primitives, *limits)
        self._random = np.random.default_rng([seed, 1])
        self._nodes: list[Node] = []  # the population, as the variation returned it

    def children_of(
        self, parents: Learners, errors: np.ndarray, matrix: np.ndarray, rows: Task, generation: int
    ) -> Learners:
        """From the parents' total `errors`, and their `matrix` of errors on the `rows`."""
        settings, language, chosen = self._settings, self._language, NOBODY
        if settings.selection is not None:
            offers = offers_of(parents, language, rows, generation)
            chosen = self._select(settings.selection, offers, matrix)
        elif not settings.tournament_size and not errors.min() >= 0:
            raise ValueError(
                f"The fitness operator's errors add up to {errors.min():g} for a tree, and the "
                'roulette wheel needs zero or more. Use selection="tournament".'
            )
        if settings.variation is None:
            return self.breeder.children_of(parents, errors, chosen)
        chosen = chosen if len(chosen) else self.breeder.select(errors)
        nodes = self._nodes or [
            language.bred_tree(codes[:size]) for codes, size in zip(*parents.trees, strict=True)
        ]
        offers = offers_of(parents.take(chosen), language, rows, generation)
        self._nodes = self._vary(settings.variation, offers, [nodes[index] for index in chosen])
        trees = new_forest(len(chosen), language.grammar.max_nodes)
        for index, node in enumerate(self._nodes):
            trees.codes[index, : node.size] = language.encode(node.postfix)
            trees.sizes[index] = node.size
        return self.breeder.learners(trees)

    def _select(self, selection: Operator, offers: Offers, errors: np.ndarray) -> np.ndarray:
        count = len(errors)
        result = selection(offers, errors, count, self._random)
        parents = selection.array(result, "iu", (count,), "the parents' indices as integers")
        if len(outside := parents[(parents < 0) | (parents >= count)]):
            raise selection.fault(f"the index {outside[0]}, but the trees are 0 to {count - 1}")
        return parents.astype(np.int64)

    def _vary(self, variation: Operator, offers: Offers, parents: list[Node]) -> list[Node]:
        count = len(parents)
        children = variation(offers, parents, self._toolbox, self._random)
        is_list = isinstance(children, list | tuple)
        if not is_list or len(children) != count:
            found = f"{len(children)} items" if is_list else reprlib.repr(children)
            raise variation.fault(f"{found}, but must return a list of {count} trees")
        try:
            check_bred(children, self._toolbox)
        except ValueError as error:
            raise variation.fault(str(error)) from None
        return list(children)
