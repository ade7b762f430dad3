"""An estimator that lives in another environment, as one that a run can fit and ask."""

import atexit
import os
import pickle
import signal
import subprocess
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import psutil

from gpcore.study.environments import find_python, variables
from gpcore.study.errors import StudyError
from gpcore.study.runs.worker import pack, send, unpack

_START = """
import sys, types
package = sys.modules["gpcore_runs"] = types.ModuleType("gpcore_runs")
package.__path__ = [sys.argv[1]]
from gpcore_runs.worker import serve
serve(*map(int, sys.argv[2:]))
"""
_workers: dict[str, "Worker"] = {}


def living_seconds(pid: int) -> float:
    """The CPU time of the living descendants of a process, such as a pool's, to a clock's tick."""
    total = 0.0
    for child in psutil.Process(pid).children(recursive=True):
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])  # its own, and that of its ended children
    return total


class Worker:
    """A Python of the environment, which serves all the runs of a job. See worker.py."""

    def __init__(self, environment: str) -> None:
        self._environment, python = environment, find_python(environment)
        (theirs_in, ours_out), (ours_in, theirs_out) = os.pipe(), os.pipe()
        pipes = theirs_in, theirs_out
        command = [Path(python).absolute(), "-c", _START, Path(__file__).parent, *pipes]
        self.process = subprocess.Popen([*map(str, command)], pass_fds=pipes, env=variables(python))
        for pipe in pipes:
            os.close(pipe)
        self._requests, self._replies = os.fdopen(ours_out, "wb"), os.fdopen(ours_in, "rb")
        try:
            self.files: dict[str, bool] = self("files")  # of the user's that it has run
        except ChildProcessError:
            raise StudyError(f"{environment} could not start. Does it have numpy?") from None

    def __call__(self, *request: Any) -> Any:
        try:
            send(pack(request), self._requests)
            answer, failure, warned = unpack(pickle.load(self._replies))
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            status = self.close()
            kind = MemoryError if status == -signal.SIGKILL else ChildProcessError
            raise kind(f"The Python of {self._environment} ended with status {status}.") from None
        for message in warned:
            warnings.warn(message, stacklevel=1)
        if failure:
            name, message, trace = failure
            base = {"MemoryError": MemoryError, "AttributeError": AttributeError}
            error = type(name, (base.get(name, Exception),), {})(message)
            error.add_note(trace)
            raise error
        return unpack(answer)

    def close(self) -> int:
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        return self.process.wait()


def worker_of(environment: str) -> Worker:
    """A new one, if the last has crashed."""
    last = _workers.get(environment)
    if last is None or last.process.poll() is not None:
        _workers[environment] = Worker(environment)
        _workers[environment].files |= last.files if last else {}
    return _workers[environment]


@atexit.register
def close_workers() -> dict[str, bool]:
    """End them all, and give the user's files that they ran, as `Watcher.files` does."""
    files: dict[str, bool] = {}
    while _workers:
        worker = _workers.popitem()[1]
        files |= worker.files | (worker("files") if worker.process.poll() is None else {})
        worker.close()
    return files


class RemoteEstimator:
    """Has the answers and attributes of the rival once it is fitted, and until another is."""

    def __init__(
        self, environment: str, path: str, params: dict[str, Any], seed: int, n_classes: int
    ) -> None:
        self._environment, self._path, self._params = environment, path, dict(params)
        self._run = seed, n_classes

    def __sklearn_clone__(self) -> "RemoteEstimator":
        return RemoteEstimator(self._environment, self._path, self._params, *self._run)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        built = worker_of(self._environment)("build", self._path, self._params, *self._run)
        return self._params | built

    def set_params(self, **params: Any) -> Self:
        self._params |= params
        return self

    def fit(self, X: Any, y: Any, **options: Any) -> Self:
        worker = worker_of(self._environment)
        try:
            worker("build", self._path, self._params, *self._run)
        finally:
            if worker.process.poll() is None:
                worker.files |= worker("files")  # which a crash in the fit would lose
        before = living_seconds(worker.process.pid)
        self.seconds = worker("fit", X, y, options) + living_seconds(worker.process.pid) - before
        self.description, attributes, answers = worker("fitted")
        vars(self).update(attributes, **{name: partial(worker, "ask", name) for name in answers})
        return self
