"""The section that every study gets: scores, the comparisons asked for, and ranks."""

import itertools
import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gpcore.report.comparison import Matchup, comparison_table
from gpcore.report.document import Number, Picture, Section, Tabular, amount, bold_best
from gpcore.report.plotting import COLOURS, Panels, boxes, name_rows
from gpcore.report.prose import worded
from gpcore.report.ranking import MeanRanks, largest_complete_block
from gpcore.report.results import Results, split_medians

MOST_PANELS = 24  # data sets, beyond which they are drawn together


def overview_section(results: Results) -> Section:
    everything = results.datasets, results.contenders
    asked = results.config["metrics"]
    metrics = [name for name in asked if results.scores(name, *everything).notna().any(axis=None)]
    absent = [results.metrics[name].title for name in asked if name not in metrics]
    standing = Standing(results, metrics[0]) if metrics else None
    return worded(
        "sections/overview.j2",
        results,
        standing=standing,
        absent=absent,
        census=lambda: _census(results),
        tables={
            name: _score_table(
                results,
                name,
                standing.marks(name) if standing and name in metrics else {},
                folded=name != metrics[0],
            )
            for name in ([*metrics, "n_nodes", "fit_seconds"] if metrics else [])
            if results.scores(name, *everything).notna().any(axis=None)
        },
        comparison_table=comparison_table,
    )


class Standing:
    """Who leads by the headline metric, among the methods that share the most data sets."""

    def __init__(self, results: Results, metric: str) -> None:
        self._results, self._name, self.metric = results, metric, results.metrics[metric]
        self.scores = results.scores(metric, results.datasets, results.contenders)
        self._losses = results.losses(metric, results.datasets, results.contenders)
        self._losses = self._losses.dropna(how="all").dropna(how="all", axis="columns")
        self.block = largest_complete_block(self._losses)
        self.others = [name for name in self._losses.index if name not in self.block.index]
        self.left_out = [name for name in results.contenders if name not in self.block]
        whole = self.block.columns[np.isfinite(self.block).any()]
        ranks = self.block.rank(axis="columns").mean()[whole].sort_values(kind="stable")
        self.order = list(ranks.index)
        self.leaders = list(ranks.index[np.isclose(ranks, ranks.min())])
        self.matchups = self._matchups()

    def best_on(self, dataset: str) -> list[str]:
        losses = self._losses.loc[dataset]
        return list(losses.index[(losses == losses.min()) & np.isfinite(losses)])

    def wins(self, contender: str) -> int:
        losses = self.block[contender]
        return int(((losses == self.block.min(axis="columns")) & np.isfinite(losses)).sum())

    def _matchups(self) -> list[Matchup]:
        """Those that the study asks for, or else the first two, as one of all the pairs."""
        results, tries = self._results, 1
        pairs = [
            pair
            for old, new in results.config["comparisons"]
            for pair in itertools.product(results.contenders_of(new), results.contenders_of(old))
            if pair[0] != pair[1]
        ]
        if not pairs and len(self.order) > 1:
            pairs, tries = [(self.order[0], self.order[1])], math.comb(self.block.shape[1], 2)
        return [Matchup(results, *pair, self._name, tries) for pair in pairs]

    @property
    def baseline(self) -> str:
        """What the tables' marks are against. The study file decides it, and no result does."""
        results = self._results
        asked = (
            name for old, _ in results.config["comparisons"] for name in results.contenders_of(old)
        )
        return next(asked, results.contenders[0])

    def marks(self, metric: str) -> dict[tuple[str, str], str]:
        """By data set and contender, from the very tests that a comparison of the two makes."""
        others = (name for name in self._results.contenders if name != self.baseline)
        pairs = (Matchup(self._results, name, self.baseline, metric) for name in others)
        return {
            (one.dataset, one.first): "+" if one.better else "−" if one.worse else "≈"
            for pair in pairs
            for one in pair.family
            if one.tested and not one.failures
        }

    def mean_ranks(self) -> tuple[MeanRanks, str] | None:
        """Over the data sets, or over the splits where there is only one."""
        results, losses, unit = self._results, self.block, "data set"
        if len(losses) == 1:
            runs = {name: results.of(losses.index[0], name) for name in losses}
            medians = {name: split_medians(runs[name], self._name) for name in self.order}
            losses, unit = pd.DataFrame(medians).dropna() * self.metric.sign, "split"
        if len(losses) < 2 or losses.shape[1] < 3:
            return None
        return MeanRanks(losses.rename(columns=results.label)), unit

    def spreads(self) -> list[tuple[list[str], Picture]]:
        """A picture for the leading block, then one for other data sets that share methods."""
        if len(self._losses) > MOST_PANELS:
            return []
        shared: dict[tuple[str, ...], list[str]] = {}
        for dataset in self.others:
            shared.setdefault(tuple(self._losses.loc[dataset].dropna().index), []).append(dataset)
        first = list(self.block.index)
        groups = [(tuple(self._losses.loc[first].dropna(how="all", axis="columns")), first)]
        return [
            (datasets, self._spread(datasets, contenders, f"scores_{number}"))
            for number, (contenders, datasets) in enumerate([*groups, *shared.items()], start=1)
        ]

    def _spread(self, datasets: list[str], contenders: tuple[str, ...], file: str) -> Picture:
        results = self._results
        panels = Panels([*map(results.title, datasets)], height=0.2 + 0.22 * len(contenders))
        labels = [self._marked(name, datasets) for name in contenders]
        for axes, dataset in zip(panels.axes, datasets, strict=True):
            boxes(axes, [results.of(dataset, c)[self._name].dropna() for c in contenders], labels)
            scores = self.scores.loc[dataset, list(contenders)]
            axes.plot(scores, range(len(scores)), "D", color=COLOURS[1])
        return panels.picture(file, self.metric.title)

    def gaps(self) -> Picture:
        """Each method's distance from the best over many data sets, or a lone method's scores."""
        values = self.scores.loc[self.block.index, self.order or list(self.block)]
        axis = self.metric.title
        if values.shape[1] > 1:
            values = values * self.metric.sign
            values = values.sub(values.min(axis="columns"), axis="index")
            axis = f"gap to the best {axis} on the same data set"
        panels = Panels([""], height=0.2 + 0.25 * values.shape[1])
        labels = [self._marked(name, list(values.index)) for name in values]
        boxes(panels.axes[0], [values[name].dropna() for name in values], labels)
        return panels.picture("scores_1", axis)

    def _marked(self, contender: str, datasets: list[str]) -> str:
        failed = any(self._results.failures(dataset, contender) for dataset in datasets)
        return "† " * failed + self._results.label(contender)


