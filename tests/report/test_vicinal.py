import itertools

import numpy as np
import pytest

from gpcore.report import claims
from gpcore.report.vicinal.experiments import correlation, fine_sweep
from gpcore.report.vicinal.section import vicinal_section
from tests.report.invented import table, verdict

pytestmark = pytest.mark.usefixtures("undrawn")
ROLES = {"erm": "erm", "vrm": "vrm"}
DATASETS = ["glass2", "bupa", "pima", "german", "heart", "mine"]
# Size, risk, and test error less the run's. One standard error of the lowest risk is 0.0095.
FRONT = [(1, 0.2, -0.05), (3, 0.105, 0.02), (9, 0.1, 0)]


def section_where(study, *, chosen, other, splits=7, datasets=DATASETS):
    """ERM errs by 0.3, and VRM by about `chosen` at the cross-validated σ² and `other` at 1."""
    study.method("vrm", tune="sigma2")
    for index, dataset in enumerate(datasets):
        wobble = 0.001 * (np.arange(splits) + index)
        study.add(dataset, "erm", [0.3] * splits, front=FRONT)
        study.add(dataset, "vrm", chosen + wobble, swept={"sigma2": 0.01}, front=FRONT)
        study.add(dataset, "vrm", other + wobble, swept={"sigma2": 1}, front=FRONT, chosen=False)
    return vicinal_section(study.write(), ROLES)


@pytest.mark.parametrize(
    ("chosen", "other", "expected", "lower"),
    [(0.2, 0.25, claims.HOLDS, 6), (0.35, 0.2, claims.PAPER_ONLY, 0), (0.35, 0.4, claims.FAILS, 0)],
)
def test_verdicts_follow_the_data(study, chosen, other, expected, lower):
    section = section_where(study, chosen=chosen, other=other)
    for words in ("on every data set", "Taken over", "Within most", "never significantly"):
        assert verdict(section, "vicinal_claims", words) == expected
    assert verdict(section, "vicinal_claims", "Picking from the front") == claims.PAPER_ONLY
    assert verdict(section, "vicinal_claims", "varies less") == claims.UNDECIDED
    assert f"on {lower} of 6 data sets" in section.findings[0]
    assert f"significantly better on {lower} and worse on {6 - lower}" in section.findings[0]


def test_each_column_uses_its_own_choice_of_sigma2_and_of_model(study):
    section = section_where(study, chosen=0.25, other=0.2, datasets=["glass2"])
    assert list(table(section, "vicinal_table_3")[0].values())[1:] == pytest.approx(
        [0.290, 0.284, 0.3, 0.203, 0.253, 0.253]
    )
    assert table(section, "vicinal_table_4")[0]["VRM, ours"] == pytest.approx(0.153)
    assert list(table(section, "vicinal_table_5")[0].values())[1:] == [
        *(0.01, 61.5, 29.5, "0.26"),
        *(1, 28, 0, pytest.approx(2 / 2**7)),
    ]
    sound = table(section, "vicinal_sound_within_one_error")[0]
    assert (sound["ERM"], sound["VRM"]) == pytest.approx((0.32, 0.273))


def test_one_split_of_one_data_set_decides_no_test(study):
    section = section_where(study, chosen=0.2, other=0.25, splits=1, datasets=["mine"])
    for words in ("Taken over", "Within most", "never significantly"):
        assert verdict(section, "vicinal_claims", words) == claims.UNDECIDED
    assert "too few splits" in section.findings[0]


def test_the_section_is_left_out_when_its_methods_did_not_run(study):
    study.add("d", "other", [0.1])
    assert vicinal_section(study.write(), ROLES) is None


def test_data_sets_of_three_classes_are_left_out(study):
    study.add("d", "erm", [0.3])
    study.add("d", "vrm", [0.2], swept={"sigma2": 0.1})
    study.datasets["d"]["class_counts"] = {"a": 5, "b": 5, "c": 5}
    assert vicinal_section(study.write(), ROLES) is None


@pytest.mark.parametrize(("sign", "expected"), [(1, claims.HOLDS), (-1, claims.FAILS)])
def test_the_extra_experiments_follow_the_data(study, sign, expected):
    study.method("vrm", tune="sigma2")
    study.add("d", "erm", [0.3], front=FRONT)
    study.add("d", "vrm", [0.2], swept={"sigma2": 0.1}, front=FRONT)
    for sigma2, error in ((0, 0.3), (0.01, 0.3), (0.1, 0.3 - 0.1 * sign), (1, 0.3)):
        study.add("d", "fine", [error], swept={"sigma2": sigma2}, front=FRONT)
    for rows, gain in ((100, 0.02), (1000, 0.02 - 0.01 * sign)):
        for step in np.linspace(-0.05, 0.05, 9):
            for sigma2, error in ((0, 0.3 - sign * step), (0.1, 0.3 + sign * step - gain)):
                measured = {"n_train": rows, "fresh_error": error, "front": [(1, 0.2 + step, 0)]}
                study.add(f"h{rows}", "stage", [0.3], swept={"sigma2": sigma2}, **measured)
    extras = {"fine_sweep": "fine", "stages": ["stage", "absent"], "histograms": ["d", "absent"]}
    section = vicinal_section(study.write(), ROLES | extras)
    for words in ("middling", "tracks test error"):
        assert verdict(section, "vicinal_claims", words) == expected
    untested = claims.UNCONFIRMED if sign > 0 else claims.UNREFUTED
    assert verdict(section, "vicinal_claims", "converge") == untested


def test_the_sound_protocol_does_not_pick_the_dip_by_test_error(study):
    for sigma2, error in ((0, 0.3), (0.001, 0.3), (0.01, 0.29), (0.1, 0.31), (1, 0.3), (10, 0.3)):
        study.add("d", "fine", [error], swept={"sigma2": sigma2}, front=FRONT)
    _, (claim,) = fine_sweep(study.write(), "fine")
    assert claim.verdict == claims.PAPER_ONLY


@pytest.mark.parametrize(("runs", "expected"), [(4, claims.UNREFUTED), (8, claims.FAILS)])
def test_equal_correlations_are_tested_only_with_enough_runs_of_each_stage(study, runs, expected):
    for stage, level in (("early", 0.4), ("late", 0.2)):
        for run, sigma2 in itertools.product(range(runs), (0, 0.1)):
            measured = {"fresh_error": level + run % 3 / 100, "front": [(1, level + run / 100, 0)]}
            study.add("h", stage, [0.3], swept={"sigma2": sigma2}, **measured)
    _, (claim,) = correlation(study.write(), ["early", "late"])
    assert claim.verdict == expected


def test_generated_problems_are_not_held_to_the_papers_errors(study):
    study.method("vrm", tune="sigma2")
    for dataset, fresh in (("glass2", None), ("ripley", 0.3)):
        study.add(dataset, "erm", [0.3], front=FRONT, fresh_error=fresh)
        for sigma2 in (0.01, 0.1):
            study.add(
                dataset, "vrm", [0.28], swept={"sigma2": sigma2}, front=FRONT, fresh_error=fresh
            )
    finding = vicinal_section(study.write(), ROLES).findings[2]
    assert "+0.010 for ERM and −0.004 for VRM over 1 real data set." in finding


def test_the_papers_rank_sums_were_copied_whole():
    totals = {count * (count + 1) / 2 for count in range(9, 16)}
    for rows in claims.paper("vicinal")["datasets"].values():
        for row in (rows["lowest_risk"], rows["best_on_test"]):
            assert row["plus"] + row["minus"] in totals
            assert row["vrm"] < row["erm"]
