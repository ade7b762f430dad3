"""The section that every study gets: scores, the comparisons asked for, and ranks."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpcore.report.comparison import Matchup, comparison_table
from gpcore.report.document import (
    Number,
    Picture,
    Section,
    TableCell,
    Tabular,
    amount,
    bold_best,
    capitalised,
)
from gpcore.report.plotting import COLOURS, Panels, boxes, name_rows
from gpcore.report.prose import worded
from gpcore.report.ranking import largest_complete_block, mean_ranks
from gpcore.report.results import Results

MOST_PANELS = 12  # data sets, beyond which they are drawn together
_MOST_WORDS = 900  # of the printed tables of scores, and of those of comparisons
_MOST_GAPS = 0.25  # the share of a printed table's scores that may be absent
_COSTS = ("n_nodes", "fit_seconds")


def overview_section(
    results: Results, told: Sequence[set[str]] = (), has_contest: bool = False
) -> Section:
    """`told` has the methods of each paper's section. What other sections say is only in files."""
    everything = results.datasets, results.contenders
    asked = results.config["metrics"]
    known = [n for n in (*asked, *_COSTS) if results.scores(n, *everything).notna().any(axis=None)]
    metrics = [name for name in asked if name in known]
    pairs = [
        pair
        for pair in results.config["comparisons"]
        if not any({name.partition("[")[0] for name in pair} <= methods for methods in told)
    ]
    untold = {name.partition("[")[0] for name in results.contenders}.difference(*told)
    is_printed = bool(pairs or not (has_contest or (told and not untold)))
    standing = None
    if metrics and is_printed:
        standing = Standing(results, metrics[0], pairs, may_pick=not (told or has_contest))
    marks = {name: standing.marks(name) for name in metrics} if standing else {}
    tables = {
        name: replace(_score_table(results, name, marks.get(name, {}), *everything), printed=False)
        for name in (known if metrics else [])
    }
    parts = _printable_parts(results, metrics[0], marks[metrics[0]]) if standing else []
    if len(parts) == 1 and parts[0].words == tables[metrics[0]].words:  # it is the whole
        tables[metrics[0]], parts = replace(tables[metrics[0]], printed=True), []
    return worded(
        "sections/overview.j2",
        results,
        is_printed=is_printed,
        standing=standing,
        ranked=mean_ranks(results, standing.block) if standing and not has_contest else None,
        absent=[results.metrics[name].title for name in asked if name not in metrics],
        census=lambda: _census(results),
        tables=[*((metrics[0], part) for part in parts), *tables.items()],
        summary=standing and standing.summary(known),
    )


def _printable_parts(
    results: Results, metric: str, marks: dict[tuple[str, str], str]
) -> list[Tabular]:
    """The table of scores, cut into data sets that have the same methods if it has many gaps."""
    present = results.losses(metric, results.datasets, results.contenders).notna()
    groups: dict[tuple[str, ...], list[str]] = {}
    for dataset, has in present.iterrows():
        is_whole = present.mean(axis=None) >= 1 - _MOST_GAPS
        groups.setdefault(tuple(has.index[has | is_whole]), []).append(dataset)
    parts = [
        _score_table(results, metric, marks, own, names) for names, own in groups.items() if names
    ]
    parts = [replace(part, name=f"{part.name}_{n}") for n, part in enumerate(parts, start=1)]
    return parts if sum(part.words for part in parts) <= _MOST_WORDS else []


