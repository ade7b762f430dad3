"""`SearchClassifier`, and the parts that a user's search is built from."""

import pickle
from collections import Counter
from itertools import count

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.base import clone

import gpcore
from gpcore.expression import evaluation
from gpcore.operators import Node, Toolbox, crossover, evaluate, mutate
from gpcore.search.generational import Breeder, GenerationalSettings
from tests import reference
from tests.estimators.helpers import customers, numbers

X, Y = numbers()
X0, X1 = Node(0), Node(1)


def fit(search, *data, **params):
    return gpcore.SearchClassifier(search, random_state=0, **params).fit(*(data or (X, Y)))


def giving(result):
    return lambda X, y, toolbox, random: result


def random_search(X, y, toolbox, random, generations=5):
    best = []
    for _ in range(generations):
        trees = best + [tree - random.normal() for tree in toolbox.ramped(random, 100)]
        best = [trees[((toolbox.evaluate(trees, X) > 0) != y).sum(axis=1).argmin()]]
        yield best[0]


@pytest.mark.parametrize("n_rows", [0, 1, 33, 1000])
def test_evaluate_gives_what_a_model_gives(n_rows):
    random = np.random.default_rng(0)
    rows = random.normal(size=(n_rows, 4))
    symbols = (reference.random_tree(random, reference.EXACT, 4, [0.5, 2.0], 4) for _ in range(30))
    trees = [X1, Node(1.0), *(reference.postfix(*own) for own in symbols)]
    assert np.array_equal(evaluate(trees, rows), [*evaluation.evaluate_all(trees, rows)])
    assert evaluate([], rows).shape == (0, n_rows)


def test_a_toolbox_evaluates_definitions_and_counts_its_work():
    toolbox = Toolbox(4, ["lean(a, b) = a - 0.5*b"])
    outputs = toolbox.evaluate([Node("lean", X0, X1), Node("aq", X0, X1)], X.tolist())
    np.testing.assert_allclose(outputs, [X[:, 0] - X[:, 1] / 2, X[:, 0] / np.hypot(1, X[:, 1])])
    assert (toolbox.n_evaluations, toolbox.rows_evaluated) == (2, 160)


def doubled(tree, times):
    return doubled(tree + tree, times - 1) if times else tree


@pytest.mark.parametrize(
    ("trees", "rows", "message"),
    [
        ([Node(4)], X, "feature 4, but the features are 0 to 3"),
        ([Node("tan", X0)], X, "'tan', but the primitives are"),
        ([Node("add", Node("neg", X0, X1))], X, r"'add' with 1 operand\(s\)"),
        (["x0"], X, "a str among its trees"),
        ([doubled(X0, 40)], X, "where the limit is 10,000"),
        ([X0], X[0], r"rows x features, not float64 of shape \(4,\)"),
        ([X0], [["a"]], "needs numbers"),
        ([X0], [[1, 2], [np.nan, 3]], "feature 0 of row 1 is nan"),
    ],
)
def test_evaluate_refuses_what_no_kernel_may_be_given(trees, rows, message):
    with pytest.raises(ValueError, match=message):
        evaluate(trees, rows)


@pytest.mark.parametrize("rate", [0, 1], ids=["mutation", "crossover"])
def test_variation_on_nodes_has_the_chances_of_the_kernels(rate):
    rates = {"crossover_rate": rate, "mutation_rate": 1 - rate}
    settings = GenerationalSettings(
        population_size=4000, primitives=("add", "sin"), max_nodes=9, **rates
    )
    language, toolbox = settings.language(2), Toolbox(2, settings.primitives, 9)
    breeder, random = Breeder(settings, language, 0), np.random.default_rng(0)
    parent, first = Node("sin", X0 + Node("sin", X1)) + X0, breeder.first_generation().take([0])
    first = first._replace(codes=np.int32([language.encode(parent.postfix)]), sizes=np.array([7]))
    bred = breeder.children_of(first, np.zeros(1))
    theirs = Counter(language.tree(codes[:size]) for codes, size in zip(*bred.trees, strict=True))
    ours = Counter(
        crossover(parent, parent, toolbox, random)[index % 2]
        if rate
        else mutate(parent, toolbox, random)
        for index in range(4000)
    )
    assert max(tree.size for tree in ours) == 9
    assert all(
        abs(ours[tree] - theirs[tree]) < 4 * (ours[tree] + theirs[tree]) ** 0.5
        for tree in ours | theirs
    )


