"""The blocks that hold a study's runs: those that exist, and new ones for the runs that are left.

A job's start takes longer than a typical run, so a block holds many. Its path says which:
`DATASET/METHOD/KEY/splits0-14.runs0-29.part2of4.parquet`, where KEY joins the keys of up to eight
variants. So a job needs nothing but its output's name and the study.
"""

import itertools
import math
import re
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gpcore.pipeline import costs
from gpcore.study.plan import Cell, NotPreparedError, Plan, Variant
from gpcore.study.runs.blocks import find_runs

MOST_SERIES = 8
LONGEST_SECONDS = 150  # on one's own machine; bounds what a kill loses
SHORTEST_STARTS = 5  # a job of fewer times the length of its start is not cut for another core
LARGEST_SHARE = 0.75  # that one job takes of a core's remaining work, since estimates are rough

Missing = tuple[list[Variant], range, range]  # the same splits and runs of each of these variants


class _Block(NamedTuple):
    """One of `parts` equal parts of some missing runs, counted from 0."""

    variants: list[Variant]
    splits: range
    runs: range
    cell_seconds: float
    part: int = 0
    parts: int = 1

    @property
    def n_cells(self) -> int:
        whole = len(self.splits) * len(self.runs)
        return (self.part + 1) * whole // self.parts - self.part * whole // self.parts

    @property
    def seconds(self) -> float:
        return self.n_cells * self.cell_seconds

    def cut(self, seconds: float) -> list["_Block"]:
        """Into the fewest equal parts of about that length or less, each with a cell at least."""
        count = min(math.ceil(self.seconds / seconds), self.n_cells)
        first, parts = self.part * count, self.parts * count
        return [self._replace(part=first + i, parts=parts) for i in range(count)]


def blocks_of(plan: Plan, cores: int | None, forks: bool = False) -> tuple[list[Path], list[Path]]:
    """The existing blocks, and new ones in the order in which to start them.

    They are cut to suit so many local cores, whose jobs may be `forks`, or a cluster (None).
    """
    existing, missing = survey(plan)
    for data in (own for own in plan.data.values() if not own.prepared.exists()):
        if any(path.is_relative_to(data.runs_folder) for path in existing):
            raise NotPreparedError(data.prepared)  # or Snakemake would do those runs again
    total = sum(len(splits) * len(runs) * costs.seconds(plan, own) for own, splits, runs in missing)
    longest, new = LONGEST_SECONDS if cores else costs.CLUSTER_SECONDS, []
    for alike, splits, runs in missing:
        shortest = SHORTEST_STARTS * costs.start_seconds(plan, alike[0], forks)
        length = min(max(total / cores, shortest), longest) if cores else longest
        size = min(max(1, int(length / costs.seconds(plan, alike[:1]))), MOST_SERIES)
        for variants in (alike[i : i + size] for i in range(0, len(alike), size)):
            new += _Block(variants, splits, runs, costs.seconds(plan, variants)).cut(longest)
    if cores and cores > 1:
        new = _estimators_first(_tapered(new, cores, plan, forks))
    return existing, [_path(plan, block) for block in new]


def _tapered(blocks: list[_Block], cores: int, plan: Plan, forks: bool) -> list[_Block]:
    """The longest first, and ever shorter ones as work runs out, so that the cores end together."""
    waiting, started = sorted(blocks, key=attrgetter("seconds")), list[_Block]()
    while waiting:
        if not len(started) % cores:  # a round, with a block for each core
            length = LARGEST_SHARE * sum(block.seconds for block in waiting) / cores
        block = waiting.pop()
        shortest = SHORTEST_STARTS * costs.start_seconds(plan, block.variants[0], forks)
        if len(parts := block.cut(max(length, shortest))) == 1:
            started.append(block)
        else:
            waiting = sorted(waiting + parts, key=attrgetter("seconds"))
    return started


def _estimators_first(blocks: list[_Block]) -> list[_Block]:
    """One block of each estimator leads. After an install, jobs then compile different kernels side
    by side, where two of one estimator would wait for each other."""
    firsts = {block.variants[0].series.estimator: block for block in reversed(blocks)}
    return sorted(blocks, key=lambda block: firsts[block.variants[0].series.estimator] is not block)


def cells_of(name: str) -> list[Cell]:
    """The cells that the name of a block stands for."""
    [numbers] = re.findall(r"splits(\d+)-(\d+)(?:\.runs(\d+)-(\d+))?(?:\.part(\d+)of(\d+))?", name)
    first, last, start, end, part, count = (int(number or 0) for number in numbers)
    cells = list(itertools.product(range(first, last + 1), range(start, end + 1)))
    return cells[(part - 1) * len(cells) // count : part * len(cells) // count] if count else cells


def survey(plan: Plan) -> tuple[list[Path], list[Missing]]:
    """The blocks that hold the finished runs, and what is left, by method and data set."""
    found = {name: find_runs(data.runs_folder, plan.keeping) for name, data in plan.data.items()}
    existing: set[Path] = set()
    claimed: set[tuple[str, Cell]] = set()  # like variants share their runs
    alike: dict[tuple[str, str, bool, range, range], list[Variant]] = {}
    for variant in plan.tunings + plan.variants:
        series, finished = variant.series, found[variant.series.dataset]
        runs = [(series.key, cell) for cell in plan.cells(variant)]
        existing |= {finished[run].path for run in runs if run in finished}
        left = [run[1] for run in runs if run not in finished and run not in claimed]
        claimed.update(runs)
        for sides in _rectangles(left):
            group = series.dataset, variant.method, bool(series.tune), *sides
            alike.setdefault(group, []).append(variant)
    return sorted(existing), [(variants, *group[3:]) for group, variants in alike.items()]


def _rectangles(cells: list[Cell]) -> Iterator[tuple[range, range]]:
    splits: dict[range, list[int]] = {}
    for split, own in itertools.groupby(cells, lambda cell: cell[0]):
        for runs in _ranges([run for _, run in own]):
            splits.setdefault(runs, []).append(split)
    return ((side, runs) for runs, numbers in splits.items() for side in _ranges(numbers))


def _ranges(numbers: list[int]) -> Iterator[range]:
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        own = [number for _, number in group]
        yield range(own[0], own[-1] + 1)


def _path(plan: Plan, block: _Block) -> Path:
    variants, splits, runs, *_ = block
    part = f".part{block.part + 1}of{block.parts}" if block.parts > 1 else ""
    first, key = variants[0], "-".join(variant.series.key for variant in variants)
    folder = plan.data[first.series.dataset].runs_folder / first.method / key
    name = f"splits{splits[0]}-{splits[-1]}"
    name = f"tuning.{name}{part}" if first.series.tune else f"{name}.runs{runs[0]}-{runs[-1]}{part}"
    # A block of that name may be damaged, or lack the predictions that are now wanted.
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
    return next(path for own in names if not (path := folder / f"{own}.parquet").exists())
