"""After `gpcore compile`, no fit needs any other compiled code."""

import os
import subprocess
import sys

import pytest

from gpcore.engine import code_cache
from gpcore.estimators import second_core
from gpcore.estimators.compiling import compile_kernels
from tests.cli.commands import refusal

# Prints each entry that the command left out, or that later fits needed with other types.
CHECK = """
import gc
import numpy as np
from gpcore.cli import app
from gpcore.engine.jit import _Entry
from gpcore.search import rehearsals
from tests.estimators.helpers import SMALL, customers, numbers, small

def signatures():
    entries = (each for each in gc.get_objects() if type(each) is _Entry)
    return {f"{each.__module__}.{each.__name__}": len(each.signatures) for each in entries}

app(["compile"], standalone_mode=False)
before = signatures()
X, y = numbers(classes=3)
weights = np.linspace(0.5, 2, len(y))
for name in SMALL:
    getattr(rehearsals, small(name)._rehearsal)()
    small(name, n_jobs=2, class_weight="balanced").fit(X.astype(np.float32), y, weights).front_
    small(name, max_nodes=np.int32(9), max_time=5).fit(X[:, :1], y > 0).select(0).predict(X[:, :1])
    small(name, record_history=True).fit(*customers()).history_
for name, parameter, values in [
    ("GPClassifier", "terms", [["x0 * x1"]]),
    ("GPClassifier", "interaction_cst", ["pairwise"]),
    ("GPClassifier", "parsimony", [0, 3]),
    ("VicinalGPClassifier", "sigma2", [0, 1, "cv"]),
    ("VicinalGPClassifier", "threshold_search", ["exact", "golden"]),
    ("VicinalGPClassifier", "vicinity", ["local", lambda X, y, count, random: [X] * count]),
    ("VicinalGPClassifier", "complexity", ["smoothness", lambda tree, X: tree.size]),
    ("CoevolutionGPClassifier", "sigma2", [0.1]),
    ("CoevolutionGPClassifier", "point_pruning", ["random", "none"]),
    ("CoevolutionGPClassifier", "learner_pruning", ["random", "none"]),
    ("SubsetGPClassifier", "sampling", ["full", "random", "cycling", "balanced"]),
    ("SubsetGPClassifier", "selection", ["tournament", "lexicase"]),
]:
    for value in values:
        small(name, **{parameter: value}).fit(X, y > 0)
X, y = numbers(17_000)
small("GPClassifier", max_nodes=12).fit(X, y)
print(*[key for key, count in signatures().items() if not 0 < count == before.get(key)])
"""


def test_the_command_reaches_every_kernel_with_every_type_that_fits_give_it():
    assert subprocess.check_output([sys.executable, "-c", CHECK], text=True).split() == []


def test_the_command_fails_if_the_code_cannot_be_kept(tmp_path):
    full_disk = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    command = "from gpcore.cli import app\napp(['compile', 'CoevolutionGPClassifier'])"
    done = subprocess.run(
        [sys.executable, "-B", "-c", full_disk + command],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "Error: the compiled code was not kept: File too large." in done.stderr


# Prints the processes that a fit started and how they ended, then the entries compiled in this one.
FIRST_FIT = """
import gc, subprocess
from gpcore.engine.jit import _Entry
from gpcore.estimators import second_core
from tests.estimators.helpers import numbers, small

started, start = [], second_core._start
def start_and_wait(rehearsal):
    started.append(start(rehearsal))
    started[-1].wait()
    return started[-1]
second_core._start, second_core.cpu_count = start_and_wait, lambda: 2
model = small("SubsetGPClassifier").fit(*numbers())
print([process.returncode for process in started])
print(*(e.__name__ for e in gc.get_objects() if type(e) is _Entry and e.stats.cache_misses))
print(model.model_.scorers)
"""


def test_a_first_fit_takes_code_from_a_second_process_unless_held_to_one_core(tmp_path):
    def first_fit(cache, threads):
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / cache), "OMP_NUM_THREADS": threads}
        command = [sys.executable, "-c", FIRST_FIT]
        lines = subprocess.check_output(command, env=os.environ | variables, text=True)
        exits, compiled, formula = lines.split("\n", 2)
        return exits, "_breed" in compiled.split(), formula

    *alone, formula = first_fit("alone", "1")
    assert alone == ["[]", True]
    assert first_fit("helped", "2") == ("[0]", False, formula)
    assert first_fit("helped", "2") == ("[]", False, formula)


def test_the_second_process_does_not_outlive_a_fit_that_is_interrupted(monkeypatch):
    started = []

    def start(_):
        started.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]))
        return started[-1]

    def interrupted():
        with second_core.compiling_ahead("vicinal"):
            for listener in 2 * code_cache.listeners:
                listener()
            raise KeyboardInterrupt

    monkeypatch.setattr(second_core, "_start", start)
    monkeypatch.setattr(second_core, "_has_spare_core", lambda: True)
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert ([process.poll() for process in started], code_cache.listeners) == ([-9], [])


def test_an_unknown_estimator_is_refused():
    with pytest.raises(ValueError, match="Unknown estimator 'gp'"):
        compile_kernels(["GPClassifier", "gp"])
    assert "Choose from GPClassifier" in refusal("compile", "gp")
