"""What the search for each form is given: the settings, and the problem that it is to solve."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from gpcore.expression.parser import Definition
from gpcore.expression.tree import Node
from gpcore.search.forms.levels import Features
from gpcore.search.forms.sample import Sample
from gpcore.search.sums.constraints import Constraints
from gpcore.search.task import Task

BLOCK_ROWS = 16_384  # of a large table, whose features are derived at a time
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
class FormSettings:
    """The fields from `noise` on are there for the ablation."""

    primitives: tuple[str, ...]  # the basic ones, with those that the definitions are made of
    max_nodes: int  # of each class's formula
    parsimony: float  # as a multiple of the usual penalties of a node and of a column
    constraints: Constraints
    given: tuple[Node, ...] = ()  # terms that every sum holds
    definitions: tuple[Definition, ...] = ()
    record_history: bool = False
    max_terms: int | None = None  # of a sum, or conditions of rules
    form: str = "auto"
    noise: float = 1.0  # as a multiple of the usual distance of a vicinal point from its row
    teacher: bool = True  # without it, a vicinal point takes its row's label
    laws: bool = True  # without it, no law is looked for
    rules: bool = True  # and without this, no rules
    revisit: bool = True  # without it, a term is never replaced or dropped
    breed: bool = True  # without it, terms and laws are drawn at random
    effort: float = 1.0  # as a multiple of the usual number of children

    @property
    def is_restricted(self) -> bool:
        """Whether the best of a form is wanted even if it cannot rival the teacher."""
        return self.form != "auto" or self.max_terms is not None


class Teacher(Protocol):
    """A model of one class against the rest that is accurate, but too long to read."""

    @property
    def held_out_loss(self) -> float: ...
    def probabilities(self, columns: np.ndarray) -> np.ndarray: ...


class Problem(NamedTuple):
    training: Sample
    bins: np.ndarray  # of the training cells, by quantile
    evidence: np.ndarray  # in nats, for each scored class and each feature
    teachers: Sequence[Teacher]  # for each scored class; their loss is the yardstick of every form
    settings: FormSettings
    whole: Task  # the rows that `training` was drawn from,
    features: Features  # and how its features are derived from theirs
    rival: float = math.inf  # the description length of another form that has already won

    def blocks(self) -> Iterator[Task]:
        """The whole table, a block at a time, with the features of `training`."""
        for start in range(0, len(self.whole.labels), BLOCK_ROWS):
            block = Task(*(own[start : start + BLOCK_ROWS] for own in self.whole))
            yield block._replace(features=self.features.derive(block.features))

    @property
    def held_out_loss(self) -> float:
        return math.fsum(teacher.held_out_loss for teacher in self.teachers)
