"""What can be set in the search. The fields from `noise` on are there for the ablation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from gpcore.model.expressions import Definition
from gpcore.model.tree import Tree
from gpcore.search.additive.constraints import Constraints

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Schedule(Protocol):
    """The time and threads of a fit, as the estimators' `Budget` shares them out."""

    def proceed(self, done: float) -> bool: ...
    def part(self, work: float, time_left: float = 1.0) -> "Schedule": ...
    def map(
        self, job: Callable[[Item, "Schedule"], Outcome], items: Sequence[Item]
    ) -> list[Outcome]: ...


@dataclass(frozen=True)
class AdditiveSettings:
    primitives: tuple[str, ...]  # the basic ones, with those that the definitions are made of
    max_nodes: int  # of each class's formula
    parsimony: float  # as a multiple of the usual prices of a node and of a column
    constraints: Constraints
    given: tuple[Tree, ...] = ()  # terms that every sum holds
    definitions: tuple[Definition, ...] = ()
    record_history: bool = False
    noise: float = 1.0  # as a multiple of the usual distance of a vicinal point from its row
    committee: bool = True  # without it, a vicinal point takes its row's label
    laws: bool = True  # without it, no law is looked for
    revisit: bool = True  # without it, a term is never replaced or dropped
    breed: bool = True  # without it, terms and laws are drawn at random
    effort: float = 1.0  # as a multiple of the usual number of children
