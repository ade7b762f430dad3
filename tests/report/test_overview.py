import numpy as np
import pytest
from scipy import stats

from gpcore.report.assemble import all_sections
from gpcore.report.comparison import Comparison
from gpcore.report.document import Tabular, p_is, signed
from gpcore.report.sections.overview import overview_section
from gpcore.report.sections.record import record_section
from gpcore.report.statistics import Difference, corrected_t, diebold_mariano
from tests.report.invented import pictures, table, words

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
    assert f"{'new' if error < 0.2 else 'old'} has the best" in section.summary[0]
    (row,) = table(section, "comparison_1")
    told = "does not differ significantly from" if "not" in outcome else f"is {outcome} than"
    assert section.summary[1].startswith(f"On d, new {told} old: the difference in")
    assert section.summary[1].endswith(f"to {signed(row['95% to'])}, {p_is(row['p'])}).")
    assert row["Outcome"] == outcome


def test_a_lead_that_the_correction_removes_is_told_apart(study):
    study.config["comparisons"] = [["old", "new"]]
    for dataset in "de":  # four seeds that don't overlap give p = 2 / 70, and Holm's doubles it
        study.add(dataset, "old", [0.2 + WOBBLE[:4]])
        study.add(dataset, "new", [0.1 + WOBBLE[:4]])
    row = table(overview_section(study.write()), "comparison_1")[0]
    assert (row["p"], row["Corrected p"]) == pytest.approx((2 / 70, 4 / 70))
    assert row["Outcome"] == "better, but significantly only before the correction"


def test_a_tuned_method_counts_with_its_choice_and_a_sweep_with_each_value(study):
    study.method("tuned", tune="k")
    study.add("d", "tuned", [0.1], swept={"k": 1}, chosen=False)
    study.add("d", "tuned", [0.3], swept={"k": 2})
    study.add("d", "swept", [0.4], swept={"k": 1})
    study.add("d", "swept", [0.5], swept={"k": 2})
    study.method("extra", auxiliary=True)
    study.add("d", "extra", [0.0])
    assert table(overview_section(study.write()), "test_error") == [
        {"Data set": "d", "tuned": 0.3, "swept (k=1)": 0.4, "swept (k=2)": 0.5}
    ]


def test_methods_with_one_label_are_told_apart(study):
    for name in "ab":
        study.method(name, label="Same")
        study.add("d", name, [0.1])
    assert "Same (a) and Same (b) share the best" in overview_section(study.write()).summary[0]


def test_ranks_use_the_methods_that_ran_everywhere(study):
    for dataset in "defghi":
        for method, error in (("c", 0.3), ("a", 0.1), ("b", 0.2)):
            study.add(dataset, method, [error])
    study.add("d", "rare", [0.0])
    section = overview_section(study.write())
    assert section.summary[0] == (
        "Of 3 methods, a has the best average rank by test error, and comes first on 6 of 6 data "
        "sets (Friedman's p = 0.0025)."
    )
    assert section.summary[1].startswith("That leaves out rare,")
    caption = pictures(section)[-1].caption
    assert "(p = 0.0025), and Nemenyi's puts c significantly behind the first." in caption


def test_one_split_of_one_data_set_is_not_tested(study):
    study.config["comparisons"] = [["a", "b"]]
    for method, error in (("a", 0.1), ("b", 0.2), ("c", 0.3)):
        study.add("d", method, [error])
    section = overview_section(study.write())
    assert section.summary[1].endswith("is +0.100, from too few runs for a test.")
    assert not any(getattr(each, "name", "") == "comparison_1" for each in section.elements)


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
    assert "Every speed-up is turned off in plain." in words(section)
    assert "of fast: early exit, a binned threshold, jump-out after 5" in words(section)
    assert table(section, "methods")[0]["Runs"] == "1 split × 3 runs on d; 2 splits × 1 run on e"


def test_the_record_lists_jump_out_only_where_a_row_has_samples_to_skip(study):
    alone = {"early_exit": False, "jump_out": 8}
    for name, params in (("erm", {"sigma2": 0}), ("few", {"samples_per_row": 8}), ("swept", {})):
        study.method(name, estimator="gpcore.VicinalGPClassifier", params=alone | params)
    study.add("d", "erm", [0.1])
    study.add("d", "few", [0.1])
    for sigma2 in (0, 0.1):
        study.add("d", "swept", [0.1], swept={"sigma2": sigma2})
    assert words(record_section(study.write())).endswith(
        "Speed-ups of erm, few and some runs of swept: a binned threshold. "
        "Speed-ups of some runs of swept: a binned threshold, jump-out after 8 correct samples "
        "of a row."
    )


