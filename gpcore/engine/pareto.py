"""Pareto ranks on (risk, complexity), kept up to date as members come and go.

A member's rank is the number of members that dominate it. A repeat of an older member's two values
counts as dominated by it, or the population could collapse into copies of single nodes.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import kernel, subroutine

FRONT, DOMINATED, DISCARDED = range(3)


class Ranking(NamedTuple):
    """The members are the first `count` entries of each array."""

    risks: np.ndarray
    complexities: np.ndarray
    ranks: np.ndarray


class Contest(NamedTuple):
    """What a newcomer is up against. With no members, it is on the front whatever its risk."""

    ranking: Ranking
    n_members: int  # the newcomer's complexity is at this index
    rival: int  # the member that it must be stronger than to stay, or -1 if there is room for it


@kernel
def rank_of(ranking: Ranking, count: int, risk: float, complexity: float) -> int:
    """The rank that a newcomer would have."""
    rank = 0
    for member in range(count):
        rank += (ranking.risks[member] <= risk) & (ranking.complexities[member] <= complexity)
    return rank


@subroutine
def admit(ranking: Ranking, count: int, risk: float) -> None:
    """Rank the newcomer at index `count`, whose complexity is there, among the members."""
    risks, complexities, ranks = ranking
    complexity = complexities[count]
    risks[count], ranks[count] = risk, rank_of(ranking, count, risk, complexity)
    for member in range(count):
        no_worse = (risk <= risks[member]) & (complexity <= complexities[member])
        ranks[member] += no_worse & ((risk < risks[member]) | (complexity < complexities[member]))


@subroutine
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


@subroutine
def fate(contest: Contest, risk: float) -> int:
    """What becomes of the newcomer if it has this risk. A higher risk never fares better."""
    ranking, count, rival = contest
    rank = rank_of(ranking, count, risk, ranking.complexities[count])
    if rival >= 0 and rank + (risk >= ranking.risks[rival]) > ranking.ranks[rival]:
        return DISCARDED
    return DOMINATED if rank else FRONT
