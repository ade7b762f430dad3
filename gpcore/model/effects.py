"""Each effect over the values that its columns took in training, to draw or to list.

A value is the change in the score from the typical row's that the effect alone makes.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpcore.expression.evaluation import evaluate
from gpcore.model.encoding import Column, Encoding
from gpcore.model.explanation import Effect, effects_of, gain, typical_cells, typical_row
from gpcore.model.formula import Label, Model, Scorer

MISSING, OTHER = "(missing)", "(other)"
FEW_LEVELS = 12  # categories that are shown without need; whole numbers that are shown one by one
_MOST_CODES = 30
_POINTS = 80
_PROBES = 100


class Axis(NamedTuple):
    """Cells of one column, as `Encoding.read` gives them. A missing cell comes last."""

    column: Column
    cells: np.ndarray
    shares: np.ndarray | None = None  # of the training rows, for each category

    @property
    def labels(self) -> list[str]:
        return [MISSING if np.isnan(cell) else self._label(cell) for cell in self.cells]

    def _label(self, cell: float) -> str:
        if self.column.kind == "category":
            return (*self.column.categories, OTHER)[int(cell)]
        if self.column.kind != "number":
            return self.column.show(cell)
        return f"{cell:.15g}"


class Curve(NamedTuple):
    """An effect along one axis, or over two. Any other column that it reads is typical."""

    label: Label  # whose score it is part of
    effect: str
    axes: tuple[Axis, ...]
    values: np.ndarray  # with a dimension for each axis
    band: np.ndarray | None = None  # its 10th and 90th percentiles as those other columns vary


def _dense_points(quantiles: np.ndarray, axes: int) -> np.ndarray:
    """Enough to draw: the training range, without the far end of a long tail."""
    low, high = quantiles[[0, -1]]
    if high - low <= FEW_LEVELS and (quantiles == quantiles.round()).all():
        return np.linspace(low, high, int(high - low) + 1)
    if len(quantiles) > 3 and (span := quantiles[-2] - quantiles[1]):
        low, high = max(low, quantiles[1] - span / 4), min(high, quantiles[-2] + span / 4)
    return np.linspace(low, high, _POINTS * (3 if axes == 1 else 1))


def _few_points(quantiles: np.ndarray, axes: int) -> np.ndarray:
    levels = [0.05, 0.25, 0.5, 0.75, 0.95] if axes == 1 else [0.1, 0.5, 0.9]
    points = np.unique(np.quantile(quantiles, levels, method="nearest"))
    return points if len(points) > 1 else np.unique(quantiles[[0, len(quantiles) // 2, -1]])


def effects_table(model: Model) -> pd.DataFrame:
    """A few rows for each `effect`: where it is taken (`at`), and its `log_odds` there.

    With more than two classes, a `class` column says whose score a row belongs to.
    """
    rows = []
    for curve in curves(model, brief=True):
        places = [[f"{a.column.name} = {label}" for label in a.labels] for a in curve.axes]
        for place, value in zip(product(*places), curve.values.flat, strict=True):
            rows.append((curve.label, curve.effect, ", ".join(place), value + 0.0))
    table = pd.DataFrame(rows, columns=["class", "effect", "at", "log_odds"])
    return table if len(model.scorers) > 1 else table.drop(columns="class")


def curves(model: Model, brief: bool = False) -> Iterator[Curve]:
    """One for an effect of one or two columns, and one for each column of a larger effect.

    If `brief`, numbers are at a few percentiles, and categories that are alike are pooled.
    """
    model = model.pruned()
    encoding = model.encoding
    for label, scorer in zip(model.classes[-len(model.scorers) :], model.scorers, strict=True):
        for effect in effects_of(scorer, encoding):
            is_large = len(effect.columns) > 2
            for shown in [(c,) for c in effect.columns] if is_large else [effect.columns]:
                axes = tuple(_axis(encoding, column, brief, len(shown)) for column in shown)
                grid = np.meshgrid(*(axis.cells for axis in axes), indexing="ij")
                values = _change(scorer, effect, encoding, dict(zip(shown, grid, strict=True)))
                band = (
                    _band(scorer, effect, encoding, shown[0], grid[0])
                    if is_large and not brief
                    else None
                )
                yield Curve(label, effect.name(encoding), axes, values, band)


def _change(
    scorer: Scorer, effect: Effect, encoding: Encoding, cells: dict[int, np.ndarray]
) -> np.ndarray:
    """The effect where these columns have these cells, which broadcast against each other."""
    own = Encoding(encoding.columns, tuple(f for f in encoding.features if f.column in cells))
    slots = [i for i, feature in enumerate(encoding.features) if feature.column in cells]
    typical = typical_row(encoding)
    places = {slot: place for place, slot in enumerate(slots)}
    tree = effect.of_only(cells, encoding, typical).renumbered(places)
    shape = np.broadcast_shapes(*(values.shape for values in cells.values()))
    flat = {column: np.broadcast_to(values, shape).ravel() for column, values in cells.items()}
    columns = (flat.get(column, np.full(1, np.nan)) for column in range(len(encoding.columns)))
    change = evaluate(tree, own.derive(columns, int(np.prod(shape))))
    change, start = change - evaluate(effect.tree, typical), scorer.margin(typical)
    return (change * gain(scorer, start, start + change)).reshape(shape)


def _band(
    scorer: Scorer, effect: Effect, encoding: Encoding, column: int, cells: np.ndarray
) -> np.ndarray:
    """The other columns vary independently, as a model knows only each one's own spread."""
    random, typical = np.random.RandomState(0), typical_cells(encoding)
    drawn = {}
    for other in effect.columns:
        profile = encoding.columns[other].profile
        if profile and sum(profile.counts):
            chances = np.array(profile.counts) / sum(profile.counts)
            drawn[other] = random.choice(len(chances), _PROBES, p=chances).astype(float)
        else:
            values: Sequence[float] = profile.quantiles if profile else ()
            drawn[other] = random.choice(values or [typical[other]], _PROBES)
    changes = _change(scorer, effect, encoding, drawn | {column: cells[:, None]})
    return np.percentile(changes, [10, 90], axis=1)


