"""The model that a finished run left in its block, which spares a report from fitting it again."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpcore.study.errors import reading
from gpcore.study.plan import Plan
from gpcore.study.prepare.file import read_prepared
from gpcore.study.runs.blocks import find_runs, read_block
from gpcore.study.runs.splits import ScoredSplit


class StoredModel(NamedTuple):
    predict: Callable[[Any], np.ndarray]
    X: pd.DataFrame  # its training rows, as it saw them
    y: np.ndarray


class StoredModels:
    """`recall(run_id)` gives a run's model, or None if it was no formula of gpcore's."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._runs = {
            plan.run_id(v, c): (v.series, c) for v in plan.variants for c in plan.cells(v)
        }

    def __call__(self, run_id: str) -> StoredModel | None:
        from gpcore.study.runs.printing import stored_models  # which most reports do not need

        series, cell = self._runs[run_id]
        data, run = self._plan.data[series.dataset], (series.key, cell)
        record = dict(read_block(find_runs(data.runs_folder, self._plan.keeping)[run].path))[run]
        if not record.get("models"):
            return None
        model = next(stored_models(record))
        with reading(data.prepared) as path:
            split = ScoredSplit(read_prepared(path), series, cell[0])

        def predict(rows: Any) -> np.ndarray:
            return np.array(model.classes)[model.predict_index(model.encoding.transform(rows))]

        return StoredModel(predict, pd.DataFrame(split.X_train, columns=split.names), split.y_train)
