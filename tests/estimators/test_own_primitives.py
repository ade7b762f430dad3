import numpy as np
import pytest

import gpcore
from gpcore.engine.primitives import PRIMITIVES
from gpcore.engine.variation import write_out
from gpcore.expression.definitions import read_primitives, written_out
from gpcore.expression.evaluation import evaluate
from gpcore.expression.tree import OPERATIONS, from_postfix
from gpcore.search.generational import Bench, Breeder, GenerationalSettings, rules_of
from tests.estimators.helpers import ENDLESS, numbers, small

OWN = (
    "softplus(a) = log(1 + exp(a))",
    "choose(c, a, b) = (c > 0)*a + (c <= 0)*b",
    "swish(x) = x * softplus(x) - 0.5",
    "same(a) = a",
    "aq",
)


def test_definitions_mean_what_they_say():
    names, definitions = read_primitives(["add", *OWN])
    assert names == ("add", "softplus", "choose", "swish", "same", "aq")
    a, b, c = (rows := np.random.default_rng(0).normal(size=(20, 3))).T
    for tree, expected in [
        ((2, 0, "same", 1, "choose"), np.where(c > 0, a, b)),
        ((0, 1, "add", "swish"), (a + b) * np.logaddexp(0, a + b) - 0.5),
        ((1, 1.0, "aq"), b / 2**0.5),
    ]:
        assert evaluate(
            written_out(from_postfix(tree, OPERATIONS | definitions), definitions), rows
        ) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (["f(a)"], "Unknown primitive 'f.a.'.*or define one"),
        ([np.tanh], "Unknown primitive <ufunc"),
        (["f = a"], "a name, its operands and an expression"),
        (["f() = 1"], "one or more operands"),
        (["f(a, a) = a"], "a name of its own"),
        (["f(a, b) = a"], "does not use its operand b"),
        (["f(a) = a + b"], "'b' is not among its operands"),
        (["f(a) = f(a)"], "cannot hold 'f.a.'"),
        (["f(a) = a +"], "not an expression"),
        (["f(a) = a is missing"], "compared only with"),
        (["f(a) = __import__('os').getcwd()"], "cannot hold"),
        (["f(a) = aq(a)"], "aq takes 2 operand"),
        (["log(a) = a"], "log is built in"),
        (["f(a) = a", "f(a) = -a"], "f is among the primitives already"),
        (["f(a,b,c,d,e,g,h,i,j) = a"], "9 operands, and the limit is 8"),
        (["f(a) = a*a*a*a", "g(a) = f(f(f(f(a))))"], "511 nodes, and the limit is 500"),
        (["f(a) = a*a*a*a", f"g(a) = {'f(' * 50}a{')' * 50}"], "over 10,000 nodes"),
        ([f"f{n}(a) = a + {n}" for n in range(65)], "65 definitions, and the limit is 64"),
    ],
)
def test_a_bad_definition_is_refused_with_its_fault(entries, message):
    with pytest.raises(ValueError, match=message):
        gpcore.SubsetGPClassifier(primitives=["add", *entries]).fit(*numbers())


@pytest.mark.parametrize("max_nodes", [2, 9, 40, 1000])
def test_bred_trees_fit_once_written_out_and_evaluate_as_their_rules(max_nodes):
    settings = GenerationalSettings(primitives=("sub", *OWN), max_nodes=max_nodes)
    language, rows = settings.language(3), np.random.default_rng(0).normal(size=(10, 3))
    breeder, bench = Breeder(settings, language, 0), Bench(language)
    bench.set_rows(rows)
    learners = breeder.first_generation()
    for _ in range(4):
        trees = [rule.tree for rule in rules_of(learners, language)]
        assert max_nodes / 2 <= max(tree.size for tree in trees) <= max_nodes
        plain, _ = language.for_evaluator(learners.trees)
        assert plain.sizes.tolist() == [tree.size for tree in trees]
        close = np.isclose(bench.outputs(learners), [evaluate(tree, rows) for tree in trees])
        assert close.mean() > 0.995  # a comparison may turn on the last bit of a logarithm
        learners = breeder.children_of(learners, np.zeros(50))


def test_writing_out_stops_at_the_limit():
    language = GenerationalSettings(primitives=("cube(a) = a*a*a",), max_nodes=17).language(1)
    for cubes, expected in enumerate([1, 5, 17, 18, 18]):
        tree = np.array(language.encode([0, *["cube"] * cubes]), np.int32)
        assert write_out(language.grammar, tree) == expected


@pytest.mark.parametrize("name", ENDLESS)
def test_a_search_finds_what_only_the_definition_can_say(name, tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.abs(X[:, 0] - 0.25) < 0.6
    primitives = ["add", "bump(a) = 0.6 - abs(a - 0.25)"]
    model = small(name, primitives=primitives, max_nodes=30, record_history=True).fit(X, y)
    assert model.score(X, y) > 0.97
    rules = model.model_.scorers[0].rules
    assert all(rule.n_nodes <= 30 for rule in rules)
    assert {n for rule in rules for n in rule.tree.operations} <= set(PRIMITIVES)
    assert list(model.staged_predict(X))[-1].tolist() == model.predict(X).tolist()
    model.save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    assert "bump" not in loaded.export("python")
