"""Orders the coevolution section, with the paper's Table 3 and Figure 2, and words its findings."""

import math
from typing import Any

from gpcore.report.claims import claims_table, paper, verdicts_in_words
from gpcore.report.coevolution.archives import pruning, vote_against_best
from gpcore.report.coevolution.cast import NEAR_CHANCE, SCORE, Cast
from gpcore.report.coevolution.verdicts import judge
from gpcore.report.comparison import TESTS_EXPLAINED, comparison_table, in_words
from gpcore.report.document import (
    Cell,
    Figure,
    Heading,
    Section,
    Table,
    amount,
    counted,
    exact,
    listed,
    rate,
    share,
)
from gpcore.report.plotting import COLOURS, boxes, finish, label_axes, legend, panels
from gpcore.report.results import Results

_METHOD = (
    "Scoring every formula on every row of a large data set is slow. The Pareto-coevolutionary GP "
    "classifier (PGPC) scores them on a few fresh rows, half from each class, and on an archive of "
    "points: rows that told earlier formulas apart. It also archives the formulas, called "
    "learners, that no other beats on all those points, and they predict by majority vote. The "
    "score is balanced accuracy, the mean of the two classes' accuracies, so 0.5 is chance."
)
_ROLES_EXPLAINED = {
    "literal": "keeps to the letter of the paper, so archived learners never breed and a new one "
    "is never the one pruned",
    "improved": "fits each learner's threshold, draws more fresh rows and selects by tournament",
    "regular": "is ordinary GP on every row",
    "dss": "draws subsets that favour rows that are hard or long unseen",
    "random": "draws subsets at random",
    "cycling": "slides a window along the rows",
    "balanced": "draws half of each subset from each class, a control that the paper lacks",
    "balanced_improved": "is that control with the same three changes, and a vote",
}
_PROTOCOLS = (
    "The paper's protocol compares medians and times. The sound one asks for a significant "
    "difference, adds the balanced control, and counts cost in rows evaluated, which does not "
    "depend on the machine."
)


def coevolution_section(results: Results, roles: dict[str, Any]) -> Section | None:
    cast = Cast(results, roles)
    if not cast.datasets:
        return None
    votes, vote_table = vote_against_best(cast)
    claims = judge(cast, [one for one in votes if one.first == roles["pgpc"]])
    others = [
        f"“{cast.label(role)}” {text}."
        for role, text in _ROLES_EXPLAINED.items()
        if role in cast.methods
    ]
    section = Section("Pareto coevolution")
    section.findings += [_headline(cast, dataset) for dataset in cast.datasets]
    section.findings += _control_findings(cast)
    section.findings += [
        f"{cast.label(role)} {_ROLES_EXPLAINED[role]}. {in_words(results, family)}"
        for role in ("literal", "improved")
        if (family := cast.between(role, "pgpc"))
    ]
    section.blocks += [
        f"This section repeats the experiments of {paper('coevolution')['citation']}. {_METHOD}",
        *filter(None, [" ".join(others)]),
        _PROTOCOLS,
        claims_table("coevolution_claims", claims),
        Heading("Scores and costs"),
        _score_figure(cast),
        _cost_table(cast),
        _rate_table(cast),
    ]
    if cast.comparisons:
        caption = "The method's median score less that of the one it is set against."
        tests = comparison_table(results, cast.comparisons, "coevolution_tests", caption)
        section.blocks += [Heading("Which differences are real"), TESTS_EXPLAINED, tests]
    section.blocks += [Heading("The archives"), vote_table]
    if traced := [name for name in roles.get("archives", []) if results.datasets_of(name)]:
        findings, blocks = pruning(results, traced)
        section.findings += findings
        section.blocks += blocks
    section.findings += verdicts_in_words(claims)
    return section


def _published(dataset: str, role: str, key: str) -> float:
    return paper("coevolution")["datasets"].get(dataset, {}).get(role, {}).get(key, math.nan)


def _headline(cast: Cast, dataset: str) -> str:
    def scored(role: str) -> str:
        theirs = _published(dataset, role, "score")
        note = "" if math.isnan(theirs) else f" (paper: {rate(theirs)})"
        runs = counted(len(cast.runs(dataset, role)), "run")
        return f"{rate(cast.median(dataset, role))}{note} over {runs}"

    sentence = (
        f"On {cast.results.title(dataset)}, Pareto coevolution ({cast.label('pgpc')}), which "
        f"trains on a few rows at a time, has a median balanced accuracy of {scored('pgpc')}."
    )
    if len(cast.runs(dataset, "regular")):
        time, rows = (cast.saving(dataset, "pgpc", c) for c in ("fit_seconds", "rows_evaluated"))
        sentence += (
            f" GP on every row has {scored('regular')}, takes {amount(time)} times as long and "
            f"evaluates {amount(rows)} times as many rows."
        )
    return sentence


