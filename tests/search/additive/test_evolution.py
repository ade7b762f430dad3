import numpy as np
import pytest

from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.trees import primitive_codes
from gpcore.search.additive.breeding import new_breeder
from gpcore.search.additive.evolution import Niche, Population, appraise, evolve
from gpcore.search.additive.terms import (
    burden,
    constant_code,
    decode,
    evaluate_rows,
    new_bench,
    new_terms,
)
from tests.reference import interpret

ROWS = 192
COLUMNS = np.random.default_rng(0).normal(size=(3, ROWS)) * [[1], [1e-3], [1e3]] + [[0], [5], [0]]
MAX, MUL = primitive_codes(["max", "mul"])


def niche_for(wanted, kept, ridge=1e-9, price=0.0, longest=11):
    """Weighted least squares of `wanted`, on a constant and the columns `kept`."""
    curvature = np.random.default_rng(1).uniform(0.5, 1, ROWS)
    columns = np.vstack([np.ones(ROWS), *kept])
    hessian = (columns * curvature) @ columns.T
    fit = np.linalg.solve(hessian, columns @ (curvature * wanted)) @ columns
    lower, scratch = np.linalg.cholesky(hessian), np.zeros((2, ROWS))
    residual = curvature * (wanted - fit)
    return Niche(residual, curvature, columns, lower, ridge, price, longest, scratch)


def evolved(niche, primitives, children, seed=0):
    population = Population(new_terms(16), np.zeros(16))
    breeder = new_breeder(primitives, ROWS, seed)
    evolve(breeder, new_bench(COLUMNS), niche, population, children, True)
    terms = population.terms
    return [terms.codes[i, : terms.sizes[i]] for i in np.argsort(-population.fitness)]


@pytest.mark.parametrize("value", [0.0, 0.1, -2.5, 1e-7, -1e30, 1e9 + 1, 123456.789])
def test_a_short_constant_survives_its_code(value):
    assert decode(np.array([constant_code(value)])) == (value,)


def test_fitness_is_the_fall_in_squared_error_less_the_price():
    wanted, hinge = np.sin(2 * COLUMNS[0]), np.maximum(COLUMNS[0], 0.5)
    before = niche_for(wanted, [COLUMNS[0]], price=0.1)
    after = niche_for(wanted, [COLUMNS[0], hinge])
    errors = [np.sum(niche.residual**2 / niche.curvature) / 2 for niche in (before, after)]
    term = np.array([0, constant_code(0.5), MAX])
    appraisal = appraise(new_bench(COLUMNS), before, term, 0, -np.inf)
    assert appraisal.fitness == pytest.approx(errors[0] - errors[1] - 0.1 * burden(3))
    assert appraisal.reach == pytest.approx(np.abs(hinge - appraisal.centre).max())


@pytest.mark.parametrize(
    "term",
    [
        [0, constant_code(99.0), MAX],
        [2, constant_code(1e300), MUL],
        [2, constant_code(np.nan), MUL],
        [0, *[0, MUL] * 6],
    ],
    ids=["constant", "overflowing", "nan", "too long"],
)
def test_a_useless_term_can_never_win(term):
    niche = niche_for(COLUMNS[0], [])
    assert appraise(new_bench(COLUMNS), niche, np.array(term), 0, -np.inf).fitness == -np.inf


@pytest.mark.parametrize("primitives", [*([name] for name in PRIMITIVES), list(PRIMITIVES)])
def test_bred_terms_are_valid_and_mean_what_they_decode_to(primitives):
    bench = new_bench(COLUMNS)
    niche = niche_for(np.cos(COLUMNS[0]) * COLUMNS[2], [], longest=9)
    for term in evolved(niche, primitives, 200):
        tree = decode(term)
        assert len(tree) <= 9
        assert {node for node in tree if isinstance(node, str)} <= {"add", "mul", *primitives}
        evaluate_rows(bench, term, 0, ROWS)
        expected = [interpret(tree, row) for row in COLUMNS.T[:8].tolist()]
        assert bench.values[:8] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_evolution_finds_a_threshold_in_the_features_own_units(seed):
    niche = niche_for(np.maximum(COLUMNS[1], 5.0005) * 1e3, [COLUMNS[0]], price=0.1)
    best = evolved(niche, ["add", "mul", "min", "max", "less"], 1500, seed)[0]
    assert decode(best) == (1, pytest.approx(5.0005, abs=5e-5), "max")
