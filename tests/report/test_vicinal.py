import numpy as np
import pytest

from gpcore.report.assemble import all_sections
from gpcore.report.papers import claims
from gpcore.report.papers.claims import CONTRADICTED, NOT_DECIDED, SUPPORTED
from gpcore.report.papers.vicinal.section import vicinal_section
from tests.report.invented import claim, table, verdict, words

pytestmark = pytest.mark.usefixtures("undrawn")
ROLES = {"erm": "erm", "vrm": "vrm"}
DATASETS = ["glass2", "bupa", "pima", "german", "heart", "ripley"]
# Size, risk, and test error less the run's. One standard error of the lowest risk is 0.0095.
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
    for part in ("Taken over", "Within most", "In no data set"):
        assert verdict(section, "vicinal_claims", part) == expected
    assert claim(section, "vicinal_claims", "Within most")["Paper's protocol"] == 6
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
    assert "clear of zero on none of these 6" in words(section)


def test_spreads_are_compared_by_their_ratio(study):
    study.method("vrm", tune="sigma2")
    for scale, dataset in enumerate(DATASETS, start=1):
        study.add(dataset, "erm", [[0.3, 0.3 + 0.006 * scale]], front=FRONT)
        study.add(dataset, "vrm", [[0.3, 0.3 + 0.002 * scale]], swept={"sigma2": 1}, front=FRONT)
    row = claim(vicinal_section(study.write(), ROLES), "vicinal_claims", "varies less")
    assert (row["Verdict"], row["Ours"]) == (SUPPORTED, pytest.approx(3))


def test_a_pick_from_the_front_is_judged_on_rows_that_it_did_not_see(study):
    study.method("vrm", tune="sigma2")
    for dataset in DATASETS:
        fresh = {"front": FRONT, "fresh_error": 0.3 if dataset == "ripley" else None}
        study.add(dataset, "erm", [0.3] * 4, **fresh)
        study.add(dataset, "vrm", [0.3] * 4, swept={"sigma2": 1}, **fresh)
    for index, member in enumerate(study.fronts):
        if member["size"] == 1 and member["fresh_error"]:  # the best on test, by luck
            member["fresh_error"] += 0.02 + 0.001 * (index % 4)
    row = claim(vicinal_section(study.write(), ROLES), "vicinal_claims", "Picking")
    assert (row["Verdict"], row["Paper's protocol"]) == (CONTRADICTED, pytest.approx(0.05))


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
    sound = table(section, "vicinal_sound_within_one_error")[0]
    assert (sound["ERM"], sound["VRM"]) == pytest.approx((0.32, 0.273))


def test_a_study_of_other_data_passes_no_verdict(study):
    study.config["report"] = {"vicinal": ROLES}
    section_where(study, chosen=0.2, other=0.25, splits=1, datasets=["mine", "ripley"])
    answer, section, *_ = all_sections(study.write(), recall=None)
    assert "too few to tell" in answer.summary[1]
    assert "passes no verdict" in answer.summary[3]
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
    ("sign", "splits", "expected"), [(1, 4, SUPPORTED), (-1, 4, CONTRADICTED), (1, 1, NOT_DECIDED)]
)
def test_the_extra_experiments_follow_the_data(study, sign, splits, expected):
    wobble = 0.001 * np.arange(splits)
    for sigma2, error in ((0, 0.3), (0.01, 0.3), (0.1, 0.3 - 0.1 * sign + wobble), (1, 0.3)):
        study.add("wdbc", "fine", error + 0 * wobble, swept={"sigma2": sigma2}, front=FRONT)
    noise = np.random.default_rng(0).normal(0, 0.01, (9, 2, splits))
    for rows, gain in ((100, 0.1), (1000, 0.1 - 0.08 * sign)):
        for step, luck in zip(np.linspace(-0.05, 0.05, 9), noise, strict=True):
            measured = {"n_train": rows, "fresh_error": float, "front": [(1, 0.2 + step, 0)]}
            erm, vrm = 0.3 - sign * step + luck[0], 0.3 + sign * step - gain + luck[1]
            study.add(
                f"h{rows}", "stage", erm + wobble * rows / 500, swept={"sigma2": 0}, **measured
            )
            study.add(f"h{rows}", "stage", vrm, swept={"sigma2": 0.1}, **measured)
    extras = {"fine_sweep": "fine", "stages": ["stage", "absent"], "histograms": ["bupa", "absent"]}
    section = section_where(study, chosen=0.2, other=0.25, splits=1, **extras)
    for part in ("middling", "tracks test error", "converge"):
        assert verdict(section, "vicinal_claims", part) == expected


def test_the_papers_rank_sums_were_copied_whole():
    totals = {count * (count + 1) / 2 for count in range(9, 16)}
    for rows in claims.paper("vicinal")["datasets"].values():
        for row in (rows["lowest_risk"], rows["best_on_test"]):
            assert row["plus"] + row["minus"] in totals
            assert row["vrm"] < row["erm"]
