"""Which runs a pass does, given the earlier ones. Jobs run in this process."""

from pathlib import Path

import pytest

from gpcore.study import batch
from gpcore.study.errors import StudyError
from gpcore.study.schedule import Schedule
from gpcore.study.steps import prepare_data
from tests.study.folders import OWN, TREE, blocks, plan_of, run_here, tables, write_own_table

pytestmark = pytest.mark.usefixtures("folder")

STUMP = TREE | {"params": {"max_depth": 1}}


def pending(plan):
    return sum(len(work.cells) for works in Schedule(plan).pending.values() for work in works)


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"title": "Another title", "metrics": ["auc"]}, 0),
        ({"methods": {"renamed": TREE | {"label": "A tree", "seconds": 9}}}, 0),
        ({"runs": 1}, 0),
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
    assert pending(plan_of(**change)) == count


def test_a_data_file_counts_by_its_content(folder):
    run_here(plan_of())
    Path("own.csv").rename("moved.csv")
    assert pending(plan_of(datasets=[OWN | {"path": "moved.csv"}])) == 0
    write_own_table(folder, seed=1)
    assert pending(plan_of()) == 4


def test_results_do_not_depend_on_batches_or_earlier_passes(folder, monkeypatch):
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


def test_a_batch_that_fails_keeps_the_runs_that_it_finished(monkeypatch):
    perform = batch.fitting.perform

    def fail_last(series, split, cell):
        return perform(series, split, cell) if cell != (1, 1) else 1 / 0

    monkeypatch.setattr(batch.fitting, "perform", fail_last)
    with pytest.raises(StudyError, match=r"failed on split 1 of own\. ZeroDivisionError"):
        run_here(plan_of())
    assert pending(plan_of()) == 1


def test_a_data_file_edited_during_a_pass_stops_it(folder):
    plan = plan_of()
    write_own_table(folder, seed=1)
    with pytest.raises(StudyError, match="own, or its code, has changed since this pass began"):
        run_here(plan)


def test_a_truncated_prepared_file_is_named():
    plan = plan_of()
    prepare_data(plan.data["own"])
    path = plan.data["own"].prepared
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(StudyError, match=f"Could not read {path} .* delete it"):
        batch.Runner().perform(plan.variants[0].series, (0, 0))


def test_a_large_table_with_a_column_for_each_category_gets_more_memory():
    raw, expanded = (
        Schedule(plan_of(datasets=["kdd99"], methods={"tree": TREE | {"input": input}})).megabytes
        for input in ("raw", "standardised")
    )
    assert 1000 < raw < 2000 < expanded  # jobs have peaked at 1,000 and 1,900 MB
