"""The rules of PGPC's two archives (Lemczyk and Heywood, section 2, step 3).

They work on a matrix of outcomes, learners by points, with the oldest of each first, and on two
masks that say which of those are in the archives. Learner A covers B if A is right on every
archived point where B is. An archive that is never pruned has thousands of points, so the outcomes
on the old points are packed, 64 to a word.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.references import by_reference


@by_reference
class ArchiveContest(NamedTuple):
    """One generation's outcomes: the archives' old members, then the newcomers."""

    old: np.ndarray  # where each learner is right on the old points, from `packed`
    fresh: np.ndarray  # and on the fresh ones, as booleans
    learners: np.ndarray  # which are archived
    points: np.ndarray
    first_new_learner: int
    first_fresh_point: int

    def scores(self, points: np.ndarray) -> np.ndarray:
        """On how many of these points, a mask, each learner is right."""
        first = self.first_fresh_point
        old = np.bitwise_count(self.old & packed(points[None, :first])).sum(axis=1, dtype=np.int64)
        return old + (self.fresh & points[first:]).sum(axis=1)

    def outcomes(self) -> np.ndarray:
        """Where each learner is right, on every point."""
        return np.hstack([unpacked(self.old, self.first_fresh_point), self.fresh])

    def archived(self) -> np.ndarray:
        """The packed outcomes of the archived learners on the archived points."""
        old, first = self.old[self.learners], self.first_fresh_point
        whole = min(int(self.points.argmin()), first) // 64  # words that lose no point
        rest = np.hstack([unpacked(old[:, whole:], first - 64 * whole), self.fresh[self.learners]])
        return np.hstack([old[:, :whole], packed(rest[:, self.points[64 * whole :]])])


def packed(right: np.ndarray) -> np.ndarray:
    words = np.zeros((len(right), -(-right.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : -(-right.shape[1] // 8)] = np.packbits(right, axis=1)
    return words


def unpacked(words: np.ndarray, n_points: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=n_points).view(bool)


def new_contest(
    old: np.ndarray, fresh: np.ndarray, old_learners: int, old_points: int
) -> ArchiveContest:
    learners = np.arange(len(fresh)) < old_learners
    points = np.arange(old_points + fresh.shape[1]) < old_points
    return ArchiveContest(old, fresh, learners, points, old_learners, old_points)


@kernel
def _covers(contest: ArchiveContest, first: int, second: int) -> bool:
    """Before pruning, when all the old points are still archived."""
    old, fresh = contest.old, contest.fresh
    for word in range(old.shape[1]):
        if old[second, word] & ~old[first, word]:
            return False
    for point in range(fresh.shape[1]):
        is_archived = contest.points[contest.first_fresh_point + point]
        if is_archived & fresh[second, point] & ~fresh[first, point]:
            return False
    return True


@kernel
def _fresh_win(contest: ArchiveContest, winner: int, loser: int) -> int:
    """The first fresh point on which `winner` is right and `loser` wrong, or -1."""
    for point in range(contest.fresh.shape[1]):
        if contest.fresh[winner, point] and not contest.fresh[loser, point]:
            return contest.first_fresh_point + point
    return -1


@kernel
def admit_points(contest: ArchiveContest) -> None:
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


@kernel
def admit_learners(contest: ArchiveContest) -> None:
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
            if not contest.fresh[learner, point - contest.first_fresh_point]:
                contest.learners[learner] = contest.points[point] = True
                break


@kernel
def drop_dominated(contest: ArchiveContest, settled: int) -> None:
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


@kernel
def drop_repeated_points(contest: ArchiveContest, features: np.ndarray, labels: np.ndarray) -> None:
    """Step 3.c: a fresh point that equals an archived one, in values and class, stays out."""
    points = contest.points
    for point in range(contest.first_fresh_point, len(points)):
        for older in range(point):
            if points[point] and points[older] and labels[older] == labels[point]:
                points[point] = _squared_distance(features[older], features[point]) > 0


@entry
def admit_and_drop(
    contest: ArchiveContest, features: np.ndarray, labels: np.ndarray, settled: int
) -> None:
    """Steps 3.a to 3.c, up to the pruning."""
    admit_points(contest)
    admit_learners(contest)
    drop_repeated_points(contest, features, labels)
    drop_dominated(contest, settled)


def prune_closest_points(
    contest: ArchiveContest, features: np.ndarray, labels: np.ndarray, limit: int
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


def prune_worst_learners(contest: ArchiveContest, limit: int, spare_newcomers: bool) -> None:
    """Drop those right on the fewest archived points, the oldest on a tie."""
    archived = np.flatnonzero(contest.learners)
    if len(archived) > limit:
        scores = contest.scores(contest.points)[archived]
        spared = spare_newcomers & (archived >= contest.first_new_learner)
        contest.learners[archived[np.lexsort((scores, spared))[:-limit]]] = False


def prune_at_random(
    members: np.ndarray, limit: int, first_spared: int, rng: np.random.Generator
) -> None:
    """Thin out one of a contest's masks; members from `first_spared` on are the last to go."""
    archived = rng.permutation(np.flatnonzero(members))
    members[archived[np.argsort(archived >= first_spared, kind="stable")[:-limit]]] = False
