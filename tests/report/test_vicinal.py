import re

import numpy as np
import pytest
from scipy import special

from gpcore.report.assemble import all_sections
from gpcore.report.papers import claims
from gpcore.report.papers.claims import CONTRADICTED, NOT_DECIDED, SUPPORTED
from gpcore.report.papers.vicinal.duels import published
from gpcore.report.papers.vicinal.replications import needed
from gpcore.report.papers.vicinal.section import vicinal_section
from gpcore.report.papers.vicinal.verdicts import count_wins
from gpcore.report.statistics import Difference
from tests.report.invented import claim, table, verdict, words

pytestmark = pytest.mark.usefixtures("undrawn")
ROLES = {"erm": "erm", "vrm": "vrm"}
DATASETS = ["glass2", "bupa", "pima", "german", "heart", "ripley"]
# Size, risk, and test error less the run's.
FRONT = [(1, 0.2, -0.05), (3, 0.105, 0.02), (9, 0.1, 0)]


def section_where(study, *, chosen, other, splits=7, datasets=DATASETS, **roles):
    """ERM errs by 0.3, and VRM by about `chosen` at the cross-validated σ² and `other` at 1."""
    study.method("vrm", tune="sigma2")
    for index, dataset in enumerate(datasets):
        wobble = 0.001 * (np.arange(splits) + index)
        study.add(dataset, "erm", [0.3] * splits, front=FRONT)
        study.add(dataset, "vrm", chosen + wobble, swept={"sigma2": 0.01}, front=FRONT)
        study.add(dataset, "vrm", other + wobble, swept={"sigma2": 1}, front=FRONT, chosen=False)
    return vicinal_section(study.write(), ROLES | roles)


@pytest.mark.parametrize(
    ("chosen", "other", "expected", "lower"),
    [(0.2, 0.25, SUPPORTED, 6), (0.35, 0.2, CONTRADICTED, 0)],
)
def test_verdicts_follow_the_sound_protocol(study, chosen, other, expected, lower):
    section = section_where(study, chosen=chosen, other=other)
    for part in ("Over the data sets", "Within most", "In no data set"):
        assert verdict(section, "vicinal_claims", part) == expected
    assert verdict(section, "vicinal_claims", "varies less") == NOT_DECIDED
    assert f"on {lower} of 6 data sets" in section.summary[0]


def test_a_test_too_weak_for_the_papers_gain_decides_nothing(study):
    study.method("vrm", tune="sigma2")
    for dataset in DATASETS:
        study.add(dataset, "erm", [0.3] * 6, front=FRONT)
        study.add(dataset, "vrm", [0.25, 0.33] * 3, swept={"sigma2": 1}, front=FRONT)
    section = vicinal_section(study.write(), ROLES)
    for part in ("Within most", "In no data set"):
        row = claim(section, "vicinal_claims", part)
        assert [row[key] for key in ("Verdict", "Ours", "95% from", "95% to")] == [
            NOT_DECIDED,
            6,
            0,
            6,
        ]
    assert "clear of zero on none of those 6" in words(section)


def test_spreads_are_compared_by_their_ratio_at_the_papers_sigma2(study):
    study.method("vrm", tune="sigma2")
    for scale, dataset in enumerate(DATASETS, start=1):
        theirs = {"swept": {"sigma2": published(dataset)["sigma2"]}, "chosen": False}
        study.add(dataset, "erm", [[0.3, 0.3 + 0.006 * scale]], front=FRONT)
        study.add(dataset, "vrm", [[0.3, 0.3 + 0.002 * scale]], front=FRONT, **theirs)
        study.add(dataset, "vrm", [[0.1, 0.5]], swept={"sigma2": 7}, front=FRONT)
    row = claim(vicinal_section(study.write(), ROLES), "vicinal_claims", "varies less")
    assert (row["Verdict"], row["Ours"]) == (SUPPORTED, pytest.approx(3))


def test_a_pick_from_the_front_is_judged_on_rows_that_it_did_not_see(study):
    study.add("ripley-n100", "picker", [0.3] * 8, front=FRONT, fresh_error=0.3)
    study.replicate("ripley-n100")
    for index, member in enumerate(study.fronts):
        if member["size"] == 1:  # the best on test, by luck
            member["fresh_error"] += 0.02 + 0.001 * (index % 2)
    section = section_where(study, chosen=0.2, other=0.25, picking=["picker"])
    row = claim(section, "vicinal_claims", "Picking")
    assert (row["Verdict"], row["Ours"]) == (CONTRADICTED, pytest.approx(-0.0205))
    assert "seems to save +0.050 on the rows that made the pick" in words(section)


