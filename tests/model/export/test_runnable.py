"""Python, SQL and C give the model's own labels and probabilities."""

import itertools
import random
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given

from gpcore.engine.primitives import PRIMITIVES, Primitive
from gpcore.expression.tree import OPERATIONS
from gpcore.model.export import FORMATS, export
from gpcore.model.formula import Rule, Scorer
from tests.model.export.random_models import (
    HUGE_AND_TINY,
    NAMES,
    examples,
    numbers_model,
    random_case,
    random_tree,
    seeds,
)
from tests.model.export.runners import (
    RUNNERS,
    assert_agrees,
    run_c,
    run_duckdb,
    run_duckdb_dialect,
    run_postgres,
    run_python,
    run_sqlite,
    run_sqlite_dialect,
)
from tests.reference import postfix

each_runner = pytest.mark.parametrize("run", RUNNERS)
VALUES = [0.0, -0.0, 1.0, -2.5, *HUGE_AND_TINY]
PAIRS = [{"a": a, "b": b, "c": 0.3} for a, b in itertools.product(VALUES, repeat=2)]
ORDINARY = [row for row in PAIRS if not any(0 < abs(cell) < 1e-99 for cell in row.values())]


@examples(200)
@given(seeds)
def test_python_and_sqlite_agree_on_random_models(random):
    model, rows = random_case(random)
    assert_agrees(run_python, model, rows)
    assert_agrees(random.choice([run_sqlite, run_sqlite_dialect]), model, rows)


@pytest.mark.parametrize("run", [run_duckdb, run_duckdb_dialect, run_c])
@examples(25)
@given(seeds)
def test_duckdb_and_c_agree_on_random_models(run, random):
    assert_agrees(run, *random_case(random))


@examples(40)
@given(seeds)
def test_postgres_agrees_on_random_models(random):
    """It stops at a product that is too small for a float, which takes cells like 1e-160."""
    extreme = random.random() < 0.5
    try:
        assert_agrees(run_postgres, *random_case(random, extreme=extreme))
    except subprocess.SubprocessError as error:
        if not (extreme and "underflow" in str(error)):
            raise


@each_runner
def test_a_product_of_powers_of_zero_is_zero(run):
    tree = (0, 1.5, "pow", 1, 2.5, "pow", "mul", 2, 1.2, "pow", "mul", 0, "exp", "div")
    rows = [{"a": a, "b": a, "c": a} for a in (0.0, -1.0, 2.0)]
    assert_agrees(run, numbers_model(tree), rows)


@each_runner
def test_every_primitive_agrees_on_every_pair_of_awkward_values(run):
    trees = [(*(0, 1)[: primitive.arity], name) for name, primitive in PRIMITIVES.items()]
    votes = [
        Rule(postfix(*tree), limit) for tree in trees for limit in (-1e149, 0.0, 0.5, 1.0, 1e150)
    ]
    for scale in (1.0, 1e-100):
        model = replace(numbers_model((0,), scale=scale), scorers=(Scorer(tuple(votes)),))
        assert_agrees(run, model, PAIRS)


@each_runner
def test_a_product_is_rounded_before_it_is_added(run):
    third = 1 / 3  # 3 * third - 1 is zero, but negative if fused
    model = numbers_model((0, 1, "mul", 2, "add"), sign=-1)
    assert run(model, [{"a": 3.0, "b": third, "c": -1.0}])[0] == ["no"]


@each_runner
def test_awkward_names_stay_names(run):
    tree = (0, *(node for i in range(1, len(NAMES)) for node in (i, 1e-7 * i, "mul", "add")))
    rows = [{name: -1.0 + 1e7 * (name == hot) for name in NAMES} for hot in NAMES]
    assert_agrees(run, numbers_model(tree, NAMES, threshold=5.5), rows)


@each_runner
@pytest.mark.parametrize("tree", [(2.0,), (0, 0.0, "div"), (0, 0, "less")])
def test_a_model_that_reads_no_column_still_labels_each_row(run, tree):
    assert_agrees(run, numbers_model(tree), PAIRS[:3])


