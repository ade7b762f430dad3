"""The blocks that hold a study's runs: those that exist, and new ones for the runs that are left.

A job's imports take longer than a typical run, so a block holds many. Its path says which:
`DATASET/METHOD/SERIES/splits0-14.runs0-29.part2of4.parquet`, where SERIES is the keys of up to
eight variants. So a job needs nothing but its output's name and the study file.
"""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpcore.pipeline import costs
from gpcore.study.plan import Cell, Plan, Variant
from gpcore.study.runs.blocks import find_runs

MOST_SERIES = 8
SHORTEST_SECONDS = 8  # a shorter job would gain less from another core than its imports cost
WORTHWHILE_SECONDS = 40  # imports are then under a tenth
LONGEST_SECONDS = 150  # bounds what a kill loses, and how long the last job runs alone
CLUSTER_SECONDS = 300


class Missing(NamedTuple):
    """The same runs of each of these splits, for variants of one method on one data set."""

    variants: list[Variant]
    splits: range
    runs: range


def blocks_of(plan: Plan, cores: int | None) -> tuple[list[Path], list[Path]]:
    """The existing blocks, and new ones cut to suit so many local cores or a cluster (None)."""
    existing, missing = survey(plan)

    def seconds(part: Missing, variants: list[Variant]) -> float:
        data = plan.data[variants[0].series.dataset]
        return len(part.splits) * len(part.runs) * sum(costs.seconds(v, data) for v in variants)

    length = _job_seconds(sum(seconds(part, part.variants) for part in missing), cores)
    new = []
    for part in missing:
        cells = len(part.splits) * len(part.runs)
        size = min(max(1, int(length * cells / seconds(part, part.variants[:1]))), MOST_SERIES)
        for variants in (part.variants[i : i + size] for i in range(0, len(part.variants), size)):
            count = min(max(1, round(seconds(part, variants) / length)), cells)
            new += [_path(plan, part._replace(variants=variants), i, count) for i in range(count)]
    return existing, new


def cells_of(name: str) -> list[Cell]:
    """The cells that the name of a block stands for."""
    match = re.search(r"splits(\d+)-(\d+)(?:\.runs(\d+)-(\d+))?(?:\.part(\d+)of(\d+))?", name)
    assert match
    first, last, start, end, part, count = (int(number or 0) for number in match.groups())
    cells = list(itertools.product(range(first, last + 1), range(start, end + 1)))
    return cells[(part - 1) * len(cells) // count : part * len(cells) // count] if count else cells


def survey(plan: Plan) -> tuple[list[Path], list[Missing]]:
    """The blocks that hold the finished runs, and what is left. Like variants share their runs."""
    found = {name: find_runs(data.runs_folder, plan.keeping) for name, data in plan.data.items()}
    existing: dict[Path, None] = {}
    claimed: set[tuple[str, Cell]] = set()
    alike: dict[tuple[str, str, bool, tuple[Cell, ...]], list[Variant]] = {}
    for variant in plan.tunings + plan.variants:
        series, finished = variant.series, found[variant.series.dataset]
        runs = [(series.key, cell) for cell in plan.cells(variant)]
        existing |= {finished[run].path: None for run in runs if run in finished}
        if left := tuple(run[1] for run in runs if run not in finished and run not in claimed):
            claimed.update(runs)
            group = series.dataset, variant.method, bool(series.tune), left
            alike.setdefault(group, []).append(variant)
    missing = [Missing(own, *sides) for key, own in alike.items() for sides in _rectangles(key[3])]
    return list(existing), missing


def _rectangles(cells: tuple[Cell, ...]) -> Iterator[tuple[range, range]]:
    splits: dict[range, list[int]] = {}
    for split, own in itertools.groupby(cells, lambda cell: cell[0]):
        for runs in _ranges([run for _, run in own]):
            splits.setdefault(runs, []).append(split)
    return ((side, runs) for runs, numbers in splits.items() for side in _ranges(numbers))


def _ranges(numbers: list[int]) -> Iterator[range]:
    for _, group in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        own = [number for _, number in group]
        yield range(own[0], own[-1] + 1)


def _job_seconds(total: float, cores: int | None) -> float:
    if cores is None:
        return CLUSTER_SECONDS
    # Estimates are rough, so each of several cores takes a few jobs if they are long enough.
    rounds = min(max(round(total / cores / WORTHWHILE_SECONDS), 1), 4 if cores > 1 else 1)
    rounds = max(rounds, math.ceil(total / cores / LONGEST_SECONDS))
    return max(total / cores / rounds, SHORTEST_SECONDS)


def _path(plan: Plan, part: Missing, index: int, count: int) -> Path:
    (first, *_), splits, runs = part
    keys = "-".join(variant.series.key for variant in part.variants)
    folder = plan.data[first.series.dataset].runs_folder / first.method / keys
    name = f"splits{splits[0]}-{splits[-1]}"
    name = f"tuning.{name}" if first.series.tune else f"{name}.runs{runs[0]}-{runs[-1]}"
    name += f".part{index + 1}of{count}" if count > 1 else ""
    # A block of that name may be damaged, or lack the predictions that are now wanted.
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
    return next(path for own in names if not (path := folder / f"{own}.parquet").exists())
