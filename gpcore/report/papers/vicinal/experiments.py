"""Our versions of the paper's Figures 3 to 6, 8 and 9."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from gpcore.report.document import Picture, in_full, rate
from gpcore.report.papers.vicinal.duels import Duels, best_on_test, with_sigma2
from gpcore.report.plotting import COLOURS, Panels, look, plain_log_ticks
from gpcore.report.results import Results, score_of

_MOST_BINS = 25
_AXES = ["risk", "test_error"]


def trees_of(runs: pd.DataFrame, fronts: pd.DataFrame) -> pd.DataFrame:
    """Every member of the runs' fronts."""
    return runs[["run_id", "method", "split", "n_train", "sigma2"]].merge(fronts, on="run_id")


def spearman(trees: pd.DataFrame) -> float:
    """The rank correlation of training risk and test error."""
    ranks = trees[_AXES].rank().to_numpy()
    return float(np.corrcoef(ranks.T)[0, 1]) if np.ptp(ranks, axis=0).all() else np.nan


def stage_picture(results: Results, methods: Sequence[str]) -> Picture | None:
    """Test error against training risk on the first split, for trees from each stage."""
    trees = trees_of(with_sigma2(results, methods), results.fronts)
    if trees.empty:
        return None
    trees = trees[trees["split"] == trees["split"].min()]
    stages = [method for method in methods if method in set(trees["method"])]
    sizes, widths = sorted(trees["n_train"].unique()), sorted(trees["sigma2"].unique())
    cells = [(size, width) for size in sizes for width in widths]
    titles = [
        f"{f'σ² = {in_full(width)}' if width else 'ERM'}\n{size:,} training rows"
        for size, width in cells
    ]
    panels = Panels(titles, columns=len(widths), sharex=True, sharey=True)
    for cell, cloud in trees.groupby(["n_train", "sigma2"]):
        axes = panels.axes[cells.index(cell)]
        for index, stage in enumerate(stages):
            points = cloud.loc[cloud["method"] == stage, _AXES].drop_duplicates()
            style = {"linestyle": "", "markeredgewidth": 0, **look(index)}
            axes.plot(*points.to_numpy().T, markersize=3.5, alpha=0.7, **style)
            panels.handles[results.label(stage)] = Line2D([], [], markersize=6, **style)
        axes.text(0.04, 0.97, f"r = {rate(spearman(cloud))}", transform=axes.transAxes, va="top")
    return panels.picture("vicinal_correlation", "training risk", "test error")


class FineSweep:
    """Test error against σ² on one data set, with the sweep's own σ² = 0 as ERM."""

    def __init__(self, results: Results, runs: pd.DataFrame) -> None:
        dataset = runs["dataset"].iloc[0]
        self.title, runs = results.title(dataset), runs[runs["dataset"] == dataset]
        self._picked, self.errors = (
            pd.Series({width: score_of(own, "test_error") for width, own in each.groupby("sigma2")})
            for each in (best_on_test(runs, results.fronts), runs)
        )

    def picture(self) -> Picture:
        panels = Panels(["Best of the front on test", "Lowest training risk"], sharey=True)
        for axes, errors in zip(panels.axes, (self._picked, self.errors), strict=True):
            (panels.handles["VRM"],) = axes.semilogx(errors[errors.index > 0], **look(1))
            panels.handles["ERM"] = axes.axhline(errors.get(0, np.nan), color=COLOURS[0], ls="--")
            plain_log_ticks(axes.xaxis)
        return panels.picture("vicinal_sweep", "σ²", "test error")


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
        sides = [runs[runs["split"] == split] for runs in duels[name][:2]]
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