def _census(results: Results) -> Picture:
    """The picture of a study that has no score to show."""
    counts = results.attempts.groupby("method")["failure"].agg(["size", "count"])
    panels = Panels([""], height=0.2 + 0.3 * len(counts))
    for label, column, colour in (("finished", "size", 0), ("failed", "count", 1)):
        bars = panels.axes[0].barh(range(len(counts)), counts[column], color=COLOURS[colour])
        panels.handles[label] = bars
    name_rows(panels.axes[0], [*map(results.label, counts.index)])
    return panels.picture("runs", "runs")


def _score_table(
    results: Results, metric: str, marks: dict[tuple[str, str], str], *, folded: bool
) -> Tabular:
    def cell(dataset: str, name: str, score: float) -> Number:
        plain, spread = (
            results.cell(metric, score, name, dataset),
            results.spread(dataset, name, metric),
        )
        text = plain.text if math.isnan(spread) else f"{plain} ± {_like(plain, spread)}"
        mark = marks.get((dataset, name))
        return replace(plain, text=f"{text} ({mark})" if mark else text)

    scores = results.scores(metric, results.datasets, results.contenders)
    losses = results.losses(metric, results.datasets, results.contenders)
    lines = [
        bold_best(
            (cell(dataset, name, value) for name, value in row.items()),
            losses.loc[dataset],
        )
        for dataset, row in scores.iterrows()
    ]
    titles, labels = [*map(results.title, scores.index)], [*map(results.label, scores.columns)]
    file = re.sub(r"[^\w.]", "_", metric)
    if len(labels) > max(len(titles), 5):  # the longer side goes down the page
        rows = [[label, *cells] for label, *cells in zip(labels, *lines, strict=True)]
        return Tabular(file, ["Method", *titles], rows, folded)
    rows = [[name, *cells] for name, cells in zip(titles, lines, strict=True)]
    return Tabular(file, ["Data set", *labels], rows, folded or len(rows) > 30)


def _like(score: Number, spread: float) -> str:
    """A spread, with as many decimals as its score."""
    decimals = re.search(r"\.(\d+)†?$", score.text)
    return f"{spread:,.{len(decimals[1])}f}" if decimals else amount(spread).text
