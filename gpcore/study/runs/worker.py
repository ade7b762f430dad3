"""Fits and asks a rival inside its own environment, at the requests of `remote.py`.

That environment has numpy and Python 3.8 or newer, and perhaps no gpcore. So this folder is loaded
there under another name, and this file and those it imports use only relative imports.
"""

from __future__ import annotations

import io
import os
import pickle
import sys
import traceback
import warnings
from typing import Any, BinaryIO

import numpy as np

from .building import build_for_run
from .sizes import describe
from .watching import Watcher, own_seconds

ANSWERS = ("predict", "predict_proba", "decision_function", "staged_predict")


class _Pickler(pickle.Pickler):
    """Pickles of arrays and frames do not pass between versions of numpy and pandas."""

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, (np.ndarray, np.generic)):
            if value.dtype.hasobject:
                return "objects", value.tolist()
            file = io.BytesIO()
            np.save(file, value)
            return "array", file.getvalue()
        if type(value).__name__ == "DataFrame":
            columns = {name: _column(value[name]) for name in value}
            return "frame", columns
        return None


def _column(column: Any) -> Any:
    if column.dtype.name == "category":
        return column.cat.codes.to_numpy(), column.cat.categories.tolist()
    return column.to_numpy()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, saved: Any) -> Any:
        kind, content = saved
        if kind == "objects":
            return np.array(content, dtype=object)
        if kind == "array":
            array = np.load(io.BytesIO(content))
            return array if array.ndim else array.item()
        import pandas as pd

        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(*own) if isinstance(own, tuple) else own
                for name, own in content.items()
            }
        )


def pack(message: Any) -> bytes:
    file = io.BytesIO()
    _Pickler(file, protocol=4).dump(message)
    return file.getvalue()


def unpack(packed: bytes) -> Any:
    return _Unpickler(io.BytesIO(packed)).load()


def send(packed: bytes, pipe: BinaryIO) -> None:
    pickle.dump(packed, pipe, protocol=4)
    pipe.flush()


class Rival:
    """Each method answers one kind of request. It holds the estimator that was built last."""

    def __init__(self) -> None:
        self._watcher = Watcher()

    def build(self, *how: Any) -> dict[str, Any]:
        """Gives the parameters that tuning reads."""
        self._estimator = build_for_run(*how)
        params = self._estimator.get_params()
        return {key: params[key] for key in ("random_state", "class_weight") if key in params}

    def fit(self, X: Any, y: Any, options: dict[str, Any]) -> float:
        start = own_seconds()
        self._estimator.fit(X, y, **options)
        return own_seconds() - start

    def fitted(self) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
        """What it says of itself, its attributes that a run reads, and which answers it gives."""
        names = "classes_", "history_", "decision_function_shape"
        found = {n: getattr(self._estimator, n) for n in names if hasattr(self._estimator, n)}
        return describe(self._estimator), found, [n for n in ANSWERS if hasattr(self._estimator, n)]

    def ask(self, name: str, X: Any) -> np.ndarray:
        answer = getattr(self._estimator, name)(X)
        return np.asarray(list(answer) if name == "staged_predict" else answer)

    def files(self) -> dict[str, bool]:
        return self._watcher.files()


def serve(reading: int, writing: int) -> None:
    """Reply to each request with its answer, its error and its warnings, until the pipe closes."""
    for pipe in (reading, writing):
        os.set_inheritable(pipe, False)
    rival, requests, replies = Rival(), os.fdopen(reading, "rb"), os.fdopen(writing, "wb")
    while requests.peek(1):
        request, answer, failure = pickle.load(requests), b"", None
        with warnings.catch_warnings(record=True) as caught:
            try:
                name, *arguments = unpack(request)
                answer = pack(getattr(rival, name)(*arguments))
            except Exception as error:
                failure = type(error).__name__, str(error), traceback.format_exc()
        sys.stdout.flush()
        send(pack((answer, failure, [str(own.message) for own in caught])), replies)
