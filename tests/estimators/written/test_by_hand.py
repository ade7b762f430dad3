"""Models as people write and edit them, and the mistakes that they make."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import cross_val_score

from gpcore import GPClassifier

random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "kg": random.normal(85, 15, 400).round(),
        "m": random.normal(1.7, 0.1, 400).round(2),
        "age": random.integers(20, 80, 400),
        "net income": random.normal(30, 9, 400).round(),
        "site": random.choice(["North", "South", "East"], 400),
        "smoker": random.integers(0, 2, 400),
        "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 400), "D"),
    }
)
BMI, AGE = X.kg / X.m**2, X.age
Y = np.where(random.random(400) < expit((BMI - 30) / 2 + (AGE - 50) / 15), "yes", "no")
GRADE = np.select([BMI < 25, BMI < 30], ["thin", "mid"], "wide")
SUM = """\
score = 0.5*(kg/m^2)
      + 0.07*age
      - 18.5
predict "yes" if score > 0, else "no"
P("yes") = 1/(1 + exp(-score))

A division by zero gives 1.
Where a value is missing: kg = 70, m = 1.75, age = 33."""
RULES = """\
predict "yes" if kg/m^2 > 33  (89 of 93 rows)  P("yes") = 0.95
              or age > 70     (1 of 2)         P("yes") = 0.7
else "no"                     (5 of 1,000)     P("yes") = 0.3"""
LAW = """\
predict "yes" if kg/m^2 > 30, else "no"
margin = (kg/m^2) - 30
score = 3.5*margin/(abs(margin) + 4) if margin > 0, else 3.4*margin/(abs(margin) + 5)
P("yes") = 1/(1 + exp(-score))"""
POINTS = """\
points = 2 if kg/m^2 > 30
       + 1 if age > 50
predict "yes" if points >= 2, else "no"

points  P("yes")
     0  0.05
     1  30%
