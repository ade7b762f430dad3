"""Independent replications share no row, and their test keeps its level."""

import json

import numpy as np
import pandas as pd
import pytest

from gpcore.pipeline.studies import read_plan
from gpcore.report.comparison import compare
from gpcore.report.results import Results
from gpcore.report.statistics import sign_flip
from gpcore.study.errors import StudyError
from gpcore.study.prepare.file import FRESH, POOL, TEST, prepare, read_prepared
from gpcore.study.prepare.making import make_prepared
from gpcore.study.prepare.replications import cut
from gpcore.study.runs.splits import ScoredSplit
from tests.study.folders import OWN, TREE, plan_of, run_here, write_study

pytestmark = pytest.mark.usefixtures("folder")

RIPLEY = {"from": "ripley", "replications": 6, "train_rows": 20, "test_rows": 50}
CUT = OWN | {"replications": 4, "train_rows": 20}


@pytest.fixture
def table(folder):
    """400 distinct rows, a quarter of them ill, and 200 repeats. `row` tells them apart."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"row": random.normal(size=400).round(9), "ward": np.arange(400) // 2})
    table["outcome"] = np.where(np.arange(400) < 100, "ill", "well")
    pd.concat([table, table.sample(200, replace=True, random_state=0)]).to_csv(
        "own.csv", index=False
    )
    return table


def splits_of(item, **keys):
    """The training and the test rows of each replication, as a method is given them."""
    plan = plan_of(datasets=[item], methods={"tree": TREE | {"input": "raw"}}, runs=1, **keys)
    (data,), (variant,) = plan.data.values(), plan.variants
    make_prepared(data)
    prepared = read_prepared(data.prepared)
    splits = [ScoredSplit(prepared, variant.series, n) for n, _ in plan.cells(variant)]
    rows = prepared.X.assign(y=prepared.y)
    return [(rows.iloc[own.train_rows], rows.iloc[own.test_rows]) for own in splits]


@pytest.mark.parametrize(
    ("item", "sizes", "share"),
    [
        (CUT, [(20, 80)] * 4, 0.75),
        (RIPLEY, [(20, 50)] * 6, 0.5),
        (RIPLEY | {"from": "unbalanced"}, [(20, 50)] * 6, 0.1),
        (RIPLEY | {"from": "wdbc_builtin"}, [(20, 50)] * 6, 0.37),
    ],
)
def test_no_row_is_used_twice_and_each_set_has_the_classes_shares(table, item, sizes, share):
    splits = splits_of(item)
    assert [(len(train), len(test)) for train, test in splits] == sizes
    sets = [rows for split in splits for rows in split]
    assert not pd.concat(sets).duplicated().any()
    assert all(abs(rows["y"].sum() - share * len(rows)) <= 1 for rows in sets)


@pytest.mark.parametrize("item", [CUT, RIPLEY])
def test_the_rows_follow_the_studys_seed(table, item):
    one, again, other = (splits_of(item, seed=seed)[0][0] for seed in (1, 1, 2))
    assert one.equals(again)
    assert len(one.merge(other)) < 10


def test_a_group_gives_one_row(table):
    rows = pd.concat(rows for split in splits_of(CUT | {"group": "ward"}) for rows in split)
    assert sorted(rows.merge(table)["ward"]) == list(range(200))


def test_a_test_file_gives_the_test_rows_less_those_that_the_table_has(table):
    table[::2].to_csv("own.csv", index=False)
    table.to_csv("later.csv", index=False)
    train, test = map(pd.concat, zip(*splits_of(CUT | {"test": "later.csv"}), strict=True))
    assert set(train["row"]) < set(table["row"][::2])
    assert set(test["row"]) == set(table["row"][1::2])


def test_a_study_runs_each_size_and_compares_by_the_sign_flip_test():
    item = RIPLEY | {"train_rows": [10, 20], "fresh_rows": 7}
    methods = {"tree": TREE, "guess": {"estimator": "sklearn.dummy.DummyClassifier"}}
    plan = plan_of(datasets=[item], methods=methods, runs=1)
    runs = run_here(plan)
    sizes = runs.groupby(["dataset", "n_train", "n_test"]).size().to_dict()
    assert sizes == {("ripley-n10", 10, 50): 12, ("ripley-n20", 20, 50): 12}
    assert (runs["fresh_error"] * 7).to_numpy() == pytest.approx((runs["fresh_error"] * 7).round())
    facts = json.loads((plan.results / "study.json").read_text())["datasets"]["ripley-n20"]
    assert (facts["title"], facts["replicates"]) == ("Ripley, 20 rows", "ripley")
    (one,) = compare(Results(plan.results), [("tree", "guess")], ["ripley-n20"], "test_error")
    assert (one.design, one.difference.p) == ("independent", 2 / 2**6)


def test_only_a_methods_own_splits_or_the_command_line_take_fewer():
    methods = {"all": TREE, "few": TREE | {"splits": 3, "datasets": [RIPLEY]}}
    path = write_study(datasets=[RIPLEY], methods=methods, splits=2)
    for changes, counts in (({}, [6, 3]), ({"splits": 4}, [4, 3]), ({"splits": 9}, [6, 3])):
        assert [variant.splits for variant in read_plan(path, changes).variants] == counts


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([CUT | {"replications": 11}], "400 distinct rows are too few for 11 replications"),
        ([CUT | {"test_rows": 81}], "20 training rows and 81 others"),
        ([CUT | {"train_rows": 2, "replications": 7}], "one class only"),
        ([CUT | {"split": 0.5}], "`replications` and `split`"),
        ([OWN | {"train_rows": 20}], "'replications' is a dependency of 'train_rows'"),
        ([RIPLEY | {"from": "riply"}], "mean 'ripley'"),
        ([RIPLEY | {"train_row": 5}], "mean 'train_rows'"),
        ([RIPLEY | {"test_rows": 10**7}], "over 10,000,000 rows"),
        ([RIPLEY, RIPLEY | {"test_rows": 60}], "'ripley-n20' in two ways"),
    ],
)
def test_a_design_that_cannot_be_met_is_refused(table, items, message):
    with pytest.raises(StudyError, match=message):
        run_here(plan_of(datasets=items))


def test_two_equally_good_rules_seldom_differ_significantly():
    """On a test set that all shared, each of these tables would give a false alarm."""
    random, alarms = np.random.default_rng(0), 0
    for seed in range(100):
        y = random.integers(2, size=600)
        X = pd.DataFrame(y[:, None] - 0.5 + random.normal(size=(600, 2)))
        design = {"name": "any", "seed": seed, "replications": 10, "train_rows": 10}
        data = cut(prepare(X, pd.Series(y), np.full(600, POOL), 0.5, None, ""), design)
        assert FRESH not in data.part
        errors = (data.X > 0).ne(data.y, axis="index")[data.part == TEST]
        rates = errors.groupby(data.replications[data.part == TEST]).mean()
        alarms += sign_flip(rates[0] - rates[1]).p < 0.05
    assert alarms <= 9
