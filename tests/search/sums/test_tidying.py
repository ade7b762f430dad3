from dataclasses import replace

import numpy as np
import pytest

from gpcore.engine.primitives import PRIMITIVES
from gpcore.expression.evaluation import evaluate
from gpcore.expression.parser import parse
from gpcore.model.formula import Sum, Term
from gpcore.search.sums.tidying import Tidier
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of, settings_for

RANDOM = np.random.default_rng(0)
# `b` has two decimals, and `f` is 0 or 1.
ROWS = RANDOM.uniform([1, 0, 100, 0], [9, 2, 300, 1], (2000, 4))
ROWS[:, 1], ROWS[:, 3] = ROWS[:, 1].round(2), ROWS[:, 3].round()
SAMPLE = sample_of(Task(ROWS, np.arange(2000) % 2, np.ones(2000)))
SETTINGS = replace(settings_for(SAMPLE), primitives=tuple(PRIMITIVES))


def term(weight, text):
    return Term(weight, parse(text, lambda reference: "abcf".index(reference.column)))


def tidied(*evolved, given=(), **changes):
    return Tidier(SAMPLE, replace(SETTINGS, **changes)).sum(0.0, list(given), list(evolved))


BUNDLE = term(2.0, "c - a*0.5 + 3")


def test_a_bundle_is_opened_merged_and_sorted_by_column():
    others = term(1.0, "a*c"), term(0.25, "min(a, 7)"), term(3.0, "a")
    assert tidied(*others, BUNDLE) == Sum(
        6.0, (term(2.0, "a"), others[1], term(2.0, "c"), others[0])
    )


def test_a_bundle_stays_if_it_was_given_or_there_is_no_room():
    assert tidied(given=[BUNDLE]).terms == (BUNDLE,)
    assert tidied(term(1.0, "a + b"), max_nodes=7).terms == (term(1.0, "a + b"),)


def test_a_column_is_not_taken_for_the_number_that_is_its_index():
    assert (
        len(tidied(term(1.0, "max(a, b)"), term(2.0, "max(b, 1)"), term(3.0, "max(b, b*b)")).terms)
        == 3
    )
    given = term(-3.0, "max(a, 1)")
    assert given in tidied(term(2.0, "max(a, b)"), given=[given]).terms


@pytest.mark.parametrize(
    ("text", "weight", "tidy"),
    [
        ("sqrt(f)", 1.0, "f"),
        ("max(a^2, 9)", 1.0, "max(a, 3)^2"),
        ("min(log(c), 5.29832)", 1.0, "log(min(c, 200))"),
        ("max([a > 3], [c > 200])", 1.0, "[a > 3 or c > 200]"),
        ("min(a, min(a, 7))", 1.0, "min(a, 7)"),
        ("max(min(a, 12), 2)", 1.0, "max(a, 2)"),
        ("[log(c) > 5.1211]*0.4 + 0.6", 0.4, "[c > 167.5]"),
        ("a*[f < 0.5]", 1.0, "a*(1 - f)"),
    ],
)
def test_a_term_is_in_normal_form_with_short_numbers(text, weight, tidy):
    assert tidied(term(1.0, text)).terms == (term(weight, tidy),)


def test_under_constraints_nothing_is_assumed_of_the_ranges():
    guarded, active = term(1.0, "a/max(c, 1)"), SETTINGS.constraints._replace(is_active=True)
    assert tidied(guarded, constraints=active).terms == (guarded,)
    assert tidied(guarded).terms == (term(1.0, "a/c"),)


@pytest.mark.parametrize("text", ["b > 0.8", "b < 0.8", "b > 1.13"])
def test_a_bound_moves_off_the_value_of_rows_and_keeps_them_on_their_side(text):
    (found,) = tidied(exact := term(1.0, text)).terms
    for rows in ROWS, ROWS.astype(np.float32):
        assert (evaluate(found.tree, rows) == evaluate(exact.tree, ROWS)).all()
