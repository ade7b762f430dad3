"""The rules of PGPC's two archives (Lemczyk and Heywood, section 2, step 3).

They work on a matrix `right[learner, point]` of outcomes, with the oldest learner and point
first, and on two masks that say which of those are in the archives. Learner A covers B if A is
right on every archived point where B is.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel


class Contest(NamedTuple):
    """One generation's outcomes: the archives' old members, then the newcomers."""

    right: np.ndarray
    learners: np.ndarray  # which are archived
    points: np.ndarray
    first_new_learner: int
    first_fresh_point: int


def new_contest(right: np.ndarray, old_learners: int, old_points: int) -> Contest:
    learners, points = np.arange(len(right)) < old_learners, np.arange(right.shape[1]) < old_points
    return Contest(right, learners, points, old_learners, old_points)


@kernel
def _covers(contest: Contest, first: int, second: int) -> bool:
    right, points = contest.right, contest.points
    point = 0
    while point < len(points) and not (points[point] & right[second, point] & ~right[first, point]):
        point += 1
    return point == len(points)


@kernel
def _fresh_win(contest: Contest, winner: int, loser: int) -> int:
    """The first fresh point on which `winner` is right and `loser` wrong, or -1."""
    for point in range(contest.first_fresh_point, len(contest.points)):
        if contest.right[winner, point] and not contest.right[loser, point]:
            return point
    return -1


@entry
def admit_points(contest: Contest) -> None:
    """Step 3.a: archive fresh points that set a new learner apart from all that cover it."""
    for learner in range(contest.first_new_learner, len(contest.learners)):
        beats_all = True
        for member in range(contest.first_new_learner):
            if _covers(contest, member, learner) and _fresh_win(contest, learner, member) < 0:
                beats_all = False
                break
        if beats_all:
            for member in range(contest.first_new_learner):
                if _covers(contest, member, learner):  # an earlier point may have served already
                    contest.points[_fresh_win(contest, learner, member)] = True


@entry
def admit_learners(contest: Contest) -> None:
    """Step 3.b: archive undominated learners, each with the first fresh point that defeats it."""
    for learner in range(contest.first_new_learner, len(contest.learners)):
        dominated = repeated = False
        for member in range(learner):
            if contest.learners[member] and _covers(contest, member, learner):
                repeated = True
                if not _covers(contest, learner, member):
                    dominated = True
                    break
        if dominated:
            continue
        contest.learners[learner] = not repeated
        for point in range(contest.first_fresh_point, len(contest.points)):
            if not contest.right[learner, point]:
                contest.learners[learner] = contest.points[point] = True
                break


@entry
def drop_dominated(contest: Contest, settled: int) -> None:
    """Step 3.c: drop dominated learners, and all but the oldest of those with equal outcomes.

    The first `settled` learners are known not to cover each other, which saves comparing them.
    """
    learners = contest.learners
    for learner in range(len(learners)):
        for other in range(settled if learner < settled else 0, len(learners)):
            if not learners[learner]:
                break
            if other != learner and learners[other] and _covers(contest, other, learner):
                learners[learner] = other > learner and _covers(contest, learner, other)


@kernel
def _squared_distance(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for feature in range(len(first)):
        total += (first[feature] - second[feature]) * (first[feature] - second[feature])
    return total


@entry
def drop_repeated_points(contest: Contest, features: np.ndarray, labels: np.ndarray) -> None:
    """Step 3.c: a fresh point that equals an archived one, in values and class, stays out."""
    points = contest.points
    for point in range(contest.first_fresh_point, len(points)):
        for older in range(point):
            if points[point] and points[older] and labels[older] == labels[point]:
                points[point] = _squared_distance(features[older], features[point]) > 0


def prune_closest_points(
    contest: Contest, features: np.ndarray, labels: np.ndarray, limit: int
) -> None:
    """While there are too many: in the larger class, drop the older of the two closest."""
    archived = np.flatnonzero(contest.points)
    if len(archived) > limit:
        kept, distances = np.ones(len(archived), bool), np.empty((len(archived), len(archived)))
        _prune_closest(kept, features[archived], labels[archived], limit, distances)
        contest.points[archived] = kept


@entry
def _prune_closest(
    kept: np.ndarray, features: np.ndarray, labels: np.ndarray, limit: int, distances: np.ndarray
) -> None:
    lead = 0  # of class 1 over class 0
    for newer in range(len(kept)):
        lead += 1 if labels[newer] else -1
        for older in range(newer):
            alike = labels[older] == labels[newer]
            distances[newer, older] = (
                _squared_distance(features[older], features[newer]) if alike else np.inf
            )
    for _ in range(len(kept) - limit):
        least, doomed = np.inf, 0
        for newer in range(len(kept)):
            if kept[newer] and (lead == 0 or labels[newer] == (lead > 0)):
                for older in range(newer):
                    if kept[older] and distances[newer, older] < least:
                        least, doomed = distances[newer, older], older
        kept[doomed] = False
        lead -= 1 if labels[doomed] else -1


def prune_worst_learners(contest: Contest, limit: int, spare_newcomers: bool) -> None:
    """Drop those right on the fewest archived points, the oldest on a tie."""
    archived = np.flatnonzero(contest.learners)
    if len(archived) > limit:
        scores = (contest.right[archived] & contest.points).sum(axis=1)
        spared = spare_newcomers & (archived >= contest.first_new_learner)
        contest.learners[archived[np.lexsort((scores, spared))[:-limit]]] = False


def prune_at_random(
    members: np.ndarray, limit: int, first_spared: int, rng: np.random.Generator
) -> None:
    """Thin out one of a contest's masks; members from `first_spared` on are the last to go."""
    archived = rng.permutation(np.flatnonzero(members))
    members[archived[np.argsort(archived >= first_spared, kind="stable")[:-limit]]] = False
