"""Evolve a quantity, such as `torque*wear`, for one place in a rule or for several.

With the rest of the rule fixed, each row gains or loses a known amount by meeting the condition.
A quantity's fitness is the gain at its best bound, less its price. Each generation mutates the
best quantities that have not yet been parents, and scores the children on the engine.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np

from gpcore.engine.bins import BINS, PILOT_ROWS, assign_bins, least_errors, place_bins, tally
from gpcore.engine.evaluation import new_columns
from gpcore.engine.jit import entry
from gpcore.engine.pool import Loader, evaluate_rows, new_loader
from gpcore.engine.trees import Forest, encode, tree_at
from gpcore.expression.parser import Definition
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import OPERATIONS, Call, Constant, Node, Symbol, Variable, from_postfix
from gpcore.search.rules import tuning
from gpcore.search.rules.effort import Effort
from gpcore.search.rules.quantities import Quantities

UNITS_PER_NAT = 256  # the engine sums gains as integers
HOLE = 2**30  # the variable that stands for a column or a constant, in a family of children
PRODUCTS, SUMS = ("mul", "div"), ("add", "sub")


class Family(NamedTuple):
    """Children that differ in one leaf: the template, with each filler in the place of `HOLE`.

    The template is in postfix order. Few children are ever wanted as trees, which are slow to make.
    """

    template: tuple[Symbol, ...]
    fillers: Sequence[int] | Sequence[float]  # columns or constants

    def child(self, place: int) -> Node:
        filler = self.fillers[place]
        return from_postfix(
            filler if type(own) is int and own == HOLE else own for own in self.template
        )


class SpliceSite(NamedTuple):
    """A subtree of a parent, with the parent's symbols on either side of its own."""

    tree: Node
    holder: str | None  # the operation that holds it
    before: tuple[Symbol, ...]
    after: tuple[Symbol, ...]

    def family(self, branch: Node, fillers: Sequence[int] | Sequence[float]) -> Family:
        return Family(self.before + branch.postfix + self.after, fillers)


@entry
def _least_errors(
    loader: Loader,
    forest: Forest,
    pool: np.ndarray,
    weights: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    errors: np.ndarray,
) -> None:
    """For each tree, the weight of the rows on the wrong side of its best bound."""
    values, centred, ordered, bins, sums = scratch
    total = 0
    for weight in weights:
        total += abs(weight)
    for index in range(len(errors)):
        evaluate_rows(loader, tree_at(forest, index), pool, 0, values)
        first, spread = values[0], 0.0  # by which any units fit in float32
        for row in range(PILOT_ROWS):
            spread += abs(values[row] - first)
        scale = 1 / spread if spread > 1e-300 else 1.0
        for row in range(len(values)):
            centred[row] = (values[row] - first) * scale
        for place in range(len(sums)):
            sums[place] = 0
        assign_bins(centred, place_bins(centred, ordered), bins)
        errors[index] = least_errors(sums, total) if tally(bins, weights, sums) else total


class GainSketch:
    """Some of the rows that gain by a condition and some that lose, weighted to stand for all."""

    def __init__(self, columns: np.ndarray, gains: np.ndarray) -> None:
        sides, scaled = [np.flatnonzero(gains > 0), np.flatnonzero(gains < 0)], gains.copy()
        room = max(tuning.SKETCH_ROWS, 2 * tuning.SKETCH_ROWS - min(map(len, sides)))
        for rows in sides:
            scaled[rows] *= max(len(rows) / room, 1) * UNITS_PER_NAT
        rows = np.sort(np.concatenate([rows[:room] for rows in sides]))
        own = new_columns(len(columns), len(rows), np.float64)
        count = own.shape[1]
        columns.take(np.resize(rows, count), axis=1, out=own, mode="clip")
        self._weights = np.zeros(count, np.int32)
        self._weights[: len(rows)] = np.rint(scaled[rows]).clip(-(2**30), 2**30)
        self._loader = new_loader(own, tuning.MOST_QUANTITY_NODES)
        self._scratch = (
            np.empty(count),
            np.empty(count, np.float32),
            np.empty(PILOT_ROWS, np.float32),
            np.empty(count, np.uint32),
            np.empty(BINS, np.int64),
        )

    def __len__(self) -> int:
        return len(self._weights)

    def losses(self, forest: Forest, pool: np.ndarray) -> np.ndarray:
        """What each tree falls short of a perfect one by, in nats."""
        errors = np.empty(len(forest.sizes), np.int64)
        _least_errors(self._loader, forest, pool, self._weights, self._scratch, errors)
        return errors / UNITS_PER_NAT


