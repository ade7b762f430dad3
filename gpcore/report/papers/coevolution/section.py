"""Gathers the facts of the coevolution section, with the paper's Table 3 and Figure 2."""

from typing import Any

from gpcore.report.comparison import compare, comparison_table
from gpcore.report.document import Picture, Section, TableCell, Tabular, amount, percent, rate
from gpcore.report.papers.claims import claims_table, is_judged, paper
from gpcore.report.papers.coevolution.archives import Pruning, vote_against_best
from gpcore.report.papers.coevolution.cast import NEAR_CHANCE, SCORE, Cast, table_3
from gpcore.report.papers.coevolution.verdicts import MATCHING, coevolution_claims
from gpcore.report.plotting import COLOURS, Panels, boxes
from gpcore.report.prose import worded
from gpcore.report.results import Results


def coevolution_section(results: Results, roles: dict[str, Any]) -> Section | None:
    cast, filed = Cast(results, roles), Cast(results, roles.get("file_order", {}))
    if not cast.datasets:
        return None
    claims = coevolution_claims(cast, filed) if is_judged(results, "coevolution", roles) else []
    finished = set(results.runs["method"])
    traced = [name for name in roles.get("archives", []) if name in finished]
    variants = [(name, roles["pgpc"]) for name in roles.get("variants", []) if name in finished]
    return worded(
        "papers/coevolution/section.j2",
        results,
        paper=paper("coevolution"),
        cast=cast,
        filed=filed,
        near_chance=NEAR_CHANCE,
        matching=MATCHING,
        claims=claims_table(results, "coevolution", claims, "File's coding"),
        score_figure=_score_figure(cast, filed),
        spreads=_spread_table(cast, filed),
        costs=_cost_table(cast),
        rates=_rate_table(cast),
        vote=vote_against_best(cast),
        pruning=Pruning(results, traced) if traced else None,
        variants=compare(results, variants, cast.datasets, SCORE),
        comparison_table=comparison_table,
    )


def _cases(cast: Cast) -> list[tuple[str, str]]:
    return [(name, role) for name in cast.datasets for role in cast.methods if cast.has(name, role)]


def _spread_table(cast: Cast, filed: Cast) -> Tabular:
    casts = {"": cast} | ({", file's coding": filed} if filed.datasets else {})
    rows: list[list[TableCell]] = []
    for dataset, role in _cases(cast):
        row: list[TableCell] = [cast.results.title(dataset), cast.label(role)]
        row.append(amount(len(cast.runs(dataset, role))))
        for each in casts.values():
            scores, method = each.runs(dataset, role)[SCORE], each.methods.get(role, "")
            values = each.median(dataset, role), scores.mean(), scores.min()
            row += [cast.results.cell(SCORE, value, method, dataset) for value in values]
            row.append(percent((scores < cast.failure_bar(dataset)).mean()))
        rows.append(row)
    columns = [a + b for b in casts for a in ("Median", "Mean", "Worst", "Failed to learn")]
    return Tabular("coevolution_spread", ["Data set", "Method", "Runs", *columns], rows)


def _cost_table(cast: Cast) -> Tabular:
    rows: list[list[TableCell]] = []
    for dataset, role in _cases(cast):
        seconds = table_3(dataset, role, "seconds")
        costs = (
            seconds,
            cast.median(dataset, role, "fit_seconds"),
            table_3(dataset, "regular", "seconds") / seconds,
            cast.saving(dataset, role),
            cast.median(dataset, role, "rows_evaluated") / 1e6,
        )
        ours = cast.results.cell(SCORE, cast.median(dataset, role), cast.methods[role], dataset)
        names = cast.results.title(dataset), cast.label(role)
        rows.append([*names, rate(table_3(dataset, role)), ours, *map(amount, costs)])
    header = ["Data set", "Method"]
    header += [f"{a}, {b}" for a in ("Score", "Seconds", "Speed-up") for b in ("paper", "ours")]
    return Tabular("coevolution_table_3", [*header, "Million rows evaluated"], rows)


def _rate_table(cast: Cast) -> Tabular:
    rows: list[list[TableCell]] = [
        [
            cast.results.title(dataset),
            cast.label(role),
            rate(cast.median(dataset, role, "detection_rate")),
            rate(cast.median(dataset, role, "false_positive_rate")),
            percent(cast.runs(dataset, role)["degenerate"].mean()),
            percent((cast.runs(dataset, role)[SCORE] <= NEAR_CHANCE).mean()),
        ]
        for dataset, role in _cases(cast)
    ]
    header = ["Data set", "Method", "Detection rate", "False-positive rate"]
    return Tabular("coevolution_rates", [*header, "One class only", "Near chance"], rows)


def _score_figure(cast: Cast, filed: Cast) -> Picture:
    titles = [cast.results.title(dataset) for dataset in cast.datasets]
    panels = Panels(titles, height=0.2 + 0.3 * len(cast.methods))
    for axes, dataset in zip(panels.axes, cast.datasets, strict=True):
        samples = [cast.runs(dataset, role)[SCORE] for role in cast.methods]
        boxes(axes, samples, [cast.label(role) for role in cast.methods])
        marks = [("mean", "o", "black", 0.0, [sample.mean() for sample in samples])]
        if dataset in filed.datasets:
            medians = [filed.median(dataset, role) for role in cast.methods]
            marks.append(("median with the file's coding", "^", COLOURS[2], 0.28, medians))
        if dataset in paper("coevolution")["datasets"]:
            medians = [table_3(dataset, role) for role in cast.methods]
            marks.append(("the paper's median", "v", COLOURS[1], -0.28, medians))
        for label, marker, colour, offset, values in marks:
            rows = [row + offset for row in range(len(values))]
            (panels.handles[label],) = axes.plot(values, rows, marker, color=colour)
    return panels.picture("coevolution_scores", "balanced accuracy on the test rows")
