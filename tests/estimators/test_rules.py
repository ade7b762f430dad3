"""GPClassifier finds rules, prints them as they were written, and offers none where none holds."""

import re

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore import GPClassifier
from gpcore.estimators import additive


def table(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "load": random.uniform(10, 90, rows),
            "speed": random.uniform(1, 9, rows),
            "heat": random.normal(60, 10, rows),
            "stops": random.poisson(3, rows),
            "site": random.choice(list("ABCDE"), rows),
            "noise": random.lognormal(size=rows),
        }
    )


def with_wrong_labels(labels, share=0.01):
    labels, random = np.asarray(labels), np.random.default_rng(1)
    return np.where(random.random(len(labels)) < share, random.permutation(labels), labels)


def clauses(fitted):
    """The conditions of the text, whatever their order."""
    return set(re.findall(r"(?: if| or) (.*?)  +\(", fitted.export("text")))


@pytest.fixture(scope="module")
def alarm():
    X = table()
    y = with_wrong_labels((X.load * X.speed > 500) | (X.heat > 70) & (X.stops > 3))
    return X, y, GPClassifier(random_state=0).fit(X, y)


def test_any_of_several_causes_is_printed_with_true_counts(alarm):
    X, y, fitted = alarm
    assert clauses(fitted) == {"load*speed > 500", "heat > 70 and stops > 3"}
    neither = ~((X.load * X.speed > 500) | (X.heat > 70) & (X.stops > 3))
    assert f"({(~y[neither]).sum():,} of {neither.sum():,})" in fitted.export("text")
    assert fitted.predict_proba(X[neither])[:, 1] == pytest.approx(y[neither].mean(), abs=1e-3)


def test_rules_survive_a_file_and_the_front_holds_shorter_ones(alarm, tmp_path):
    X, _, fitted = alarm
    fitted.save(tmp_path / "m.json")
    assert gpcore.load(tmp_path / "m.json").export("text") == fitted.export("text")
    assert fitted.front_["formula"][1] == "load*speed > 500"
    assert fitted.select(1).predict(X).tolist() == (X.load * X.speed > 500).tolist()
    assert fitted.explain(X).sum(axis=1).to_numpy() == pytest.approx(fitted.decision_function(X))


def test_a_row_that_lacks_a_cell_is_less_sure(alarm):
    X, _, fitted = alarm
    row = X[:1].assign(load=50.0, speed=2.0, heat=50.0)
    assert (
        fitted.predict_proba(row.assign(speed=np.nan))[0, 1] > 5 * fitted.predict_proba(row)[0, 1]
    )


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ("(speed < 2 or heat > 70) and load > 30", {"load > 30 and (speed < 2 or heat > 70)"}),
        ("stops > 1 and load > 50 or load > 80", {"load > 50 and stops > 1", "load > 80"}),
        ("stops == 3", {"2 < stops < 4"}),
        ("load/speed < 5 or load/speed > 30", {"load/speed < 5", "load/speed > 30"}),
        ("heat > 55 and site in ['B', 'D']", {'heat > 55 and (site = "B" or site = "D")'}),
        (
            "1*(load > 60) + 1*(speed < 3) + 1*(heat > 65) + 1*(stops > 4) >= 2",
            {"at least 2 of (load > 60, speed < 3, heat > 65, stops > 4)"},
        ),
        (
            "2*(load > 60) + 2*(speed < 4) + 1*(heat > 60) + 1*(stops > 3) + 1*(site == 'A') >= 3",
            {'2*[load > 60] + 2*[speed < 4] + [heat > 60] + [stops > 3] + [site = "A"] >= 3'},
        ),
    ],
)
def test_a_rule_is_printed_as_it_was_written(rule, wanted):
    X = table().sort_values("site")
    fitted = GPClassifier(random_state=0).fit(X, with_wrong_labels(X.eval(rule, engine="python")))
    assert clauses(fitted) == wanted


def test_grades_are_in_the_order_of_their_quantity_and_not_of_their_labels():
    X = table()
    y = np.array(["low", "fair", "high", "extreme"])[np.digitize(X.load / X.speed**2, [1, 2.5, 10])]
    text = GPClassifier(random_state=0).fit(X, with_wrong_labels(y)).export("text")
    assert text.startswith('load/speed^2:  "low" < 1 < "fair" < 2.5 < "high" < 10 < "extreme"\n')


