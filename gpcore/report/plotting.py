"""The look that all figures share, and the plots that more than one section draws."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from gpcore.report.document import Picture, clipped

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
WIDTH = 9.5  # inches
_LETTER, _LINE = 0.075, 0.19  # inches that a letter and a line of text take
_MARKERS = "os^DvPX<>"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # placing titles by measurement is slow
    "legend.frameon": False,
    "text.hinting": "none",
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "gpcore",  # the same results give the same file
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The SVG holds text, which the reader's own fonts draw.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def look(index: int) -> dict[str, Any]:
    """A colour and a marker, so that colour alone never tells series apart."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


class Panels:
    """A grid with one titled panel for each title, and a legend of `handles` above it.

    Margins are reckoned from the lengths of the labels. matplotlib's own layout measures every
    one of them several times, which more than doubles the time of a report.
    """

    def __init__(
        self, titles: Sequence[str], *, columns: int = 4, height: float = 1.7, **shared: Any
    ) -> None:
        self._columns, self._height = min(columns, len(titles)), height
        self._rows = math.ceil(len(titles) / self._columns)
        self._canvas = Figure(figsize=(min(WIDTH, 3.5 + 3.5 * self._columns), 1))
        grid = list(self._canvas.subplots(self._rows, self._columns, squeeze=False, **shared).flat)
        for spare in grid[len(titles) :]:
            spare.remove()
        self._titles = titles
        self.axes: list[Axes] = grid[: len(titles)]
        self.handles: dict[str, Any] = {}
        for axes in self.axes:
            axes.locator_params(nbins=4 if self._columns > 2 else 6)

    def picture(self, name: str, x: str = "", y: str = "") -> Picture:
        """The finished figure, with `x` and `y` as the labels that all its panels share."""
        canvas, width = self._canvas, self._canvas.get_figwidth()
        sides = [_side_margin(axes) for axes in self.axes]
        left = max(sides[:: self._columns]) + _LINE * bool(y)
        across = 0.15 + max((s for i, s in enumerate(sides) if i % self._columns), default=0)
        panel = (width - left - 0.25 - across * (self._columns - 1)) / self._columns
        above = 0.1
        for axes, title in zip(self.axes, self._titles, strict=True):
            fitting = int((panel + across) / _LETTER)
            lines = [part for line in title.splitlines() for part in textwrap.wrap(line, fitting)]
            axes.set_title("\n".join(lines[:3]))
            above = max(above, 0.1 + _LINE * len(lines[:3]))
        below = 0.35 + _LINE * any(axes.get_xlabel() for axes in self.axes)
        top, bottom = self._legend(width), 0.25 * bool(x)
        height = top + self._rows * (above + self._height + below) + bottom
        canvas.set_figheight(height)
        canvas.subplots_adjust(
            left / width,
            (bottom + below) / height,
            1 - 0.25 / width,
            1 - (top + above) / height,
            across / panel,
            (above + below) / self._height,
        )
        canvas.text((left + width - 0.25) / 2 / width, 0.1 / height, x, ha="center")
        canvas.text(0.05 / width, (1 - (top - bottom) / height) / 2, y, rotation=90, va="center")
        return saved_picture(canvas, name)

    def _legend(self, width: float) -> float:
        """Draws it, and returns its height."""
        labels = [clipped(label) for label in self.handles]
        if not labels:
            return 0
        rows = math.ceil(len(labels) / int(width / (_LETTER * max(map(len, labels)) + 0.6)))
        columns = math.ceil(len(labels) / rows)
        self._canvas.legend(list(self.handles.values()), labels, loc="upper center", ncols=columns)
        return 0.12 + _LINE * rows


def _side_margin(axes: Axes) -> float:
    longest = max((len(label.get_text()) for label in axes.get_yticklabels()), default=0)
    return 0.2 + _LETTER * longest + _LINE * bool(axes.get_ylabel())


def brief_tick(value: float, _: float) -> str:
    """0.01, 100, 20k or 3M."""
    unit, letter = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / unit:,.10g}{letter}"


def plain_log_ticks(axis: Axis) -> None:
    """Ticks for a log scale that read 0.01 and 100, and suit a narrow range too."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 20 * low else (1, 2, 5), numticks=5))
    axis.set_major_formatter(brief_tick)
    axis.set_minor_locator(NullLocator())


def boxes(axes: Axes, samples: Sequence[Any], labels: Sequence[str]) -> None:
    """One horizontal box a sample, from the top down, reaching to its least and greatest value."""
    rows = [row for row, sample in enumerate(samples) if len(sample)]
    if rows:
        low, lower, median, upper, high = np.transpose(
            [np.quantile(samples[row], [0, 0.25, 0.5, 0.75, 1]) for row in rows]
        )
        axes.hlines(rows, low, high, color=GREY, linewidth=0.8)
        axes.hlines(rows, lower, upper, color=COLOURS[5], linewidth=7)
        axes.plot(median, rows, "|", color="black", markersize=10, markeredgewidth=1.6)
    name_rows(axes, labels)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """A faint line for each label, from the top down. Only the first column prints them."""
    named = labels if axes.get_subplotspec().is_first_col() else []  # type: ignore[union-attr]
    axes.set_yticks(range(len(named)), [clipped(label, 36) for label in named])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.hlines(range(len(labels)), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)


def saved_picture(canvas: Figure, name: str) -> Picture:
    text = io.StringIO()
    canvas.savefig(text, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Picture(name, text.getvalue())
