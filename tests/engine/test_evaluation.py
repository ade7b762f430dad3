from fractions import Fraction

import numba
import numpy as np
import pytest

from gpcore.engine.evaluation import evaluate_each, new_columns, new_evaluator, to_columns
from gpcore.engine.lane_maths import SHORTCUTS
from gpcore.engine.lanes import Lanes
from gpcore.engine.machine import block_map
from gpcore.engine.primitives import LARGEST, PRIMITIVES
from gpcore.expression.evaluation import evaluate, evaluate_all
from tests import reference
from tests.reference import postfix

CONSTANTS = np.array([0.0, 0.01, 0.5, 0.99])


def vector_outputs(trees, features, dtype):
    forest = reference.plant(trees, features.shape[1], CONSTANTS)
    evaluator = new_evaluator(to_columns(features, dtype), CONSTANTS, forest.sizes.max())
    outputs = new_columns(len(trees), len(features), dtype)
    evaluate_each(evaluator, forest, 0, len(features), outputs)
    return outputs[:, : len(features)]


def awkward_rows(rng, n_rows, extremes):
    rows = rng.normal(size=(n_rows, 4))
    special = rng.random(rows.shape) < 0.3
    rows[special] = rng.choice([0.0, 1.0, -1.0, *extremes], special.sum())
    return rows


def test_the_reference_covers_every_primitive():
    assert {*reference.UNARY, *reference.BINARY} == set(PRIMITIVES)


@pytest.mark.parametrize("n_rows", [1, 64, 330])
@pytest.mark.parametrize(("dtype", "extremes"), [(np.float32, []), (np.float64, [1e100, -1e-100])])
def test_vectors_equal_the_row_at_a_time_interpreter_bit_for_bit(dtype, extremes, n_rows):
    rng = np.random.default_rng(n_rows)
    rows = awkward_rows(rng, n_rows, extremes)
    trees = [reference.random_tree(rng, reference.EXACT, 4, CONSTANTS, 6) for _ in range(60)]
    expected = [[reference.interpret(tree, row, dtype) for row in rows.tolist()] for tree in trees]
    np.testing.assert_array_equal(vector_outputs(trees, rows, dtype), expected)


def test_a_model_tree_equals_the_interpreter_and_never_overflows():
    rng = np.random.default_rng(0)
    rows = awkward_rows(rng, 50, [1e150, -1e150, 1e-150, 1e-200, 7e8, 800.0])
    for _ in range(200):
        tree = reference.random_tree(rng, list(PRIMITIVES), 4, CONSTANTS, 6)
        outputs = evaluate(postfix(*tree), rows)
        assert outputs.tolist() == [reference.interpret(tree, row) for row in rows.tolist()]
        assert np.abs(outputs).max() <= len(tree) * LARGEST


@pytest.mark.parametrize("most_subtrees", [5, 40, 10_000])
def test_trees_that_share_subtrees_have_their_own_values(most_subtrees, monkeypatch):
    monkeypatch.setattr("gpcore.expression.evaluation.MAX_SHARED_CELLS", 20 * most_subtrees)
    rng = np.random.default_rng(0)
    rows, trees = awkward_rows(rng, 20, [1e150]), [(0,), (0.0,), (1, 1, "add"), (1, 1.0, "add")]
    for _ in range(60):
        relative = trees[rng.integers(len(trees))]
        new = reference.random_tree(rng, list(PRIMITIVES), 4, CONSTANTS, 2)
        trees += [(*relative, *new, str(rng.choice(list(reference.BINARY)))), relative]
    expected = [[reference.interpret(tree, row) for row in rows.tolist()] for tree in trees]
    outputs = evaluate_all([postfix(*tree) for tree in trees], rows)
    assert [output.tolist() for output in outputs] == expected


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["sin", "cos"])
def test_sine_and_cosine_keep_their_error_bound_for_any_argument(name, dtype):
    rng = np.random.default_rng(1)
    near_roots = rng.integers(0, 6e7, 20_000) * (np.pi / 2)
    sizes = np.concatenate([10 ** rng.uniform(-12, 9, 100_000), near_roots, [1e8, 1e30]])
    angles = (sizes * rng.choice([-1, 1], len(sizes))).astype(dtype).astype(float)[:, None]
    (outputs,) = vector_outputs([(0, name)], angles, dtype)
    assert np.abs(outputs - evaluate(postfix(0, name), angles)).max() <= 2 * np.finfo(dtype).eps


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_large_angle_changes_no_other_row(name):
    angles = np.random.default_rng(0).uniform(-6e4, 6e4, (500, 1))
    (alone,) = vector_outputs([(0, name)], angles, np.float32)
    angles[::4] = 1e7
    (beside,) = vector_outputs([(0, name)], angles, np.float32)
    assert (alone == beside)[np.arange(500) % 4 > 0].all()


