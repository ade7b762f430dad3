"""The look that all figures share, and the plots that more than one section draws."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, NullLocator

from gpcore.report.document import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
WIDTH = 9.5  # inches
_MARKERS = "os^DvPX<>"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,  # placing titles by measurement is slow
    "legend.frameon": False,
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


def short(name: str, width: int = 44) -> str:
    return name if len(name) <= width else name[: width - 1] + "…"


def panels(
    titles: Sequence[str], *, columns: int = 4, height: float = 2.3, **shared: Any
) -> tuple[Canvas, list[Axes]]:
    """A grid with one titled panel for each title."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    width = min(WIDTH, 2 + 3.8 * columns)
    canvas = Canvas(figsize=(width, height * rows + 0.6), layout="constrained")
    grid = list(canvas.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in grid[len(titles) :]:
        spare.remove()
    for axes, title in zip(grid, titles, strict=False):
        lines = (textwrap.fill(line, int(11 * width / columns)) for line in title.splitlines())
        axes.set_title(short("\n".join(lines), 80))
        axes.locator_params(nbins=5)
    return canvas, grid[: len(titles)]


def label_axes(canvas: Canvas, x: str, y: str = "") -> None:
    canvas.supxlabel(x, fontsize="medium")
    if y:
        canvas.supylabel(y, fontsize="medium")


def legend(canvas: Canvas, handles: Mapping[str, Any]) -> None:
    labels = [short(label) for label in handles]
    fitting = int(11 * canvas.get_figwidth() / (max(map(len, labels)) + 6))
    canvas.legend(list(handles.values()), labels, loc="outside upper center", ncols=max(fitting, 1))


def plain_log_ticks(axis: Axis) -> None:
    """Ticks for a log scale that read 0.01 and 100, and suit a narrow range too."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 50 * low else (1, 2, 5)))
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_locator(NullLocator())


def boxes(axes: Axes, samples: Sequence[np.ndarray], labels: Sequence[str]) -> None:
    """One horizontal box a sample, from the top down, reaching to its least and greatest value."""
    rows = [row for row, sample in enumerate(samples) if len(sample)]
    if rows:
        low, lower, median, upper, high = np.transpose(
            [np.quantile(samples[row], [0, 0.25, 0.5, 0.75, 1]) for row in rows]
        )
        axes.hlines(rows, low, high, color=GREY, linewidth=0.8)
        axes.hlines(rows, lower, upper, color=COLOURS[5], linewidth=7)
        axes.plot(median, rows, "|", color="black", markersize=10, markeredgewidth=1.6)
    named = labels if axes.get_subplotspec().is_first_col() else []  # type: ignore[union-attr]
    axes.set_yticks(range(len(named)), [short(label) for label in named])
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.hlines(range(len(labels)), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)


def finish(canvas: Canvas, name: str, caption: str) -> Figure:
    text = io.StringIO()
    canvas.savefig(text, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return Figure(name, caption, text.getvalue())
