import numpy as np
import pytest

from gpcore.expression.parser import parse
from gpcore.search.codes import to_codes
from gpcore.search.sums.legibility import (
    charged_nodes,
    feature_scales,
    free_prices,
    is_legible,
    penalty,
)
from gpcore.search.task import Task
from tests.search.sums.samples import sample_of

NAMES = ["width", "depth", "price", "start", "end", "red", "blue"]
ROWS = np.random.default_rng(0).random((100, 7)) * [1, 2, 1000, 300, 300, 1, 1]
ROWS[:, 5:] = ROWS[:, 5:].round()
SAMPLE = sample_of(Task(ROWS, np.arange(100) % 2, np.ones(100)), [0, 1, 2, 3, 4, 5, 5])
PRICES = free_prices(SAMPLE, 4, 15)._replace(
    scales=feature_scales(SAMPLE), is_date=np.isin(NAMES, ["start", "end"])
)


def codes(text):
    tree = parse(text, lambda reference: NAMES.index(reference.column))
    return to_codes([tree], len(NAMES))[0].codes[0]


@pytest.mark.parametrize(
    "text",
    [
        "price",
        "end - start",
        "price/width",
        "abs(width - depth)",
        "[width < 0.001*price]",
        "max(red, blue)",
        "red*min(price, 500)",
        "max(width*depth, depth^2)",
    ],
)
def test_one_quantity_is_legible(text):
    assert is_legible(PRICES, codes(text))


@pytest.mark.parametrize(
    "text",
    [
        "width + depth",
        "width - depth",
        "[price > 0] + red",
        "(width + depth)*2",
        "log(width*price)",
        "min(width + price, 17)",
        "max(red, width)",
        "log(price^2)",
        "sqrt(red*blue)",
        "[price + 125*red < 15]",
        "width*(red - 1.1)",
    ],
)
def test_terms_under_one_weight_and_unlike_quantities_are_not(text):
    assert not is_legible(PRICES, codes(text))


def test_a_term_pays_for_its_nodes_its_columns_and_the_pieces_before_it():
    prices = PRICES._replace(
        node=1.0, piece=10.0, joint=100.0, unpaid=np.full(6, 1e3), owners=np.array([-1, 0, 1, 0])
    )
    extras = {"abs(width)": 1040, "depth*depth": 1010, "width*depth": 2100, "red*blue": 1000}
    for text, extra in extras.items():
        term = codes(text)
        assert penalty(prices, term, 4) == pytest.approx(charged_nodes(len(term)) + extra)
