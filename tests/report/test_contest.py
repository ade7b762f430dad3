import numpy as np
import pytest

from gpcore.report.sections.contest import contest_section
from tests.report.invented import table, words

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
    assert section.summary[:3] == [
        "By its average score, ours comes second of 3 on small sets and first of 2 on Big.",
        "Allowing for luck, it is beaten by forest on small sets, but there are too few runs to "
        "tell on Big.",
        "On small sets, its mean test error is 0.200, against 0.187 for the best rival, forest, "
        "and its typical model has 9 nodes.",
    ]
    assert "significantly better than tree. ours is significantly worse than forest" in words(
        section
    )
    assert section.summary[3].startswith("Its results on Big may flatter it")
    assert "This leaves out forest" in words(section)
    assert table(section, "contest_summary_2")[0]["Balanced accuracy"] == 0.9
    assert [
        (row["Method"], row["Mean rank"], row["ours wins / ties / loses"])
        for row in table(section, "contest_summary_1")
    ] == [("forest", 1, "0 / 0 / 7"), ("ours", 2, ""), ("tree", 3, "7 / 0 / 0")]
    assert [row["Use"] for row in table(section, "contest_datasets")[:2]] == [
        "held out",
        "development",
    ]


@pytest.mark.parametrize(
    ("rival", "ending"),
    [
        (0.3, "it beats every rival."),
        (0.202, "no rival is shown to beat it."),
        (0.1, "it is beaten by rival on all its data."),
    ],
)
def test_one_data_set_is_tested_over_its_seeds(study, rival, ending):
    study.add("d", "ours", [0.2 + 0.001 * np.arange(5)])
    study.add("d", "rival", [[rival] * 5])
    section = contest_section(study.write(), {"method": "ours"})
    assert section.summary[1] == f"Allowing for luck, {ending}"
    assert "mean" not in section.summary[2]


@pytest.mark.parametrize("errors", [[0.1, np.nan], [np.nan, np.nan]])
def test_a_method_with_a_failed_run_comes_last(study, errors):
    study.add("d", "ours", errors)
    study.add("d", "rival", [0.3, 0.4])
    section = contest_section(study.write(), {"method": "ours"})
    assert section.summary[0] == "By its average score, ours comes second of 2 on all its data."
    assert "†" in section.summary[2]


def test_there_is_no_contest_without_a_rival(study):
    study.add("d", "ours", [0.2])
    assert contest_section(study.write(), {"method": "ours"}) is None


def test_a_lead_in_the_mean_does_not_borrow_the_significance_of_the_losses(study):
    for index in range(16):
        study.add(f"d{index}", "ours", [0.2])
        study.add(f"d{index}", "rival", [0.199 if index else 0.9])
    section = contest_section(study.write(), {"method": "ours"})
    assert section.summary[0] == "By its average score, ours comes first of 2 on all its data."
    assert "it is beaten by rival" in section.summary[1]