class QuantityBreeder:
    def __init__(
        self, quantities: Quantities, effort: Effort, definitions: Sequence[Definition]
    ) -> None:
        self._quantities, self._effort, self._definitions = quantities, effort, definitions
        self._barred = OPERATIONS.keys() - quantities.primitives
        self._joined = lru_cache(256)(self._new_joined)

    def evolve(self, founders: list[Node], gains: list[np.ndarray]) -> list[Node]:
        """The fittest descendants. Each array of `gains` is a place with a bound of its own."""
        if self._effort.credit < 1:
            return []
        sketches = [GainSketch(self._quantities.columns, own) for own in gains if own.any()]
        costs: dict[Node, float] = {}
        self._score([Family(tree.postfix, [0]) for tree in founders], sketches, costs)
        bred, stalled = set[Node](), 0
        for _ in range(tuning.MOST_GENERATIONS if costs and sketches else 0):
            least = min(costs.values())
            ranked = sorted((tree for tree in costs if tree not in bred), key=costs.__getitem__)
            for parent in _parents(ranked):
                bred.add(parent)
                if self._effort.spend():
                    self._breed(parent, parent is ranked[0], sketches, costs)
            stalled = 0 if min(costs.values()) < least else stalled + 1
            if stalled >= tuning.PATIENCE:
                break
        return sorted(costs, key=costs.__getitem__)[: tuning.FINALISTS]

    def _breed(
        self, parent: Node, is_fittest: bool, sketches: list[GainSketch], costs: dict[Node, float]
    ) -> None:
        """Every column is tried at the root, and only those that do best there anywhere else.

        Only the fittest parent is given new constants, which make most of the children.
        """
        numbers, sites = self._quantities.numbers, list(_sites(parent))
        joined = [sites[0].family(branch, numbers) for branch in self._joined(parent, None)]
        at_root = self._score(joined, sketches, costs)
        merits = np.min(at_root, axis=0) if at_root else np.zeros(len(numbers))
        ranked = [numbers[place] for place in np.argsort(merits, kind="stable").tolist()]
        families = [
            own for site in sites for own in self._mutations(site, ranked[: tuning.PARTNERS])
        ]
        if is_fittest:
            families += [
                site.family(branch, constants)
                for site in sites
                if site.tree.features
                for branch, constants in self._with_constants(site.tree, site.holder, ranked)
            ]
        self._score(families, sketches, costs)

    def _mutations(self, site: SpliceSite, partners: list[int]) -> Iterator[Family]:
        tree, holder, hole = site.tree, site.holder, Variable(HOLE)
        if isinstance(tree, Constant):
            yield site.family(hole, _nudged(tree.symbol))
            yield site.family(hole, partners)
            return
        if holder:
            yield from (site.family(branch, partners) for branch in self._joined(tree, holder))
        if isinstance(tree, Variable):
            yield site.family(hole, partners)
        for branch in [*tree.children, *self._bent(tree, holder)]:
            if branch.features:
                yield site.family(branch, [0])

    def _new_joined(self, site: Node, holder: str | None) -> list[Node]:
        """A column as a new summand or factor, once for each sum or product in the parent."""
        hole = Variable(HOLE)
        branches = [] if holder in SUMS else [site + hole, site - hole]
        if holder not in PRODUCTS:
            powers = hole, Call("square", hole), Call("sqrt", hole)
            branches += [Call(name, site, power) for power in powers for name in PRODUCTS]
        if holder not in SUMS and site.symbol in ("abs", "square"):  # a distance
            branches.append(Call("square", *site.children) + Call("square", hole))
        for own in self._definitions:
            pairs = ((site, hole), (hole, site)) if own.arity == 2 else ()
            branches += [own.applied(*pair) for pair in pairs]
        return branches

    def _bent(self, site: Node, holder: str | None) -> list[Node]:
        low, high = self._quantities.range(site)
        names = ("abs",) if low < 0 < high else ("square", "sqrt", "log") if holder else ()
        defined = [own.applied(site) for own in self._definitions if own.arity == 1]
        return [*(Call(name, site) for name in names), *defined]

    def _with_constants(
        self, site: Node, holder: str | None, ranked: list[int]
    ) -> Iterator[tuple[Node, list[float]]]:
        """Branches that hold a new constant, each with the values to try."""
        hole, (low, high) = Variable(HOLE), self._quantities.range(site)
        if holder and holder not in SUMS:
            yield site - hole, [*self._beyond(site, -1), *self._within(site)]
        if holder in SUMS:
            yield hole * site, [*tuning.FACTORS]
        for factor, rest in permutations(site.children) if site.symbol in PRODUCTS else ():
            # To divide by a column is much like multiplying by what it falls short of.
            if len(factor.features) == 1 and rest.features:
                column = Variable(*factor.features)
                for name in PRODUCTS:
                    yield Call(name, rest, hole - column), self._beyond(column, 1)
        for column in map(Variable, ranked[: tuning.SCALED_PARTNERS]):
            if holder not in PRODUCTS:
                for name in PRODUCTS:
                    yield Call(name, site, hole - column), self._beyond(column, 1)
                    yield Call(name, site, column - hole), self._beyond(column, -1)
            if holder not in SUMS:
                least, most = self._quantities.range(column)
                ratio = (high - low) / (most - least)
                scales = [rounded(ratio * scale, 2) for scale in tuning.SCALES]
                yield site + hole * column, scales
                yield site - hole * column, scales

    def _beyond(self, tree: Node, side: int) -> list[float]:
        low, high = self._quantities.range(tree)
        return _shifted(high if side > 0 else low, side * (high - low))

    def _within(self, tree: Node) -> list[float]:
        low, high = self._quantities.range(tree)
        return [rounded(low + share * (high - low), 2) for share in tuning.CENTRES]

    def _score(
        self, families: list[Family], sketches: list[GainSketch], costs: dict[Node, float]
    ) -> list[np.ndarray]:
        """The costs of each family's children. The best of the best families join `costs`."""
        families = [
            family
            for family in families
            if len(family.template) <= tuning.MOST_QUANTITY_NODES
            and self._barred.isdisjoint(family.template)
        ]
        if not families:
            return []
        forest, pool = _encoded(families, len(self._quantities.columns))
        prices = self._quantities.forest_prices(forest, pool)
        totals = sum((sketch.losses(forest, pool) for sketch in sketches), prices)
        self._quantities.evaluations += len(totals) * len(sketches)
        self._quantities.rows_evaluated += len(totals) * sum(map(len, sketches))
        starts = np.cumsum([0, *(len(family.fillers) for family in families)])
        room = tuning.FINALISTS
        for place in np.argsort(totals, kind="stable")[: tuning.MOST_CHECKED].tolist():
            index = int(starts.searchsorted(place, "right")) - 1
            # Two spellings of one quantity cost the same, and one of them is enough.
            if totals[place] in costs.values():
                continue
            if self._quantities.is_sound(child := families[index].child(place - starts[index])):
                costs[child] = totals[place]
                if not (room := room - 1):
                    break
        return [totals[start:stop] for start, stop in pairwise(starts.tolist())]


