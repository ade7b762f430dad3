"""The blocks that hold a study's runs: those that exist, and new ones for the runs that are left.

A job's imports take longer than a typical run, so a block holds many. Its path says which:
`DATASET/METHOD/KEY/splits0-14.runs0-29.part2of4.parquet`, where KEY joins the keys of up to eight
variants. So a job needs nothing but its output's name and the study.
"""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

from gpcore.pipeline import costs
from gpcore.study.plan import Cell, NotPreparedError, Plan, Variant
from gpcore.study.runs.blocks import find_runs

MOST_SERIES = 8
SHORTEST_SECONDS = 8  # a shorter job would gain less from another core than its imports cost
WORTHWHILE_SECONDS = 60  # imports are then under a twentieth
LONGEST_SECONDS = 150  # bounds what a kill loses, and how long the last job runs alone

Missing = tuple[list[Variant], range, range]  # the same splits and runs of each of these variants


def blocks_of(plan: Plan, cores: int | None) -> tuple[list[Path], list[Path]]:
    """The existing blocks, and new ones cut to suit so many local cores or a cluster (None)."""
    existing, missing = survey(plan)
    for data in (own for own in plan.data.values() if not own.prepared.exists()):
        if any(path.is_relative_to(data.runs_folder) for path in existing):
            raise NotPreparedError(data.prepared)  # or Snakemake would do those runs again
    total = sum(len(splits) * len(runs) * costs.seconds(plan, own) for own, splits, runs in missing)
    length, new = _job_seconds(total, cores) if cores else costs.CLUSTER_SECONDS, []
    for alike, splits, runs in missing:
        cells = len(splits) * len(runs)
        size = min(max(1, int(length / costs.seconds(plan, alike[:1]))), MOST_SERIES)
        for variants in (alike[i : i + size] for i in range(0, len(alike), size)):
            count = min(max(1, round(cells * costs.seconds(plan, variants) / length)), cells)
            parts = [f".part{i + 1}of{count}" for i in range(count)] if count > 1 else [""]
            new += [_path(plan, variants, splits, runs, part) for part in parts]
    return existing, new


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


def _job_seconds(total: float, cores: int) -> float:
    # Estimates are rough, so each of several cores takes a few jobs if they are long enough.
    rounds = min(max(round(total / cores / WORTHWHILE_SECONDS), 1), 4 if cores > 1 else 1)
    rounds = max(rounds, math.ceil(total / cores / LONGEST_SECONDS))
    return max(total / cores / rounds, SHORTEST_SECONDS)


def _path(plan: Plan, variants: list[Variant], splits: range, runs: range, part: str) -> Path:
    first, key = variants[0], "-".join(variant.series.key for variant in variants)
    folder = plan.data[first.series.dataset].runs_folder / first.method / key
    name = f"splits{splits[0]}-{splits[-1]}"
    name = f"tuning.{name}{part}" if first.series.tune else f"{name}.runs{runs[0]}-{runs[-1]}{part}"
    # A block of that name may be damaged, or lack the predictions that are now wanted.
    names = itertools.chain([name], (f"{name}.{number}" for number in itertools.count(2)))
    return next(path for own in names if not (path := folder / f"{own}.parquet").exists())
