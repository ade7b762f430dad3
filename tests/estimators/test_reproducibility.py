"""One seed gives one model: on this CPU, on one with no vector extensions, and as recorded."""

import hashlib
import os
import subprocess
import sys

import numpy as np

from gpcore import CoevolutionGPClassifier, GPClassifier, SubsetGPClassifier, VicinalGPClassifier
from gpcore.datasets.generators import draw

# A change here means that old studies no longer repeat. If gpcore's code did not change, the cause
# is a new version of a dependency, which studies do not notice by themselves.
RECORDED = "93fcb229 1e7ca510 c3a25b25 51a694b8 8b6ab3ca 541e5644 d35b3c24"


def digests():
    random = np.random.RandomState(0)
    rows = random.normal(size=(120, 4)).round(3) * [1, 10, 100, 1]
    labels = rows[:, 0] * rows[:, 1] + random.normal(size=120).round(3) * 3 > rows[:, 3]
    models = [
        VicinalGPClassifier(0.1, max_evaluations=2000, primitives=["add", "div", "sin", "exp"]),
        CoevolutionGPClassifier(generations=60),
        SubsetGPClassifier(generations=60),
        GPClassifier(),
    ]
    fitted = [model.set_params(random_state=0).fit(rows, labels).model_ for model in models]
    law = draw("half_life", [300, 300], [0], wrong=0.03)
    fitted.append(GPClassifier(random_state=0).fit(*law).model_)
    grades = np.digitize(rows[:, 0] * rows[:, 1], [-3, 3])
    for classes in (rows[:, 0] * rows[:, 1] > 5) | (rows[:, 2] > 90), grades:
        fitted.append(GPClassifier(random_state=0).fit(rows, classes).model_)
    return " ".join(hashlib.sha256(repr(m.scorers).encode()).hexdigest()[:8] for m in fitted)


def test_models_are_as_recorded():
    assert digests() == RECORDED


def test_models_are_the_same_on_a_generic_cpu():
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    found = subprocess.check_output([sys.executable, __file__], env=environment, text=True)
    assert found.strip() == RECORDED


if __name__ == "__main__":
    print(digests())
