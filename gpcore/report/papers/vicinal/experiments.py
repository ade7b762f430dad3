"""The experiments behind the paper's Figures 3 to 6, 8 and 9, with the claims that they test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from gpcore.report.document import Picture, in_full, rate
from gpcore.report.papers.claims import Claim, least_effect, paper
from gpcore.report.papers.vicinal.duels import (
    BEST_ON_TEST,
    LOWEST_RISK,
    Duel,
    Duels,
    picked_members,
    with_sigma2,
)
from gpcore.report.plotting import COLOURS, Panels, look, plain_log_ticks
from gpcore.report.results import Results, score_of, split_medians
from gpcore.report.statistics import Difference, corrected_t

_MOST_BINS = 25
_AXES = ["risk", "fresh_error"]


class Stages:
    """Training risk against error on fresh rows, for trees from each stage of training."""

    def __init__(self, results: Results, methods: Sequence[str]) -> None:
        self._results, self._methods = results, methods
        runs = pd.concat([with_sigma2(results, stage) for stage in methods])
        self._runs = runs.dropna(subset="fresh_error")
        keys = ["run_id", "method", "split", "n_train", "sigma2"]
        self.trees = self._runs[keys].merge(results.fronts, on="run_id")
        self.correlations = pd.Series(
            {
                key: _spearman(each)
                for key, each in self.trees.groupby(["sigma2", "n_train", "split"])
            }
        )

    def picture(self) -> Picture:
        trees = self.trees[self.trees["split"] == self.trees["split"].min()]
        sizes, widths = sorted(trees["n_train"].unique()), sorted(trees["sigma2"].unique())
        cells = [(size, width) for size in sizes for width in widths]
        titles = [
            f"{f'σ² = {in_full(width)}' if width else 'ERM'}\n{size:,} training rows"
            for size, width in cells
        ]
        panels = Panels(titles, columns=len(widths), sharex=True, sharey=True)
        for cell, cloud in trees.groupby(["n_train", "sigma2"]):
            axes = panels.axes[cells.index(cell)]
            for index, stage in enumerate(self._methods):
                points = cloud.loc[cloud["method"] == stage, _AXES].drop_duplicates()
                style = {"linestyle": "", "markeredgewidth": 0, **look(index)}
                axes.plot(*points.to_numpy().T, markersize=3.5, alpha=0.7, **style)
                panels.handles[self._results.label(stage)] = Line2D([], [], markersize=6, **style)
            note = f"r = {rate(_spearman(cloud))}"
            axes.text(0.04, 0.97, note, transform=axes.transAxes, va="top")
        return panels.picture("vicinal_correlation", "training risk", "error on fresh rows")

    def claims(self) -> list[Claim]:
        """Each split is one training sample, so their number is what gives an interval."""
        sigma2, runs = paper("vicinal")["correlation_sigma2"], self._runs
        fewest, most = runs["n_train"].min(), runs["n_train"].max()
        if not {(0, fewest), (sigma2, fewest)} <= {key[:2] for key in self.correlations.index}:
            return []
        closer = self.correlations.loc[sigma2, fewest] - self.correlations.loc[0, fewest]
        claims = [Claim("correlation", self._methods, self._over_samples(closer, fewest))]
        if most > fewest:
            trained = runs[runs["method"] == self._methods[-1]]

            def errors(size: int, width: float) -> pd.Series:
                own = trained[(trained["n_train"] == size) & (trained["sigma2"] == width)]
                return split_medians(own, "fresh_error")

            few, many = (errors(size, 0) - errors(size, sigma2) for size in (fewest, most))
            claims.append(Claim("converge", self._methods, self._over_samples(few - many, most)))
        return claims

    def _over_samples(self, by_split: pd.Series, size: int) -> Difference:
        """The test rows are fresh, so splits are alike only as their training rows overlap."""
        left_over = self._runs.loc[self._runs["n_train"] == size, "n_test"].mean()
        return corrected_t(by_split.dropna(), size / left_over)


def _spearman(trees: pd.DataFrame) -> float:
    ranks = trees[_AXES].rank().to_numpy()
    return float(np.corrcoef(ranks.T)[0, 1]) if np.ptp(ranks, axis=0).all() else np.nan


class FineSweep:
    """Test error against σ², with the sweep's own σ² = 0 as ERM."""

    def __init__(self, results: Results, method: str) -> None:
        runs = with_sigma2(results, method)
        self._method, self._dataset = method, runs["dataset"].iloc[0]
        self.title = results.title(self._dataset)
        runs = runs[runs["dataset"] == self._dataset]
        self._picked = {
            rule: dict(iter(picked_members(runs, results.fronts, rule).groupby("sigma2")))
            for rule in (BEST_ON_TEST, LOWEST_RISK)
        }
        self.errors = {
            rule: pd.Series({width: score_of(own, "test_error") for width, own in widths.items()})
            for rule, widths in self._picked.items()
        }

    def picture(self) -> Picture:
        panels = Panels(["Best of the front on test", "Lowest training risk"], sharey=True)
        for axes, errors in zip(panels.axes, self.errors.values(), strict=True):
            (panels.handles["VRM"],) = axes.semilogx(errors[errors.index > 0], **look(1))
            panels.handles["ERM"] = axes.axhline(errors.get(0, np.nan), color=COLOURS[0], ls="--")
            plain_log_ticks(axes.xaxis)
        return panels.picture("vicinal_sweep", "σ²", "test error")

    def claims(self) -> list[Claim]:
        """At the paper's σ², since the least of many errors would beat the ends by luck."""
        middle, widths = paper("vicinal")["sweep_sigma2"], sorted(self._picked[LOWEST_RISK])
        if widths[0] != 0 or middle not in widths[2:-1] or "wdbc" not in self._dataset:
            return []
        theirs, sound = (
            least_effect(
                Duel(runs[w], runs[middle]).corrected_t() for w in (0, widths[1], widths[-1])
            )
            for runs in self._picked.values()
        )
        return [Claim("dip", [self._method], sound, theirs.estimate, place=self.title)]


def histograms(results: Results, duels: Duels) -> Picture:
    """Test errors over the runs of each data set's first two splits."""
    cells = [
        (name, split)
        for name, duel in duels.items()
        for split in sorted(duel.erm["split"].unique())[:2]
    ]
    titles = [f"{results.title(name)}, split {split}" for name, split in cells]
    panels = Panels(titles, height=1.5)
    for axes, (name, split) in zip(panels.axes, cells, strict=True):
        sides = [runs[runs["split"] == split] for runs in duels[name]]
        counts = pd.concat(sides)["test_errors"]
        width = np.ceil((np.ptp(counts) + 1) / _MOST_BINS)  # whole errors, or the bins would beat
        edges = (
            np.arange(counts.min() - 0.5, counts.max() + width, width) / sides[0]["n_test"].max()
        )
        erm, vrm = (np.histogram(runs["test_error"], edges)[0] for runs in sides)
        panels.handles = {
            "ERM": axes.stairs(erm, edges, fill=True, color=COLOURS[0], alpha=0.4),
            "VRM": axes.stairs(vrm, edges, color=COLOURS[1], hatch="////", linewidth=1.3),
        }
        axes.locator_params(axis="y", integer=True)
    return panels.picture("vicinal_histograms", "test error", "runs")
