from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import Variable
from gpcore.search.sums.constraints import RISES
from gpcore.search.sums.legibility import feature_scales
from gpcore.search.sums.reviser import Reviser
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of, settings_for

X = np.random.default_rng(0).normal(size=(1000, 4)) * [1, 1, 100, 1]
LOG_ODDS = 2 * X[:, 0] - 0.6 * X[:, 1] + 3 * (X[:, 2] > 40)
LABELS = 1 * (np.random.default_rng(1).logistic(size=1000) < LOG_ODDS)
SAMPLE = sample_of(Task(X, LABELS, np.ones(1000)))
SETTINGS = replace(settings_for(SAMPLE), primitives=("add", "mul", "less", "max"))


def revised(**changes):
    reviser = Reviser(SAMPLE, 1, replace(SETTINGS, **changes), feature_scales(SAMPLE), 0)
    reviser.refit(np.zeros(len(SAMPLE.weights)))
    for penalty in 8.0, 4.0, 2.0, 1.5:
        list(reviser.revise(penalty, np.zeros(4), revisit=True))
    return reviser


def assert_is_fitted(found, scores):
    values = np.column_stack([evaluate(tree, X) for _, tree in found.terms])
    plain = LogisticRegression(C=1e9, tol=1e-8).fit(values, LABELS)
    assert expit(found.margin(X)) == pytest.approx(plain.predict_proba(values)[:, 1], abs=0.03)
    assert found.margin(SAMPLE.columns.T) == pytest.approx(scores, abs=0.03)


def test_it_finds_the_true_terms_with_a_round_bound_and_fits_their_weights():
    reviser = revised()
    trees = sorted((tree for _, tree in reviser.sum().terms), key=lambda tree: min(tree.features))
    assert trees[:2] == [Variable(0), Variable(1)]
    assert [(tree.symbol, *tree.constants) for tree in trees[2:]] == [("less", 40.0)]
    assert_is_fitted(reviser.sum(), reviser.scores)


def test_pruning_drops_the_weakest_evolved_term_first_and_refits_the_rest():
    shorter = list(revised(given=(Variable(3),)).pruned(0))
    read = [sorted(min(tree.features) for _, tree in own.terms) for own, _ in shorter]
    assert read == [[0, 2, 3], [0, 3], [3]]
    for own, scores in shorter:
        assert_is_fitted(own, scores)


@pytest.mark.parametrize(("limit", "count"), [({"max_terms": 2}, 2), ({"max_nodes": 7}, 1)])
def test_it_keeps_within_its_limits(limit, count):
    reviser = revised(**limit)
    assert (len(reviser.sum().terms), reviser.is_full) == (count, True)


def test_a_given_term_that_goes_against_its_direction_gets_no_weight():
    traits = SETTINGS.constraints.traits | [0, RISES, 0, 0]
    constraints = SETTINGS.constraints._replace(traits=traits, is_active=True)
    given, *evolved = revised(given=(Variable(1),), constraints=constraints).sum().terms
    assert given == (0.0, Variable(1))
    assert sorted(min(tree.features) for _, tree in evolved) == [0, 2]
