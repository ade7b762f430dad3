import numpy as np
import pytest

from gpcore.expression.tree import Variable
from gpcore.search.forms.sample import Sample
from gpcore.search.laws.leaves import dimensionless_leaves

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "length": lambda: RANDOM.uniform(1, 3, 128),
    "mass": lambda: RANDOM.uniform(500, 900, 128),
    "count": lambda: RANDOM.integers(1, 5, 128),
    "signed": lambda: RANDOM.uniform(-1, 5, 128),
}
A, B, C = map(Variable, range(3))


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        (["length", "count", "length"], [B, A / C]),
        (["length", "signed", "length"], [B, A / C]),
        (["length"] * 3, [A / B, A / C, B / C]),
        (["length", "count", "count"], []),
        (["length", "length", "mass"], []),
        (["length"] * 5, []),
    ],
)
def test_only_a_few_measurements_of_like_size_become_ratios(kinds, expected):
    columns = np.array([COLUMNS[kind]() for kind in kinds], float)
    features = np.arange(len(kinds))
    numbers = np.array(["number"] * len(kinds))
    sample = Sample(columns, None, None, features, columns.min(axis=1), numbers)
    assert dimensionless_leaves(sample, [*map(Variable, features.tolist())]) == expected