class Standing:
    """Who leads by the headline metric, among the methods that share the most data sets."""

    def __init__(
        self, results: Results, metric: str, pairs: list[list[str]], may_pick: bool
    ) -> None:
        self._results, self._name, self.metric = results, metric, results.metrics[metric]
        self.scores = results.scores(metric, results.datasets, results.contenders)
        self._losses = results.losses(metric, results.datasets, results.contenders)
        self._losses = self._losses.dropna(how="all").dropna(how="all", axis="columns")
        self.block = largest_complete_block(self._losses)
        self.others = [name for name in self._losses.index if name not in self.block.index]
        self.left_out = [name for name in results.contenders if name not in self.block]
        whole = self.block.columns[np.isfinite(self.block).any()]
        self._ranks = ranks = (
            self.block.rank(axis="columns").mean()[whole].sort_values(kind="stable")
        )
        self.order = list(ranks.index)
        self.leaders = list(ranks.index[np.isclose(ranks, ranks.min())])
        self.matchups = self._matchups(pairs, may_pick)

    def best_on(self, dataset: str) -> list[str]:
        losses = self._losses.loc[dataset]
        return list(losses.index[(losses == losses.min()) & np.isfinite(losses)])

    def wins(self, contender: str) -> int:
        losses = self.block[contender]
        return int(((losses == self.block.min(axis="columns")) & np.isfinite(losses)).sum())

    def _matchups(self, asked: list[list[str]], may_pick: bool) -> list[Matchup]:
        """Those that the study asks for, or else the first two, as one of all the pairs."""
        results, tries = self._results, 1
        pairs = [
            pair
            for old, new in asked
            for pair in itertools.product(results.contenders_of(new), results.contenders_of(old))
            if pair[0] != pair[1]
        ]
        if may_pick and not pairs and len(self.order) > 1:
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

    def comparisons(self) -> list[tuple[Matchup, Tabular]]:
        """Those that have a test, with their tables, which are printed if all of them fit."""
        tables = [
            (pair, table)
            for number, pair in enumerate(self.matchups, start=1)
            if (table := comparison_table(self._results, pair.family, f"comparison_{number}")).rows
        ]
        fits = sum(table.words for _, table in tables) <= _MOST_WORDS
        return [(pair, replace(table, printed=fits)) for pair, table in tables]

    def summary(self, metrics: list[str]) -> Tabular:
        """A row a method: its mean scores and median costs over the data sets that are ranked."""
        results, datasets = self._results, list(self.block.index)
        columns: dict[str, Sequence[TableCell]] = {"Method": [*map(results.label, self.order)]}
        for metric in metrics:
            scores = results.scores(metric, datasets, self.order)
            values = scores.median() if metric in _COSTS else scores.mean(skipna=False)
            cells = [results.cell(metric, values[name], name, *datasets) for name in self.order]
            losses = values * results.metrics[metric].sign
            losses = losses.mask(np.isinf(self.block[self.order]).any(), math.inf)
            columns[capitalised(results.metrics[metric].title)] = bold_best(cells, losses)
        if len(datasets) > 1 and len(self.order) > 1:
            columns["Mean rank"] = bold_best(map(amount, self._ranks))
        rows = list(zip(*columns.values(), strict=True))
        return Tabular("summary", list(columns), rows).within(_MOST_WORDS)

    def spread(self) -> Picture | None:
        """A panel for each data set that is ranked, unless they are too many."""
        results, datasets = self._results, list(self.block.index)
        if len(datasets) > MOST_PANELS:
            return None
        contenders = list(self._losses.loc[datasets].dropna(how="all", axis="columns"))
        panels = Panels([*map(results.title, datasets)], height=0.2 + 0.22 * len(contenders))
        labels = [self._marked(name, datasets) for name in contenders]
        for axes, dataset in zip(panels.axes, datasets, strict=True):
            boxes(axes, [results.of(dataset, c)[self._name].dropna() for c in contenders], labels)
            scores = self.scores.loc[dataset, contenders]
            axes.plot(scores, range(len(scores)), "D", color=COLOURS[1])
        return panels.picture("scores_1", self.metric.title)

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
    results: Results,
    metric: str,
    marks: dict[tuple[str, str], str],
    datasets: Sequence[str],
    contenders: Sequence[str],
) -> Tabular:
    def cell(dataset: str, name: str, score: float) -> Number:
        plain, spread = (
            results.cell(metric, score, name, dataset),
            results.spread(dataset, name, metric),
        )
        text = plain.text if math.isnan(spread) else f"{plain} ± {_like(plain, spread)}"
        mark = marks.get((dataset, name))
        return replace(plain, text=f"{text} ({mark})" if mark else text)

    scores = results.scores(metric, datasets, contenders)
    losses = results.losses(metric, datasets, contenders)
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
        return Tabular(file, ["Method", *titles], rows)
    rows = [[name, *cells] for name, cells in zip(titles, lines, strict=True)]
    return Tabular(file, ["Data set", *labels], rows)


def _like(score: Number, spread: float) -> str:
    """A spread, with as many decimals as its score."""
    decimals = re.search(r"\.(\d+)†?$", score.text)
    return f"{spread:,.{len(decimals[1])}f}" if decimals else amount(spread).text
