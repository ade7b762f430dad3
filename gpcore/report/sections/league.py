"""A group of data sets in a contest: who comes where, and which gaps are significant."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gpcore.report.comparison import Comparison, Pooled, compare, pooled, split_gaps
from gpcore.report.results import Results
from gpcore.report.statistics import ALPHA, Difference, holm


class League:
    """Data sets that are averaged together, with the methods that were tried on all of them."""

    def __init__(self, results: Results, ours: str, settings: dict[str, Any]) -> None:
        self.results, self.ours = results, ours
        self.title: str = settings["title"]
        self.note: str = settings.get("note", "")
        self.metric: str = settings.get("metric", "test_error")
        self.measure = results.metrics[self.metric]
        self.datasets = [name for name in results.datasets_of(ours) if name in settings["datasets"]]
        contenders = list(dict.fromkeys([ours, *results.contenders]))
        losses = results.losses(self.metric, self.datasets, contenders)
        self.losses = losses.dropna(axis="columns")
        self.absent = [name for name in losses.dropna(how="all", axis=1) if name not in self.losses]
        self.means = self.values(self.metric).mean(skipna=False)
        self.order = list(self.losses.mean().round(12).sort_values(kind="stable").index)
        self.rivals = [name for name in self.order if name != ours and ours in self.losses]
        self.tests: dict[str, list[Comparison]] = {
            rival: compare(results, [(ours, rival)], self.datasets, self.metric)
            for rival in self.rivals
        }
        tested = {rival: self._test(rival) for rival in self.rivals}
        self.by_ranks = any(test.by_ranks for test, _ in tested.values())
        self.differences = {rival: test.difference for rival, (test, _) in tested.items()}
        corrected = holm([difference.p for difference in self.differences.values()])
        self.p_values = dict(zip(self.rivals, corrected, strict=True))
        significant = [name for name in self.rivals if self.p_values[name] < ALPHA]
        self.beats = [name for name in significant if tested[name][1] > 0]
        self.beaten_by = [name for name in significant if tested[name][1] < 0]

    def values(self, metric: str) -> pd.DataFrame:
        return self.results.scores(metric, self.datasets, list(self.losses))

    def leads(self, rival: str) -> pd.Series:
        return (self.losses[rival] - self.losses[self.ours]).fillna(0)  # both may have failed

    def _test(self, rival: str) -> tuple[Pooled, float]:
        """Our score less the rival's, and a number that is above zero if the test leans our way."""
        sign, pair = self.measure.sign, (self.ours, rival)
        failed = np.isinf(self.losses[list(pair)]).any(axis="columns")
        if len(self.datasets) == 1:
            if failed.any() or not self.tests[rival]:
                return Pooled(Difference(math.nan)), 0
            return Pooled(self.tests[rival][0].difference), self.tests[rival][0].lean
        # A failed run loses its data set by the widest gap that two rates can have.
        widest = -sign * self.leads(rival).clip(-1, 1)
        gaps = {
            name: widest[[name]]
            if failed[name]
            else split_gaps(self.results, name, pair, self.metric)
            for name in self.datasets
        }
        test = pooled(self.results, gaps, len(self.rivals))
        return test, -sign * test.difference.estimate

    @property
    def tested(self) -> bool:
        return not np.isnan(list(self.p_values.values())).all()

    @property
    def place(self) -> int:
        return int(self.losses.mean().round(12).rank(method="min")[self.ours])
