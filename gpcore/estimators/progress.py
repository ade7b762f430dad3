"""How far a fit has got, from 0 to 1, for a callback or for stderr."""

import sys
import threading
import time
from collections.abc import Callable

Report = Callable[[float], object]


class Progress:
    """Reports from one thread at a time. Under a time limit, time spent is progress too."""

    def __init__(self, report: Report | None, seconds: float) -> None:
        self._report, self._seconds = report, seconds
        self._start, self._done = time.monotonic(), 0.0
        self._lock = threading.Lock()

    def show(self, done: float) -> None:
        if self._report is not None:
            with self._lock:
                self._done = max(self._done, done, (time.monotonic() - self._start) / self._seconds)
                self._report(min(self._done, 0.99))  # 1 is reported once, by `finish`

    def finish(self) -> None:
        if self._report is not None:
            self._report(1.0)


def print_progress(name: str) -> Report:
    """A line on stderr at the end, and for each tenth of the work but at most once a second."""
    start = time.monotonic()
    last_done, last_seconds = -1.0, 0.0

    def report(done: float) -> None:
        nonlocal last_done, last_seconds
        seconds = time.monotonic() - start
        if done == 1 or (done >= last_done + 0.1 and seconds >= last_seconds + 1):
            last_done, last_seconds = done, seconds
            print(f"{name}: {done:.0%} after {seconds:.1f} s", file=sys.stderr, flush=True)

    return report
