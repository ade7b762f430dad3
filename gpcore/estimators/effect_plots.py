"""One effect on one pair of axes: a curve, bars or a map, with the data's spread in grey."""

from typing import Any

import numpy as np
from matplotlib import dates, ticker

from gpcore.expression.notation import FIRST_DAY, LAST_DAY, printable
from gpcore.model.effects import FEW_LEVELS, Axis, Curve

STRIP = 0.16  # of a panel, for the spread
_BINS = 20
_INK, _GREY = "#1f5f9f", "0.78"


def short(text: object, length: int = 32) -> str:
    shown = printable(str(text))
    return shown if len(shown) <= length else shown[: length - 1] + "…"


def usual_values(curve: Curve) -> np.ndarray:
    """Its values without those in the outer 2.5% of a number column, where a pole may lie."""
    kept = []
    for axis in curve.axes:
        quantiles = axis.column.profile.quantiles if axis.column.profile else ()
        outside = np.zeros(len(axis.cells), bool)
        if len(quantiles) > 3 and quantiles[1] < quantiles[-2] and not _is_discrete(axis):
            outside = (axis.cells < quantiles[1]) | (axis.cells > quantiles[-2])
        kept.append(~outside if not outside.all() else outside)
    return curve.values[np.ix_(*kept)]


def draw_curve(ax: Any, curve: Curve, low: float, high: float) -> None:
    (axis,) = curve.axes
    places, count = _places(axis), _present(axis)
    ax.axhline(0, color="0.6", linewidth=0.6)
    if axis.column.kind == "category":
        ax.bar(places, curve.values, 0.6, color=_INK)
    else:
        style = "o-" if _is_discrete(axis) else "-"
        ax.plot(places[:count], curve.values[:count], style, color=_INK, markersize=4)
        ax.plot(places[count:], curve.values[count:], "D", color=_INK, markersize=4)
    if curve.band is not None:
        joined = 0 if axis.column.kind == "category" else count
        ax.fill_between(places[:joined], *curve.band[:, :joined], color=_INK, alpha=0.15, lw=0)
        ax.vlines(places[joined:], *curve.band[:, joined:], color="0.2", linewidth=1)
    middles, widths, heights = _spread(axis)
    ax.bar(middles, STRIP * heights, widths, color=_GREY, transform=ax.get_xaxis_transform())
    span = (high - low) or 1.0
    ax.set_ylim(low - span * 1.6 * STRIP, high + span * 0.05)
    _label(ax.xaxis, axis)
    if count < len(places):
        ax.annotate(
            *("missing", (places[-1], curve.values[-1]), (0, 5)),
            **{"textcoords": "offset points", "ha": "center", "fontsize": "x-small"},
        )


def draw_map(ax: Any, curve: Curve, boundary: float | None) -> None:
    """A missing number is left out. A line marks where the values cross `boundary`."""
    across, up = (_places(axis)[: _present(axis)] for axis in curve.axes)
    values = curve.values[: len(across), : len(up)].T
    limit = float(np.abs(usual_values(curve)).max()) or 1.0
    edges = _edges(across), _edges(up)
    mesh = ax.pcolormesh(*edges, values, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True)
    extend = "both" if np.abs(values).max() > limit else "neither"
    key = ax.figure.colorbar(mesh, ax=ax, aspect=25, pad=0.02, extend=extend)
    key.ax.tick_params(labelsize="small")
    is_smooth = not any(map(_is_discrete, curve.axes))
    if is_smooth and boundary is not None and values.min() < boundary < values.max():
        ax.contour(across, up, values, [boundary], colors="k", linewidths=1, linestyles="-")
        ax.set_title("The prediction changes at the line", fontsize="small")
    sides = (ax.bar, ax.get_xaxis_transform()), (ax.barh, ax.get_yaxis_transform())
    for axis, (bar, transform) in zip(curve.axes, sides, strict=True):
        middles, widths, heights = _spread(axis)
        bar(middles, 0.6 * STRIP * heights, widths, color=_GREY, transform=transform)
    for set_limits, own in zip((ax.set_xlim, ax.set_ylim), edges, strict=True):
        set_limits(own[0] - 0.75 * STRIP * (own[-1] - own[0]), own[-1])
    _label(ax.xaxis, curve.axes[0])
    _label(ax.yaxis, curve.axes[1])


