"""The section that sets one method against all the others, and says where it loses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gpcore.report.comparison import comparison_table
from gpcore.report.document import (
    Picture,
    Section,
    TableCell,
    Tabular,
    amount,
    bold_best,
    capitalised,
    p_value,
    signed,
)
from gpcore.report.plotting import COLOURS, GREY, Panels, name_rows, plain_log_ticks
from gpcore.report.prose import worded
from gpcore.report.ranking import mean_ranks
from gpcore.report.results import Results
from gpcore.report.sections.league import League
from gpcore.report.sections.sizes import SizeContest, SizeMatches, size_figure
from gpcore.report.statistics import Difference, row_ranks

_LEAGUES_IN_THE_ANSWER = 2
_MOST_WORDS = 600  # of a printed table
_ERROR_RATES = ("test_error", "balanced_accuracy")


def contest_section(results: Results, settings: dict[str, Any]) -> Section | None:
    ours, held_out = settings["method"], settings.get("held_out", [])
    asked = settings.get("groups") or [{"title": "all its data", "datasets": results.datasets}]
    if held_out and not any(set(group["datasets"]) <= set(held_out) for group in asked):
        asked = [*asked, {"title": "the held-out sets alone", "datasets": held_out}]
    leagues = [League(results, ours, group) for group in asked]
    leagues = [league for league in leagues if league.datasets and league.rivals]
    if not leagues:
        return None
    sizes = [SizeContest(league, settings["short"]) for league in leagues if "short" in settings]
    sizes = [each for each in sizes if each.datasets and each.rivals]
    largest = max(leagues, key=lambda league: len(league.datasets))
    tests = [one for league in leagues for family in league.tests.values() for one in family]
    return worded(
        "sections/contest.j2",
        results,
        ours=results.label(ours),
        settings=settings,
        leagues=leagues,
        main=leagues[:_LEAGUES_IN_THE_ANSWER],
        seen=[e for e in leagues if "held_out" in settings and not set(e.datasets) & set(held_out)],
        summaries=[(each, _summary_table(each, number)) for number, each in enumerate(leagues, 1)],
        trade_off=_trade_off_figure(leagues[:_LEAGUES_IN_THE_ANSWER]),
        size_figure=size_figure(sizes) if sizes else None,
        matches=[SizeMatches(each, number) for number, each in enumerate(sizes, 1)],
        largest=largest,
        ranks=mean_ranks(results, largest.losses),
        by_dataset=_best_rival_table(leagues, held_out).within(_MOST_WORDS),
        test_table=replace(comparison_table(results, tests, "contest_tests"), printed=False),
    )


def _summary_table(league: League, number: int) -> Tabular:
    results, names = league.results, league.order

    def column(metric: str, values: pd.Series) -> Sequence[TableCell]:
        cells = [results.cell(metric, values[name], name, *league.datasets) for name in names]
        losses = values * results.metrics[metric].sign
        return bold_best(cells, losses.mask(np.isinf(league.losses).any(), math.inf)[names])

    def record(name: str) -> str:
        signs = list(np.sign(league.leads(name)))
        return "" if name == league.ours else "/".join(str(signs.count(s)) for s in (1, 0, -1))

    others = [name for name in results.config["metrics"] if name not in _ERROR_RATES]
    columns: dict[str, Sequence[TableCell]] = {"Method": [*map(results.label, names)]}
    for metric in (league.metric, *(others or ("auc", "log_loss"))):
        means = league.values(metric).dropna(how="all").mean(skipna=False)
        columns[capitalised(results.metrics[metric].title)] = column(metric, means)
    columns["Nodes"] = column("n_nodes", league.values("n_nodes").median())
    columns["Seconds"] = column("fit_seconds", league.values("fit_seconds").median())
    if len(league.datasets) > 1:
        columns["Mean rank"] = bold_best(map(amount, row_ranks(league.losses[names]).mean(axis=0)))
        columns["Won/tied/lost"] = [*map(record, names)]
    differences = [league.differences.get(name, Difference(math.nan)) for name in names]
    columns["95% from"] = [signed(difference.low) for difference in differences]
    columns["95% to"] = [signed(difference.high) for difference in differences]
    columns["Holm's p"] = [p_value(league.p_values.get(name, math.nan)) for name in names]
    rows = list(zip(*columns.values(), strict=True))
    return Tabular(f"contest_summary_{number}", list(columns), rows).within(_MOST_WORDS)


def _best_rival_table(leagues: Sequence[League], held_out: Sequence[str]) -> Tabular:
    results, ours = leagues[0].results, leagues[0].ours
    rows: dict[str, list[TableCell]] = {}
    for league in leagues:
        scores, costs = (
            league.values(league.metric),
            [*map(league.values, ("n_nodes", "fit_seconds"))],
        )
        for dataset, losses in league.losses.iterrows():
            pair = [ours, losses[league.rivals].idxmin()]
            cells = [results.cell(league.metric, scores.loc[dataset, n], n, dataset) for n in pair]
            marks = "*" * (dataset in held_out) + "‡" * (league.metric != leagues[0].metric)
            rows.setdefault(
                dataset,
                [
                    results.title(dataset) + marks,
                    *(amount(values.loc[dataset, ours]) for values in costs),
                    amount(losses.rank()[ours]),
                    *bold_best(cells, losses[pair]),
                    results.label(pair[1]),
                ],
            )
    header = ["Data set", "Nodes", "Seconds", "Rank", results.label(ours), "Best rival", "Which"]
    return Tabular("contest_datasets", header, list(rows.values()))


def _trade_off_figure(leagues: Sequence[League]) -> Picture:
    """A row of panels a league: each method's score, size and time, from the best score down."""
    results = leagues[0].results
    columns = ("score", "n_nodes", "fit_seconds")
    titles = [capitalised(each.title) * (name == "score") for each in leagues for name in columns]
    height = 0.17 * max(len(league.order) for league in leagues) + 0.1
    panels = Panels(titles, columns=len(columns), height=height)
    for index, axes in enumerate(panels.axes):
        league, name = leagues[index // len(columns)], columns[index % len(columns)]
        values = (league.means if name == "score" else league.values(name).median())[league.order]
        colours = [COLOURS[1] if each == league.ours else GREY for each in league.order]
        axes.scatter(values, range(len(values)), 15, colours)
        failed = np.isinf(league.losses).any()
        name_rows(axes, ["† " * int(failed[each]) + results.label(each) for each in league.order])
        axes.margins(x=0.08)
        if name != "score" and (values > 0).any():
            axes.set_xscale("log")
            plain_log_ticks(axes.xaxis)
        axes.set_xlabel(results.metrics[league.metric if name == "score" else name].title)
    return panels.picture("contest_trade_off")
