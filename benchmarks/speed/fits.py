"""Timed fits, for either `Side` to run."""

import time
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

import gpcore
from benchmarks.speed import Setup


class Fit(NamedTuple):
    seconds: float  # of CPU
    wall: float
    formulas: str
    error: float | None  # on the test rows, if there were any


def fit(name: str, training: tuple[Any, Any], test: Any = None, **parameters: Any) -> Fit:
    model = getattr(gpcore, name)(**parameters)
    with threadpool_limits(1):
        cpu, wall = time.process_time(), time.perf_counter()
        model.fit(*training)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return Fit(cpu, wall, repr(model.model_.scorers), test and 1 - model.score(*test))


def warm_up(setup: Setup, name: str, training: tuple[Any, Any], **parameters: Any) -> None:
    """Have both sides compile at once what such a fit needs."""
    sides = setup.now, setup.release
    for job in [side.pool.submit(fit, name, training, **parameters) for side in sides]:
        job.result()


def require_one_model(*fits: Fit) -> None:
    if len({own.formulas for own in fits}) > 1:
        raise AssertionError("The number of threads changed a model.")
