"""Which runs a pass does, given the earlier ones. Jobs run in this process."""

from pathlib import Path

import pytest

from gpcore.model.export.formulas import Formulas
from gpcore.pipeline.jobs import blocks_of
from gpcore.study.errors import StudyError
from gpcore.study.prepare.making import make_prepared
from gpcore.study.results import aggregate
from gpcore.study.results.tables import read_table
from gpcore.study.runs.performing import load_prepared
from tests.study.folders import (
    OWN,
    TREE,
    VRM,
    blocks,
    left_to_do,
    plan_of,
    run_here,
    run_job,
    tables,
    write_module,
    write_own_table,
)

pytestmark = pytest.mark.usefixtures("folder")

STUMP = TREE | {"params": {"max_depth": 1}}


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"title": "Another title", "metrics": ["auc"]}, 0),
        ({"methods": {"renamed": TREE | {"label": "A tree", "seconds": 9}}}, 0),
        ({"runs": 1}, 0),
        ({"metrics": ["f1_macro"], "failures": "record"}, 0),
        ({"predictions": False}, 0),
        ({"runs": 30}, 56),
        ({"splits": 3}, 2),
        ({"methods": {"tree": TREE, "stump": STUMP, "the_same_stump": STUMP}}, 4),
        ({"datasets": ["ripley", OWN]}, 4),
        ({"seed": 2}, 4),
        ({"methods": {"tree": TREE | {"input": "normalised"}}}, 4),
        ({"datasets": [OWN | {"drop": ["age"]}]}, 4),
    ],
)
def test_only_what_is_new_or_stale_is_to_do(change, count):
    run_here(plan_of())
    assert left_to_do(plan_of(**change)) == count


def test_a_data_file_counts_by_its_content(folder):
    run_here(plan_of())
    Path("own.csv").rename("moved.csv")
    assert left_to_do(plan_of(datasets=[OWN | {"path": "moved.csv"}])) == 0
    write_own_table(folder, seed=1)
    assert left_to_do(plan_of()) == 4


def test_results_do_not_depend_on_blocks_or_earlier_passes(folder, monkeypatch):
    methods = {"tree": TREE | {"seconds": 20}}
    run_here(plan_of(runs=1, methods=methods))
    first = blocks()
    run_here(plan_of(runs=5, methods=methods), cores=None)
    assert first.items() < blocks().items()
    (folder / "again").mkdir()
    monkeypatch.chdir(folder / "again")
    write_own_table(Path())
    runs = run_here(plan_of(runs=5))
    assert runs["test_errors"].nunique() > 2
    assert tables(Path("reports/mini")) == tables(folder / "reports" / "mini")


def test_methods_share_their_seeds_and_tuning_marks_one_variant_a_split():
    tuned = TREE | {"params": {}, "sweep": {"max_depth": [1, 9]}, "tune": "max_depth"}
    runs = run_here(plan_of(methods={"tree": TREE, "tuned": tuned}))
    assert runs.groupby(["split", "run"])["seed"].nunique().eq(1).all()
    assert (runs["seed"].nunique(), runs["run_id"].nunique()) == (4, 12)
    chosen = runs[runs["chosen"] & (runs["method"] == "tuned")]
    assert chosen["variant"].tolist() == ["tuned[max_depth=1]"] * 4


def test_a_job_stops_if_its_data_or_code_has_changed_since_the_pass_began(folder):
    write_module(FRAGILE)
    plan = plan_of(methods={"fragile": {"estimator": "mine.Fragile"}})
    data, [block] = plan.data["own"], blocks_of(plan, 1)[1]
    write_module(FRAGILE.replace("1 / 0", "self"))
    run_job("prepare", plan, data.prepared, dataset="own", key=data.key)
    with pytest.raises(StudyError, match=f"The code or data of {block} has changed"):
        run_job("evolve", plan, block, dataset="own", key=block.parent.name)
    with pytest.raises(StudyError, match="has changed"):
        run_job("aggregate", plan, plan.results / "runs.parquet", key=plan.results.name)
    write_own_table(folder, seed=1)
    with pytest.raises(StudyError, match=f"The code or data of {data.prepared} has changed"):
        run_job("prepare", plan, data.prepared, dataset="own", key=data.key)


def test_a_job_reads_no_table_but_its_own():
    Path("other.csv").write_bytes(Path("own.csv").read_bytes())
    plan = plan_of(datasets=[OWN, OWN | {"name": "other", "path": "other.csv"}])
    Path("other.csv").unlink()
    data = plan.data["own"]
    run_job("prepare", plan, data.prepared, dataset="own", key=data.key)
    assert data.prepared.exists()


def test_a_truncated_prepared_file_is_named():
    plan = plan_of()
    make_prepared(plan.data["own"])
    path = plan.data["own"].prepared
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(StudyError, match=f"Could not read {path} .* delete it"):
        load_prepared(plan.variants[0].series)


def test_more_swept_values_need_only_their_own_runs():
    run_here(plan_of(methods={"tree": TREE | {"sweep": {"max_depth": [1, 2]}}}))
    plan = plan_of(methods={"tree": TREE | {"sweep": {"max_depth": [2, 3]}}})
    assert left_to_do(plan) == 4
    assert set(run_here(plan)["variant"]) == {"tree[max_depth=2]", "tree[max_depth=3]"}


def test_formulas_are_printed_again_without_a_run_when_printing_changes(monkeypatch):
    plan = plan_of(methods={"vrm": VRM}, runs=1)
    before = run_here(plan)["formula"]
    fronts = read_table(plan.results / "fronts.parquet")["formula"]
    monkeypatch.setattr(aggregate, "PRINTER", "another printer")
    for name in "describe", "as_evolved":
        method = getattr(Formulas, name)
        monkeypatch.setattr(Formulas, name, lambda *a, own=method, **k: own(*a, **k).upper())
    assert left_to_do(plan) == 0
    assert run_here(plan)["formula"].tolist() == before.str.upper().tolist() != before.tolist()
    assert read_table(plan.results / "fronts.parquet")["formula"].equals(fronts.str.upper())


FRAGILE = """
    from sklearn.tree import DecisionTreeClassifier

    class Fragile(DecisionTreeClassifier):
        def fit(self, X, y):
            return super().fit(X, y) if self.random_state % 2 else 1 / 0
"""


def test_failures_stop_a_study_unless_it_records_them():
    write_module(FRAGILE)
    methods = {"fragile": {"estimator": "mine.Fragile"}, "tree": TREE}
    with pytest.raises(StudyError, match=r"method fragile failed on the data set own.*ZeroDiv"):
        run_here(plan_of(methods=methods, runs=4))
    runs = run_here(plan_of(methods=methods, runs=4, failures="record"))
    failed = (runs["method"] == "fragile") & (runs["seed"] % 2 == 0)
    assert 0 < failed.sum() < 8
    assert runs["failure"].notna().equals(failed)
    assert runs["test_error"].isna().equals(failed)
    with pytest.raises(StudyError, match="Set `failures: record`"):
        run_here(plan_of(methods=methods, runs=4))


def test_a_split_whose_tuning_failed_counts_as_failed():
    write_module(FRAGILE.replace("self.random_state % 2", "len(y) == 30"))
    tuned = {"estimator": "mine.Fragile", "sweep": {"max_depth": [1, 2]}, "tune": "max_depth"}
    runs = run_here(plan_of(methods={"tuned": tuned}, failures="record"))
    assert runs["failure"].notna().equals(runs["chosen"])
    assert runs["chosen"].sum() == 4