@pytest.mark.parametrize(
    ("estimate", "corrected_p", "outcome"),
    [
        (0.1, 0.2, "worse, but significantly only before the correction"),
        (-0.1, 0.2, "better, but significantly only before the correction"),
        (0.0, 0.02, "significantly different"),
    ],
)
def test_an_outcome_gives_its_direction(estimate, corrected_p, outcome):
    one = Comparison("d", "a", "b", 1, Difference(estimate, p=0.01), corrected_p=corrected_p)
    assert one.outcome == outcome


def test_a_data_set_with_one_method_has_no_winner(study):
    for dataset in "abcd":
        study.add(dataset, "ours", [0.1])
    for dataset in "abc":
        study.add(dataset, "rival", [0.2])
    assert overview_section(study.write()).summary[0].endswith("on 3 of 3 data sets.")


@pytest.mark.parametrize(
    ("kind", "test", "name"),
    [
        ("resampled", lambda gaps: corrected_t(gaps, 1 / 4), "Nadeau and Bengio"),
        ("folds", lambda gaps: corrected_t(gaps, 1 / 4), "cross-validation folds"),
        ("time", diebold_mariano, "Diebold and Mariano"),
    ],
)
def test_the_test_suits_the_splitter_and_is_named(study, kind, test, name):
    study.add("d", "old", 0.2 + 3 * WOBBLE, n_train=4000)
    study.add("d", "new", [0.19] * 6, n_train=4000)
    study.datasets["d"]["splitter"] = {"kind": kind, "name": "Any", "grouped": kind == "folds"}
    section = overview_section(study.write())
    assert table(section, "comparison_1")[0]["p"] == pytest.approx(test(0.01 + 3 * WOBBLE).p)
    assert name in words(section)
    assert ("new groups" in words(section)) == (kind == "folds")


def test_a_pair_picked_by_its_results_pays_for_all_the_pairs(study):
    for method, error in (("a", 0.1), ("b", 0.2), ("c", 0.3)):
        study.add("d", method, [error + WOBBLE[:5]])
    row = table(overview_section(study.write()), "comparison_1")[0]
    assert (row["Method"], row["Against"]) == ("a", "b")
    assert row["Corrected p"] == pytest.approx(3 * 2 / 252)


def test_a_single_variant_counts_with_all_its_runs_even_if_tuning_passed_it_over(study):
    study.config["comparisons"] = [["tuned", "tuned[k=1]"], ["swept[k=1]", "swept[k=2]"]]
    study.method("tuned", tune=["k"])
    study.add("d", "tuned", [0.09, 0.11], swept={"k": 1}, chosen=False)
    study.add("d", "tuned", [0.3, 0.3], swept={"k": 2})
    for k in (1, 2, 3):
        study.add("d", "swept", [0.09 * k, 0.11 * k], swept={"k": k})
    section = overview_section(study.write())
    differences = [table(section, f"comparison_{n}")[0]["Difference"] for n in (1, 2)]
    assert differences == pytest.approx([-0.2, 0.1])


@pytest.mark.parametrize(("lower", "best"), [(True, "a"), (False, "b")])
def test_a_metric_of_ones_own_has_its_direction_and_may_be_absent(study, lower, best):
    study.config["metrics"], study.metrics = (
        ["mine.cost"],
        {"mine.cost": {"lower_is_better": lower}},
    )
    for method, cost in (("a", 1200.0), ("b", 3400.0), ("c", None)):
        study.add("d", method, [0.1], **{"mine.cost": cost})
    section = overview_section(study.write())
    assert f"{best} has the best mine.cost, {'1,200' if lower else '3,400'}." in section.summary[0]
    assert section.summary[1].startswith("That leaves out c,")
    assert table(section, "mine.cost")[0]["b"] == 3400


def test_many_data_sets_are_drawn_and_tested_together(study):
    for index in range(30):
        study.add(f"d{index}", "a", [0.1] * (1 + index % 2))
        study.add(f"d{index}", "b", [0.2] * (1 + index % 2))
    section = overview_section(study.write())
    assert section.summary[1].endswith("−0.100 (95% interval −0.100 to −0.100, p < 0.0001).")
    assert len(pictures(section)) == 1


@pytest.mark.parametrize(("error", "way"), [(0.1, "lead"), (0.3, "lag")])
def test_ties_do_not_turn_the_direction_of_a_significant_gap(study, error, way):
    study.config["comparisons"] = [["old", "new"]]
    for index in range(24):
        study.add(f"d{index}", "old", [0.2])
        study.add(f"d{index}", "new", [error + index / 1000 if index < 7 else 0.2])
    section = overview_section(study.write())
    typical = "−0.097" if way == "lead" else "+0.103"
    assert f"The typical difference in test error is {typical} " in section.summary[1]
    assert section.summary[1].endswith("p = 0.016).")


