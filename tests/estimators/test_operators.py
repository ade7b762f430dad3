import pickle
from functools import partial
from itertools import permutations

import numpy as np
import pytest
from sklearn.base import clone

import gpcore
from gpcore.expression.evaluation import evaluate
from gpcore.operators import Node, lexicase
from gpcore.search import scoring
from gpcore.search.canonical import SAMPLINGS
from tests.estimators.helpers import ENDLESS, numbers, small

X, Y = numbers()
X0, X1 = Node(0), Node(1)


def fit(*data, **params):
    params = {"generations": 4, "population_size": 10, "random_state": 0} | params
    return gpcore.SubsetGPClassifier(**params).fit(*(data or (X, Y)))


def best_half(errors, count, random):
    return random.choice(np.argsort(errors.sum(axis=1))[: len(errors) // 2], count)


def wrong(outputs, y):
    return (outputs > 0) != y


def mutate(parents, toolbox, random):
    trees = [p.replace(random.integers(p.size), toolbox.grow(random, 2)) for p in parents]
    return [tree if toolbox.fits(tree) else X0 for tree in trees]


def always(tree):
    return lambda parents, toolbox, random: [tree] * len(parents)


def test_lexicase_chooses_as_often_as_going_through_every_order_of_the_rows():
    errors = np.random.default_rng(3).integers(0, 3, (7, 4))[[0, 1, 2, 3, 4, 5, 6, 1, 1]]
    chances = np.zeros(9)
    for order in permutations(range(4)):
        pool = np.arange(9)
        for row in order:
            pool = pool[errors[pool, row] == errors[pool, row].min()]
        chances[pool] += 1 / 24 / len(pool)
    chosen = lexicase(errors, 20_000, np.random.default_rng(0))
    assert np.bincount(chosen, minlength=9) / 20_000 == pytest.approx(chances, abs=0.01)
    assert set(chosen) == set(np.flatnonzero(chances))


@pytest.mark.parametrize("fit_threshold", [False, True])
@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_the_built_in_errors_are_those_of_a_plain_fitness(sampling, fit_threshold, monkeypatch):
    monkeypatch.setattr(scoring, "CHUNK_ROWS", 32)
    seen = []

    def watch(errors, count, random):
        seen.append(errors)
        return best_half(errors.astype(np.float32), count, random)

    data = X, Y, 1 + np.arange(80) % 3
    options = {"sampling": sampling, "fit_threshold": fit_threshold, "selection": watch}
    assert fit(*data, **options).model_ == fit(*data, fitness=wrong, **options).model_
    assert np.shape(seen) == (6, 10, 80 if sampling == "full" else 50)
    np.testing.assert_allclose(seen[:3], seen[3:], rtol=1e-6)


@pytest.mark.parametrize("sampling", ["dss", "full", "random", "balanced"])
def test_a_fitness_that_counts_wrong_rows_changes_nothing(sampling):
    assert fit(sampling=sampling, fitness=wrong).model_ == fit(sampling=sampling).model_


def test_the_fitness_decides_what_is_returned():
    contrary = fit(sampling="full", generations=15, fitness=lambda outputs, y: ~wrong(outputs, y))
    assert contrary.score(X, Y) < 0.5 < fit(sampling="full", generations=15).score(X, Y)


def test_errors_may_be_infinite():
    assert fit(sampling="full", fitness=lambda outputs, y: abs(outputs) + np.inf).n_nodes_ > 0


def test_a_tournament_by_name_has_seven_entrants_unless_told():
    assert fit(selection="tournament").model_ == fit(tournament_size=7).model_
    assert fit(selection="tournament", tournament_size=2).model_ == fit(tournament_size=2).model_


def test_without_variation_the_children_are_the_chosen_parents():
    seen = []

    def reverse(errors, count, random):
        seen.append(errors)
        return np.arange(count)[::-1]

    fit(sampling="full", selection=reverse, crossover_rate=0, mutation_rate=0)
    assert np.array_equal(seen[1], seen[0][::-1])
    assert not np.array_equal(seen[1], seen[0])


def test_a_variation_sees_the_trees_that_were_scored_and_its_own_are_scored():
    outputs, populations = [], []

    def keep(values, y):
        outputs.append(values)
        return wrong(values, y)

    def shift(parents, toolbox, random):
        populations.append(parents)
        return [Node("add", tree, Node(random.normal())) for tree in parents]

    def value(node):
        operands = [value(child) for child in node.children]
        if node.symbol == "lean":
            return operands[0] - 0.5 * operands[1]
        return sum(operands) if operands else evaluate(node, X)

    options = {"sampling": "full", "primitives": ["add", "lean(a, b) = a - 0.5*b"]}
    fit(selection=lambda e, count, r: range(count), fitness=keep, variation=shift, **options)
    assert len(populations) == 3
    for trees, scored in zip(populations, outputs, strict=False):
        np.testing.assert_array_equal([value(tree) for tree in trees], scored)


@pytest.mark.parametrize("sampling", ["full", "cycling", "dss"])
def test_any_operator_may_ask_for_the_trees_their_outputs_the_rows_and_the_generation(sampling):
    seen = []

    def note(role, trees, outputs, X, y, generation):
        assert np.array_equal(outputs, gpcore.operators.evaluate(trees, X))
        assert X.shape == (80 if sampling == "full" else 50, 4) == (len(y), 4)
        seen.append(f"{role}{generation}")

    def fitness(outputs, y, *, trees, X, generation):
        note("f", trees, outputs, X, y, generation)
        return wrong(outputs, y)

    def selection(errors, count, random, trees, outputs, X, y, generation=None):
        note("s", trees, outputs, X, y, generation)
        assert np.array_equal(errors, wrong(outputs, y))
        return best_half(errors, count, random)

    def variation(parents, toolbox, random, *, trees, outputs, X, y, generation):
        note("v", trees, outputs, X, y, generation)
        assert np.array_equal(outputs, toolbox.evaluate(parents, X))
        return mutate(parents, toolbox, random)

    options = {
        "sampling": sampling,
        "generations": 3,
        "primitives": ["add", "lean(a, b) = a - b/2"],
    }
    fit(fitness=fitness, selection=selection, variation=variation, **options)
    fit(variation=variation, **options)
    assert " ".join(seen) == "f0 s0 v0 f1 s1 v1 f2 v0 v1"


def test_a_parameter_that_has_a_value_of_its_own_keeps_it():
    def fitness(outputs, y, X="mine", *, trees):
        assert X == trees == "mine"
        return wrong(outputs, y)

    assert fit(fitness=partial(fitness, trees="mine")).model_ == fit().model_


def test_a_tree_with_a_constant_reaches_the_model():
    tree = Node("add", X0, Node("mul", Node(0.5), X1))
    model = fit(variation=always(tree), record_history=True)
    assert model.model_.scorers[0].rules[0].tree == tree
    assert model.history_["n_nodes"].tolist()[1:] == [5, 5, 5]


def test_nodes_are_easy_to_read_and_build():
    tree = Node("add", Node("sin", Node(np.int64(0))), Node(np.float32(1)))
    assert (repr(tree), tree.size, tree.depth) == ("add(sin(x0), 1.0)", 4, 2)
    assert list(map(repr, tree.subtrees()[1:])) == ["sin(x0)", "x0", "1.0"]
    assert [repr(tree.replace(position, X1)) for position in range(4)] == [
        *("x1", "add(x1, 1.0)", "add(sin(x1), 1.0)", "add(sin(x0), x1)")
    ]
    assert len({tree, pickle.loads(pickle.dumps(tree)), tree.replace(3, X1)}) == 2
    with pytest.raises(AttributeError):
        tree.symbol = "sub"


def test_operators_by_function_or_path_clone_pickle_and_save(tmp_path):
    functions = {"selection": best_half, "fitness": wrong, "variation": mutate}
    paths = {role: f"{__name__}.{function.__name__}" for role, function in functions.items()}
    data = numbers(classes=3)
    model, named = fit(*data, **functions), fit(*data, n_jobs=2, **paths)
    assert model.model_ == named.model_ == clone(model).fit(*data).model_
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    for estimator, kept in (model, None), (named, paths["fitness"]):
        estimator.save(tmp_path / "model.json")
        loaded = gpcore.load(tmp_path / "model.json")
        assert (loaded.predict(X).tolist(), loaded.fitness) == (model.predict(X).tolist(), kept)


def nested(name, depth, operands=1):
    return Node(name, *[nested(name, depth - 1, operands)] * operands) if depth else X0


@pytest.mark.parametrize(
    ("role", "operator", "message"),
    [
        ("selection", "lexicas", "Unknown selection 'lexicas'. It takes 'tournament', 'lexicase'"),
        ("selection", "absent.pick", "Cannot import the selection .*No module named 'absent'"),
        ("fitness", "math.pi", "'math.pi' is a float"),
        ("fitness", 3, "'fitness' parameter"),
        ("selection", wrong, "selection operator wrong raised TypeError: .*2 positional"),
        ("selection", lambda e, n, r, *, sizes: 0, "needs 'sizes'.* by name for trees, outputs, X"),
        ("selection", lambda e, n, r: e.sort(), "read-only. Its input must not be changed"),
        ("selection", lambda e, n, r: None, "returned None, but must return the parents' indices"),
        ("selection", lambda e, n, r: [0], r"shape \(1,\), but .* \(10,\)"),
        ("selection", lambda e, n, r: np.zeros(n), "returned float64"),
        ("selection", lambda e, n, r: [[0], 1], r"returned \[\[0\], 1\]"),
        ("selection", lambda e, n, r: [-1] * n, "index -1, but the trees are 0 to 9"),
        ("selection", lambda e, n, r: [n] * n, "index 10, but"),
        ("selection", lambda e, n, r: lexicase(e * np.nan, n, r), "NaN"),
        ("fitness", lambda o, y: o.sum(axis=1), r"shape \(10,\), but .* \(10, 50\)"),
        ("fitness", lambda o, y: o.astype(complex), "returned complex128"),
        ("fitness", lambda o, y: o * np.nan, "returned nan for an output of"),
        ("fitness", lambda o, y: -abs(o) - np.inf, "returned -inf"),
        ("fitness", lambda o, y: -abs(o), "roulette wheel needs zero or more"),
        ("fitness", lambda o, y: y.fill(0), "read-only"),
        ("variation", lambda p, t, r: p[1:], "returned 9 items, but must return a list of 10"),
        ("variation", lambda p, t, r: p.clear(), "returned None"),
        ("variation", lambda p, t, r: Node("sin", 0), "raised TypeError: A child must be a Node"),
        ("variation", always("x0"), "a str among its trees"),
        ("variation", always(Node("tan", X0)), "'tan', but the primitives are add"),
        ("variation", always(Node("add", X0)), r"'add' with 1 operand\(s\), not 2"),
        (
            "variation",
            lambda p, t, r: Node(0, X0),
            "raised TypeError: Only a primitive has children",
        ),
        ("variation", always(Node(4)), "feature 4, but the features are 0 to 3"),
        ("variation", always(Node(-1)), "feature -1"),
        ("variation", always(Node(np.nan)), "the constant nan"),
        ("variation", always(nested("sin", 18)), "depth 18, where the limits are 1,000 and 17"),
        ("variation", always(nested("add", 17, 2)), "262,143 nodes"),
        ("variation", always(nested("cube", 7)), "4,373 nodes"),
    ],
)
def test_a_faulty_operator_is_named_with_its_fault(role, operator, message):
    with pytest.raises(ValueError, match=message):
        fit(primitives=["add", "sin", "cube(a) = a*a*a"], **{role: operator})


def test_a_matrix_of_errors_that_would_not_fit_is_refused():
    with pytest.raises(ValueError, match="100,010,000 errors, and the limit is 100,000,000"):
        fit(*numbers(10_001), sampling="full", selection="lexicase", population_size=10_000)


@pytest.mark.parametrize("name", ENDLESS)
def test_rates_change_the_search_and_without_either_no_new_tree_appears(name):
    def fitted(crossover_rate, mutation_rate, **params):
        rates = {"crossover_rate": crossover_rate, "mutation_rate": mutation_rate}
        return small(name, record_history=True, **rates, **params).fit(X, Y)

    models = [fitted(*rates) for rates in [(0, 0), (1, 0), (0, 1), (1, 1)]]
    assert len({tuple(model.history_["mean_nodes"]) for model in models}) == 4
    if name == "VicinalGPClassifier":
        assert models[0].model_ == fitted(0, 0, max_evaluations=30).model_
