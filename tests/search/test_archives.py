"""Worked outcome matrices: a string a learner, `+` where it is right, fresh points after `|`."""

import numpy as np
import pytest

from gpcore.search import archives


def contest(old, new=()):
    rows = [[mark == "+" for mark in row.replace("|", "")] for row in (*old, *new)]
    return split_contest(np.array(rows), len(old), (*old, *new)[0].index("|"))


def split_contest(right, n_old, first):
    return archives.new_contest(
        archives.packed(right[:, :first]), right[:, first:].copy(), n_old, first
    )


def marks(mask):
    return "".join("x" if member else "." for member in mask)


def after(rule, old, new=(), *arguments):
    state = contest(old, new)
    rule(state, *arguments)
    return marks(state.learners), marks(state.points)


def test_points_enter_when_they_set_a_learner_apart_from_all_that_cover_it():
    assert after(archives.admit_points, ["++-|-+-", "+-+|+--"], ["+--|++-"])[1] == "xxxxx."


def test_one_point_serves_for_every_member_that_it_can():
    assert after(archives.admit_points, ["++-|+--", "+-+|---"], ["+--|+++"])[1] == "xxx.x."


def test_no_point_enters_if_one_covering_member_stays_unbeaten():
    assert after(archives.admit_points, ["++-|--", "+-+|++"], ["+--|++"])[1] == "xxx.."


def test_no_point_enters_for_a_learner_that_nobody_covers():
    assert after(archives.admit_points, ["+-|-"], ["-+|+"])[1] == "xx."


def test_an_equal_learner_is_set_apart_too():
    assert after(archives.admit_points, ["+-|-"], ["+-|+"])[1] == "xxx"


def test_a_dominated_learner_stays_out():
    assert after(archives.admit_learners, ["++|+"], ["+-|-"]) == ("x.", "xx.")


def test_an_undominated_learner_enters_with_the_first_point_that_defeats_it():
    assert after(archives.admit_learners, ["+-|+++"], ["-+|+--"]) == ("xx", "xx.x.")


def test_an_undefeated_learner_enters_unless_it_repeats_a_member():
    assert after(archives.admit_learners, ["+-|+"], ["+-|+", "-+|+", "-+|+"]) == ("x.x.", "xx.")


def test_empty_archives_take_the_first_learner():
    assert after(archives.admit_learners, [], ["|+-", "|--", "|-+"]) == ("xxx", "xx")


def test_dominated_learners_and_younger_repeats_leave():
    old = ["+--|+", "++-|-", "--+|-", "++-|+"]
    assert after(archives.drop_dominated, old, (), 0)[0] == ".xx."


def test_a_fresh_point_equal_to_an_archived_one_leaves():
    state = contest(["+|++++"])
    state.points[:] = True
    features = np.array([[1.0], [1.0], [1.0], [2.0], [2.0]])
    archives.drop_repeated_points(state, features, np.array([0, 0, 1, 1, 1], bool))
    assert marks(state.points) == "x.xx."


def test_the_older_of_the_two_closest_points_in_the_larger_class_leaves():
    features = np.array([[0.0], [0.1], [10.0], [20.0], [23.0], [11.0]])
    labels = np.array([0, 0, 1, 1, 1, 1], bool)
    kept = [
        after(archives.prune_closest_points, ["++++++|"], (), features, labels, limit)[1]
        for limit in (6, 5, 4, 3)
    ]
    assert kept == ["xxxxxx", "xx.xxx", "xx..xx", ".x..xx"]


def test_the_worst_learner_leaves_and_the_oldest_on_a_tie():
    def kept(limit, spare_newcomers):
        state = contest(["++--|+", "-++-|-", "+-++|-"], ["---+|+"])
        state.learners[:] = True
        archives.prune_worst_learners(state, limit, spare_newcomers)
        return marks(state.learners)

    assert [kept(3, False), kept(2, False)] == ["xxx.", ".xx."]
    assert [kept(3, True), kept(2, True)] == [".xxx", "..xx"]


@pytest.mark.parametrize("first", [0, 5, 64, 128, 150])
@pytest.mark.parametrize("intact", [0, 64, 140, 160])
def test_packed_outcomes_equal_the_plain_matrix(first, intact):
    rng = np.random.default_rng(first)
    right = rng.random((9, first + 10)) < 0.5
    state = split_contest(right, 4, first)
    state.learners[:], state.points[:] = rng.random(9) < 0.7, rng.random(first + 10) < 0.7
    state.points[:intact] = True
    assert state.scores(state.points).tolist() == right[:, state.points].sum(axis=1).tolist()
    assert np.array_equal(state.archived(), archives.packed(right[state.learners][:, state.points]))


def test_one_point_in_any_word_sets_learners_apart():
    for point in 0, 63, 64, 129:
        right = np.ones((2, 131), bool)
        right[0, point] = False
        state = split_contest(right, 2, 130)
        archives.drop_dominated(state, 0)
        assert marks(state.learners) == ".x"


def test_random_pruning_takes_any_old_member_and_spares_the_new():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(30):
        members = np.array([1, 1, 0, 1, 1], bool)
        archives.prune_at_random(members, 3, 4, rng)
        seen.add(marks(members))
    assert seen == {".x.xx", "x..xx", "xx..x"}
