"""PGPC: Pareto coevolution of learners and training points (Lemczyk and Heywood, section 2).

The four populations are the bred learners, the fresh points, and an archive of each.
"""

from dataclasses import dataclass

import numpy as np

from gpcore.search import archives, generational
from gpcore.search.generational import Bench, Breeder, Learners, fit_thresholds, offers_of, rescore
from gpcore.search.history import Recorder
from gpcore.search.operators import Offers, Operator
from gpcore.search.probe import probed
from gpcore.search.sampling import balanced_subsets
from gpcore.search.task import Outcome, Proceed, Task, always
from gpcore.search.vicinities import sampled_task
from gpcore.search.voting import Voting

PRUNING_RULES = ("paper", "random", "none")


@dataclass(frozen=True)
class CoevolutionSettings(generational.GenerationalSettings):
    population_size: int = 25
    fresh_rows: int = 25
    max_learners: int = 25
    max_points: int = 25
    learner_pruning: str | Operator = "paper"
    point_pruning: str | Operator = "paper"
    archive_parents: bool = True
    prune_newcomers: bool = True
    voting: str | Operator = "majority"
    sigma2: float = 0.0
    vicinity: str | Operator = "gaussian"


class Coevolution:
    """The state of a run. `right` has the archived learners' packed outcomes on their points."""

    def __init__(self, task: Task, settings: CoevolutionSettings, seed: int) -> None:
        self.task, self.settings = task, settings
        self.rng = np.random.default_rng(seed)
        self.fresh_points = balanced_subsets(task, settings.fresh_rows, self.rng)
        self.language = settings.language(task.features.shape[1])
        self.breeder, self.bench = Breeder(settings, self.language, seed), Bench(self.language)
        self.population = self.breeder.first_generation()
        self.archive = self.population.take(np.arange(0))
        self.points = self.scored_points = np.arange(0)
        self.right = np.zeros((0, 0), np.uint64)
        self.generation = 0
        rules = settings.learner_pruning, settings.point_pruning
        self._has_own_pruning = any(isinstance(rule, Operator) for rule in rules)

    def advance(self) -> None:
        """One generation."""
        n_members = len(self.right)
        points = np.concatenate([self.points, next(self.fresh_points)])  # step 1
        features, labels = self.task.features[points], self.task.labels[points] == 1
        contest = self._contest(features, labels)
        learners = self.archive.join(self.population)

        offers: Offers = {}
        if self._has_own_pruning:
            rows = Task(features, self.task.labels[points], np.ones(len(points)))
            offers = offers_of(learners, self.language, rows, self.generation)
        update_archives(contest, features, labels, self.settings, self.rng, offers)  # step 3
        self.archive, self.points = learners.take(contest.learners), points[contest.points]
        self.right = contest.archived()
        self.scored_points = points
        self.generation += 1

        parents = slice(0 if self.settings.archive_parents else n_members, None)  # step 2
        errors = float(len(points)) - contest.scores(np.ones(len(points), bool))[parents]
        self.population = self.breeder.children_of(
            Learners(*(a[parents] for a in learners)), errors
        )

    def _contest(self, features: np.ndarray, labels: np.ndarray) -> archives.ArchiveContest:
        """Archive, then population, on every point. Outcomes within the archives are known."""
        n_members, n_points = len(self.right), len(self.points)
        fresh = np.empty((n_members + len(self.population.sizes), len(labels) - n_points), bool)
        if n_members:
            self.bench.set_rows(features[n_points:])
            decisions = self.archive.decide(self.bench.outputs(self.archive))
            fresh[:n_members] = decisions == labels[n_points:]
        self.bench.set_rows(features)
        outputs = self.bench.outputs(self.population)
        if self.settings.fit_threshold:
            fit_thresholds(self.population, outputs, np.where(labels, 1, -1).astype(np.int32)[None])
        right = self.population.decide(outputs) == labels
        fresh[n_members:] = right[:, n_points:]
        old = np.concatenate([self.right, archives.packed(right[:, :n_points])])
        return archives.new_contest(old, fresh, n_members, n_points)


