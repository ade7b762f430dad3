"""Which of a fold's formulas stands for the model's."""

import pandas as pd
import pytest

from gpcore.evaluation.sizes import nearest


@pytest.mark.parametrize(("size", "expected"), [(1, 1), (3, 5), (7, 5), (8, 9), (50, 9)])
def test_a_fold_uses_its_nearest_formula_and_a_constant_only_for_a_constant(size, expected):
    front = pd.DataFrame({"size": [1, 5, 9], "risk": [0.7, 0.5, 0.4]})
    assert front["size"][nearest(front, size, shortest=1)] == expected
