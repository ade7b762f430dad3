import numpy as np
import pytest

from gpcore.report.sections.contest import contest_section
from tests.report.invented import table

pytestmark = pytest.mark.usefixtures("undrawn")
SMALL = list("abcdefg")


def test_groups_are_judged_apart_and_losses_are_named(study):
    for index, dataset in enumerate(SMALL):
        for method, error in (("ours", 0.2), ("forest", 0.19 - 0.001 * index), ("tree", 0.3)):
            study.add(dataset, method, [error])
    study.add("big", "ours", [0.1])
    study.add("big", "tree", [0.4])
    groups = [
        {"title": "small sets", "datasets": SMALL},
        {"title": "Big", "datasets": ["big"], "metric": "balanced_accuracy"},
        {"title": "absent sets", "datasets": ["absent"]},
    ]
    section = contest_section(
        study.write(), {"method": "ours", "groups": groups, "held_out": ["a"]}
    )
    assert section.summary[:2] == [
        "On small sets (7 data sets), ours comes second of 3, with a mean test error of 0.200 and "
        "typically 9 nodes. The best rival is forest, at 0.187 (Holm's p = 0.031). ours is "
        "significantly better than tree. It is significantly worse than forest.",
        "On Big, ours comes first of 2, with a balanced accuracy of 0.900 and typically 9 nodes. "
        "The best rival is tree, at 0.600, with too few runs for a test.",
    ]
    assert section.summary[2] == "ours comes second of 3 on the held-out sets alone."
    assert section.summary[3].startswith("Its results on Big may flatter it")
    untested = next(e for e in section.printed if getattr(e, "name", "") == "contest_summary_2")
    assert untested.header == ["Method", "Balanced accuracy", "Nodes", "Seconds"]
    assert table(section, "contest_summary_2")[0]["Balanced accuracy"] == 0.9
    assert [
        (row["Method"], row["Mean rank"], row["Won/tied/lost"])
        for row in table(section, "contest_summary_1")
    ] == [("forest", 1, "0/0/7"), ("ours", 2, ""), ("tree", 3, "7/0/0")]
    assert [row["Data set"] for row in table(section, "contest_datasets")[:2]] == ["a*", "b"]


@pytest.mark.parametrize(
    ("rival", "ending"),
    [
        (0.3, "ours is significantly better than rival."),
        (0.202, "(Holm's p = 1)."),
        (0.1, "ours is significantly worse than rival."),
    ],
)
def test_one_data_set_is_tested_over_its_seeds(study, rival, ending):
    study.add("d", "ours", [0.2 + 0.001 * np.arange(5)])
    study.add("d", "rival", [[rival] * 5])
    section = contest_section(study.write(), {"method": "ours"})
    assert section.summary[0].endswith(ending)
    assert "mean" not in section.summary[0]


@pytest.mark.parametrize("errors", [[0.1, np.nan], [np.nan, np.nan]])
def test_a_method_with_a_failed_run_comes_last(study, errors):
    study.add("d", "ours", errors)
    study.add("d", "rival", [0.3, 0.4])
    section = contest_section(study.write(), {"method": "ours"})
    assert "ours comes second of 2" in section.summary[0]
    assert "†" in section.summary[0]


def test_there_is_no_contest_without_a_rival(study):
    study.add("d", "ours", [0.2])
    assert contest_section(study.write(), {"method": "ours"}) is None


def test_a_lead_in_the_mean_does_not_borrow_the_significance_of_the_losses(study):
    for index in range(16):
        study.add(f"d{index}", "ours", [0.2])
        study.add(f"d{index}", "rival", [0.199 if index else 0.9])
    section = contest_section(study.write(), {"method": "ours"})
    assert "ours comes first of 2" in section.summary[0]
    assert section.summary[0].endswith("ours is significantly worse than rival.")


def test_a_failed_run_loses_its_data_set_in_the_test_over_data_sets(study):
    for dataset in SMALL:
        study.add(dataset, "ours", [0.1, np.nan])
        study.add(dataset, "rival", [0.3, 0.3])
    section = contest_section(study.write(), {"method": "ours"})
    assert section.summary[0].endswith("ours is significantly worse than rival.")


def test_a_short_rival_meets_the_member_of_least_risk_that_is_no_longer(study):
    study.method("short", auxiliary=True)
    # Size, risk, and test error above the run's. The second tests best, but has more risk.
    front = [(2, 0.6, 0.3), (4, 0.5, -0.05), (7, 0.4, 0.1), (12, 0.3, 0)]
    study.add("d", "ours", [0.1, 0.12, 0.11], front=front)
    study.add("d", "rival", [0.1] * 3)
    for nodes in (1, 9, 12):
        study.add("d", "short", [0.2] * 3, swept={"k": nodes}, n_nodes=nodes)
    section = contest_section(study.write(), {"method": "ours", "short": ["short"]})
    rows = table(section, "contest_sizes_1")
    assert [row["ours's nodes"] for row in rows] == [2, 7, 12]
    assert [row["ours's test error"] for row in rows] == pytest.approx([0.41, 0.21, 0.11])
    assert "the better mean against 1 of 3 short rivals" in section.summary[1]
    assert section.summary[1].endswith("significantly better than 1 and worse than 1.")
