"""Effects as a table and as pictures."""

import io
import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import gpcore
from gpcore.estimators.plotting import plot_effects
from gpcore.model.effects import curves, effects_table
from gpcore.model.encoding import fit_encoding
from gpcore.model.file import save_model
from gpcore.model.formula import Link, Model, Rule, Scorer, Sum, Term
from tests.estimators.helpers import customers, numbers, small
from tests.model.export.random_models import numbers_model, random_tree
from tests.reference import postfix

TRAIN = pd.DataFrame(
    {
        "age": np.arange(101.0),
        "$debt_$": np.append(np.linspace(1, 2, 99), [1e6, np.nan]),
        "kids": np.arange(101) % 3,
        "plan": ["$_$"] * 10 + ["basic"] * 61 + ["plus"] * 20 + ["gold"] * 10,
    }
)
ENCODING = fit_encoding(TRAIN)
AGE, DEBT, KIDS, ODD_PLAN = range(4)


def summed(*terms, link=None):
    scorer = Scorer(
        (Sum(-1.0, tuple(Term(weight, postfix(*tree)) for weight, tree in terms)),), link
    )
    return Model(ENCODING, ("no", "$yes_$"), (scorer,))


def test_the_table_merges_a_columns_terms_and_pools_like_categories():
    model = summed((2.0, (AGE,)), (3.0, (ODD_PLAN,)), (-1.0, (AGE, 50.0, "max")))
    assert effects_table(model).to_numpy().tolist() == [
        *(
            ["age", f"age = {age}", v]
            for age, v in [(5, -90), (25, -50), (50, 0), (75, 25), (95, 45)]
        ),
        ["plan", "plan = basic", 0],
        ["plan", "plan = $_$", 3],
        ["plan", "plan = (other)", 0],
    ]


def test_a_map_under_a_link_is_the_change_in_the_score():
    model = summed((0.05, (AGE, DEBT, "div")), link=Link(4.0, 0.5))
    (curve,) = curves(model)
    ages, debts = (axis.cells for axis in curve.axes)
    assert np.isnan(debts[-1])
    assert debts[-2] < 3  # the outlier does not squeeze the picture
    rows = pd.MultiIndex.from_product([[*ages, 50.0], debts, [0], [""]]).to_frame()
    scores = model.scores(ENCODING.transform(rows.to_numpy())).reshape(-1, len(debts))
    np.testing.assert_allclose(curve.values, scores[:-1] - scores[-1, -1], atol=1e-12)


def test_a_law_over_three_columns_has_a_curve_and_a_band_for_each():
    age, _, kids = curves(summed((1.0, (AGE, DEBT, KIDS, "add", "add", "abs"))))
    np.testing.assert_allclose(age.values, age.axes[0].cells - 50, atol=1e-9)
    assert (age.band[0] < age.values).all()
    assert (age.values < age.band[1]).all()
    assert kids.axes[0].cells.tolist() == [0, 1, 2]


def test_the_figure_has_a_panel_for_each_effect_and_takes_no_name_for_maths():
    model = summed((0.1, (ODD_PLAN,)), (1.0, (AGE,)), (5.0, (DEBT, KIDS, "mul")))
    figure = plot_effects(model)
    figure.savefig(io.BytesIO(), format="svg")
    panels = [ax for ax in figure.axes if ax.get_xlabel()]
    assert [ax.get_xlabel() for ax in panels] == ["age", "$debt_$", "plan"]
    assert panels[1].get_ylabel() == "kids"
    spread = [bar.get_height() for bar in panels[2].containers[-1]]
    assert np.array(spread) / spread[0] == pytest.approx(np.array([61, 20, 10, 10]) / 61)


@pytest.mark.parametrize("seed", range(3))
def test_any_tree_over_any_kind_of_column_can_be_drawn(seed):
    X = customers()[0].assign(empty=np.nan, constant=1e20)
    encoding = fit_encoding(X, categories=["code", "indicator"][seed % 2], flag_missing=True)
    generator = random.Random(seed)
    trees = [random_tree(generator, size, len(encoding.features)) for size in (1, 3, 3, 8)]
    model = Model(encoding, (0, 1), (Scorer(tuple(map(Rule, trees)), Link(2.0, 1.0)),))
    figure = plot_effects(model)
    figure.savefig(io.BytesIO(), format="svg")
    assert sum(bool(ax.get_xlabel()) for ax in figure.axes) == len(list(curves(model))) > 0
    assert np.isfinite(effects_table(model).log_odds).all()


def test_an_estimator_and_its_file_show_each_class(tmp_path):
    model = small("VicinalGPClassifier", max_nodes=4).fit(*numbers(classes=3))
    model.save(tmp_path / "model.json")
    loaded = gpcore.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.effects_, model.effects_)
    pyplot.close(figure := loaded.plot_effects())
    titles = {ax.get_title().partition(":")[0] for ax in figure.axes} - {""}
    assert titles == set(map(str, model.effects_["class"])) > {"0"}


def test_a_constant_has_no_effects_and_an_old_model_no_values():
    assert effects_table(summed()).empty
    assert plot_effects(summed()).get_suptitle() == "The formula reads no column."
    with pytest.raises(ValueError, match=r"does not record the values of 'a'.*Fit it again"):
        effects_table(numbers_model((0,)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [({"quantiles": (2.0, 1.0)}, "must not fall"), ({"counts": (1,)}, "for each category")],
)
def test_a_file_with_a_wrong_spread_is_refused(damage, message, tmp_path):
    first, *rest = ENCODING.columns
    columns = (replace(first, profile=replace(first.profile, **damage)), *rest)
    model = replace(summed(), encoding=replace(ENCODING, columns=columns))
    with pytest.raises(ValueError, match=message):
        save_model(model, tmp_path / "model.json", estimator="GPClassifier", params={})
