"""Accuracy against size: the members of a method's fronts beside rivals that were kept short.

A member is chosen by its size and its training risk, so no test row has a say.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gpcore.report.comparison import pooled
from gpcore.report.document import Picture, TableCell, Tabular, amount, p_value, signed
from gpcore.report.plotting import COLOURS, GREY, Panels, look, plain_log_ticks
from gpcore.report.sections.league import League
from gpcore.report.statistics import ALPHA, holm

_BUDGETS = (6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # nodes, at which our curve has a point
_SPLIT = ["dataset", "split"]


class SizeContest:
    """On those data sets of a league where our method has a front, and every short rival a size."""

    def __init__(self, league: League, methods: Sequence[str]) -> None:
        self.league, results, metric = league, league.results, league.metric
        self.methods = {name: own for name in methods if (own := results.contenders_of(name))}
        self.rivals = [name for own in self.methods.values() for name in own]
        runs = pd.concat(results.of(name, league.ours) for name in league.datasets)
        members = runs[["run_id", *_SPLIT]].merge(results.fronts, on="run_id")
        self.datasets = [
            name
            for name in members["dataset"].unique()
            if all(results.of(name, rival)["n_nodes"].notna().any() for rival in self.rivals)
            and not any(results.failures(name, each) for each in (league.ours, *self.rivals))
        ]
        members = members[members["dataset"].isin(self.datasets)].astype({"size": float})
        self._members = members.rename(columns={"size": "n_nodes"})
        self._columns = ["n_nodes", metric]

    def of(self, contender: str) -> pd.DataFrame:
        """Its size and score, by data set and split."""
        medians = {name: self.league.results.medians(name, contender) for name in self.datasets}
        return pd.concat(medians, names=_SPLIT)[self._columns]

    def ours_within(self, nodes: float | pd.Series) -> pd.DataFrame:
        """Likewise, of each run's member of least risk that is no longer, or else its shortest."""
        members = self._members
        if isinstance(nodes, pd.Series):
            members = members.join(nodes.rename("budget"), on=_SPLIT, how="inner")
            nodes = members["budget"]
        shortest = members.groupby("run_id")["n_nodes"].transform("min")
        fitting = members[members["n_nodes"] <= np.maximum(nodes, shortest)]
        chosen = fitting.sort_values(["risk", "n_nodes"]).drop_duplicates("run_id")
        return chosen.groupby(_SPLIT)[self._columns].median()


def _means(by_split: pd.DataFrame) -> pd.Series:
    return by_split.groupby("dataset").mean().mean()


class SizeMatches:
    """Each short rival against our member that is no longer than its model, split by split."""

    def __init__(self, contest: SizeContest, number: int) -> None:
        league, results = contest.league, contest.league.results
        self.league, self.datasets, self.rivals = league, contest.datasets, contest.rivals
        metric, cell, tests, rows = league.metric, league.measure.cell, [], []
        for rival in self.rivals:
            theirs = contest.of(rival)
            ours = contest.ours_within(theirs["n_nodes"])
            gaps = (ours[metric] - theirs[metric]).dropna().groupby("dataset")
            tests.append(pooled(results, dict(list(gaps)), len(self.rivals)))
            pairs = (_means(side) for side in (theirs, ours))
            rows.append([each for size, score in pairs for each in (amount(size), cell(score))])
        self.by_ranks = any(test.by_ranks for test in tests)
        p_values = holm([test.difference.p for test in tests])
        leans = -league.measure.sign * np.array([test.difference.estimate for test in tests])
        self.tested = not np.isnan(p_values).all()
        self.ahead = sum(league.measure.sign * (row[1].value - row[3].value) > 0 for row in rows)
        self.better, self.worse = (
            int(np.sum((p_values < ALPHA) & (s * leans > 0))) for s in (1, -1)
        )
        title, ours = league.measure.title, results.label(league.ours)
        header = ["Rival", "Its nodes", f"Its {title}", f"{ours}'s nodes", f"{ours}'s {title}"]
        lines: list[list[TableCell]] = [
            [results.label(rival), *row, *map(signed, test.difference[1:3]), p_value(p)]
            for rival, row, test, p in zip(self.rivals, rows, tests, p_values, strict=True)
        ]
        self.table = Tabular(
            f"contest_sizes_{number}", [*header, "95% from", "95% to", "Holm's p"], lines
        )


def size_figure(contests: Sequence[SizeContest]) -> Picture:
    titles = [f"{len(each.datasets)} of {each.league.title}" for each in contests]
    panels = Panels(titles, height=2.6, narrowest=2)
    for axes, contest in zip(panels.axes, contests, strict=True):
        panels.handles |= _draw(axes, contest)
    return panels.picture("contest_sizes", "size in nodes")


def _draw(axes: Axes, contest: SizeContest) -> dict[str, object]:
    league, results = contest.league, contest.league.results
    ours, handles = results.label(league.ours), dict[str, object]()
    curve = np.array([_means(contest.ours_within(nodes)) for nodes in _BUDGETS])
    (handles[f"{ours}'s front"],) = axes.plot(*curve.T, color=COLOURS[1], linewidth=1.8)
    (handles[f"{ours}'s own choice"],) = axes.plot(
        *_means(contest.of(league.ours)), "*", color=COLOURS[1], markersize=8
    )
    for index, (method, variants) in enumerate(contest.methods.items()):
        points = np.array(sorted(tuple(_means(contest.of(name))) for name in variants))
        style = look(index + bool(index))  # the second colour is ours
        (handles[results.label(method)],) = axes.plot(*points.T, **style)
    best = league.losses.loc[contest.datasets, league.rivals].mean().idxmin()
    level = league.values(league.metric).loc[contest.datasets, best].mean()
    axes.axhline(level, color=GREY, linestyle="--", linewidth=0.7)
    axes.annotate(
        results.label(best),
        (0, level),
        (3, 2),
        axes.get_yaxis_transform(),
        "offset points",
        color=GREY,
    )
    axes.set(xscale="log", ylabel=league.measure.title)
    plain_log_ticks(axes.xaxis)
    return handles
