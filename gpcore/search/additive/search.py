"""From training rows to formulas of every size, and the one among them to predict with.

1. Of a large table, keep the rows that a quick pilot formula finds hard, and some of the others.
2. Draw points in the vicinity of the rows.
3. Have a committee of long sums give each point its class probabilities.
4. Fit a short sum for each class to those.
5. Prefer a still shorter formula if it explains the rows as well as the committee does.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gpcore.search.additive.committee import Verdict, consult
from gpcore.search.additive.descent import Candidate, Result, descend
from gpcore.search.additive.logistic import Rows, differentiate, log_sum_exp, new_slopes
from gpcore.search.additive.sample import Sample, scarcity, training_sample, vicinal_sample
from gpcore.search.additive.settings import Settings
from gpcore.search.additive.subset import as_evidence, draw_subset
from gpcore.search.task import Proceed, Task

MOST_ROWS, PILOT_ROWS = 16_000, 2000
PILOT_PRICE = 20.0  # as a multiple of the usual price of a node
OWN_LABEL_SHARE = 1 / 3  # of a point's target, on a small table; the rest is the committee's
OPTIMISM = 1.0  # what a node is taken to hide of a formula's loss on its own training rows

# Runs `job(label, proceed)` for each label, on as many threads as it likes.
Spread = Callable[[Callable[[int, Proceed], Verdict], Sequence[int]], list[Verdict]]


def search(
    task: Task, groups: np.ndarray, settings: Settings, seed: int, spread: Spread, proceed: Proceed
) -> Result:
    """`groups` gives each feature's column. `spread` runs step 3, and `proceed` watches step 4."""
    random = np.random.default_rng(seed)
    earlier: list[Result | Verdict] = []
    if len(task.labels) > MOST_ROWS:
        pilot = _pilot(task, settings, random, lambda _: proceed(0.0))
        earlier.append(pilot)
        task = _hard_rows(task, pilot.chosen, random)
    else:
        task = as_evidence(task)
    training = training_sample(task, random)
    sample = vicinal_sample(training, groups, settings.noise, random)

    held_out_loss = -math.inf
    if settings.committee:
        seeds = random.integers(2**31, size=len(sample.targets)).tolist()
        verdicts = spread(
            lambda label, part: consult(training, label, sample.columns, seeds[label], part),
            sample.scored_labels,
        )
        earlier += verdicts
        held_out_loss = math.fsum(verdict.held_out_loss for verdict in verdicts)
        sample = _relabelled(sample, verdicts, OWN_LABEL_SHARE * scarcity(len(task.labels)))

    result = descend(sample, settings, random, proceed)
    return Result(
        _plainest(result, training, held_out_loss),
        result.front,
        sum(part.evaluations for part in [*earlier, result]),
        sum(part.rows_evaluated for part in [*earlier, result]),
    )


def _pilot(task: Task, settings: Settings, random: np.random.Generator, proceed: Proceed) -> Result:
    balance = 1 / np.bincount(task.labels, task.weights)[task.labels]
    few, _ = draw_subset(task, balance, PILOT_ROWS, random)
    quick = replace(settings, node_price=PILOT_PRICE, revisit=False)
    return descend(training_sample(as_evidence(few), random), quick, random, proceed)


def _hard_rows(task: Task, pilot: Candidate, random: np.random.Generator) -> Task:
    """Half of the chance of being drawn follows a row's loss, and half goes to all rows alike."""
    scores = pilot.scores(task.features)
    own = np.array(scores)[task.labels, np.arange(len(task.labels))]
    losses = np.clip(log_sum_exp(scores) - own, 1e-6, 1.0)
    mean_loss = math.fsum(losses * task.weights) / math.fsum(task.weights)
    subset, kept = draw_subset(task, losses + mean_loss, MOST_ROWS, random)
    return as_evidence(subset, losses[kept])


def _relabelled(sample: Sample, verdicts: list[Verdict], own_share: float) -> Sample:
    """A committee that stops early is too unsure, which a share of each row's own label mends."""
    shares = [verdict.probabilities for verdict in verdicts]
    if len(shares) == 1:
        shares.insert(0, 1 - shares[0])
    opinion = np.array(shares) / sum(shares)
    return sample._replace(targets=(1 - own_share) * opinion + own_share * sample.targets)


def _plainest(result: Result, training: Sample, held_out_loss: float) -> Candidate:
    """Where the truth is simple, a long formula only copies the committee's mistakes."""
    slopes = new_slopes(len(training.weights))

    def expected_loss(candidate: Candidate) -> float:
        """Of each class against the rest, as the committee's is."""
        scores, loss = candidate.scores(training.columns.T), OPTIMISM * candidate.size
        for k in training.scored_labels:
            log_odds = scores[k] - log_sum_exp(scores[:k] + scores[k + 1 :])
            loss += differentiate(Rows(training.targets[k], training.weights), log_odds, slopes)
        return loss

    best = min(result.front[: result.front.index(result.chosen) + 1], key=expected_loss)
    return best if expected_loss(best) < held_out_loss else result.chosen
