import numpy as np
import pytest

from gpcore.report.comparison import Comparison
from gpcore.report.overview import overview_section
from gpcore.report.record import record_section
from gpcore.report.statistics import Difference
from tests.report.invented import table

pytestmark = pytest.mark.usefixtures("undrawn")
WOBBLE = np.array([0, 0.002, 0.001, 0.003, 0.005, 0.004])


@pytest.mark.parametrize("metric", ["test_error", "balanced_accuracy"])
@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (0.1, "significantly better"),
        (0.2025, "not significantly different"),
        (0.3, "significantly worse"),
    ],
)
@pytest.mark.parametrize("shape", [(6, 1), (1, 6)], ids=["splits", "seeds"])
def test_a_comparison_follows_the_data(study, metric, error, outcome, shape):
    study.config |= {"comparisons": [["old", "new"]], "metrics": [metric]}
    study.add("d", "old", (0.2 + 2 * WOBBLE).reshape(shape))
    study.add("d", "new", (error + WOBBLE[::-1]).reshape(shape))
    section = overview_section(study.write())
    assert section.findings[0].endswith("by new." if error < 0.2 else "by old.")
    assert section.findings[1].startswith("Against old, the")
    assert section.findings[1].endswith(f", {outcome}).")


def test_a_lead_that_the_correction_removes_is_told_apart(study):
    study.config["comparisons"] = [["old", "new"]]
    for dataset in "de":  # four seeds that don't overlap give p = 2 / 70, and Holm's doubles it
        study.add(dataset, "old", [0.2 + WOBBLE[:4]])
        study.add(dataset, "new", [0.1 + WOBBLE[:4]])
    row = table(overview_section(study.write()), "comparison_1")[0]
    assert (row["p"], row["Holm's p"]) == pytest.approx((2 / 70, 4 / 70))
    assert row["Outcome"] == "better, but significantly only before Holm's correction"


def test_a_tuned_method_counts_with_its_choice_and_a_sweep_with_each_value(study):
    study.method("tuned", tune="k")
    study.add("d", "tuned", [0.1], swept={"k": 1}, chosen=False)
    study.add("d", "tuned", [0.3], swept={"k": 2})
    study.add("d", "swept", [0.4], swept={"k": 1})
    study.add("d", "swept", [0.5], swept={"k": 2})
    study.method("extra", auxiliary=True)
    study.add("d", "extra", [0.0])
    assert table(overview_section(study.write()), "test_error") == [
        {"Data set": "d", "tuned": 0.3, "swept[k=1]": 0.4, "swept[k=2]": 0.5}
    ]


def test_methods_with_one_label_are_told_apart(study):
    for name in "ab":
        study.method(name, label="Same")
        study.add("d", name, [0.1])
    assert overview_section(study.write()).findings[0].endswith("by Same (a) and Same (b).")


def test_ranks_use_the_methods_that_ran_everywhere(study):
    for dataset in "defghi":
        for method, error in (("c", 0.3), ("a", 0.1), ("b", 0.2)):
            study.add(dataset, method, [error])
    study.add("d", "rare", [0.0])
    section = overview_section(study.write())
    assert section.findings == [
        "Of 6 data sets, the best test error, alone or tied, goes to a on 5 and rare on 1.",
        "Ranked by test error over 6 data sets, a comes first of 3 methods (mean rank 1). "
        "Friedman's test finds that the methods differ (p = 0.0025), and Nemenyi's puts c "
        "significantly behind the first.",
    ]
    assert section.blocks[-1].endswith("leave out rare.")


def test_one_split_of_one_data_set_is_not_tested(study):
    study.config["comparisons"] = [["a", "b"]]
    for method, error in (("a", 0.1), ("b", 0.2), ("c", 0.3)):
        study.add("d", method, [error])
    section = overview_section(study.write())
    assert section.findings[-1].endswith("(too few runs to test).")
    assert section.blocks[-1].startswith("Friedman's test needs")


def test_the_record_says_which_speed_ups_and_how_many_runs(study):
    vicinal = "gpcore.VicinalGPClassifier"
    study.method(
        "plain", estimator=vicinal, params={"early_exit": False, "threshold_search": "exact"}
    )
    study.method("fast", estimator=vicinal, params={"jump_out": 5})
    study.add("d", "plain", [[0.1] * 3])
    study.add("e", "plain", [0.1, 0.1])
    study.add("d", "fast", [0.1])
    section = record_section(study.write())
    assert "Every speed-up is turned off in plain." in section.blocks
    (fast,) = (block for block in section.blocks if str(block).startswith("Speed-ups of fast"))
    assert all(words in fast for words in ("early exit", "binned", "jump-out after 5"))
    assert table(section, "methods")[0]["Runs"] == "1 split × 3 runs on d; 2 splits × 1 run on e"


def test_the_record_lists_jump_out_only_where_a_row_has_samples_to_skip(study):
    alone = {"early_exit": False, "jump_out": 8}
    for name, params in (("erm", {"sigma2": 0}), ("few", {"samples_per_row": 8}), ("swept", {})):
        study.method(name, estimator="gpcore.VicinalGPClassifier", params=alone | params)
    study.add("d", "erm", [0.1])
    study.add("d", "few", [0.1])
    for sigma2 in (0, 0.1):
        study.add("d", "swept", [0.1], swept={"sigma2": sigma2})
    blocks = record_section(study.write()).blocks
    assert [block for block in blocks if str(block).startswith("Speed-ups of")] == [
        "Speed-ups of erm, few and some runs of swept: a binned threshold during the search "
        "(settled on the early samples where rows have many; returned models get the exact one).",
        "Speed-ups of some runs of swept: a binned threshold and jump-out after 8 correct samples "
        "of a row.",
    ]


@pytest.mark.parametrize(
    ("estimate", "corrected_p", "outcome"),
    [
        (0.1, 0.2, "worse, but significantly only before Holm's correction"),
        (-0.1, 0.2, "better, but significantly only before Holm's correction"),
        (0.0, 0.02, "significantly different"),
    ],
)
def test_an_outcome_gives_its_direction(estimate, corrected_p, outcome):
    one = Comparison("d", "a", "b", "test_error", Difference(estimate, p=0.01), corrected_p)
    assert one.outcome == outcome


def test_a_data_set_with_one_method_has_no_winner(study):
    for dataset in "abcd":
        study.add(dataset, "ours", [0.1])
    for dataset in "abc":
        study.add(dataset, "rival", [0.2])
    assert overview_section(study.write()).findings[0].startswith("Of 3 data sets,")
