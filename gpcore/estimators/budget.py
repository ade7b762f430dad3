"""The time, threads and progress of one fit, shared out among its searches."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import TypeVar

from joblib import effective_n_jobs

from gpcore.estimators.progress import Progress, Report

Item = TypeVar("Item")
Result = TypeVar("Result")

# Python sees a signal that comes just as it starts to wait, or on another thread, only on waking.
SECONDS_BETWEEN_WAKINGS = 0.1


@dataclass
class Budget:
    """A part of a fit. Its method `proceed` is what a search calls between steps."""

    progress: Progress
    deadline: float
    threads: int
    parent: "Budget | None" = None
    share: float = 1.0  # of the parent's work
    cancelled: threading.Event = field(default_factory=threading.Event)  # shared by all parts
    _done: float = field(default=0.0, init=False)

    @classmethod
    def start(
        cls, max_time: float | None = None, n_jobs: int | None = None, report: Report | None = None
    ) -> "Budget":
        seconds = math.inf if max_time is None else max_time
        return cls(Progress(report, seconds), time.monotonic() + seconds, effective_n_jobs(n_jobs))

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def proceed(self, done: float) -> bool:
        if self.cancelled.is_set():
            raise CancelledError
        self._add(max(done - self._done, 0))
        return self.seconds_left > 0

    def _add(self, work: float) -> None:
        self._done += work
        if self.parent is None:
            self.progress.show(self._done)
        else:
            self.parent._add(self.share * work)

    def part(self, work: float, time_left: float = 1.0) -> "Budget":
        """A share of this budget's work, to be done in a share of the time that is left."""
        now = time.monotonic()
        deadline = now + (self.deadline - now) * time_left
        return replace(self, deadline=deadline, parent=self, share=work)

    def map(self, job: Callable[[Item, "Budget"], Result], items: Sequence[Item]) -> list[Result]:
        """Run `job(item, part)` for each item, on threads, with equal parts of the time."""
        threads = min(self.threads, len(items))

        def run(index: int) -> Result:
            rounds_left = math.ceil((len(items) - index) / threads)
            part = self.part(1 / len(items), 1 / rounds_left)
            part.threads //= threads
            result = job(items[index], part)
            part.proceed(1)
            return result

        if threads <= 1:
            return [run(index) for index in range(len(items))]
        return self._on_threads(run, len(items), threads)

    def _on_threads(self, run: Callable[[int], Result], count: int, threads: int) -> list[Result]:
        # A pool does not wait for a thread whose start Ctrl-C cut short, so none may be at work.
        all_started = threading.Event()

        def run_unless_cancelled(index: int) -> Result:
            all_started.wait()
            if self.cancelled.is_set():
                raise CancelledError
            return run(index)

        pool = ThreadPoolExecutor(threads, thread_name_prefix="gpcore")
        try:
            futures = [pool.submit(run_unless_cancelled, index) for index in range(count)]
            all_started.set()
            waiting = set(futures)
            while waiting:
                ended, waiting = wait(waiting, SECONDS_BETWEEN_WAKINGS, FIRST_EXCEPTION)
                for future in ended:
                    # A job that was cancelled by another's failure must not hide that failure.
                    if not isinstance(future.exception(), CancelledError):
                        future.result()
            return [future.result() for future in futures]
        except BaseException:
            self.cancelled.set()  # Ctrl-C reaches only the main thread
            raise
        finally:
            all_started.set()
            pool.shutdown(cancel_futures=True)
