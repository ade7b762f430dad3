import numpy as np
import pytest

from gpcore.engine.pool import evaluate_rows
from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.trees import decode
from gpcore.search.forms.sample import Sample
from gpcore.search.sums.breeder import new_breeder, new_terms
from gpcore.search.sums.evolution import (
    Population,
    ScoreTest,
    appraise,
    charged_nodes,
    evolve,
)
from gpcore.search.sums.sketch import all_rows, draw
from tests.reference import interpret, postfix

ROWS = 192
COLUMNS = np.random.default_rng(0).normal(size=(3, ROWS)) * [[1], [1e-3], [1e3]] + [[0], [5], [0]]
SAMPLE = Sample(
    COLUMNS,
    np.ones((2, ROWS)),
    np.ones(ROWS),
    np.arange(3),
    COLUMNS.min(axis=1),
    np.array(["number"] * 3),
)


def score_test(wanted, kept, penalty=0.0, feature_penalties=(0.0, 0.0, 0.0), longest=11):
    """Weighted least squares of `wanted`, on a constant and the columns `kept`."""
    curvature = np.random.default_rng(1).uniform(0.5, 1, ROWS)
    columns = np.vstack([np.ones(ROWS), *kept])
    hessian = (columns * curvature) @ columns.T
    fit = np.linalg.solve(hessian, columns @ (curvature * wanted)) @ columns
    slopes = curvature * (wanted - fit), curvature, columns, np.linalg.cholesky(hessian)
    limits = 1e-9, penalty, np.array(feature_penalties), longest, None
    breeder = new_breeder(SAMPLE, [], [], 0)
    rows = all_rows(breeder.sketch, breeder.loader, *slopes[:2])
    return ScoreTest(rows, *slopes[2:], *limits, np.zeros((3, ROWS)))


def appraised(tree, test):
    breeder = new_breeder(SAMPLE, ["add"], [postfix(*tree)], 0)
    return appraise(breeder, test, breeder.given.codes[0, : len(tree)], -np.inf)


def evolved(test, primitives, children, seed=0):
    """The breeder, and its population's terms from the best down."""
    population = Population(new_terms(16, 15), np.zeros(16))
    breeder = new_breeder(SAMPLE, primitives, [], seed).with_room(children)
    draw(breeder.sketch, breeder.stream, test.rows.residual, test.rows.curvature, 64)
    evolve(breeder, test, population, children, True)
    assert breeder.pool_size[0] <= len(breeder.pool)
    terms = population.terms
    return breeder, [terms.codes[i, : terms.sizes[i]] for i in np.argsort(-population.fitness)]


def test_fitness_is_the_fall_in_squared_error_less_the_penalties():
    wanted, hinge = np.sin(2 * COLUMNS[0]), np.maximum(COLUMNS[0], 0.5) * COLUMNS[0]
    before = score_test(wanted, [COLUMNS[0]], 0.1, (0.7, 9.0, 9.0))
    after = score_test(wanted, [COLUMNS[0], hinge])
    errors = [np.sum(test.rows.residual**2 / test.rows.curvature) / 2 for test in (before, after)]
    appraisal = appraised((0, 0.5, "max", 0, "mul"), before)
    assert appraisal.fitness == pytest.approx(errors[0] - errors[1] - 0.1 * charged_nodes(5) - 0.7)
    assert appraisal.reach == pytest.approx(np.abs(hinge - appraisal.centre).max())


USELESS = {
    "constant": (0, 99.0, "max"),
    "overflowing": (2, 1e300, "mul"),
    "nan": (2, np.nan, "mul"),
    "too long": (0, *[0, "mul"] * 6),
    "a divisor that crosses zero": (1, 0, "div"),
    "a divisor that reaches zero": (0, 1, 5.0, "less", "div"),
    "the logarithm of a negative": (1, -5.0, "add", "log"),
}


@pytest.mark.parametrize("name", USELESS)
def test_a_useless_or_unsafe_term_can_never_win(name):
    assert appraised(USELESS[name], score_test(COLUMNS[0], [])).fitness == -np.inf


def test_a_positive_column_may_divide():
    assert appraised((0, 1, "div"), score_test(COLUMNS[0], [])).fitness > 10


@pytest.mark.parametrize("primitives", [*([name] for name in PRIMITIVES), list(PRIMITIVES)])
def test_bred_terms_are_valid_and_mean_what_they_decode_to(primitives):
    test, values = score_test(np.cos(COLUMNS[0]) * COLUMNS[2], [], longest=9), np.zeros(ROWS)
    breeder, terms = evolved(test, primitives, 200)
    for term in terms:
        tree = decode(term, 3, breeder.pool)
        assert len(tree) <= 9
        assert {node for node in tree if isinstance(node, str)} <= {"add", "mul", *primitives}
        evaluate_rows(breeder.loader, term, breeder.pool, 0, values)
        expected = [interpret(tree, row) for row in COLUMNS.T[:8].tolist()]
        assert values[:8] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_evolution_finds_a_threshold_in_the_features_own_units(seed):
    test = score_test(np.maximum(COLUMNS[1], 5.0005) * 1e3, [COLUMNS[0]], penalty=0.1)
    breeder, (best, *_) = evolved(test, ["add", "mul", "min", "max", "less"], 1500, seed)
    assert decode(best, 3, breeder.pool) == (1, pytest.approx(5.0005, abs=5e-5), "max")
