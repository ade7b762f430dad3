"""After `gpcore compile`, no fit needs any other compiled code."""

import os
import subprocess
import sys

import pytest

from gpcore.estimators.compiling import compile_kernels
from tests.cli.commands import refusal

# Prints each entry that the command left out, or that later fits needed with other types.
CHECK = """
import gc
import numpy as np
from gpcore.cli import app
from gpcore.engine.jit import _Entry
from tests.estimators.helpers import SMALL, customers, numbers, small

def signatures():
    entries = (each for each in gc.get_objects() if type(each) is _Entry)
    return {f"{each.__module__}.{each.__name__}": len(each.signatures) for each in entries}

app(["compile"], standalone_mode=False)
before = signatures()
X, y = numbers(classes=3)
weights = np.linspace(0.5, 2, len(y))
for name in SMALL:
    small(name, n_jobs=2, class_weight="balanced").fit(X.astype(np.float32), y, weights).front_
    small(name, max_nodes=np.int32(9), max_time=5).fit(X[:, :1], y > 0).select(0).predict(X[:, :1])
    small(name, record_history=True).fit(*customers()).history_
for name, parameter, values in [
    ("GPClassifier", "terms", [["x0 * x1"]]),
    ("GPClassifier", "interaction_cst", ["pairwise"]),
    ("GPClassifier", "parsimony", [0, 3]),
    ("VicinalGPClassifier", "sigma2", [0, 1, "cv"]),
    ("VicinalGPClassifier", "threshold_search", ["exact", "golden"]),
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


def test_an_unknown_estimator_is_refused():
    with pytest.raises(ValueError, match="Unknown estimator 'gp'"):
        compile_kernels(["GPClassifier", "gp"])
    assert "Choose from GPClassifier" in refusal("compile", "gp")