2 or more  0.8"""


def read(text, y=Y, table=X, **settings):
    return GPClassifier(formula=text, **settings).fit(table, y)


@pytest.mark.filterwarnings("ignore:The training rows speak against", "ignore:The probability in")
@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("kg/m^2 > 30 and age > 50", (BMI > 30) & (AGE > 50)),
        (
            "\ufeffKG \u00f7 m\u00b2 \u2265 30 AND\r\n Age \u2212 50 > 0 # it's",
            (BMI >= 30) & (AGE > 50),
        ),
        ("Predict \u201cYES\u201d IF site = \u201cnorth\u201d, ELSE no", X.site == "North"),
        ('site = "South"', X.site == "South"),
        ("site = South\nor age > 70\nelse no", (X.site == "South") | (AGE > 70)),
        ("smoker = 1 or age > 70\nand kg > 90", (X.smoker == 1) | (AGE > 70) & (X.kg > 90)),
        ("age > 50\nWhere a value is missing: age = 3, gone = 4.", AGE > 50),
        ("site not in (North, 'East') & smoker = 1", (X.site == "South") & (X.smoker == 1)),
        ("net income < 25 or `net income` > 40", (X["net income"] - 32.5).abs() > 7.5),
        ("seen > date(2024-06-01) or age is missing", X.seen > "2024-06-01"),
        (
            "at least 2 of (age > 50,\n smoker = 1,\n kg > 90)",
            (AGE > 50) + X.smoker + (X.kg > 90) > 1,
        ),
        ("bmi = kg/m^2\nif bmi < 30 then no\nelse yes", BMI >= 30),
        ("predict no if kg/m^2 < 30, else yes", BMI >= 30),
        ("z = kg/m^2 + age/7\npredict yes if z > 37", BMI + AGE / 7 > 37),
        ("margin = kg - age\npredict yes if margin > 10", X.kg - AGE > 10),
        ("P(yes) = 1/(1 + exp(-0.1*age + 5.05))", AGE > 50),
        ("score = 0.1*age - 5\npredict yes if score >= 1\nP(yes) = 1/(1+exp(-score))", AGE >= 60),
        ("score = 0.1*age - 5.05\npredict yes if P(yes) > 0.731", AGE > 60),
        ("2 points if age > 50\n1 if smoker = 1\npredict yes if points > 2", (AGE > 50) & X.smoker),
        (SUM.replace("      + 0.07*age\n", ""), BMI > 37),
        (SUM.replace("0.5*(kg/m^2)", ""), AGE > 300),
        (
            f"\nFormula, fitted on 5 rows:\n\n{SUM}\n\nScores:\n  AUC 0.9",
            BMI / 2 + 0.07 * AGE > 18.5,
        ),
        (LAW.replace("30", "27"), BMI > 27),
        (LAW.replace("margin = (kg/m^2) - 30\n", "").replace("30", "27"), BMI > 27),
        (RULES.replace("or age", 'else "no" if age'), BMI > 33),
        (POINTS.replace(">= 2", ">= 1"), (BMI > 30) | (AGE > 50)),
    ],
)
def test_the_labels_are_as_written(text, wanted):
    model, wanted = read(text), np.where(wanted, "yes", "no")
    assert (model.predict(X) == wanted).all()
    assert (read(model.export("text")).predict(X) == wanted).all()


@pytest.mark.filterwarnings("ignore:The probability in")
def test_numbers_stay_and_rows_are_counted_anew():
    assert read(SUM).decision_function(X) == pytest.approx(BMI / 2 + 0.07 * AGE - 18.5)
    blank = X[:1].assign(kg=np.nan, age=np.nan)
    assert read(SUM).decision_function(blank) == pytest.approx(35 / X.m[0] ** 2 + 2.31 - 18.5)
    assert read(LAW).export("text").startswith(LAW.replace("(kg/m^2)", "kg/m^2"))
    rules = read(RULES)
    assert rules.predict_proba(X)[:, 1] == pytest.approx(
        np.select([BMI > 33, AGE > 70], [0.95, 0.7], 0.3)
    )
    assert f"({(Y[BMI > 33] == 'yes').sum()} of {(BMI > 33).sum()} rows)" in rules.export("text")
    risks = np.select([BMI > 30, AGE > 50], [0.8, 0.3], 0.05)
    assert read(POINTS).predict_proba(X)[:, 1] == pytest.approx(risks)
    assert [read(own).form_ for own in (SUM, LAW, RULES, POINTS)] == [
        "sum",
        "law",
        "rules",
        "points",
    ]


def test_an_alarm_for_a_rare_class_keeps_its_labels_and_gets_true_probabilities():
    y = (AGE > 60) & (np.arange(400) % 4 == 0) | (np.arange(400) % 50 == 1)
    model = read("age > 60", y)
    assert (model.predict(X) == (AGE > 60)).all()
    shares = np.where(AGE > 60, y[AGE > 60].mean(), y[AGE <= 60].mean())
    assert model.predict_proba(X)[:, 1] == pytest.approx(shares, abs=0.005)
    assert "The cut-off is P(True) > 0.1." in model.export("text")


def test_a_rule_that_the_rows_contradict_is_kept_with_a_warning():
    with pytest.warns(UserWarning, match="speak against the class that line 1"):
        assert (read("age < 50").predict(X) == np.where(AGE < 50, "yes", "no")).all()
    with pytest.warns(UserWarning, match="speak against the class that line 1"):
        model = read("predict wide if kg/m^2 < 25\nelse mid if kg/m^2 < 30\nelse wide", GRADE)
    assert (model.predict(X) == np.where(GRADE == "mid", "mid", "wide")).all()


def test_a_probability_that_a_moved_bound_has_outdated_is_kept_with_a_warning():
    text = read("kg/m^2 > 36 and age > 20").export("text")
    with pytest.warns(UserWarning, match=r"probability in line 1 .* off by 0\.[345]"):
        moved = read(text.replace("> 36", "> 20"))
    assert moved.predict_proba(X)[:, 1].max() == pytest.approx(read(text).predict_proba(X).max())


def test_a_bound_in_other_units_than_its_column_gets_a_warning():
    with pytest.warns(UserWarning, match="every training row, m is below .* bound of 180"):
        read("kg > 90 or m > 180")


def test_a_clause_of_a_few_rows_does_not_set_the_cut_off():
    y = (AGE > 60) | (np.arange(400) % 5 == 0) & (X.kg > X.kg.min())
    model = read(f"age > 60\nor kg <= {X.kg.min()}", y)
    assert model.model_.threshold == 0.5
    assert (model.predict(X) == (AGE > 60) | (X.kg == X.kg.min())).all()


def test_a_rule_that_tells_nothing_still_reads_back():
    model = read("x0 >= 1", np.arange(400) % 4 == 0, np.arange(400)[:, None] // 200)
    assert "P(True) > 0.25" in model.export("text")
    assert read(model.export("text"), [True, False], [[0], [1]]).predict([[0], [1]]).tolist() == [
        False,
        True,
    ]


def test_the_fitted_risk_of_a_band_is_that_of_its_rows():
    items = "1 if kg/m^2 > 30\n1 if age > 50\n9 if kg > 84 and kg < 84\n"
    risks = read(items + "points P(yes)\n0\n1 or more").predict_proba(X)[:, 1]
    is_met = (BMI > 30) | (AGE > 50)
    assert risks[is_met] == pytest.approx((Y[is_met] == "yes").mean(), abs=0.03)


@pytest.mark.filterwarnings("ignore:In every training row")
def test_a_class_that_the_type_declares_may_be_absent_from_a_fold():
    y, kept = pd.Series(GRADE, dtype="category"), GRADE != "thin"
    model = read('kg/m^2: "thin" < 25 < "mid" < 30 < "wide"', y[kept], X[kept])
    with warnings.catch_warnings(action="ignore"):  # of values outside the training range
        assert (model.predict(X) == GRADE).all()
        assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == GRADE).all()
    assert read("predict wide if kg/m^2 >= 30", y[kept], X[kept]).classes_.size == 2


def test_a_column_may_be_named_like_a_word_of_the_notation():
    table = X.rename(columns={"kg": "always", "age": "OR", "m": "Never"})
    model = read("always/Never^2 >= 30 and OR > 50 and always", table=table)
    assert (model.predict(table) == np.where((BMI >= 30) & (AGE > 50), "yes", "no")).all()


def test_a_lone_line_that_starts_with_a_number_names_a_class():
    assert (read("0 if age < 30", (Y == "yes") * 1).predict(X) == (AGE >= 30)).all()
    with pytest.raises(ValueError, match="else"):  # and is not taken for a points table
        read("1 if age < 30\n0 if age >= 30", (Y == "yes") * 1)


def test_a_line_of_grades_is_enough():
    model = read('kg/m^2: "thin" < 25 < "mid" < 30 < "wide"', GRADE)
    assert (model.predict(X) == GRADE).all()
    assert model.predict_proba(X).max(axis=1).min() > 0.98
    with pytest.raises(ValueError, match=r"Line 3 .* differ from the grades in line 1"):
        read(model.export("text").replace("25", "24", 1), GRADE)


def test_it_is_cross_validated_explained_and_pickled_like_any_model():
    text, wanted = "kg/m^2 > 30 and age > 50", np.where((BMI > 30) & (AGE > 50), "yes", "no")
    assert cross_val_score(GPClassifier(formula=text), X, Y).mean() == pytest.approx(
        (wanted == Y).mean()
    )
    for model in map(read, (text, SUM, LAW, POINTS, "predict no if kg/m^2 < 30, else yes")):
        assert model.explain(X).sum(axis=1).to_numpy() == pytest.approx(model.decision_function(X))
        assert (len(model.front_), model.n_evaluations_) == (1, 0)
        assert pickle.loads(pickle.dumps(model)).select(0).model_ == model.model_


def test_a_category_that_the_type_declares_may_be_absent_from_a_fold():
    table = X.astype({"site": "category"})
    kept = X.site != "East"
    model = read('site = "East" or kg/m^2 > 30', Y[kept], table[kept])
    assert (model.predict(table[~kept]) == "yes").all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SUM.replace("07*age", "07*aeg"), "Line 2 .* no column 'aeg'. Did you mean 'age'"),
        (SUM.replace("age = 33", "aeg = 33"), "Line 8 .* no column 'aeg'"),
        (SUM.replace("0.07", "0,07"), "Line 2 .* decimal point"),
        (SUM.replace("0.07*age", "0.07 age"), r"Line 2 .* product with \*"),
        (SUM.replace('"no"', '"nay"'), 'Line 4 .* no class "nay"'),
        (SUM.replace("score > 0", "score < 0"), "Line 4 .* above a bound"),
        (SUM.replace("score > 0", "age > 50"), "Line 4 .* by line 1, the condition is"),
        (SUM + '\nThe cut-off is P("yes") > 0.2.', "Line 4 .* cut-off of 0.2"),
        (SUM + "\nChecked by the board", "Line 9 .* start a comment with #"),
        ("bmi = kg/m^2\n" + SUM, "Line 1 .* nothing uses bmi"),
        (LAW.replace("> 30", "> 30.001"), "Line 1 .* by line 2, the condition is 'kg/m.2 > 30'"),
        (RULES.partition("\n")[2], "Line 1 .* first clause"),
        (RULES.replace("0.7", "0.2"), "Line 2 .* no cut-off gives both this line and line 3"),
        (RULES.replace("0.7", "70"), "Line 2 .* from 0 to 1"),
        (RULES + "\nor age < 30", "Line 4 .* follow the else"),
        (POINTS.replace("2 or more", "2"), "Line 8 .* 3 points, and the table has no risk"),
        (POINTS.replace(">= 2", ">= 3"), "Line 8 .* both sides"),
        ('site = "Nort"', "Line 1 .* no category 'Nort'. Did you mean 'North'"),
        (LAW.replace("> 30", ">= 30"), "Line 1 .* by line 2"),
        ("score = age - 50\npredict yes if age >= 50\nP(yes) = 1/(1+exp(-score))", "'age > 50'"),
        (LAW + "\nscore = age", "Line 5 .* defined twice"),
        (LAW + "\nextra = age", "Line 5 .* nothing uses extra"),
        ("margin = kg - 80\nscore = age - 50", "Line 1 .* nothing uses margin"),
        ("z = kg\nP(yes) = 0.9 if age > 50, else 0.1", "Line 2 .* does not use"),
        ("score = age - 50\npredict yes if P(yes) > 0.3, else yes", "Line 2 .* contradicts"),
        (SUM.replace("age = 33", "years = 33"), "Line 8 .* no column 'years'"),
        (SUM.replace("age = 33", "age = 33, age = 4"), "Line 8 .* filled twice"),
        ("site = East\nWhere a value is missing: site = East.", "Line 2 .* cannot be filled"),
        (SUM + "\nseen counts days since 2000.", "Line 9 .* no statement"),
        (SUM + "\nseen is the time of day, from 0 to 24.\n+ 0.3*kg", "Line 9 .* no statement"),
        ("Formula:\nage > 50\n\nExceptions:\nelse no", "Line 1 .* no statement"),
        ("Formula, as written:\n\nage > 50\n\nScores:\nor kg > 90", "Line 6 .* under line 1"),
        ("- age > 50\n- kg > 90", "Line 2 .* change the bound in line 1"),
        ("2 if age > 50\n1 if kg > 90\npredict yes if points > 1\n+ 1 if m > 2", "Line 4 .* bound"),
        ("kg: no < 90 < yes < 80 < no", "must rise"),
        ("kg in (1,000, 2,000)", "nothing between thousands"),
        ("kg > 10%", "percentage"),
        ("seen > 2024", "'seen' holds dates"),
        ("seen > 2024/06/01", "would be arithmetic"),
        ("age > date(2024-06-01)", "no column of dates"),
        ("predict yes if at least 1 of these 2 hold, else no:\nage > 5", "a vote cannot be read"),
        ("kg/m^2", "is not a condition"),
        ("bmi = kg/m^2\nrisk = bmi + age", "Line 2 .* nothing predicts by risk"),
        ("score = age - 50\nelse no", "Line 2 .* follows no condition"),
        ("site > 1", "holds categories"),
        ("smokr = 1", "no column 'smokr'"),
        ('age = "old"', "does not hold categories"),
        ("seen > 2024-06-01", r"date\(2024-01-31\)"),
        ("smoker and age > 50", "'smoker' is not a condition"),
        ("max(age, 50 > 3", "brackets do not pair"),
        ("__import__('os').getcwd()", "cannot hold"),
        ("# nothing", "it is empty"),
        ("age > 1" + "\nor age > 1" * 50, "Line 51 .* at most 50 clauses"),
        pytest.param("#\n" * 500_001, "the limit is 1,000,000", id="long"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize(
    "setting", [{"monotonic_cst": {"age": 1}}, {"terms": ["age"]}, {"form": "law"}]
)
def test_a_promise_that_only_a_search_keeps_is_refused(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        read(SUM, **setting)
