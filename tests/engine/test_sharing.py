import numpy as np
import pytest

from gpcore.engine.evaluation import new_columns, new_evaluator, to_columns
from gpcore.engine.sharing import load_forest, new_graph, run_forest
from tests import reference


def shared_outputs(trees, rows):
    n_nodes = sum(map(len, trees))
    evaluator = new_evaluator(to_columns(rows, np.float64), np.empty(0), n_nodes)
    graph, outputs = new_graph(len(trees), n_nodes), new_columns(len(trees), len(rows), np.float64)
    load_forest(evaluator, graph, reference.plant(trees, rows.shape[1]))
    run_forest(evaluator, graph.roots, 0, len(rows), outputs)
    return outputs[:, : len(rows)], evaluator.length[0]


@pytest.mark.parametrize("seed", range(20))
def test_merged_trees_equal_the_interpreter(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(40, 2)).round(1)
    trees = [reference.random_tree(rng, reference.EXACT, 2, [], depth) for depth in range(4)]
    for _ in range(seed):  # relatives share subtrees, as in an evolved population
        first, second = (trees[index] for index in rng.integers(len(trees), size=2))
        trees += [(*first, *second, str(rng.choice(["sub", "div"]))), (*first, "neg"), second]
    expected = [[reference.interpret(tree, row) for row in rows.tolist()] for tree in trees]
    np.testing.assert_array_equal(shared_outputs(trees, rows)[0], expected)


def test_copies_of_a_tree_cost_nothing():
    tree, rows = (0, 1, "add", 1, 0, "div", "mul"), np.ones((3, 2))
    assert shared_outputs([tree] * 30, rows)[1] == shared_outputs([tree], rows)[1]