@each_runner
def test_a_thousand_nodes_and_a_large_vote(run):
    generator = random.Random(1)
    arithmetic = ("add", "sub", "mul", "div", "neg")
    trees = [random_tree(generator, size, 3, arithmetic) for size in [1000] + [40] * 24]
    model = replace(numbers_model((0,)), scorers=(Scorer(tuple(map(Rule, trees))),))
    rows = [{name: generator.uniform(-2, 2) for name in "abc"} for _ in range(20)]
    assert_agrees(run, model, rows + ORDINARY[:20])


@each_runner
@pytest.mark.parametrize(("name", "depth"), [("div", 90), ("sub", 500)])
def test_deep_nesting_stays_within_each_parser(run, name, depth):
    tree = (*[0, 1] * (depth // 2), 2, *[name] * depth)
    assert_agrees(run, numbers_model(tree), PAIRS[::7])


@each_runner
def test_a_long_sum_stays_within_each_parser(run):
    assert_agrees(run, numbers_model((0, *(1, "add", 2, "sub") * 440)), PAIRS[::7])


@pytest.mark.parametrize("format", [f for f in FORMATS if f != "excel"])
@pytest.mark.parametrize("name", ["div", "max", "mul", "less"])
def test_an_export_grows_in_proportion_to_the_model(format, name):
    def length(depth):
        tree = (*[0, 1] * (depth // 2), 2, *(name, 1.5, "add") * depth)
        return len(export(numbers_model(tree, scale=0.3), format))

    assert length(40) < 2.6 * length(20)  # a square law would give 4


@each_runner
def test_a_new_primitive_needs_no_edit_in_any_export(run, monkeypatch):
    def squared_ratio(m, a, b):
        return m.where(m.abs(b) < 1e-20, 2.0, m.saturate((a / b) * (a / b)))

    monkeypatch.setitem(OPERATIONS, "squared_ratio", Primitive(2, squared_ratio))
    model = numbers_model((0, 1, "squared_ratio"), threshold=1.5)
    assert_agrees(run, model, ORDINARY)
    assert "score = squared_ratio(a, b) - 1.5" in export(model, "text")


def test_guards_that_cannot_fire_are_left_out():
    tree = (0, 1, "mul", 2, 2, "mul", 1.0, "add", "div")
    assert "    score = " in (source := export(numbers_model(tree), "python"))
    assert "1e-150" not in source
    assert "_saturate" not in source


@pytest.mark.parametrize(
    "flags", ["-Ofast", "-ffast-math", "-ffinite-math-only", "-funsafe-math-optimizations"]
)
def test_the_c_does_not_compile_with_fast_math_unless_it_is_turned_off(flags, capfd):
    model, rows = random_case(random.Random(5))
    with pytest.raises(subprocess.CalledProcessError):
        run_c(model, rows, flags=("-O2", flags))
    assert "Add -fno-fast-math" in capfd.readouterr().err
    if flags == "-ffinite-math-only":
        mended = run_c(model, rows, flags=("-O2", flags, "-fno-fast-math"))
        assert mended[0] == run_python(model, rows)[0]


def test_the_c_is_strict_c99():
    model, rows = random_case(random.Random(5))
    labels, _ = run_c(model, rows, flags=("-std=c99", "-pedantic"))
    assert labels == run_python(model, rows)[0]


@pytest.mark.parametrize("format", ["c", "sql", "excel"])
def test_a_nul_character_is_refused(format):
    with pytest.raises(ValueError, match="NUL"):
        export(replace(numbers_model((0,)), classes=("a\0b", "c")), format)


def test_a_wrong_format_or_option_is_named():
    with pytest.raises(ValueError, match=r"'rust'.*text, sympy, latex, python, sql, c, excel"):
        export(numbers_model((0,)), "rust")
    with pytest.raises(ValueError, match="table applies to the sql export"):
        export(numbers_model((0,)), "c", table="t")
