import numpy as np
import pytest

from gpcore.engine.evaluation import new_columns, new_evaluator, to_columns
from gpcore.engine.machine import OPCODE, PUSH, SPILL
from gpcore.engine.parts import drop_zeros, new_parts
from gpcore.engine.sharing import NO_WEIGHTS, load_forest, new_graph, run_forest, tally_forest
from gpcore.engine.trees import new_forest
from tests import reference


def loaded(forest, rows, weights=NO_WEIGHTS):
    n_trees, n_nodes = len(forest.sizes), forest.sizes.sum()
    evaluator = new_evaluator(to_columns(rows, np.float64), np.empty(0), n_nodes + n_trees)
    graph = new_graph(n_trees, n_nodes)
    load_forest(evaluator, graph, forest, weights)
    return evaluator, graph


def shared_outputs(forest, rows):
    outputs = new_columns(len(forest.sizes), len(rows), np.float64)
    run_forest(*loaded(forest, rows), 0, len(rows), outputs)
    return outputs[:, : len(rows)]


def without_zeros(forest, is_zero):
    shorter = new_forest(*forest.codes.shape)
    drop_zeros(forest, is_zero, shorter, np.empty(forest.sizes.max(), np.int64))
    return shorter


def relatives(rng, count):
    """Trees that share subtrees, as in an evolved population."""
    trees = [reference.random_tree(rng, reference.EXACT, 3, [], depth) for depth in range(4)]
    for _ in range(count):
        first, second = (trees[index] for index in rng.integers(len(trees), size=2))
        joined = (*first, *second, str(rng.choice(["add", "sub", "mul", "div"])))
        trees += [joined, (*first, "neg"), second]
    return trees


def interpreted(trees, rows):
    return np.array([[reference.interpret(tree, row) for row in rows.tolist()] for tree in trees])


@pytest.mark.parametrize("seed", range(20))
def test_merged_trees_have_the_values_and_tallies_of_the_interpreter(seed):
    rng = np.random.default_rng(seed)
    rows, trees = rng.normal(size=(70, 3)).round(1), relatives(rng, seed)
    forest, expected = reference.plant(trees, 3), interpreted(trees, rows)
    np.testing.assert_array_equal(shared_outputs(forest, rows), expected)

    weights, totals = rng.integers(-(2**55), 2**55, 70), np.zeros(len(trees), np.int64)
    column = to_columns(weights[:, None], np.int64)[0]
    tally_forest(*loaded(forest, rows, column), 0, 70, totals)
    assert totals.tolist() == ((expected > 0) @ weights).tolist()


def test_copies_of_a_tree_cost_nothing():
    tree, rows = (0, 1, "add", 1, 0, "div", "mul"), np.ones((3, 2))
    one, many = (loaded(reference.plant([tree] * n, 2), rows)[0].length[0] for n in (1, 30))
    assert one == many


def test_a_block_is_used_again_once_its_value_has_been_read():
    tree = (0,) + (1, "add", 0, 1, "sub", "neg", "sqrt", "mul", "sin", 1, "cos", "div") * 20
    tree += sum(((0, *["neg"] * depth, "add") for depth in range(1, 20)), ())
    evaluator, _ = loaded(reference.plant([tree], 2), np.ones((3, 2)))
    program = evaluator.program[: evaluator.length[0]]
    spills = program[program[:, OPCODE] == PUSH, SPILL]
    assert len(set(spills)) < 8 < 30 < len(spills)


@pytest.mark.parametrize("seed", range(12))
def test_trees_without_their_zeros_keep_their_values(seed):
    rng = np.random.default_rng(seed)
    is_zero = np.array([seed % 2, seed % 3 == 0, True], bool)
    rows, trees = rng.normal(size=(5, 3)).round(1) * ~is_zero, relatives(rng, 15)
    shorter = without_zeros(reference.plant(trees, 3), is_zero)
    np.testing.assert_array_equal(shared_outputs(shorter, rows), interpreted(trees, rows))


def test_a_zero_takes_its_partner_with_it():
    tree = (0, "exp", 1, "sin", "sqrt", "mul", 0, "cos", "add", 2, "sub", 0, "exp", 2, "div", "sub")
    codes, sizes = without_zeros(reference.plant([tree], 3), np.array([False, True, True]))
    expected = reference.plant([(0, "cos", 2, 2, "div", "sub")], 3).codes[0]
    assert codes[0, : sizes[0]].tolist() == expected.tolist()


def test_rows_are_parted_by_their_zeros_into_whole_strips(monkeypatch):
    monkeypatch.setattr("gpcore.engine.parts.LEAST_ROWS", 64)
    rows = np.repeat([[1, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1]], [5, 330, 130, 70], axis=0)
    parts = new_parts(rows, np.arange(535), 1)
    assert parts.bounds.tolist() == [[0, 320], [320, 448], [448, 535]]
    assert parts.is_zero.tolist() == [[1, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert sorted(parts.weights[:535]) == [*range(535)]
    assert (rows[parts.weights[:535]] == parts.columns[:, :535].T).all()
