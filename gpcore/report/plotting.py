"""The look that all figures share, and the plots that more than one section draws."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator, NullLocator

from gpcore.report.document import Picture, clipped

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
# In inches on paper. A column suits the two-column styles of ACM and IEEE.
COLUMN_WIDTH, PAGE_WIDTH, PAGE_HEIGHT = 3.3, 7.0, 8.2
LETTER, LINE = 0.057, 0.145  # that a letter and a line of text take
ON_SCREEN = 1.35  # how much larger an SVG is shown
_FLATTEST = 0.8
_MARKERS = "os^DvPX<>"
_TICKS = {"size": 2.5, "width": 0.6, "pad": 2.5}
_STYLE: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.linewidth": 0.6,
    **{f"{axis}tick.major.{key}": size for axis in "xy" for key, size in _TICKS.items()},
    "legend.columnspacing": 1.2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # placing titles by measurement is slow
    "legend.frameon": False,
    "text.hinting": "none",
    "lines.markersize": 3,
    "lines.linewidth": 1,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "gpcore",  # the same results give the same file
}


@contextmanager
def house_style() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The SVG holds text, which the reader's own fonts draw. The PDF gets a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def look(index: int) -> dict[str, Any]:
    """A colour and a marker, so that colour alone never tells series apart."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


class _Layout(NamedTuple):
    width: float
    grid: list[list[Axes]]  # by rows
    flatness: float = 1  # of its panels, against their height on a page


class Panels:
    """A grid with one titled panel for each title, and a legend of `handles` above it.

    With `columns`, rows and columns have a meaning. Otherwise the panels flow to suit the width.
    `height` is a panel's, in inches on a screen, and `narrowest` its least width on paper.

    Margins are reckoned from the lengths of the labels. matplotlib's own layout measures every
    one of them several times, which more than doubles the time of a report.
    """

    def __init__(
        self,
        titles: Sequence[str],
        *,
        columns: int = 0,
        height: float = 1.7,
        narrowest: float = 0.9,
        **shared: Any,
    ) -> None:
        self._flows, self._columns = not columns, min(columns or 4, len(titles))
        self._height, self._shares_y = height / ON_SCREEN, shared.get("sharey", False)
        self._canvas, self._narrowest = Figure(), narrowest
        self.axes: list[Axes] = list(
            self._canvas.subplots(1, len(titles), squeeze=False, **shared).flat
        )
        self._titles = dict(zip(self.axes, titles, strict=True))
        self._captions = [
            self._canvas.text(0, 0, "", ha="center"),
            self._canvas.text(0, 0, "", rotation=90, va="center"),
        ]
        self.handles: dict[str, Any] = {}
        for axes in self.axes:
            axes.locator_params(nbins=4 if len(titles) > 1 else 5)

    def picture(self, name: str, x: str = "", y: str = "") -> Picture:
        """The finished figure, with `x` and `y` as the labels that all its panels share."""
        wide = _Layout(min(PAGE_WIDTH, 2.6 + 2.6 * self._columns), self._rows(self._columns))
        self._arrange(wide, x, y)
        svg = as_svg(self._canvas)
        has_names = any(map(_has_named_rows, self.axes))
        turned = [self.axes[start :: self._columns] for start in range(self._columns)]
        grids = [self._rows(2), self._rows(1)] if self._flows else [wide.grid, turned]
        if has_names and not self._flows:  # turned, a row would not share its names
            grids.pop()
        # On paper it takes the first that fits, or else the last.
        layouts = [_Layout(COLUMN_WIDTH, grid, 1 if has_names else _FLATTEST) for grid in grids]
        layouts += [_Layout(PAGE_WIDTH, wide.grid, flatness) for flatness in (1, _FLATTEST)]
        for layout in layouts:
            if self._arrange(layout, x, y):
                break
        return Picture(name, svg, pdf=as_pdf(self._canvas))

    def _rows(self, columns: int) -> list[list[Axes]]:
        return [self.axes[start : start + columns] for start in range(0, len(self.axes), columns)]

    def _arrange(self, layout: _Layout, x: str, y: str) -> bool:
        """Put everything in its place, and say whether the panels have room and fit a page."""
        width, grid, columns = layout.width, layout.grid, len(layout.grid[0])
        for row in grid:
            for axes in row:
                is_labelled = axes is row[0] or not (self._shares_y or _has_named_rows(axes))
                axes.tick_params(
                    left=is_labelled or self._shares_y, labelleft=is_labelled, labelbottom=True
                )
        left = max(_side_margin(row[0]) for row in grid) + LINE * bool(y)
        across = 0.08 + max((_side_margin(axes) for row in grid for axes in row[1:]), default=0)
        panel = (width - left - 0.15 - across * (columns - 1)) / columns
        above, tall = 0.06, self._height * layout.flatness
        for axes, title in self._titles.items():
            fitting = max(int((panel + across) / LETTER / 1.1), 1)
            lines = [part for line in title.splitlines() for part in textwrap.wrap(line, fitting)]
            axes.set_title("\n".join(lines[:3]))
            above = max(above, 0.06 + LINE * len(lines[:3]))
        below = 0.22 + LINE * any(axes.get_xlabel() for axes in self.axes)
        x = textwrap.fill(x, int(width / LETTER) - 4)
        top, bottom = self._legend(width), 0.02 + LINE * len(x.splitlines())
        step = above + tall + below
        height = top + len(grid) * step + bottom
        self._canvas.set_size_inches(width, height)
        for number, row in enumerate(reversed(grid)):
            for place, axes in enumerate(row):
                corner = (
                    (left + place * (panel + across)) / width,
                    (bottom + below + number * step) / height,
                )
                axes.set_position((*corner, max(panel, 0.1) / width, tall / height))
        reach = LETTER * max(map(len, x.splitlines()), default=0) / 2
        middle = min((left + width - 0.15) / 2, width - reach - 0.05)
        self._captions[0].set(text=x, position=(middle / width, 0.06 / height))
        self._captions[1].set(text=y, position=(0.03 / width, (1 - (top - bottom) / height) / 2))
        return panel >= self._narrowest and height <= PAGE_HEIGHT

    def _legend(self, width: float) -> float:
        """Draws it, and returns its height."""
        self._canvas.legends.clear()
        labels = [clipped(label) for label in self.handles]
        if not labels:
            return 0
        fitting = max(int(width / (LETTER * max(map(len, labels)) + 0.42)), 1)
        rows = math.ceil(len(labels) / fitting)
        columns = math.ceil(len(labels) / rows)
        self._canvas.legend(list(self.handles.values()), labels, loc="upper center", ncols=columns)
        return 0.1 + LINE * rows


