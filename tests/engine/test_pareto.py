import numpy as np
import pytest

from gpcore.engine.pareto import Ranking, admit, bars_for, weakest
from tests import reference


def ranked(risks, sizes):
    ranking = Ranking(np.zeros(len(risks)), np.array(sizes), np.zeros(len(risks), np.int64))
    for count, risk in enumerate(risks):
        admit(ranking, count, risk)
    return ranking


@pytest.fixture(params=range(10))
def members(request):
    rng = np.random.default_rng(request.param)
    return (rng.integers(0, 8, 30) / 8).tolist(), rng.integers(1, 8, 30).tolist()


def test_ranks_count_dominators_and_older_repeats(members):
    assert ranked(*members).ranks.tolist() == reference.pareto_ranks(*members)


def test_removing_the_weakest_changes_no_rank(members):
    ranking = ranked(*members)
    loser = weakest(ranking, 30)
    assert ranking.ranks[loser] == ranking.ranks.max()
    rest = [np.delete(array, loser).tolist() for array in ranking]
    assert rest[2] == reference.pareto_ranks(*rest[:2])


def test_a_newcomer_is_the_weakest_from_one_bar_up_and_dominated_from_the_other(members):
    risks, sizes = members
    ranking = ranked(risks, sizes)
    rival = weakest(ranking, 30)
    for size in range(1, 9):
        survival, front = bars_for(ranking, 30, size, rival)
        for risk in set(risks):
            rank = reference.pareto_ranks([*risks, risk], [*sizes, size])[-1]
            assert (risk >= survival) == ((rank, risk) >= (ranking.ranks[rival], risks[rival]))
            assert (risk >= front) == (rank > 0)
