"""The experiments behind the paper's Figures 3 to 6, 8 and 9, with the claims that they test."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from scipy import stats

from gpcore.report.claims import Claim, Evidence, paper
from gpcore.report.document import Figure, counted, exact, listed, rate, signed
from gpcore.report.plotting import (
    COLOURS,
    finish,
    label_axes,
    legend,
    look,
    panels,
    plain_log_ticks,
)
from gpcore.report.results import Results, score
from gpcore.report.statistics import interval
from gpcore.report.vicinal.protocols import (
    BEST_ON_TEST,
    LOWEST_RISK,
    Duels,
    pick,
    with_sigma2,
)

Experiment = tuple[list[Figure], list[Claim]]
_RESAMPLES = 300
_FEWEST_TO_RESAMPLE = 8
_MOST_BINS = 25
_AXES = ["risk", "fresh_error"]


def _risk_name(sigma2: float) -> str:
    return "ERM" if sigma2 == 0 else f"σ² = {exact(sigma2)}"


def correlation(results: Results, stages: Sequence[str]) -> Experiment:
    """Training risk against error on fresh rows, for trees from each stage of training."""
    runs = pd.concat([with_sigma2(results, stage) for stage in stages])
    runs = runs[runs["split"] == runs["split"].min()].dropna(subset="fresh_error")
    if runs.empty:
        return [], []
    trees = runs[["run_id", "method", "n_train", "sigma2"]].merge(results.fronts, on="run_id")
    sizes, widths = sorted(trees["n_train"].unique()), sorted(trees["sigma2"].unique())
    cells = [(size, width) for size in sizes for width in widths]
    titles = [f"{_risk_name(width)}\n{size:,} training rows" for size, width in cells]
    canvas, grid = panels(titles, columns=len(widths), sharex=True, sharey=True)
    handles = {}
    for (size, width), cloud in trees.groupby(["n_train", "sigma2"]):
        axes = grid[cells.index((size, width))]
        for index, stage in enumerate(stages):
            points = cloud.loc[cloud["method"] == stage, _AXES].drop_duplicates()
            style = {"linestyle": "", "markeredgewidth": 0, **look(index)}
            axes.plot(*points.to_numpy().T, markersize=3.5, alpha=0.7, rasterized=True, **style)
            handles[results.label(stage)] = Line2D([], [], markersize=6, **style)
        note = f"r = {rate(_spearman(cloud[_AXES].to_numpy()))}"
        axes.text(0.04, 0.97, note, transform=axes.transAxes, va="top")
    legend(canvas, handles)
    label_axes(canvas, "training risk", "error on fresh rows")
    caption = (
        "Our version of the paper's Figures 3, 4 and 6: training risk against the error on a large "
        "fresh sample, for the trees on the fronts of short and long runs. A good risk puts the "
        "lowest errors at the far left. r is Spearman's rank correlation."
    )
    claims = []
    sigma2 = paper("vicinal")["correlation_sigma2"]
    if {0, sigma2} <= set(widths):
        claims.append(_correlation_claim(trees[trees["n_train"] == sizes[0]], sigma2))
        trained = runs[runs["method"] == stages[-1]]
        if trained["n_train"].nunique() > 1:
            claims.append(_convergence_claim(trained, sigma2))
    return [finish(canvas, "vicinal_correlation", caption)], claims


def _spearman(points: np.ndarray) -> float:
    if len(points) < 2 or (np.ptp(points, axis=0) == 0).any():
        return np.nan
    return float(np.corrcoef(stats.rankdata(points, axis=0).T)[0, 1])


def _correlation_claim(trees: pd.DataFrame, sigma2: float) -> Claim:
    generator = np.random.default_rng(0)
    observed, resampled, counts = [], [], []
    for width in (0, sigma2):
        # Whole runs are resampled, since a run's trees are related, and within each stage, since
        # the study fixes how many runs a stage has.
        own = trees[trees["sigma2"] == width]
        draws: list[list[np.ndarray]] = [[] for _ in range(_RESAMPLES)]
        for _, stage in own.groupby("method"):
            clouds = [cloud.to_numpy() for _, cloud in stage.groupby("run_id")[_AXES]]
            counts.append(len(clouds))
            for draw in draws:
                draw += [clouds[i] for i in generator.integers(len(clouds), size=len(clouds))]
        observed.append(_spearman(own[_AXES].to_numpy()))
        resampled.append([_spearman(np.vstack(draw)) for draw in draws])
    low, high = interval(np.subtract(resampled[1], resampled[0]))
    sound = Evidence(
        None if np.isnan(low) else low > 0,
        "on one training sample, the difference has a 95% interval over runs of "
        f"{signed(low)} to {signed(high)}",
    )
    if min(counts) < _FEWEST_TO_RESAMPLE:
        sound = Evidence(None, f"an interval needs {_FEWEST_TO_RESAMPLE} runs of each stage")
    seen = f"r = {rate(observed[1])} at {_risk_name(sigma2)}, against {rate(observed[0])} for ERM"
    return Claim(
        "Vicinal risk tracks test error more closely than empirical risk",
        Evidence(None if np.isnan(observed).any() else observed[1] > observed[0], seen),
        sound,
    )


def _convergence_claim(runs: pd.DataFrame, sigma2: float) -> Claim:
    errors = runs.groupby(["n_train", "sigma2"])["fresh_error"].median().unstack()
    gains = errors[0] - errors[sigma2]
    text = "ERM's error less VRM's is " + ", then ".join(
        f"{signed(gain)} with {size:,} training rows" for size, gain in gains.items()
    )
    return Claim(
        "ERM and VRM converge as the training set grows",
        Evidence(bool(abs(gains.iloc[-1]) < abs(gains.iloc[0])), text),
        Evidence(None, "one training sample of each size allows no test"),
    )


def fine_sweep(results: Results, method: str) -> Experiment:
    """Test error against σ², with the sweep's own σ² = 0 as ERM."""
    runs = with_sigma2(results, method)
    runs = runs[runs["dataset"] == runs["dataset"].iloc[0]]
    title = results.title(runs["dataset"].iloc[0])
    rules = {BEST_ON_TEST: "Best of the front on test", LOWEST_RISK: "Lowest training risk"}
    canvas, grid = panels(list(rules.values()), height=2.6, sharey=True)
    evidence = []
    for axes, rule in zip(grid, rules, strict=True):
        widths = pick(runs, results.fronts, rule).groupby("sigma2")
        errors = pd.Series({sigma2: score(group, "test_error") for sigma2, group in widths})
        erm, curve = errors.get(0, np.nan), errors[errors.index > 0]
        handles = {"VRM": axes.semilogx(curve, **look(1))[0]}
        handles["ERM"] = axes.axhline(erm, color=COLOURS[0], linestyle="--")
        plain_log_ticks(axes.xaxis)
        # The least of many errors would beat the ends by luck, so the sound choice is made blind.
        choice, sigma2 = "the best σ² on test", curve.idxmin()
        if rule == LOWEST_RISK:
            choice, sigma2 = "the middle of the sweep", curve.index[len(curve) // 2]
        ends = curve.iloc[0], curve.iloc[-1]
        text = (
            f"{rules[rule].lower()}: {rate(curve[sigma2])} at {choice} ({exact(sigma2)}), "
            f"{listed(map(rate, ends))} at the ends, and {rate(erm)} for ERM"
        )
        dips = bool(curve[sigma2] < np.nanmin([*ends, erm]))
        evidence.append(Evidence(dips if len(curve) > 2 else None, text))
    legend(canvas, handles)
    label_axes(canvas, "σ²", "test error")
    caption = (
        f"Our version of the paper's Figure 5: test error against σ² on {title}, over "
        f"{counted(runs['split'].nunique(), 'split')} of {counted(runs['run'].nunique(), 'run')}. "
        "The paper shows the left panel."
    )
    claim = Claim(f"On {title}, a middling σ² beats ERM and the extremes", *evidence)
    return [finish(canvas, "vicinal_sweep", caption)], [claim]


def histograms(results: Results, duels: Duels) -> Figure:
    """Test errors over the runs of each data set's first two splits."""
    cells = [
        (name, split)
        for name, duel in duels.items()
        for split in sorted(duel.erm["split"].unique())[:2]
    ]
    titles = [f"{results.title(name)}, split {split}" for name, split in cells]
    canvas, grid = panels(titles, columns=2, height=1.9)
    for axes, (name, split) in zip(grid, cells, strict=True):
        sides = [runs[runs["split"] == split] for runs in duels[name]]
        counts = pd.concat(sides)["test_errors"]
        width = np.ceil((np.ptp(counts) + 1) / _MOST_BINS)  # whole errors, or the bins would beat
        edges = (
            np.arange(counts.min() - 0.5, counts.max() + width, width) / sides[0]["n_test"].max()
        )
        erm, vrm = (np.histogram(runs["test_error"], edges)[0] for runs in sides)
        handles = {
            "ERM": axes.stairs(erm, edges, fill=True, color=COLOURS[0], alpha=0.4),
            "VRM": axes.stairs(vrm, edges, color=COLOURS[1], hatch="////", linewidth=1.3),
        }
        axes.locator_params(axis="y", integer=True)
    legend(canvas, handles)
    label_axes(canvas, "test error", "runs")
    caption = (
        "Our version of the paper's Figures 8 and 9: test errors over the runs of single splits, "
        "with σ² cross-validated. A narrower pile means steadier training."
    )
    return finish(canvas, "vicinal_histograms", caption)