def _has_named_rows(axes: Axes) -> bool:
    return isinstance(axes.yaxis.get_major_locator(), FixedLocator) and axes.yaxis_inverted()


def _side_margin(axes: Axes) -> float:
    texts = (label.get_text() for label in axes.get_yticklabels())
    longest = max((len(text) + sum(map(str.isupper, text)) / 3 for text in texts), default=0)
    return 0.14 + LETTER * longest + LINE * bool(axes.get_ylabel())


def brief_tick(value: float, _: float) -> str:
    """0.01, 100, 20k or 3M."""
    unit, letter = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / unit:,.10g}{letter}"


class _RoundTicks(Locator):
    """For a log scale: the roundest values of which the view holds three, however narrow it is."""

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        for multiples in ((1,), (1, 3), (1, 2, 5)):
            powers = 10.0 ** np.arange(math.floor(math.log10(low)), math.log10(high) + 1)
            ticks = np.outer(powers, multiples).ravel()
            if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) >= 3:
                return ticks[:: math.ceil(len(ticks) / 4)]
        return [tick for tick in MaxNLocator(3, min_n_ticks=2).tick_values(low, high) if tick > 0]


def plain_log_ticks(axis: Axis) -> None:
    """Ticks for a log scale that read 0.01 and 100."""
    axis.set_major_locator(_RoundTicks())
    axis.set_major_formatter(brief_tick)
    axis.set_minor_locator(NullLocator())


def boxes(axes: Axes, samples: Sequence[Any], labels: Sequence[str]) -> None:
    """One horizontal box a sample, from the top down, reaching to its least and greatest value."""
    rows = [row for row, sample in enumerate(samples) if len(sample)]
    if rows:
        low, lower, median, upper, high = np.transpose(
            [np.quantile(samples[row], [0, 0.25, 0.5, 0.75, 1]) for row in rows]
        )
        axes.hlines(rows, low, high, color=GREY, linewidth=0.6)
        axes.hlines(rows, lower, upper, color=COLOURS[5], linewidth=5)
        axes.plot(median, rows, "|", color="black", markersize=7.5, markeredgewidth=1.2)
    name_rows(axes, labels)


def name_rows(axes: Axes, labels: Sequence[str]) -> None:
    """A faint line for each label, from the top down. Only the first column prints them."""
    axes.set_yticks(range(len(labels)), [clipped(label, 36) for label in labels])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.hlines(range(len(labels)), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)


def as_svg(canvas: Figure) -> str:
    def enlarged(size: re.Match[str]) -> str:
        return f'{size[1]}="{float(size[2]) * ON_SCREEN:.0f}pt"'

    text = io.StringIO()
    canvas.savefig(text, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return re.sub(r'(width|height)="([\d.]+)pt"', enlarged, text.getvalue(), count=2)


def as_pdf(canvas: Figure) -> bytes:
    file = io.BytesIO()
    canvas.savefig(file, format="pdf", dpi=300, metadata={"CreationDate": None, "Creator": None})
    return file.getvalue()
