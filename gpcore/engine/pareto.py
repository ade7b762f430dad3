"""Pareto ranks on (risk, complexity), kept up to date as members come and go.

A member's rank is the number of members that dominate it. A repeat of an older member's two values
counts as dominated by it, or the population could collapse into copies of single nodes.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import kernel


class Ranking(NamedTuple):
    """The members are the first `count` entries of each array."""

    risks: np.ndarray
    complexities: np.ndarray
    ranks: np.ndarray


class Bars(NamedTuple):
    """The risks from which a newcomer would be discarded at once, and would be dominated."""

    survival: float
    front: float


NO_BARS = Bars(np.inf, np.inf)


@kernel
def rank_of(ranking: Ranking, count: int, risk: float, complexity: float) -> int:
    """The rank that a newcomer would have."""
    rank = 0
    for member in range(count):
        rank += (ranking.risks[member] <= risk) & (ranking.complexities[member] <= complexity)
    return rank


@kernel
def admit(ranking: Ranking, count: int, risk: float) -> None:
    """Rank the newcomer at index `count`, whose complexity is there, among the members."""
    risks, complexities, ranks = ranking
    complexity = complexities[count]
    risks[count], ranks[count] = risk, rank_of(ranking, count, risk, complexity)
    for member in range(count):
        no_worse = (risk <= risks[member]) & (complexity <= complexities[member])
        ranks[member] += no_worse & ((risk < risks[member]) | (complexity < complexities[member]))


@kernel
def weakest(ranking: Ranking, count: int) -> int:
    """The member of highest rank, and then of highest risk.

    It dominates no other, since that one's rank would be higher, so removing it changes no rank.
    """
    risks, _, ranks = ranking
    highest = 0
    for member in range(count):
        highest = max(highest, ranks[member])
    found, risk = 0, -np.inf
    for member in range(count):
        if ranks[member] == highest and risks[member] >= risk:
            found, risk = member, risks[member]
    return found


@kernel
def bars_for(ranking: Ranking, count: int, complexity: float, rival: int) -> Bars:
    """For a newcomer of this complexity, who survives by being stronger than the member `rival`."""
    risks, complexities, ranks = ranking
    safe, survival, front = -np.inf, np.inf, np.inf
    for member in range(count):
        if complexities[member] <= complexity and risks[member] < front:
            front = risks[member]
    for member in range(count):  # a bisection, with the members' risks as the probes
        risk = risks[member]
        if safe < risk < survival:
            rank = rank_of(ranking, count, risk, complexity)
            if rank > ranks[rival] or (rank == ranks[rival] and risk >= risks[rival]):
                survival = risk
            else:
                safe = risk
    return Bars(survival, front)