def _control_findings(cast: Cast) -> list[str]:
    families = [cast.between("pgpc", "balanced"), cast.between("improved", "balanced_improved")]
    family = [one for some in families for one in some]
    if not family:
        return []
    better, worse = sum(one.better for one in family), sum(one.worse for one in family)
    answer = (
        f"It is significantly better in {better} of {counted(len(family), 'comparison')}, and "
        f"significantly worse in {worse}."
    )
    if not any(one.tested for one in family):
        answer = "There are too few runs to tell."
    details = " ".join(in_words(cast.results, some) for some in families if some)
    return [f"Does coevolution add anything to a class-balanced random subset? {answer} {details}"]


def _cases(cast: Cast) -> list[tuple[str, str]]:
    return [(d, role) for d in cast.datasets for role in cast.methods if len(cast.runs(d, role))]


def _cost_table(cast: Cast) -> Table:
    rows: list[list[Cell]] = []
    for dataset, role in _cases(cast):
        seconds = _published(dataset, role, "seconds")
        costs = (
            seconds,
            cast.median(dataset, role, "fit_seconds"),
            _published(dataset, "regular", "seconds") / seconds,
            cast.saving(dataset, role, "fit_seconds"),
            cast.median(dataset, role, "rows_evaluated") / 1e6,
        )
        rows.append(
            [
                cast.results.title(dataset),
                cast.label(role),
                exact(len(cast.runs(dataset, role))),
                rate(_published(dataset, role, "score")),
                rate(cast.median(dataset, role)),
                *map(amount, costs),
            ]
        )
    header = ["Data set", "Method", "Runs"]
    header += [f"{a}, {b}" for a in ("Score", "Seconds", "Speed-up") for b in ("paper", "ours")]
    caption = (
        "The paper's Table 3 beside ours: medians over the runs. The speed-up is over GP on every "
        "row. The paper's times are from a 2.6 GHz Pentium 4. Rows evaluated count a row once for "
        "each tree scored on it."
    )
    return Table("coevolution_table_3", caption, [*header, "Million rows evaluated"], rows)


def _rate_table(cast: Cast) -> Table:
    rows: list[list[Cell]] = [
        [
            cast.results.title(dataset),
            cast.label(role),
            rate(cast.median(dataset, role, "detection_rate")),
            rate(cast.median(dataset, role, "false_positive_rate")),
            share(cast.runs(dataset, role)["degenerate"].mean()),
            share((cast.runs(dataset, role)[SCORE] <= NEAR_CHANCE).mean()),
        ]
        for dataset, role in _cases(cast)
    ]
    positives = listed(
        f"“{cast.results.study['datasets'][name]['positive']}” on {cast.results.title(name)}"
        for name in cast.datasets
        if cast.results.study["datasets"][name]["positive"] is not None
    )
    caption = (
        f"Median rates for the positive class, which is {positives}. A degenerate run predicts one "
        f"class for every test row, and a run near chance scores {NEAR_CHANCE} or less."
    )
    header = ["Data set", "Method", "Detection rate", "False-positive rate"]
    return Table("coevolution_rates", caption, [*header, "Degenerate", "Near chance"], rows)


def _score_figure(cast: Cast) -> Figure:
    titles = [cast.results.title(dataset) for dataset in cast.datasets]
    canvas, grid = panels(titles, height=0.7 + 0.27 * len(cast.methods))
    handles = {}
    for axes, dataset in zip(grid, cast.datasets, strict=True):
        samples = [cast.runs(dataset, role)[SCORE] for role in cast.methods]
        boxes(axes, samples, [cast.label(role) for role in cast.methods])
        if dataset in paper("coevolution")["datasets"]:
            theirs = [_published(dataset, role, "score") for role in cast.methods]
            (handles["the paper's median"],) = axes.plot(
                theirs, range(len(theirs)), "D", color=COLOURS[1], markersize=5
            )
    if handles:
        legend(canvas, handles)
    label_axes(canvas, "balanced accuracy on the test rows")
    caption = (
        "Our version of the paper's Figure 2: the median over runs, a box from the first to the "
        "third quartile, and a line from the least to the greatest."
    )
    return finish(canvas, "coevolution_scores", caption)
