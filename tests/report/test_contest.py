import numpy as np
import pytest

from gpcore.report.contest import contest_section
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
    small, big, held_out, losses = section.findings
    assert "is 0.200: behind forest (0.187, significantly); ahead of tree (0.300, sig" in small
    assert "balanced accuracy of ours is 0.900: ahead of tree (0.600)." in big
    assert "behind forest (0.190); ahead" in held_out
    assert "better on 7 of 8 data sets. At worst it gives up 0.016 to forest on g" in losses
    assert [
        (row["Method"], row["Mean rank"], row["ours wins / ties / loses"])
        for row in table(section, "contest_summary_1")
    ] == [("forest", 1, "0 / 0 / 7"), ("ours", 2, ""), ("tree", 3, "7 / 0 / 0")]
    assert [row["Use"] for row in table(section, "contest_datasets")[:2]] == [
        "held out",
        "development",
    ]


@pytest.mark.parametrize(
    ("rival", "words"), [(0.3, "No rival does better"), (0.1, "loses significantly to rival on d")]
)
def test_the_last_finding_follows_the_data(study, rival, words):
    study.add("d", "ours", 0.2 + 0.001 * np.arange(5))
    study.add("d", "rival", [rival] * 5)
    assert words in contest_section(study.write(), {"method": "ours"}).findings[-1]


def test_there_is_no_contest_without_a_rival(study):
    study.add("d", "ours", [0.2])
    assert contest_section(study.write(), {"method": "ours"}) is None


def test_a_gap_too_small_to_print_is_level(study):
    study.add("d", "ours", [0.2] * 5)
    study.add("d", "rival", [0.2] * 4 + [0.201])
    standing = contest_section(study.write(), {"method": "ours"}).findings[0]
    assert "is 0.200: level with rival (0.200). That is too few data sets" in standing


def test_a_lead_in_the_mean_does_not_borrow_the_significance_of_the_losses(study):
    for index in range(16):
        study.add(f"d{index}", "ours", [0.2])
        study.add(f"d{index}", "rival", [0.199 if index else 0.9])
    standing = contest_section(study.write(), {"method": "ours"}).findings[0]
    assert "ahead of rival (0.243). No" in standing
