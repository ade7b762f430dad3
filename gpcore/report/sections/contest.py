"""The section that sets one method against all the others, and says where it loses."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gpcore.report.comparison import compare, comparison_table, with_holm
from gpcore.report.document import (
    Picture,
    Section,
    TableCell,
    Tabular,
    amount,
    bold_best,
    p_value,
)
from gpcore.report.plotting import COLOURS, GREY, Panels, name_rows, plain_log_ticks
from gpcore.report.prose import worded
from gpcore.report.ranking import MeanRanks
from gpcore.report.results import Results
from gpcore.report.statistics import ALPHA, FEWEST_FOR_WILCOXON, holm, row_ranks, wilcoxon


class League:
    """Data sets that are averaged together, with the methods that were tried on all of them."""

    def __init__(self, results: Results, ours: str, settings: dict[str, Any]) -> None:
        self.results, self.ours = results, ours
        self.title: str = settings["title"]
        self.note: str = settings.get("note", "")
        self.metric: str = settings.get("metric", "test_error")
        self.measure = results.metrics[self.metric]
        self.datasets = [name for name in results.datasets_of(ours) if name in settings["datasets"]]
        contenders = list(dict.fromkeys([ours, *results.contenders]))
        self.losses = results.losses(self.metric, self.datasets, contenders).dropna(axis="columns")
        self.rivals = [name for name in self.losses if name != ours and ours in self.losses]
        self.absent = [name for name in contenders if name not in self.losses]
        self.means = self.values(self.metric).mean(skipna=False)
        self.order = list(self.losses.mean().round(12).sort_values(kind="stable").index)
        self.tests = [
            one
            for rival in self.rivals
            for one in compare(results, [(ours, rival)], self.datasets, self.metric)
        ]
        self.p_values, gains = self._test_rivals()
        significant = [name for name in self.order if self.p_values.get(name, 1) < ALPHA]
        self.beats = [name for name in significant if gains[name] > 0]
        self.beaten_by = [name for name in significant if gains[name] < 0]

    def values(self, metric: str) -> pd.DataFrame:
        return self.results.scores(metric, self.datasets, list(self.losses))

    def leads(self, rival: str) -> pd.Series:
        return (self.losses[rival] - self.losses[self.ours]).fillna(0)  # both may have failed

    def _test_rivals(self) -> tuple[dict[str, float], dict[str, float]]:
        """For each rival, the corrected p and the direction of the test that suits the league."""
        if len(self.datasets) == 1:
            self.tests = with_holm(self.tests)
            whole = [one for one in self.tests if not one.failures]
            return {o.second: o.corrected_p for o in whole}, {o.second: o.lean for o in whole}
        if len(self.datasets) < FEWEST_FOR_WILCOXON:
            return {}, {}
        tests = {rival: wilcoxon(self.leads(rival)) for rival in self.rivals}
        p_values = dict(zip(tests, holm([test.p for test in tests.values()]), strict=True))
        return p_values, {rival: test.positive - test.negative for rival, test in tests.items()}

    @property
    def tested(self) -> bool:
        return not np.isnan(list(self.p_values.values())).all()

    @property
    def place(self) -> int:
        return int(self.losses.mean().round(12).rank(method="min")[self.ours])

    def mean_ranks(self) -> MeanRanks | None:
        enough = len(self.datasets) > 1 and len(self.rivals) > 1
        return MeanRanks(self.losses.rename(columns=self.results.label)) if enough else None


def contest_section(results: Results, settings: dict[str, Any]) -> Section | None:
    ours, held_out = settings["method"], settings.get("held_out", [])
    asked = settings.get("groups") or [{"title": "all its data", "datasets": results.datasets}]
    leagues = [League(results, ours, group) for group in asked]
    leagues = [league for league in leagues if league.datasets and league.rivals]
    if not leagues:
        return None
    unseen = League(results, ours, {"title": "the held-out sets alone", "datasets": held_out})
    is_new = all(unseen.datasets != league.datasets for league in leagues)
    shown = [*leagues, unseen] if unseen.datasets and unseen.rivals and is_new else leagues
    tests = [one for league in leagues for one in league.tests]
    return worded(
        "sections/contest.j2",
        results,
        ours=results.label(ours),
        design=settings.get("design", ""),
        held_out=held_out,
        leagues=leagues,
        seen=[e for e in leagues if "held_out" in settings and not set(e.datasets) & set(held_out)],
        summaries=[(each, _summary_table(each, number)) for number, each in enumerate(shown, 1)],
        trade_off=_trade_off_figure(leagues),
        by_dataset=_best_rival_table(leagues, held_out),
        tests=tests,
        test_table=comparison_table(results, tests, "contest_tests"),
    )


def _summary_table(league: League, number: int) -> Tabular:
    results, names = league.results, list(league.losses)

    def column(metric: str, values: pd.Series) -> Sequence[TableCell]:
        cells = [results.cell(metric, values[name], name, *league.datasets) for name in names]
        losses = values * results.metrics[metric].sign
        return bold_best(cells, losses.mask(np.isinf(league.losses).any(), math.inf))

    def record(name: str) -> str:
        signs = list(np.sign(league.leads(name)))
        return "" if name == league.ours else " / ".join(str(signs.count(s)) for s in (1, 0, -1))

    def means(metric: str) -> Sequence[TableCell]:
        return column(metric, league.values(metric).dropna(how="all").mean(skipna=False))

    title = league.measure.title
    columns: dict[str, Sequence[TableCell]] = {
        "Method": [results.label(name) for name in names],
        title[0].upper() + title[1:]: column(league.metric, league.means),
        "AUC": means("auc"),
        "Log loss": means("log_loss"),
        "Nodes": column("n_nodes", league.values("n_nodes").median()),
        "Seconds": column("fit_seconds", league.values("fit_seconds").median()),
    }
    if len(league.datasets) > 1:
        columns["Mean rank"] = bold_best(map(amount, row_ranks(league.losses).mean(axis=0)))
        columns[f"{results.label(league.ours)} wins / ties / loses"] = [*map(record, names)]
    else:
        columns["Runs"] = [amount(len(results.of(league.datasets[0], name))) for name in names]
    columns["Holm's p"] = [p_value(league.p_values.get(name, math.nan)) for name in names]
    rows = dict(zip(names, zip(*columns.values(), strict=True), strict=True))
    return Tabular(f"contest_summary_{number}", list(columns), [rows[n] for n in league.order])


def _best_rival_table(leagues: Sequence[League], held_out: Sequence[str]) -> Tabular:
    results, ours = leagues[0].results, leagues[0].ours
    rows: list[list[TableCell]] = []
    for league in leagues:
        scores = league.values(league.metric)
        for dataset, losses in league.losses.iterrows():
            pair = [ours, losses[league.rivals].idxmin()]
            cells = [results.cell(league.metric, scores.loc[dataset, n], n, dataset) for n in pair]
            rows.append(
                [
                    results.title(dataset),
                    *(["held out" if dataset in held_out else "development"] if held_out else []),
                    league.measure.title,
                    amount(losses.rank()[ours]),
                    *bold_best(cells, losses[pair]),
                    results.label(pair[1]),
                ]
            )
    header = ["Data set", *(["Use"] if held_out else []), "Measure", "Rank", results.label(ours)]
    return Tabular("contest_datasets", [*header, "Best rival", "Which"], rows)


def _trade_off_figure(leagues: Sequence[League]) -> Picture:
    """A row of panels a league: each method's score, size and time, from the best score down."""
    results = leagues[0].results
    columns = ("score", "n_nodes", "fit_seconds")
    titles = [f"On {each.title}" * (name == "score") for each in leagues for name in columns]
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
