"""Friedman's test over several methods, and Demšar's critical-difference diagram."""

import math
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from gpcore.report.document import Picture, clipped
from gpcore.report.plotting import COLOURS, COLUMN_WIDTH, GREY, LETTER, PAGE_WIDTH, as_pdf, as_svg
from gpcore.report.results import Results
from gpcore.report.statistics import Friedman, friedman

FEWEST_FOR_RANKS = 4  # data sets. With fewer, the critical difference spans nearly the whole scale.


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
        self.behind = list(gaps.index[gaps >= self.test.critical_difference])

    def diagram(self, name: str) -> Picture:
        wide, narrow = (_diagram(self.ranks, self.test, w) for w in (PAGE_WIDTH, COLUMN_WIDTH))
        return Picture(name, as_svg(wide), pdf=as_pdf(narrow))


def mean_ranks(results: Results, losses: pd.DataFrame) -> MeanRanks | None:
    """Of a row a data set and a column a contender, if there are enough of both."""
    losses = losses.groupby(results.problem).mean().rename(columns=results.label)
    return MeanRanks(losses) if len(losses) >= FEWEST_FOR_RANKS and losses.shape[1] > 2 else None


def _diagram(ranks: pd.Series, test: Friedman, width: float) -> Figure:
    """In a column, all the names are on the left."""
    count, is_wide = len(ranks), width > COLUMN_WIDTH
    texts = [
        f"{clipped(str(label), 38 if is_wide else 28)} ({rank:.2f})"
        for label, rank in ranks.items()
    ]
    on_left = math.ceil(count / 2) if is_wide else count
    left = 0.34 if is_wide else (LETTER * max(map(len, texts)) + 0.25) / width
    groups = indistinct_groups(list(ranks), test.critical_difference)
    top = 0.6 + 0.45 * len(groups)
    depth = top + on_left
    canvas = Figure(figsize=(width, 0.17 * (depth + 2.6)))
    axes = canvas.add_axes(
        (left, 0, 0.32 if is_wide else 0.96 - left, 1), xlim=(1, count), ylim=(depth, -2.6)
    )
    axes.set_axis_off()

    def line(x: Sequence[float], y: Sequence[float], colour: str, thickness: float = 0.7) -> None:
        axes.plot(x, y, color=colour, linewidth=thickness, clip_on=False, solid_capstyle="round")

    line([1, count], [0, 0], "black")
    for tick in range(1, count + 1, math.ceil(count / 10)):
        line([tick, tick], [0, -0.2], "black")
        axes.text(tick, -0.35, str(tick), ha="center")
    line([1, min(1 + test.critical_difference, count)], [-1.35, -1.35], COLOURS[1], 1.5)
    beyond = ", more than the whole scale" if test.critical_difference > count - 1 else ""
    title = f"critical difference {test.critical_difference:.2f}{beyond}"
    if is_wide or not beyond:
        axes.text(1, -1.65, title)
    else:
        axes.text(count, -1.65, title, ha="right")
    for place, (text, rank) in enumerate(zip(texts, ranks, strict=True)):
        is_left = place < on_left
        y = top + (place if is_left else count - 1 - place)
        edge = 1 - 0.03 * count if is_left else 1.03 * count
        line([rank, rank, edge], [0, y, y], GREY)
        gap = 0.015 * (-count if is_left else count)
        axes.text(edge + gap, y, text, ha="right" if is_left else "left", va="center")
    for level, (first, last) in enumerate(groups, start=1):
        line([ranks.iloc[first], ranks.iloc[last]], [0.45 * level] * 2, COLOURS[0], 2.5)
    return canvas
