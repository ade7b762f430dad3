from types import SimpleNamespace

import pytest
from sklearn.datasets import load_iris
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression

from gpcore.study.runs.sizes import count_nodes


@pytest.mark.parametrize(
    ("printed", "nodes"),
    [
        ("x3", 1),
        ("((x2+x6)-((-1.67)*(x11+x12)))", 9),
        ("(((x27*(-7.5e-03))**2)-(-x1))", 7),
        ("(sqrt(x0)**x1)", 4),
    ],
)
def test_a_formula_of_hrochs_is_counted_like_ours(printed, nodes):
    assert count_nodes(SimpleNamespace(sexpr_=printed)) == nodes


def test_only_the_attributes_that_elimination_keeps_count():
    X, y = load_iris(return_X_y=True)
    assert count_nodes(RFE(LogisticRegression(), n_features_to_select=2).fit(X, y == 0)) == 9