def _present(axis: Axis) -> int:
    """How many cells lie on the axis itself, which a missing number does not."""
    return len(axis.cells) - int(axis.column.kind != "category" and np.isnan(axis.cells[-1]))


def _is_discrete(axis: Axis) -> bool:
    return axis.column.kind == "category" or _present(axis) <= FEW_LEVELS + 1


def _places(axis: Axis) -> np.ndarray:
    if axis.column.kind == "category":
        return np.arange(len(axis.cells))
    low, high = np.nanmin(axis.cells), np.nanmax(axis.cells)
    gap = max((high - low) / 7, 1.0 if _is_discrete(axis) else 0.0)
    return np.nan_to_num(axis.cells, nan=high + gap)


def _edges(places: np.ndarray) -> np.ndarray:
    step = places[1] - places[0] if len(places) > 1 else 1.0
    return np.append(places - step / 2, places[-1] + step / 2)


def _spread(axis: Axis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The middles, widths and heights of a histogram whose highest bar is 1."""
    places, profile = _places(axis), axis.column.profile
    if axis.shares is not None:
        return places, np.full(len(places), 0.8), axis.shares / (axis.shares.max() or 1)
    is_one_day = axis.column.timed and np.nanmax(axis.cells) - np.nanmin(axis.cells) < 1
    if is_one_day or not (profile and profile.quantiles):  # a profile does not count the hours
        return np.empty(0), np.empty(0), np.empty(0)
    quantiles, present = np.array(profile.quantiles), places[: _present(axis)]
    if _is_discrete(axis):
        edges = _edges(present)
        shares = np.histogram(quantiles[1:-1], edges)[0] / max(len(quantiles) - 2, 1)
    else:
        edges = np.linspace(present[0], present[-1], _BINS + 1)
        below = np.interp(edges, quantiles, np.linspace(0, 1, len(quantiles)))
        below[0] *= edges[0] > quantiles[0]  # the first bar holds the rows at the least value
        shares = np.diff(below)
    middles = np.append((edges[:-1] + edges[1:]) / 2, places[len(present) :])
    shares = np.append(shares * (profile.rows - profile.missing), profile.missing)[: len(middles)]
    return middles, np.full(len(middles), 0.9 * (edges[1] - edges[0])), shares / (shares.max() or 1)


def _label(ruler: Any, axis: Axis) -> None:
    """Name a matplotlib axis and its ticks. A name with dollar signs is not read as maths."""
    ruler.set_label_text(short(axis.column.name), parse_math=False)
    if axis.column.kind == "category":
        labels = [short(label, 18) for label in axis.labels]
        style: dict[str, Any] = {"fontsize": min(8.5, 150 / len(labels))}
        if ruler.axis_name == "x" and max(map(len, labels)) * len(labels) > 32:
            style |= {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ruler.set_ticks(_places(axis), labels, parse_math=False, **style)
        return
    low, high = np.nanmin(axis.cells), np.nanmax(axis.cells)
    margin = high - low + 2  # in days: matplotlib's dates fail if an axis passes year 1 or 9999
    if axis.column.kind == "date" and low - margin > FIRST_DAY and high + margin < LAST_DAY:
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)
        ruler.set_major_locator(locator)
        ruler.set_major_formatter(dates.ConciseDateFormatter(locator))
        return
    units = (3600, 60) if axis.column.kind == "time" else ()
    unit = next((seconds for seconds in units if high - low >= 3 * seconds), 1)
    is_number = axis.column.kind == "number"
    is_whole = not is_number or _is_discrete(axis)
    most = 3 if axis.column.kind == "date" else 5
    steps = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=is_whole)
    # No tick stands under the spread or the missing cell.
    ticks = [
        t for t in np.multiply(unit, steps.tick_values(low / unit, high / unit)) if low <= t <= high
    ]
    ruler.set_ticks(ticks, None if is_number else list(map(axis.column.show, ticks)))
