import numpy as np
import pytest

from gpcore.report.papers.claims import CONTRADICTED, NOT_DECIDED, SUPPORTED
from gpcore.report.papers.coevolution.section import coevolution_section
from tests.report.invented import claim, table, verdict, words

pytestmark = pytest.mark.usefixtures("undrawn")
SEEDS = 0.001 * np.arange(-7, 8)
# The learner of lowest risk is worse than the vote, and another is better by luck.
LEARNERS = [(5, 0.1, 0.03), (3, 0.2, -0.01)]


def section_where(study, *, pgpc, balanced):
    errors = {"pgpc": pgpc, "balanced": balanced, "regular": 0.35, "random": 0.48}
    for dataset, rows in (("adult", 1000), ("kdd99", 9000)):
        for method, error in errors.items():
            cost = rows / 20 if method == "regular" else 1
            measured = {"n_train": rows, "fit_seconds": cost, "rows_evaluated": int(2e6 * cost)}
            study.add(dataset, method, [error + SEEDS], front=LEARNERS, **measured)
    return coevolution_section(study.write(), {role: role for role in [*errors, "dss"]})


@pytest.mark.parametrize(
    ("pgpc", "balanced", "expected", "answer"),
    [
        (0.2, 0.3, SUPPORTED, "+0.100 on adult (p < 0.0001) and +0.100 on kdd99 (p < 0.0001)."),
        (0.2, 0.2, SUPPORTED, "0.000 on kdd99 (p = 1)."),
        (0.5, 0.2, CONTRADICTED, "−0.300 on kdd99 (p < 0.0001)."),
    ],
)
def test_verdicts_follow_the_data_and_the_control_is_no_claim(
    study, pgpc, balanced, expected, answer
):
    section = section_where(study, pgpc=pgpc, balanced=balanced)
    for part in ("PGPC matches", "PGPC betters", "On adult, PGPC avoids"):
        assert verdict(section, "coevolution_claims", part) == expected
    assert section.summary[1].endswith(answer)
    assert "speak for that coding only" in words(section)
    assert not any(
        word in row["Claim"].lower()
        for row in table(section, "coevolution_claims")
        for word in ("vote", "balanced")
    )


def test_table_3_and_the_vote(study):
    section = section_where(study, pgpc=0.2, balanced=0.2)
    assert list(table(section, "coevolution_table_3")[0].values())[2:] == pytest.approx(
        [0.736611, 0.8, 0.793, 0, 1, 50, 1973.74 / 41.38]
    )
    vote = table(section, "coevolution_questions")[-1]
    assert (vote["Against"], vote["adult"]) == ("its own best learner", pytest.approx(0.03))
    for part in ("adult, PGPC is faster", "speed-up grows", "kdd99, Random usually"):
        assert verdict(section, "coevolution_claims", part) == SUPPORTED
    assert claim(section, "coevolution_claims", "speed-up grows")["Ours"] == 9
    assert [row["Near chance"] for row in table(section, "coevolution_table_3")[:3]] == [0, 0, 1]


def test_pruning_with_one_run_of_each(study):
    for method, learners, seconds in (("pgpc", 25, 1.0), ("unpruned", 300, 4.0)):
        history = [
            {"step": step, "learners": learners * step // 2, "points": 25, "forgetting": 0.1 * step}
            for step in (1, 2)
        ]
        study.add("mine", method, [0.2], history=history, front=LEARNERS, fit_seconds=seconds)
    section = coevolution_section(study.write(), {"pgpc": "pgpc", "archives": ["pgpc", "unpruned"]})
    row = table(section, "coevolution_archives")[1]
    assert (row["Learners"], row["Forgetting"]) == pytest.approx((300, 0.15))


@pytest.mark.parametrize(("pgpc", "expected"), [(0.351, SUPPORTED), (0.36, NOT_DECIDED)])
def test_a_match_needs_its_whole_interval_within_the_margin(study, pgpc, expected):
    section = section_where(study, pgpc=pgpc, balanced=0.2)
    assert verdict(section, "coevolution_claims", "PGPC matches") == expected


def test_a_few_runs_decide_nothing(study):
    study.add("adult", "pgpc", [0.2 + SEEDS[:5]])
    study.add("adult", "regular", [0.4 + SEEDS[:5]], fit_seconds=50.0)
    section = coevolution_section(study.write(), {"pgpc": "pgpc", "regular": "regular"})
    assert {row["Verdict"] for row in table(section, "coevolution_claims")} == {NOT_DECIDED}


def test_many_codings_decide_and_the_files_own_stands_beside_them(study):
    study.config["row_order"] = "each_run"
    errors = {"pgpc": 0.2, "regular": 0.3, "dss": 0.3, "random": 0.25, "cycling": 0.3}
    for method, error in errors.items():
        study.add("adult", method, [error + SEEDS])
    for method, error in (errors | {"regular": 0.1, "cycling": 0.5}).items():
        study.add("adult", f"{method}_file", [[*(error + SEEDS[1:-2]), 0.0, 0.4, 0.4]])
    roles = {role: role for role in errors} | {"file_order": {r: f"{r}_file" for r in errors}}
    section = coevolution_section(study.write(), roles)
    row = claim(section, "coevolution_claims", "betters")
    assert row["Verdict"] == SUPPORTED
    assert row["Ours"] == pytest.approx(0.1)
    assert claim(section, "coevolution_claims", "other ways")["Ours"] == pytest.approx(0.05)
    assert verdict(section, "coevolution_claims", "Random usually") == CONTRADICTED
    assert claim(section, "coevolution_claims", "Cycling along")["Ours"] == 12 / 15
    assert "In the file's own order, the median of PGPC is 0.800 on adult." in words(section)


def test_the_literal_reading_is_in_the_opening_and_has_its_own_verdicts(study):
    for method, error in (("pgpc", 0.2), ("literal", 0.4), ("regular", 0.3)):
        study.add("adult", method, [error + SEEDS])
    section = coevolution_section(study.write(), {r: r for r in ("pgpc", "literal", "regular")})
    assert "it gives 0.600 on adult, a difference of −0.200 on adult (p <" in section.summary[0]
    row = claim(section, "coevolution_claims", "betters")
    assert (row["Verdict"], row["Read literally"]) == (SUPPORTED, CONTRADICTED)


def test_our_own_questions_are_one_family_with_one_p_for_each_pair(study):
    errors = {"pgpc": 0.2, "small": 0.3, "vicinal": 0.1, "balanced": 0.205}
    for method, error in errors.items():
        study.add("mine", method, [error + SEEDS])
    roles = {"archives": ["pgpc", "small"], "variants": ["vicinal", "unrun"]}
    section = coevolution_section(study.write(), roles | {"pgpc": "pgpc", "balanced": "balanced"})
    rows = table(section, "coevolution_questions")
    found = {row["Method"]: row["mine"] for row in rows}
    assert found == pytest.approx({"pgpc": 0.005, "vicinal": 0.1, "small": -0.1})
    tests = table(section, "coevolution_tests")
    assert [row["p, mine"] for row in rows] == [row["Corrected p"] for row in tests]
    assert f"(p = {rows[0]['p, mine']:.2g})" in section.summary[1]