def test_a_test_of_ranks_is_told_in_the_direction_of_the_ranks(study):
    study.config["comparisons"] = [["old", "new"]]
    study.add("d", "old", [[0.2] * 11 + [0.4] * 10])
    study.add("d", "new", [[0.1] * 10 + [0.201] * 11])  # the higher median, and the lower ranks
    section = overview_section(study.write())
    assert section.summary[1].startswith("On d, new is significantly better than old in rank,")
    outcome = table(section, "comparison_1")[0]["Outcome"]
    assert outcome == "significantly better in rank, though not in median"


@pytest.mark.parametrize("count", [4, 7])
def test_the_answer_tells_every_comparison(study, count):
    names = "abcdefg"[:count]
    study.config["comparisons"] = [["old", name] for name in names]
    study.add("d", "old", 0.2 + 2 * WOBBLE)
    for name in names:
        study.add("d", name, (0.3 if name == "d" else 0.1) + WOBBLE[::-1])
    *sentences, _ = all_sections(study.write(), recall=None)[0].summary
    assert len(sentences) <= 5
    if count == 4:
        assert sentences[-1].startswith("On d, d is significantly worse than old")
    else:
        assert sentences[-1].endswith("significantly worse for d against old (p < 0.0001).")
        assert all(f"{name} against old" in sentences[-1] for name in names)


def test_scores_have_spreads_and_the_marks_of_their_comparisons(study):
    study.config["comparisons"] = [["old", "good"]]
    for name, error in (("good", 0.1), ("old", 0.2), ("same", 0.2), ("bad", 0.3)):
        study.add("d", name, error + (4 * WOBBLE if name == "old" else 4 * WOBBLE[::-1]))
        study.add("once", name, [error])
    (scores,) = (
        e for e in overview_section(study.write()).detail if getattr(e, "name", "") == "test_error"
    )
    assert [[*map(str, row)] for row in scores.rows] == [
        ["d", "0.110 ± 0.007 (+)", "0.210 ± 0.007", "0.210 ± 0.007 (≈)", "0.310 ± 0.007 (−)"],
        ["once", "0.100", "0.200", "0.200", "0.300"],
    ]
    assert "Against old, a method is significantly better (+)" in scores.caption


def test_a_few_data_sets_are_tested_together_with_the_correction_for_shared_rows(study):
    study.config["comparisons"] = [["old", "new"]]
    for dataset in "de":
        study.add(dataset, "old", 0.2 + 3 * WOBBLE)
        study.add(dataset, "new", [0.19] * 6)
    error = np.sqrt((1 / 6 + 1) * (3 * WOBBLE).var(ddof=1) / 2)
    p = 2 * stats.t.sf((0.01 + 3 * WOBBLE.mean()) / error, 10)
    assert overview_section(study.write()).summary[1].count(f", {p_is(p)}).") == 1


def test_sizes_of_one_problem_count_once_over_data_sets(study):
    study.config["comparisons"] = [["old", "new"]]
    for index in range(12):
        study.add(f"d{index}", "old", [0.2 + index / 100])
        study.add(f"d{index}", "new", [0.1])
        study.datasets[f"d{index}"]["replicates"] = f"problem{index // 2}"
    assert overview_section(study.write()).summary[1].endswith("p = 0.031).")  # 2 / 2 ** 6


def test_methods_on_other_data_sets_get_a_table_of_their_own(study):
    for dataset, methods in (("d", "ab"), ("e", "ab"), ("f", "xy")):
        for method in methods:
            study.add(dataset, method, [0.1])
    printed = [e for e in overview_section(study.write()).printed if isinstance(e, Tabular)]
    assert [e.header[1:] for e in printed[1:]] == [["a", "b"], ["x", "y"]]


def test_what_a_papers_section_compares_is_not_told_again(study):
    study.config["comparisons"] = [["a", "b"]]
    for method in "ab":
        study.add("d", method, [0.1])
    told = overview_section(study.write(), [{"a", "b"}])
    assert (told.printed, table(told, "test_error")) == (
        [],
        [{"Data set": "d", "a": 0.1, "b": 0.1}],
    )
    study.add("d", "c", [0.2])
    *sentences, _ = overview_section(study.write(), [{"a", "b"}]).summary
    assert sentences == ["Of 3 methods on d, a and b share the best test error, 0.100."]
