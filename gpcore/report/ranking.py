"""Friedman's test over several methods, and Demšar's critical-difference diagram."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gpcore.report.document import Picture, clipped
from gpcore.report.plotting import COLOURS, GREY, WIDTH, saved_picture
from gpcore.report.statistics import Friedman, friedman


def largest_complete_block(scores: pd.DataFrame) -> pd.DataFrame:
    """Ranks need every method on every row, so keep as many results as that allows."""
    blocks = [scores[scores[name].notna()].dropna(axis="columns") for name in scores]
    return max(blocks, key=lambda block: (block.shape[1] > 2 and len(block) > 1, block.size))


def indistinct_groups(ranks: Sequence[float], critical: float) -> list[tuple[int, int]]:
    """The first and last index of each longest run of sorted ranks within the difference."""
    groups: list[tuple[int, int]] = []
    for first, rank in enumerate(ranks):
        last = max(index for index, other in enumerate(ranks) if other - rank < critical)
        if last > first and (not groups or last > groups[-1][1]):
            groups.append((first, last))
    return groups


class MeanRanks:
    """Friedman's test on a column of losses a labelled method."""

    def __init__(self, losses: pd.DataFrame) -> None:
        self.test = friedman(losses)
        self.count = len(losses)
        self.ranks = pd.Series(self.test.mean_ranks, losses.columns).sort_values(kind="stable")
        gaps = self.ranks - self.ranks.iloc[0]
        self.leaders = list(gaps.index[np.isclose(gaps, 0)])
        self.behind = list(gaps.index[gaps >= self.test.critical_difference])

    def diagram(self, name: str) -> Picture:
        return saved_picture(_diagram(self.ranks, self.test), name)


def _diagram(ranks: pd.Series, test: Friedman) -> Figure:
    count, on_left = len(ranks), math.ceil(len(ranks) / 2)
    groups = indistinct_groups(list(ranks), test.critical_difference)
    top = 0.6 + 0.45 * len(groups)
    depth = top + on_left
    canvas = Figure(figsize=(WIDTH, 0.24 * (depth + 2.6)))
    axes = canvas.add_axes((0.33, 0, 0.34, 1), xlim=(1, count), ylim=(depth, -2.6))
    axes.set_axis_off()

    def line(x: Sequence[float], y: Sequence[float], colour: str, width: float = 0.9) -> None:
        axes.plot(x, y, color=colour, linewidth=width, clip_on=False, solid_capstyle="round")

    line([1, count], [0, 0], "black")
    for tick in range(1, count + 1, math.ceil(count / 15)):
        line([tick, tick], [0, -0.2], "black")
        axes.text(tick, -0.35, str(tick), ha="center")
    line([1, min(1 + test.critical_difference, count)], [-1.35, -1.35], COLOURS[1], 2)
    beyond = ", more than the whole scale" if test.critical_difference > count - 1 else ""
    axes.text(1, -1.65, f"critical difference {test.critical_difference:.2f}{beyond}")
    for place, (label, rank) in enumerate(ranks.items()):
        left = place < on_left
        y = top + (place if left else count - 1 - place)
        edge = 1 - 0.03 * count if left else 1.03 * count
        line([rank, rank, edge], [0, y, y], GREY)
        text = f"{clipped(str(label), 38)} ({rank:.2f})"
        gap = 0.015 * (-count if left else count)
        axes.text(edge + gap, y, text, ha="right" if left else "left", va="center")
    for level, (first, last) in enumerate(groups, start=1):
        line([ranks.iloc[first], ranks.iloc[last]], [0.45 * level] * 2, COLOURS[0], 3.5)
    return canvas
