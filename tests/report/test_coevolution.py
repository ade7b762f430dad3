import numpy as np
import pytest

from gpcore.report import claims
from gpcore.report.coevolution.section import coevolution_section
from tests.report.invented import table, verdict

pytestmark = pytest.mark.usefixtures("undrawn")
SEEDS = 0.001 * np.arange(-5, 6)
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
    ("pgpc", "balanced", "beats_baselines", "is_the_cause", "answer"),
    [
        (0.2, 0.3, claims.HOLDS, claims.HOLDS, "better in 2 of 2 comparisons"),
        (0.2, 0.2, claims.HOLDS, claims.PAPER_ONLY, "better in 0 of 2 comparisons"),
        (0.5, 0.2, claims.FAILS, claims.FAILS, "significantly worse in 2"),
    ],
)
def test_verdicts_follow_the_data(study, pgpc, balanced, beats_baselines, is_the_cause, answer):
    section = section_where(study, pgpc=pgpc, balanced=balanced)
    for words in ("PGPC matches", "beats the paper's other", "PGPC avoids"):
        assert verdict(section, "coevolution_claims", words) == beats_baselines
    assert verdict(section, "coevolution_claims", "Coevolution is what") == is_the_cause
    assert answer in section.findings[2]


def test_table_3_and_the_vote(study):
    section = section_where(study, pgpc=0.2, balanced=0.2)
    assert list(table(section, "coevolution_table_3")[0].values())[2:] == pytest.approx(
        [11, 0.736611, 0.8, 41.38, 1, 1973.74 / 41.38, 50, 2]
    )
    vote = table(section, "coevolution_vote")[0]
    assert [vote[key] for key in ("Vote", "Best learner", "Best on test")] == pytest.approx(
        [0.8, 0.77, 0.81]
    )
    for words in ("far cheaper", "saving grows", "their vote", "usually give"):
        assert verdict(section, "coevolution_claims", words) == claims.HOLDS
    assert [row["Near chance"] for row in table(section, "coevolution_rates")[:3]] == [0, 0, 1]


def test_pruning_with_one_run_of_each(study):
    for method, learners, seconds in (("pgpc", 25, 1.0), ("unpruned", 300, 4.0)):
        history = [
            {"step": step, "learners": learners * step // 2, "points": 25, "forgetting": 0.1 * step}
            for step in (1, 2)
        ]
        study.add("mine", method, [0.2], history=history, front=LEARNERS, fit_seconds=seconds)
    section = coevolution_section(study.write(), {"pgpc": "pgpc", "archives": ["pgpc", "unpruned"]})
    row = table(section, "coevolution_pruning")[1]
    assert (row["Learners"], row["Forgetting"]) == pytest.approx((300, 0.15))
    assert "too few runs to test" in section.findings[1]
    assert verdict(section, "coevolution_claims", "their vote") == claims.UNCONFIRMED


def test_a_median_just_behind_is_a_match(study):
    section = section_where(study, pgpc=0.351, balanced=0.2)
    assert verdict(section, "coevolution_claims", "PGPC matches") == claims.HOLDS


def test_random_and_cycling_are_judged_apart(study):
    errors = {"pgpc": 0.2, "random": 0.1, "cycling": 0.5}
    for method, error in errors.items():
        study.add("d", method, [error])
    section = coevolution_section(study.write(), {role: role for role in errors})
    assert verdict(section, "coevolution_claims", "Random subsets") == claims.FAILS
    assert verdict(section, "coevolution_claims", "Cycling subsets") == claims.HOLDS


def test_the_finding_on_pruning_says_where_and_which_way(study):
    for method, error in (("pgpc", 0.2), ("small", 0.3), ("same", 0.2)):
        study.add("mine", method, [error + SEEDS])
    roles = {"pgpc": "pgpc", "archives": ["pgpc", "small", "same"]}
    finding = coevolution_section(study.write(), roles).findings[1]
    assert finding.endswith("the score is significantly worse with “small” on mine (−0.100).")