def test_a_first_population_is_ramped_within_the_limits():
    random = np.random.default_rng(0)
    assert [tree.depth for tree in Toolbox(3).ramped(random, 10)[1::2]] == [2, 3, 4, 5, 6]
    assert max(tree.size for tree in Toolbox(3, ["add"], max_nodes=8).ramped(random, 20)) == 7


def test_one_tree_predicts_by_its_sign_on_a_table_as_the_others_read_it(tmp_path):
    table, labels = customers()
    model = fit(f"{__name__}.random_search", table, labels, options={"generations": 8})
    assert model.score(table, labels) == 1 - model.front_["risk"][0] > 0.9
    assert (model.n_evaluations_, model.rows_evaluated_) == (807, 807 * 120)
    assert "plan" in model.export("text")
    assert clone(model).fit(table, labels).model_ == model.model_
    model.save(tmp_path / "model.json")
    for copy in gpcore.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(copy.predict_proba(table), model.predict_proba(table))
        assert copy.get_params() == model.get_params()


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_give_their_softmax_in_the_model_and_its_export(n_classes, tmp_path):
    scores = [2 * X0 - (X1 - 1), X0 * X1 * 3 - X0, Node(0.25)][:n_classes]
    model = fit(giving(scores), *numbers(classes=n_classes))
    expected = softmax(evaluate(scores, X).T, axis=1)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    assert not hasattr(model, "n_evaluations_")
    model.save(tmp_path / "model.json")
    assert np.array_equal(gpcore.load(tmp_path / "model.json").predict(X), expected.argmax(axis=1))
    for format in "text", "latex", "sympy", "python", "sql", "c", "excel":
        assert "0" in model.export(format)
    assert len(model.terms_) == {2: 4, 3: 7}[n_classes]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_generator_has_a_history(n_classes):
    data = numbers(classes=n_classes)
    model = fit(random_search, *data, one_vs_rest=True, record_history=True)
    assert model.history_["evaluations"].tolist()[:5] == [100, 201, 302, 403, 504]
    assert np.array_equal([*model.staged_predict(X)][-1], model.predict(X))
    assert model.score(*data) > 1.5 / n_classes


def test_a_time_limit_stops_a_generator_and_what_it_returns_counts():
    def ending(X, y, toolbox, random):
        yield X1
        return X0

    assert fit(lambda *_: (X0 for _ in count()), max_time=0.01).n_nodes_ == 1
    assert fit(ending).model_ == fit(giving(X0)).model_


def test_weights_reach_a_search_that_asks_and_stop_one_that_does_not():
    def heaviest(X, y, toolbox, random, *, weights):
        return Node(int(weights.argmax()))

    weights = 1 + np.eye(80)[1]
    assert fit(heaviest, X, Y, weights).model_.scorers[0].rules[0].tree == X1
    with pytest.raises(ValueError, match="unequal weights, which the search <lambda> would ignore"):
        fit(giving(X0), X, Y, weights)


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (None, "'search' parameter"),
        (giving(None), "returned None, but must return a tree, or one for each of the 3 classes"),
        (giving(X0), "one tree, but there are 3 classes"),
        (giving([X0, X1]), "returned 2 items"),
        (giving([X0, X1, "x2"]), "a str among its trees"),
        (giving([X0, X1, X0 * np.nan]), "the constant nan"),
        (giving([X0, X1, Node(9)]), "feature 9"),
        (lambda *_: (tree for tree in ()), "a generator that yielded nothing"),
        (lambda *_: (1 / 0 for _ in [0]), "search operator <lambda> raised ZeroDivisionError"),
    ],
)
def test_a_faulty_search_is_named_with_its_fault(search, message):
    with pytest.raises(ValueError, match=message):
        fit(search, *numbers(classes=3))