def update_archives(
    contest: archives.ArchiveContest,
    features: np.ndarray,
    labels: np.ndarray,
    settings: CoevolutionSettings,
    rng: np.random.Generator,
    offers: Offers,
) -> None:
    """Entry, removal and pruning.

    A learner whose only distinction was a pruned point stays until the next generation's removal,
    which gives a fresh point the chance to restore it.
    """
    settled = contest.first_new_learner if settings.point_pruning == "none" else 0
    archives.admit_and_drop(contest, features, labels, settled)

    if isinstance(settings.point_pruning, Operator):
        _prune_points(contest, settings.point_pruning, settings.max_points, offers, rng)
    elif settings.point_pruning == "paper":
        archives.prune_closest_points(contest, features, labels, settings.max_points)
    elif settings.point_pruning == "random":
        archives.prune_at_random(
            contest.points, settings.max_points, contest.first_fresh_point, rng
        )

    spared = len(contest.learners) if settings.prune_newcomers else contest.first_new_learner
    if isinstance(settings.learner_pruning, Operator):
        _prune_learners(
            contest, settings.learner_pruning, settings.max_learners, spared, offers, rng
        )
    elif settings.learner_pruning == "paper":
        archives.prune_worst_learners(contest, settings.max_learners, not settings.prune_newcomers)
    elif settings.learner_pruning == "random":
        archives.prune_at_random(contest.learners, settings.max_learners, spared, rng)


def _prune_points(
    contest: archives.ArchiveContest,
    rule: Operator,
    limit: int,
    offers: Offers,
    rng: np.random.Generator,
) -> None:
    learners = np.flatnonzero(contest.learners)
    outcomes, X, y = contest.outcomes()[learners], offers["X"](), offers["y"]()
    while len(points := np.flatnonzero(contest.points)) > limit:
        shown = _narrowed(offers, learners, points)
        result = rule(shown, outcomes[:, points], X[points], y[points], rng)
        contest.points[points[rule.index(result, len(points), "point")]] = False


def _prune_learners(
    contest: archives.ArchiveContest,
    rule: Operator,
    limit: int,
    first_spared: int,
    offers: Offers,
    rng: np.random.Generator,
) -> None:
    """Learners from `first_spared` on are shown to the rule only when no others are left."""
    points = np.flatnonzero(contest.points)
    outcomes = contest.outcomes()[:, points]
    while len(learners := np.flatnonzero(contest.learners)) > limit:
        if learners[0] < first_spared:
            learners = learners[learners < first_spared]
        result = rule(_narrowed(offers, learners, points), outcomes[learners], rng)
        contest.learners[learners[rule.index(result, len(learners), "learner")]] = False


def _narrowed(offers: Offers, learners: np.ndarray, points: np.ndarray) -> Offers:
    return {
        "trees": lambda: [*map(offers["trees"]().__getitem__, learners)],
        "outputs": lambda: offers["outputs"]()[learners][:, points],
        "X": lambda: offers["X"]()[points],
        "y": lambda: offers["y"]()[points],
        "generation": offers["generation"],
    }


def evolve(
    task: Task, settings: CoevolutionSettings, seed: int, proceed: Proceed = always
) -> Outcome:
    """Run PGPC; the learner archive predicts by vote."""
    recorder = Recorder[Learners](settings.generations)
    draws = settings.generations * settings.fresh_rows
    points = sampled_task(task, settings.vicinity, settings.sigma2, draws, seed)
    run = Coevolution(points, settings, seed)
    evaluations = 0
    for generation in range(1, settings.generations + 1):
        evaluations += len(run.archive.sizes) + settings.population_size
        run.advance()
        if settings.record_history:
            sizes = {"learners": len(run.right), "points": len(run.points)}
            recorder.record(run.archive, generation, evaluations, **sizes)
        if not proceed(generation / settings.generations):
            break
    last = run.scored_points
    last_rows = Task(points.features[last], points.labels[last], np.ones(len(last)))
    voters = rescore(run.archive, run.language, last_rows)
    voting = Voting(settings.voting, task, run.language, seed)
    vote = voting.scorer([voter.rule for voter in voters], run.archive, generation - 1)
    history = probed(recorder, run.language, task, voting) if settings.record_history else None
    rows = run.bench.rows_evaluated
    return Outcome(vote.rules, voters, evaluations, rows, history, weights=vote.weights)