def test_many_classes_make_an_ordered_list():
    X = table()
    y = np.select([X.heat > 70, (X.load > 50) & (X.speed > 4)], ["cool", "slow"], "run")
    fitted = GPClassifier(random_state=0).fit(X, y)
    assert fitted.front_.query("form == 'rules'")["formula"].iloc[-1] == (
        '"cool" if heat > 70 else "slow" if load > 50 and speed > 4 else "run"'
    )
    assert fitted.n_nodes_ == 11


def test_a_long_list_is_found_although_its_late_classes_are_dear_on_their_own():
    X = np.random.default_rng(0).uniform(1, 3, (3000, 6))
    a, b, c, d, e, _ = X.T
    causes = [a > 2.7, b * c > 6.5, (d < 1.5) & (e > 2), b < 1.3, a / d > 1.3, c > 2]
    y = np.select(causes, range(6), 6)
    fitted = GPClassifier(random_state=0).fit(X, y)
    assert (fitted.form_, fitted.score(X, y)) == ("rules", 1)
    assert fitted.n_nodes_ <= 35


def test_missing_cells_and_dates_make_conditions():
    X = table().assign(day=pd.date_range("2020-01-01", periods=1500))
    X.loc[::7, "heat"] = np.nan
    y = X.heat.isna() | (X.day >= "2023-03-01") & (X.load > 50)
    wanted = {"heat is missing", "load > 50 and day >= date(2023-03-01)"}
    assert clauses(GPClassifier(random_state=0).fit(X, y)) == wanted


def test_a_bound_is_not_put_on_a_common_value_that_float32_cannot_hold():
    X = table().drop(columns="site")
    X["speed"] = X["speed"].round(1)
    fitted = GPClassifier(random_state=0).fit(X, (X.speed > 7.3) | (X.heat > 70))
    assert clauses(fitted) == {"speed > 7.35", "heat > 70"}


def test_weights_set_the_probabilities_but_not_the_counts():
    X = table()
    y = with_wrong_labels((X.load > 70) | (X.heat > 70), 0.1)
    weights = None, {True: 5, False: 1}
    plain, weighted = (GPClassifier(random_state=0, class_weight=w).fit(X, y) for w in weights)
    before, after = (own.model_.lists[0].verdicts[-1] for own in (plain, weighted))
    assert (after.rows, after.hits) == (before.rows, before.hits)
    assert after.score - before.score == pytest.approx(np.log(5), abs=0.1)


def test_the_counts_are_of_the_whole_table_and_not_of_the_search_s_sample(monkeypatch):
    monkeypatch.setattr(additive, "ROWS_PER_CLASS", 500)
    X = table(3000)
    y = (X.load > 70) | (X.heat > 70)
    verdicts = GPClassifier(random_state=0).fit(X, y).model_.lists[0].verdicts
    assert [sum(own.rows for own in verdicts), sum(own.hits for own in verdicts)] == [3000, y.sum()]


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_a_product_is_found_in_any_units(alarm, unit):
    X, y, _ = alarm
    fitted = GPClassifier(random_state=0).fit(X.assign(load=X.load * unit, speed=X.speed * unit), y)
    assert f"load*speed > {500 * unit**2:.0e}".replace("+", "") in clauses(fitted)


def test_a_product_is_guarded_so_that_its_direction_always_holds(alarm):
    X, y, _ = alarm
    fitted = GPClassifier(random_state=0, monotonic_cst={"load": 1}).fit(X, y)
    assert "load*max(speed, 0.5) > 500" in clauses(fitted)


def test_rules_obey_the_constraints(alarm):
    X, y, free = alarm
    directions = {"heat": 1, "stops": 1}
    assert clauses(GPClassifier(random_state=0, monotonic_cst=directions).fit(X, y)) == clauses(
        free
    )
    against = GPClassifier(random_state=0, monotonic_cst={"heat": -1}).fit(X, y)
    assert (
        against.decision_function(X.assign(heat=X.heat + 9)) <= against.decision_function(X)
    ).all()
    sets = [["load", "speed"], ["heat", "stops"]]
    assert clauses(GPClassifier(random_state=0, interaction_cst=sets).fit(X, y)) == clauses(free)
    apart = GPClassifier(random_state=0, interaction_cst="no_interactions").fit(X, y)
    assert apart.terms_["columns"].map(len).max() == 1


def test_a_smooth_score_or_chance_gives_no_rules():
    X, random = table(), np.random.default_rng(2)
    score = X.load / 30 + X.speed / 3 - X.heat / 10 + X.stops / 2 + random.logistic(size=len(X))
    for y in score > score.median(), random.random(len(X)) < 0.2:
        assert not GPClassifier(random_state=0).fit(X, y).model_.lists