def _axis(encoding: Encoding, position: int, brief: bool, axes: int) -> Axis:
    column = encoding.columns[position]
    features = [feature for feature in encoding.features if feature.column == position]
    kinds, profile = {feature.kind for feature in features}, column.profile
    missing = [np.nan] * ("missing" in kinds or bool(profile and profile.missing))
    if column.kind != "category":
        cells = (_few_points if brief else _dense_points)(_quantiles(column), axes)
        cells = np.unique(cells.round() if column.kind in ("date", "time") else cells)
        if "hour" in kinds:  # one day, as over many the hour's effect would be a blur
            hours = np.arange(0, 24, 4 if brief else 0.25) / 24
            day = np.floor(np.median(_quantiles(column))) + hours
            cells = np.union1d(cells, day) if "value" in kinds else day
        return Axis(column, np.append(cells, missing))

    counts = np.array((profile and profile.counts) or [0] * len(column.categories))
    indicated = {feature.category for feature in features}
    most = _MOST_CODES if "code" in kinds else 0 if brief else FEW_LEVELS
    order = np.argsort(-counts, kind="stable")
    needed = [place == 0 or column.categories[i] in indicated for place, i in enumerate(order)]
    shown = [i for place, i in enumerate(order) if needed[place] or place < most - sum(needed)]
    if len(order) <= max(most, len(shown) + 1):  # one category is better named than pooled
        shown = list(order)
    # The categories without an indicator are all alike, unless a code tells them apart.
    other = [len(counts)] * (len(shown) < len(counts) and "code" not in kinds)
    cells = np.array([*shown, *other, *missing], float)
    if not (profile and profile.counts and profile.rows):
        return Axis(column, cells)
    rest = profile.rows - profile.missing - counts[shown].sum()
    sizes = [*counts[shown], *[rest] * len(other), *[profile.missing] * len(missing)]
    return Axis(column, cells, np.array(sizes) / profile.rows)


def _quantiles(column: Column) -> np.ndarray:
    if column.profile and column.profile.quantiles:
        return np.array(column.profile.quantiles)
    if column.profile and column.profile.missing == column.profile.rows:
        return np.zeros(1)
    raise ValueError(
        f"This model does not record the values of {column.name!r}, as it was saved by an earlier "
        "gpcore. Fit it again to see its effects."
    )
