import numpy as np
import pytest

from gpcore.report.papers.vicinal.section import vicinal_section
from gpcore.report.papers.vicinal.speed_ups import speed_up_costs
from tests.report.invented import table, words

pytestmark = pytest.mark.usefixtures("undrawn")
FRONT = [(9, 0.1, 0)]


def section_of(study, *speed_ups):
    return vicinal_section(study.write(), {"erm": "erm", "vrm": "vrm", "speed_ups": speed_ups})


@pytest.fixture
def study(study):
    """VRM's means are 0.2 at σ² = 0.1 and 0.4 at 1. Its medians are lower."""
    study.method("vrm", tune="sigma2")
    runs = np.array([[0.1, 0.1, 0.4]] * 4)
    for dataset in "ab":
        study.add(dataset, "erm", [0.3] * 4, front=FRONT)
        study.add(dataset, "vrm", runs, swept={"sigma2": 0.1}, front=FRONT, chosen=False)
        study.add(dataset, "vrm", runs + 0.2, swept={"sigma2": 1}, front=FRONT, fit_seconds=3.0)
    return study


def numbers(section, name):
    return [list(row.values())[1:] for row in table(section, name)]


def test_runs_then_splits_then_data_sets_are_averaged(study):
    costs = {"fit_seconds": 4.0, "rows_evaluated": 5000, "n_nodes": 11}
    for name in ("off", "twin"):
        study.method(name, params={"sigma2": 0.1}, auxiliary=True)
        study.add("a", name, [[0.2, 0.2, 0.23], [0.23]], **costs)
        study.add("b", name, [0.19, 0.21, 0.19, 0.21, 0.9], **costs)  # VRM lacks the last split
    section = section_of(study, "off", "twin", "absent")
    expected = [[0.2, 0.02, 0.02], [0.2, 0, 0], [0.2, 0.01, 0.01]]
    assert numbers(section, "vicinal_speed_ups") == pytest.approx(np.array(expected))
    change, low, high, *rest = numbers(section, "vicinal_speed_ups_summary")[0]
    assert [change, (low + high) / 2, *rest] == pytest.approx([0.01, 0.01, 4, 5, 11, 9])
    assert "“off” takes 4 times as long, and changes the mean test error by +0.0100" in words(
        section
    )


def test_each_run_meets_vrm_at_its_own_sigma2(study):
    study.add("a", "by_set", [0.21] * 4, swept={"sigma2": 0.1})
    study.add("b", "by_set", [0.43] * 4, swept={"sigma2": 1})
    study.add("a", "swept", [[0.2, 0.2]] * 4, swept={"sigma2": 0.1})
    study.add("a", "swept", [0.38] * 4, swept={"sigma2": 1})
    section = section_of(study, "by_set", "swept")
    expected = [[0.2, 0.01, 0.3, -0.01], [0.4, 0.03, np.nan, np.nan], [0.3, 0.02, 0.3, -0.01]]
    assert numbers(section, "vicinal_speed_ups") == pytest.approx(np.array(expected), nan_ok=True)
    assert [row["Time"] for row in table(section, "vicinal_speed_ups_summary")] == [0.5, 0.5]


@pytest.mark.parametrize(
    ("thousandths", "ending"),
    [
        ([0, 1, 0, 1], "is under 0.002 in size, and so is the whole interval."),
        ([-9, 9, -9, 8], "is under 0.002 in size, but part of the interval is not"),
        ([-3, -1, -3, -1], "is not under 0.002 in size, though part of the interval is."),
        ([9, 8, 9, 8], "is not under 0.002 in size, nor is any of the interval."),
        ([-9, -8, -9, -8], "is not under 0.002 in size, nor is any of the interval."),
        ([1], "is under 0.002 in size, but these splits give no interval."),
    ],
)
def test_the_finding_claims_no_more_than_the_numbers(study, thousandths, ending):
    study.add("a", "off", 0.2 + np.array(thousandths) / 1000, swept={"sigma2": 0.1})
    assert ending in words(section_of(study, "off"))


def test_a_method_that_shares_no_split_with_vrm_is_left_out(study):
    study.add("elsewhere", "off", [0.2], swept={"sigma2": 0.1})
    assert speed_up_costs(study.write(), "vrm", ["off"]) is None


@pytest.mark.parametrize(
    ("errors", "finding"),
    [
        ([0.17, 0.18, 0.17, 0.18], "-0.0250. Its whole interval lies below zero"),
        ([0.22, 0.23, 0.22, 0.23], "+0.0250. Its whole interval lies above zero"),
        ([0.15, 0.27, 0.15, 0.27], "+0.0100. Its interval includes zero"),
    ],
)
def test_a_variant_is_a_question_of_our_own(study, errors, finding):
    study.add("a", "local", errors, swept={"sigma2": 0.1})
    section = vicinal_section(study.write(), {"erm": "erm", "vrm": "vrm", "variants": ["local"]})
    assert "so this is no verdict on it" in words(section)
    assert finding in words(section).replace("−", "-")
    assert numbers(section, "vicinal_variants")[0] == pytest.approx([0.2, np.mean(errors) - 0.2])
