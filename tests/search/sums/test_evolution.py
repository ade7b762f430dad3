import numpy as np
import pytest

from gpcore.engine.pool import evaluate_rows
from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.trees import decode
from gpcore.search.forms.sample import Sample
from gpcore.search.sums.breeder import new_breeder, new_terms
from gpcore.search.sums.evolution import Population, ScoreTest, appraise, try_terms
from gpcore.search.sums.legibility import charged_nodes, free_prices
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
    prices = free_prices(SAMPLE, len(columns), 15)
    prices = prices._replace(node=penalty, unpaid=np.array(feature_penalties))
    breeder = new_breeder(SAMPLE, [], [], 0, 64)
    rows = all_rows(breeder.sketch, breeder.loader, curvature * (wanted - fit), curvature)
    terms = columns, np.array([len(columns)]), np.linalg.cholesky(hessian)
    return ScoreTest(rows, *terms, 1e-9, prices, np.array([longest]), None, np.zeros((3, ROWS)))


def appraised(tree, test):
    breeder = new_breeder(SAMPLE, ["add"], [postfix(*tree)], 0, 64)
    return appraise(breeder, test, breeder.given.codes[0, : len(tree)], -np.inf)


def evolved(test, primitives, children, seed=0):
    """The breeder, and its population's terms from the best down."""
    population = Population(new_terms(16, 15), np.full(16, -np.inf))
    breeder = new_breeder(SAMPLE, primitives, [], seed, 64).with_room(children)
    draw(breeder.sketch, breeder.stream, test.rows.residual, test.rows.curvature, 64)
    try_terms(breeder, test, population, population, children, 0.7)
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


@pytest.mark.parametrize(("cut", "is_refused"), [(0.03, True), (1.0, False)])
def test_a_column_gets_no_second_cut_next_to_its_first(cut, is_refused):
    test = score_test(COLUMNS[0], [1.0 * (COLUMNS[0] < 0)])
    test.prices.owners[1] = 0
    assert (appraised((0, cut, "less"), test).fitness == -np.inf) == is_refused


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
