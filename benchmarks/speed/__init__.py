"""gpcore beside Operon, gplearn, DEAP and its last release. What the benchmark's parts share.

Nothing here imports gpcore, since a `Side` chooses which one it runs.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

ROOT, RELEASE = Path(__file__).parents[2], "9cfc667"

Table = list[list[str]]  # with the header first
Result = TypeVar("Result")


class Target(NamedTuple):
    """A figure, the bound that it should keep, and the same figure for the release."""

    name: str
    found: float
    at_least: float | None = None
    at_most: float | None = None
    at_release: float | None = None

    @property
    def is_met(self) -> bool:
        return (self.at_least or 0) <= self.found <= (self.at_most or float("inf"))


class Findings(NamedTuple):
    """The table goes on the page, and is only of the present code. The targets are printed."""

    table: Table
    targets: Sequence[Target] = ()


class Side:
    """A process with the gpcore of `sources`. Sides take turns, so a slow spell falls on both."""

    def __init__(self, sources: Path) -> None:
        self.sources = sources
        self.pool = ProcessPoolExecutor(1, get_context("spawn"), _enter, (sources,))

    def __call__(self, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        """The function's module may import only what both sides have."""
        return self.pool.submit(function, *arguments, **options).result()


def _enter(sources: Path) -> None:
    sys.path.insert(0, str(sources))
    import numpy as np

    import gpcore

    np.seterr(all="ignore")
    if not Path(gpcore.__file__).is_relative_to(sources):
        raise ImportError(f"gpcore came from {gpcore.__file__}, and not from {sources}.")


class Setup(NamedTuple):
    now: Side
    release: Side
    page: Path
    tables: Path | None  # a folder of NAME.csv.gz
    trial: bool  # whether to run at a tiny size, only to see that a part works


@contextmanager
def checkout(commit: str) -> Iterator[Path]:
    """The files of a commit, in a folder of their own, with nothing compiled."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


def python(*arguments: object, **environment: str) -> str:
    environment.setdefault("OMP_NUM_THREADS", "1")
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=os.environ | environment)
