"""What every search is given, and how it reports back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpcore.model.formula import Rule, Sum
from gpcore.model.rules import RuleList
from gpcore.search.history import Steps

MAX_OUTPUTS = 100_000_000  # of one generation: its learners times its rows

# A search calls this between its short steps with the share of its work done, from 0 to 1.
# When it answers False, the search returns the best that it has. It may raise, as on Ctrl-C.
Proceed = Callable[[float], bool]


def always(done: float) -> bool:
    return True


class Task(NamedTuple):
    """Training rows. Every class has a row, and every weight is above zero."""

    features: np.ndarray  # (rows, features) float64, finite
    labels: np.ndarray  # class indices from 0
    weights: np.ndarray  # float64


class Member(NamedTuple):
    """One model that a search offers, with its risk in float64."""

    rule: Rule | Sum | RuleList
    risk: float


class Outcome(NamedTuple):
    """What a two-class search found."""

    rules: tuple[Rule | Sum | RuleList, ...]  # what predicts: one rule, or the voters
    front: tuple[Member, ...]  # the Pareto front from the simplest on, or the voters
    evaluations: int
    rows_evaluated: int
    history: Steps | None = None
    complexities: tuple[float, ...] = ()  # of the front's members, where that is not their size
    weights: tuple[int, ...] = ()  # the votes of each of the rules, where they differ
