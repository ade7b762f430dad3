"""Gathers the facts of the coevolution section. A part whose role is absent drops out."""

from dataclasses import replace
from typing import Any

from gpcore.report.comparison import Comparison, compare, comparison_table, with_holm
from gpcore.report.document import (
    Picture,
    Section,
    TableCell,
    Tabular,
    amount,
    p_value,
    percent,
    rate,
    signed,
)
from gpcore.report.papers.claims import claims_table, is_judged, paper
from gpcore.report.papers.coevolution.archives import archive_table, vote_against_best
from gpcore.report.papers.coevolution.cast import NEAR_CHANCE, PAPER_SUBSETS, SCORE, Cast, table_3
from gpcore.report.papers.coevolution.verdicts import MATCHING, coevolution_claims
from gpcore.report.plotting import COLOURS, Panels, boxes
from gpcore.report.prose import worded
from gpcore.report.results import Results

_BASELINES = ("regular", *PAPER_SUBSETS)
_OWN_QUESTIONS = ("pgpc", "balanced"), ("improved", "pgpc"), ("improved", "balanced_improved")


def coevolution_section(results: Results, roles: dict[str, Any]) -> Section | None:
    """Each pair of methods is tested once, in one family, so that it has one p-value."""
    cast, filed = Cast(results, roles), Cast(results, roles.get("file_order", {}))
    if not cast.datasets:
        return None
    claims, literally = [], []
    if is_judged(results, "coevolution", roles):
        claims = coevolution_claims(cast, filed)
        if "literal" in cast.methods:
            literal = Cast(results, roles | {"pgpc": roles["literal"]})
            literally = coevolution_claims(literal, filed)
    archives = roles.get("archives", [])
    pairs = cast.pairs(*_OWN_QUESTIONS)
    pairs += [(name, roles["pgpc"]) for name in roles.get("variants", [])]
    pairs += [(name, archives[0]) for name in archives[1:]]
    own = with_holm(compare(results, pairs, cast.datasets, SCORE) + vote_against_best(cast))
    baselines = cast.tests(*(("pgpc", role) for role in _BASELINES))
    readings = cast.tests(("literal", "pgpc"))
    tests = baselines + readings + [one for one in own if one.second]
    return worded(
        "papers/coevolution/section.j2",
        results,
        paper=paper("coevolution"),
        printed=table_3,
        cast=cast,
        filed=filed,
        near_chance=NEAR_CHANCE,
        matching=MATCHING,
        claims=claims_table(results, "coevolution", claims, literally),
        rival=next((role for role in _BASELINES if role in cast.methods), None),
        baselines=baselines,
        readings=readings,
        own=own,
        score_figure=_score_figure(cast, filed),
        scores=_score_table(cast),
        rates=_rate_table(cast, filed),
        tests=replace(comparison_table(results, tests, "coevolution_tests"), printed=False),
        questions=_question_table(cast, own),
        archives=archive_table(results, archives),
    )


def _cases(cast: Cast) -> list[tuple[str, str]]:
    return [(name, role) for name in cast.datasets for role in cast.methods if cast.has(name, role)]


def _score_table(cast: Cast) -> Tabular:
    rows: list[list[TableCell]] = []
    for dataset, role in _cases(cast):
        ours = cast.median(dataset, role), cast.runs(dataset, role)[SCORE].min()
        theirs = table_3(dataset, "regular", "seconds") / table_3(dataset, role, "seconds")
        costs = cast.median(dataset, role, "fit_seconds"), cast.saving(dataset, role), theirs
        rows.append(
            [
                cast.results.title(dataset),
                cast.label(role),
                rate(table_3(dataset, role)),
                *(cast.results.cell(SCORE, value, cast.methods[role], dataset) for value in ours),
                percent(cast.near_chance(dataset, role).mean()),
                *map(amount, costs),
            ]
        )
    header = ["Data set", "Method", "Paper", "Median", "Worst", "Near chance", "Seconds"]
    return Tabular("coevolution_table_3", [*header, "Speed-up", "Paper's speed-up"], rows)


def _rate_table(*casts: Cast) -> Tabular:
    rows: list[list[TableCell]] = []
    for cast, (dataset, role) in ((own, case) for own in casts for case in _cases(own)):
        runs, columns = cast.runs(dataset, role), (SCORE, "detection_rate", "false_positive_rate")
        rows.append(
            [
                cast.results.title(dataset),
                cast.label(role),
                amount(len(runs)),
                rate(runs[SCORE].mean()),
                *(rate(cast.median(dataset, role, column)) for column in columns),
                percent(runs["degenerate"].mean()),
                amount(cast.median(dataset, role, "rows_evaluated") / 1e6),
            ]
        )
    header = ["Data set", "Method", "Runs", "Mean score", "Median score", "Detection rate"]
    header += ["False-positive rate", "One class only", "Million rows evaluated"]
    return Tabular("coevolution_rates", header, rows, printed=False)


def _question_table(cast: Cast, family: list[Comparison]) -> Tabular:
    """A row for each pair, and two columns for each data set."""
    results, pairs = cast.results, dict[tuple[str, str], dict[str, list[TableCell]]]()
    for one in family:
        cells: list[TableCell] = [signed(one.difference.estimate), p_value(one.corrected_p)]
        pairs.setdefault((one.first, one.second), {})[one.dataset] = cells
    absent: list[TableCell] = [rate(float("nan"))] * 2
    rows = [
        [
            results.label(first),
            results.label(second) if second else "its own best learner",
            *(cell for dataset in cast.datasets for cell in found.get(dataset, absent)),
        ]
        for (first, second), found in pairs.items()
    ]
    columns = [f"{end}{results.title(name)}" for name in cast.datasets for end in ("", "p, ")]
    return Tabular("coevolution_questions", ["Method", "Against", *columns], rows)


def _score_figure(cast: Cast, filed: Cast) -> Picture:
    titles = [cast.results.title(dataset) for dataset in cast.datasets]
    panels = Panels(titles, height=0.2 + 0.3 * len(cast.methods))
    for axes, dataset in zip(panels.axes, cast.datasets, strict=True):
        samples = [cast.runs(dataset, role)[SCORE] for role in cast.methods]
        boxes(axes, samples, [cast.label(role) for role in cast.methods])
        marks = []
        if dataset in filed.datasets:
            medians = [filed.median(dataset, role) for role in cast.methods]
            marks.append(("median in the file's order", "^", COLOURS[2], 0.28, medians))
        if dataset in paper("coevolution")["datasets"]:
            medians = [table_3(dataset, role) for role in cast.methods]
            marks.append(("the paper's median", "v", COLOURS[1], -0.28, medians))
        for label, marker, colour, offset, values in marks:
            rows = [row + offset for row in range(len(values))]
            (panels.handles[label],) = axes.plot(values, rows, marker, color=colour)
    return panels.picture("coevolution_scores", "balanced accuracy on the test rows")