def replicate(study, dataset, gains, erm="erm", vrm="vrm"):
    """`gains` are by σ², and cross-validation chooses the first."""
    study.method(vrm, tune="sigma2" if len(gains) > 1 else None)
    study.add(dataset, erm, 0.3 + np.zeros(10), front=FRONT)
    for index, (sigma2, gain) in enumerate(gains.items()):
        errors = 0.3 - gain + 0.001 * np.resize([1, -1], 10)
        study.add(dataset, vrm, errors, swept={"sigma2": sigma2}, front=FRONT, chosen=not index)
    study.replicate(dataset)


def test_replications_give_the_gain_by_rows_and_what_cross_validation_keeps(study):
    for problem in "ab":
        for rows, gain in ((25, 0.06), (100, 0.03), (400, -0.01)):
            replicate(study, f"{problem}-n{rows}", {0.1: gain, 1: gain + 0.01})
    section = vicinal_section(study.write(), ROLES)
    gain, by_rows, tuning, _ = section.summary
    assert "of 100 rows" in gain
    assert "on 2 of 2 problems. Its mean gain is +0.030 (95%" in gain
    assert re.search(r"\+0.060 .* 25 .*\+0.030 .* 100 rows and −0.010 .* 400 rows\.", by_rows)
    assert re.search(r"would be \+0.040 .* costs \+0.010.* keeps about 75% of it", tuning)
    assert table(section, "vicinal_replications")[0]["p"] == 2 / 2**10
    assert "protocol" not in " ".join(getattr(each, "text", "") for each in section.elements)


def test_the_best_sigma2_is_chosen_without_the_replication_that_it_is_scored_on(study):
    """Each width wins by luck on half of them, and is no better than ERM."""
    luck = 0.05 * np.resize([1, -1], 10)
    replicate(study, "a-n100", {0.1: luck + 0.001, 1: -luck})
    (row,) = table(vicinal_section(study.write(), ROLES), "vicinal_replications")
    assert row["Its gain"] < 0


def test_a_fixed_sigma2_is_not_called_cross_validated(study):
    replicate(study, "a-n100", {0.1: 0.02})
    study.add("mine", "erm", [0.3, 0.2], front=FRONT)
    study.add("mine", "vrm", [0.2, 0.2], swept={"sigma2": 0.1}, front=FRONT)
    section = vicinal_section(study.write(), ROLES)
    assert "on 1 of 1 problem. Its mean gain is +0.020" in section.summary[0]
    assert "cross-validat" not in words(section)


@pytest.mark.parametrize(
    ("last", "every"), [(0.02, SUPPORTED), (-0.02, CONTRADICTED), (0, NOT_DECIDED)]
)
def test_replications_decide_the_counts(study, last, every):
    for problem, gain in (("ripley", 0.02), ("a", 0.02), ("b", last)):
        replicate(study, f"{problem}-n100", {0.1: gain, 1: 0}, "erm2", "vrm2")
    study.datasets["b-n100"]["distinct_rows"] = 2001
    twins = {"replicated_erm": "erm2", "replicated_vrm": "vrm2"}
    section = section_where(study, chosen=0.3, other=0.3, **twins)
    assert "over 8 problems" in claim(section, "vicinal_claims", "Over the data")["Effect"]
    assert verdict(section, "vicinal_claims", "Within most") == SUPPORTED
    assert verdict(section, "vicinal_claims", "In no data set") == every
    assert ("replications of b (its rows allow 10)" in words(section)) == (last == 0)


def test_the_replications_that_an_effect_needs_give_it_a_power_of_four_in_five():
    count = round(needed(Difference(0.2, 0.2 - 1.96 / 5, 0.2 + 1.96 / 5), 25))
    means = np.random.default_rng(0).normal(0.2, 1, (2000, count)).mean(axis=1)
    assert np.mean(means > 1.96 / np.sqrt(count)) == pytest.approx(0.8, abs=0.03)


def test_the_bounds_of_a_count_seldom_miss_the_truth():
    """Four of nine gains are real, and beyond doubt. The other five are nothing."""
    scores = np.random.default_rng(0).normal(size=(1000, 9)) + np.repeat([9, 0], [4, 5])
    p_values = 2 * special.ndtr(-abs(scores))
    counts = np.array(
        [
            count_wins([Difference(z, p=p) for z, p in zip(*case, strict=True)])[1:3]
            for case in zip(scores, p_values, strict=True)
        ]
    )
    assert counts[:, 0].min() == 4
    assert 0.01 < np.mean(counts[:, 0] > 4) < 0.04
    assert np.mean(counts[:, 1] < 9) < 0.04