@pytest.mark.parametrize("name", SHORTCUTS)
@pytest.mark.parametrize("odd", [0.0, 88.5, -87.9, -65535.0, 65536.0, -3e6, 1e8, -np.inf, np.nan])
def test_a_whole_strip_gives_the_bits_of_its_blocks(name, odd):
    values = np.random.default_rng(0).uniform(-100, 100, (256, 1))
    for row in 0, 100, 255:
        rows = values.copy()
        rows[row] = odd
        trees = [(0, name), (0, "neg", name)]
        blocks = [vector_outputs(trees, block, np.float32) for block in np.split(rows, 4)]
        assert vector_outputs(trees, rows, np.float32).tobytes() == np.hstack(blocks).tobytes()


@pytest.mark.parametrize("is_native", [True, False])
def test_multiply_add_rounds_once_with_or_without_the_instruction(is_native, monkeypatch):
    monkeypatch.setattr("gpcore.engine.lanes._has_fma", lambda: is_native)
    mapped = block_map(Lanes.multiply_add)
    apply = numba.njit(lambda source, target, scalars: mapped(source, target, 0, scalars))
    # Some products are so near half a unit of the addend that rounding twice would see a tie.
    values = np.float32([sign * (1 + k * 2.0**-23) for k in range(-16, 16) for sign in (1, -1)])
    results, factor = np.empty_like(values), np.float32(2.0**-24 * (1 - 2.0**-23))
    for addend in np.float32([1 + 2.0**-23, -1 - 2.0**-22, 1.5]):
        apply(values, results, (factor, addend))
        exact = [
            Fraction(float(v)) * Fraction(float(factor)) + Fraction(float(addend)) for v in values
        ]
        assert results.tolist() == [round(value * 2**23) / 2**23 for value in exact]


@pytest.mark.parametrize(("dtype", "reach"), [(np.float32, 87), (np.float64, 400)])
def test_exp_keeps_its_error_bound(dtype, reach):
    powers = np.random.default_rng(2).uniform(-reach, reach, (100_000, 1)).astype(dtype)
    (outputs,) = vector_outputs([(0, "exp")], powers, dtype)
    exact = evaluate(postfix(0, "exp"), powers.astype(float))
    assert np.abs(outputs / exact - 1).max() <= 2 * np.finfo(dtype).eps


@pytest.mark.parametrize(("dtype", "decades"), [(np.float32, 37), (np.float64, 160)])
def test_log_keeps_its_error_bound(dtype, decades):
    rng = np.random.default_rng(3)
    sizes = [10 ** rng.uniform(-decades, decades, 50_000), rng.uniform(0.5, 2, 50_000), [1, 0, -3]]
    values = np.concatenate(sizes).astype(dtype)[:, None]
    (outputs,) = vector_outputs([(0, "log")], values, dtype)
    exact = evaluate(postfix(0, "log"), values.astype(float))
    assert (np.abs(outputs - exact) <= 2 * np.finfo(dtype).eps * np.abs(exact)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_power_is_usual_above_zero_and_takes_any_other_base_for_zero(dtype):
    pairs = np.array([[2, 10], [9, 0.5], [4, -1.5], [7, 0], [0, 0], [0, 0.5], [-2, 3]])
    (outputs,) = vector_outputs([(0, 1, "pow")], pairs, dtype)
    assert outputs == pytest.approx([1024, 3, 0.125, 1, 1, 0, 0], rel=1e-6, abs=1e-70)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_functions_are_exact_at_zero(dtype):
    trees = [(0, "sin"), (0, "cos"), (0, "exp"), (0, "sqrt"), (0, 0, "div")]
    assert vector_outputs(trees, np.zeros((1, 1)), dtype).ravel().tolist() == [0, 1, 1, 0, 1]


def test_exp_overflows_in_float32_and_saturates_in_float64():
    powers = np.array([[1e30], [-1e30]])
    assert vector_outputs([(0, "exp")], powers, np.float32).tolist() == [[np.inf, 0]]
    undefined = vector_outputs([(0, "exp"), (0, "neg", "exp")], np.array([[np.nan]]), np.float32)
    assert undefined.tolist() == [[np.inf], [np.inf]]  # CPUs differ in the sign that they give NaN
    (outputs,) = vector_outputs([(0, "exp")], powers, np.float64)
    assert outputs == pytest.approx(np.exp([345, -345]), rel=1e-15, abs=0)