def _parents(ranked: list[Node]) -> list[Node]:
    """The fittest, and the next that has no constant: a tuned one can hide a wrong shape."""
    plain = [tree for tree in ranked[1:] if not tree.constants]
    return [*ranked[:1], *(plain or ranked[1:])[: tuning.PARENTS - 1]]


def _sites(parent: Node) -> Iterator[SpliceSite]:
    """In prefix order."""
    waiting = [SpliceSite(parent, None, (), ())]
    while waiting:
        yield (site := waiting.pop())
        before, after = site.before + site.tree.postfix[:-1], (site.tree.symbol, *site.after)
        for child in reversed(site.tree.children):
            before = before[: -child.size]
            waiting.append(SpliceSite(child, site.tree.symbol, before, after))
            after = child.postfix + after


@lru_cache(256)
def _shifted(end: float, span: float) -> list[float]:
    return [rounded(end + shift * span) for shift in tuning.SHIFTS]


@lru_cache(256)
def _nudged(value: float) -> list[float]:
    near = [value * (1 + side * nudge) for nudge in tuning.NUDGES for side in (-1, 1)]
    return sorted({rounded(own, count) for own in near for count in (1, 2, 3)})


def _encoded(families: list[Family], n_features: int) -> tuple[Forest, np.ndarray]:
    """All the children, family by family, and their pool of constants."""
    templates, pool = encode([family.template for family in families], n_features)
    constants, codes = pool.tolist(), list[float]()
    for _, fillers in families:
        if isinstance(fillers[0], int):
            codes += fillers
        else:
            first = n_features + len(constants)
            codes += range(first, first + len(fillers))
            constants += fillers
    counts = [len(family.fillers) for family in families]
    children = np.repeat(templates.codes, counts, axis=0)
    children = np.where(children == HOLE, np.array(codes, np.int32)[:, None], children)
    return Forest(children, np.repeat(templates.sizes, counts)), np.array(constants, np.float64)