def test_no_verdict_rests_on_a_method_with_a_failed_run(study):
    study.add("glass2", "erm", [np.nan])
    section = section_where(study, chosen=0.2, other=0.25)
    assert {row["Verdict"] for row in table(section, "vicinal_claims")} == {NOT_DECIDED}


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
    assert table(section, "vicinal_splits")[0]["Sound gain"] == pytest.approx(0.047)


def test_a_study_of_other_data_passes_no_verdict(study):
    study.config["report"] = {"vicinal": ROLES}
    section_where(study, chosen=0.2, other=0.25, splits=1, datasets=["mine", "ripley"])
    answer, section, *_ = all_sections(study.write(), recall=None)
    assert "passes no verdict" in words(answer)
    assert "vicinal_claims" not in [getattr(each, "name", "") for each in section.elements]


def test_the_section_is_left_out_when_its_methods_did_not_run(study):
    study.add("d", "other", [0.1])
    assert vicinal_section(study.write(), ROLES) is None


def test_data_sets_of_three_classes_are_left_out(study):
    study.add("d", "erm", [0.3])
    study.add("d", "vrm", [0.2], swept={"sigma2": 0.1})
    study.datasets["d"]["class_counts"] = {"a": 5, "b": 5, "c": 5}
    assert vicinal_section(study.write(), ROLES) is None


@pytest.mark.parametrize(
    ("sign", "splits", "expected"), [(1, 7, SUPPORTED), (-1, 7, CONTRADICTED), (1, 5, NOT_DECIDED)]
)
def test_the_claims_made_of_the_figures_follow_the_data(study, sign, splits, expected):
    noise = np.random.default_rng(0).normal(0, 0.005, (5, splits))
    for rows, gain in ((100, 0.1 * sign), (1000, 0.02 * sign)):
        for step, luck in zip(np.linspace(-0.05, 0.05, 5), noise, strict=True):
            errors = dict.fromkeys((0, 0.01, 1), 0.3 - sign * step)
            for sigma2, error in (errors | {0.1: 0.3 + sign * step - gain}).items():
                measured = {"swept": {"sigma2": sigma2}, "front": [(1, 0.2 + step, 0)]}
                study.add(f"h-n{rows}", "stage", error + luck * (sigma2 == 0.1), **measured)
        study.replicate(f"h-n{rows}")
    extras = {"fine_sweep": "stage", "stages": ["stage"], "histograms": ["bupa", "absent"]}
    section = section_where(study, chosen=0.2, other=0.25, splits=1, **extras)
    for part in ("middling", "tracks test error", "converge"):
        assert verdict(section, "vicinal_claims", part) == expected
    assert any("replications of h." in getattr(each, "caption", "") for each in section.elements)


def test_a_variant_meets_vrm_at_its_own_sigma2_and_means_are_compared(study):
    """VRM's means are 0.2 at σ² = 0.1 and 0.4 at 1. Its medians are lower."""
    study.method("vrm", tune="sigma2")
    runs, costs = np.array([[0.1, 0.1, 0.4]] * 4), {"front": FRONT, "fit_seconds": 4.0}
    for dataset in "ab":
        study.add(dataset, "erm", [0.3] * 4, front=FRONT)
        study.add(dataset, "vrm", runs, swept={"sigma2": 0.1}, front=FRONT, chosen=False)
        study.add(dataset, "vrm", runs + 0.2, swept={"sigma2": 1}, front=FRONT, fit_seconds=3.0)
    study.add("a", "off", [[0.2, 0.2, 0.23], [0.23]], swept={"sigma2": 0.1}, **costs)
    study.add("b", "off", [0.39, 0.41, 0.39, 0.41, 0.9], swept={"sigma2": 1}, **costs)
    study.add("elsewhere", "apart", [0.2], swept={"sigma2": 0.1}, **costs)
    section = vicinal_section(study.write(), ROLES | {"variants": ["off", "apart", "absent"]})
    (row,) = table(section, "vicinal_variants")
    middle = (row["95% from"] + row["95% to"]) / 2
    assert [row["Change in test error"], middle, row["Time"]] == pytest.approx([0.01, 0.01, 2])
    assert "The paper makes no claim on these" in words(section)


def test_the_papers_rank_sums_were_copied_whole():
    totals = {count * (count + 1) / 2 for count in range(9, 16)}
    for rows in claims.paper("vicinal")["datasets"].values():
        for row in (rows["lowest_risk"], rows["best_on_test"]):
            assert row["plus"] + row["minus"] in totals
            assert row["vrm"] < row["erm"]
