import numpy as np
import pytest

from gpcore.engine.pareto import DISCARDED, DOMINATED, FRONT, Contest, Ranking, admit, fate, weakest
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


def test_a_newcomer_is_discarded_if_it_would_be_the_weakest(members):
    risks, sizes = members
    rival = weakest(ranked(risks, sizes), 30)
    bar = reference.pareto_ranks(risks, sizes)[rival], risks[rival]
    for size in range(1, 9):
        ranking = ranked([*risks, np.inf], [*sizes, size])
        for risk in set(risks):
            rank = reference.pareto_ranks([*risks, risk], [*sizes, size])[-1]
            kept = DOMINATED if rank else FRONT
            assert fate(Contest(ranking, 30, -1), risk) == kept
            expected = DISCARDED if (rank, risk) >= bar else kept
            assert fate(Contest(ranking, 30, rival), risk) == expected
