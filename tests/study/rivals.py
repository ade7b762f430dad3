"""A small stand-in for another GP system, and an environment that holds it."""

import venv
from pathlib import Path

import numpy as np

RIVAL = """
import os, subprocess, sys
import numpy as np

class Stump:
    def __init__(self, column=0, act="", random_state=None):
        self.column, self.act, self.random_state = column, act, random_state

    def get_params(self, deep=True):
        return {key: getattr(self, key) for key in ("column", "act", "random_state")}

    def set_params(self, **params):
        vars(self).update(params)
        return self

    def fit(self, X, y):
        print("Rivals chatter.")
        exec(self.act)
        self.cut_ = np.median(X[:, self.column]) + np.random.RandomState(self.random_state).rand()
        self.classes_, self.n_nodes_ = np.unique(y), np.int64(3)
        self.formula_, self.history_ = f"x{self.column} > {self.cut_}", {"evaluations": [1]}
        return self

    def decision_function(self, X):
        return X[:, self.column] - self.cut_

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)

    def staged_predict(self, X):
        yield self.predict(X)
"""


def make_environment(folder):
    """A Python with `rival` and this one's numpy, and nothing else. Gives its site-packages."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    (packages / "rival.py").write_text(RIVAL)
    (packages / "rival-1.0.dist-info").mkdir()
    (packages / "rival-1.0.dist-info" / "METADATA").write_text("Name: rival\nVersion: 1.0\n")
    return packages
