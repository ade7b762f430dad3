"""The settings of canonical GP, and how it makes each generation from the last."""

from dataclasses import dataclass

import numpy as np

from gpcore.expression.tree import Node
from gpcore.search import generational, operators
from gpcore.search.generational import NOBODY, Breeder, Learners
from gpcore.search.language import Language
from gpcore.search.operators import Operator
from gpcore.search.toolbox import Toolbox, to_nodes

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


class Reproduction:
    """Makes each next generation, with the user's selection and variation where there are any."""

    def __init__(self, settings: CanonicalSettings, language: Language, seed: int) -> None:
        self.breeder = Breeder(settings, language, seed)
        self._settings, self._toolbox = settings, Toolbox(language)
        self._random = np.random.default_rng([seed, 1])
        self._nodes: list[Node] = []  # the population, as the variation returned it

    def children_of(self, parents: Learners, errors: np.ndarray, matrix: np.ndarray) -> Learners:
        settings, chosen = self._settings, NOBODY
        if settings.selection is not None:
            chosen = operators.select(settings.selection, matrix, len(errors), self._random)
        elif not settings.tournament_size and not errors.min() >= 0:
            raise ValueError(
                f"The fitness operator's errors add up to {errors.min():g} for a tree, and the "
                'roulette wheel needs zero or more. Use selection="tournament".'
            )
        if settings.variation is None:
            return self.breeder.children_of(parents, errors, chosen)
        nodes = self._nodes or to_nodes(self._toolbox, parents.trees)
        mates = [nodes[index] for index in (chosen if len(chosen) else self.breeder.select(errors))]
        self._nodes, trees = operators.vary(settings.variation, mates, self._toolbox, self._random)
        return self.breeder.learners(trees)
