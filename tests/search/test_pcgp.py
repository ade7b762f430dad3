from itertools import pairwise

import numpy as np
import pytest

from gpcore.engine.evaluation import new_evaluator
from gpcore.engine.pareto import Contest
from gpcore.engine.risk import new_meter, risk_of
from gpcore.engine.thresholds import best_cut
from gpcore.engine.vicinity import draw_vicinity
from gpcore.expression.evaluation import evaluate
from gpcore.search import pcgp, rescoring
from gpcore.search.pcgp import SteadyStateSettings, evolve
from gpcore.search.rescoring import rescored
from gpcore.search.task import Task
from tests import reference

ROWS = np.random.default_rng(0).normal(size=(80, 4))
TASK = Task(ROWS, (ROWS[:, 0] * ROWS[:, 1] > ROWS[:, 2]).astype(int), np.ones(80))


@pytest.mark.parametrize("search", ["binned", "exact", "golden"])
@pytest.mark.parametrize("sigma2", [0, 0.01])
def test_the_front_trades_size_for_risk_and_states_exact_risks(sigma2, search):
    settings = SteadyStateSettings(
        sigma2, samples_per_row=5, max_evaluations=3000, threshold_search=search
    )
    outcome = evolve(TASK, settings, 1)
    vicinity = draw_vicinity(*TASK, sigma2, 5, 0, 1)
    for rule, risk in outcome.front:
        outputs = np.array(
            [reference.interpret(rule.tree.postfix, x) for x in vicinity.features.tolist()]
        )
        wrong = (rule.sign * (outputs - rule.threshold) > 0) != (vicinity.weights > 0)
        assert risk == wrong.mean() == reference.least_error(outputs, vicinity.weights) / len(wrong)
    for smaller, larger in pairwise(outcome.front):
        assert smaller.rule.n_nodes < larger.rule.n_nodes
        assert smaller.risk > larger.risk
    assert outcome.rules == (outcome.front[-1].rule,)
    assert outcome.front[-1].risk < 0.13


@pytest.mark.parametrize("names", [reference.EXACT, [*reference.UNARY, *reference.BINARY]])
def test_rescored_rules_have_the_risks_that_a_model_gives_them(names, monkeypatch):
    monkeypatch.setattr(rescoring, "TILE_ROWS", 128)
    monkeypatch.setattr(rescoring, "OUTPUTS_AT_ONCE", 3000)
    rng, vicinity = np.random.default_rng(0), draw_vicinity(*TASK, 0.1, 5, 0, 0)
    trees = [(0.5,), *(reference.random_tree(rng, names, 3, [0.5, 2.0], 4) for _ in range(30))]
    trees = [reference.postfix(*tree) for tree in trees]
    for tree, (rule, risk) in zip(trees, rescored(trees, vicinity), strict=True):
        assert best_cut(evaluate(tree, vicinity.features), vicinity.weights)[1:] == (
            rule.threshold,
            rule.sign,
        )
        assert risk == ((rule.margin(vicinity.features) > 0) != (vicinity.weights > 0)).mean()


@pytest.mark.parametrize("budget", [1, 100, 101, 501])
def test_the_first_population_counts_towards_the_budget(budget):
    outcome = evolve(TASK, SteadyStateSettings(0.1, max_evaluations=budget, early_exit=False), 0)
    assert (outcome.evaluations, outcome.rows_evaluated) == (budget, budget * 80 * 200)


def test_the_result_does_not_depend_on_how_often_python_steps_in(monkeypatch):
    settings = SteadyStateSettings(0.1, max_evaluations=1001)
    whole = evolve(TASK, settings, 3)
    monkeypatch.setattr(pcgp, "SAMPLES_PER_STEP", 60_000)
    assert evolve(TASK, settings, 3) == whole
    assert evolve(TASK, settings, 4) != whole


def test_ranks_kept_step_by_step_equal_ranks_computed_afresh():
    vicinity = draw_vicinity(*TASK, 0.1, 20, 0, 0)
    state = pcgp.new_state(
        SteadyStateSettings(), pcgp.language_of(SteadyStateSettings(), 4), ROWS, 0
    )
    evaluator = new_evaluator(vicinity.columns, pcgp.CONSTANTS, 1000)
    pcgp.advance(state, evaluator, new_meter(vicinity, "binned"), 0, 3000, 3000)
    risks, sizes, ranks = (array[:100] for array in state.ranking)
    assert np.isfinite(risks).all()
    assert sorted(ranks) == sorted(reference.pareto_ranks(risks, sizes))


def test_early_exit_leaves_no_estimate_on_the_front():
    vicinity = draw_vicinity(*TASK, 0.1, 200, 0, 0)
    state, meter = (
        pcgp.new_state(SteadyStateSettings(), pcgp.language_of(SteadyStateSettings(), 4), ROWS, 0),
        new_meter(vicinity, "binned"),
    )
    evaluator = new_evaluator(vicinity.columns, pcgp.CONSTANTS, 1000)
    pcgp.advance(state, evaluator, meter, 0, 3000, 3000)
    estimated = np.zeros(100, bool)
    for member in range(100):
        tree = state.trees.codes[member, : state.trees.sizes[member]]
        risk, _ = risk_of(evaluator, meter, tree, Contest(state.ranking, 0, -1))
        estimated[member] = risk != state.ranking.risks[member]
    assert estimated.any()
    assert state.ranking.ranks[:100][estimated].min() > 0


def test_the_shortcuts_read_fewer_samples():
    def rows(**shortcuts):
        return evolve(
            TASK, SteadyStateSettings(0.01, max_evaluations=2000, **shortcuts), 0
        ).rows_evaluated

    assert rows(jump_out=8) < rows() < rows(early_exit=False) / 2


def test_a_search_that_is_told_to_stop_returns_its_best():
    outcome = evolve(TASK, SteadyStateSettings(0.1, max_evaluations=10**9), 0, lambda done: False)
    assert 100 < outcome.evaluations < 5000
    assert outcome.front[-1].risk < 0.4


def test_jump_out_needs_the_binned_search():
    with pytest.raises(ValueError, match="binned"):
        SteadyStateSettings(jump_out=4, threshold_search="exact")
