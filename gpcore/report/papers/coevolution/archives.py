"""What the archives are good for: their vote, and what pruning and their sizes change."""

from collections.abc import Sequence

import pandas as pd

from gpcore.report.comparison import COLUMNS, Comparison, compare, with_holm
from gpcore.report.document import Picture, TableCell, Tabular, amount, rate
from gpcore.report.papers.coevolution.cast import SCORE, Cast
from gpcore.report.plotting import Panels, look, plain_log_ticks
from gpcore.report.results import Results, score_of
from gpcore.report.statistics import hodges_lehmann

_VOTERS = ("pgpc", "literal", "improved", "balanced_improved")
_TRACES = {
    "learners": "learners archived",
    "points": "points archived",
    "probe_score": "score on a training sample",
    "forgetting": "forgetting",
}
_MOST_STEPS = 25  # in a drawn curve


def vote_against_best(cast: Cast) -> tuple[list[Comparison], Tabular]:
    """Each run's vote against its own learner of lowest risk, the smallest on a tie."""
    results, family, scores = cast.results, [], []
    for role in _VOTERS:
        for dataset in cast.datasets:
            votes = cast.runs(dataset, role).set_index("run_id")[SCORE]
            learners = results.fronts[results.fronts["run_id"].isin(votes.index)]
            if learners.empty:
                continue
            by_run = learners.sort_values(["risk", "size"], kind="stable").groupby("run_id")[SCORE]
            difference = hodges_lehmann((votes - by_run.first()).dropna())
            family.append(Comparison(dataset, cast.methods[role], "", -1, difference))
            scores.append([each.median() for each in (votes, by_run.first(), by_run.max())])
    family = with_holm(family)
    rows = [
        [results.label(one.first), results.title(one.dataset), *map(rate, medians), *one.cells]
        for one, medians in zip(family, scores, strict=True)
    ]
    header = ["Method", "Data set", "Vote", "Best learner", "Best on test", *COLUMNS]
    return family, Tabular("coevolution_vote", header, rows)


class Pruning:
    """Variants of the first method, with the history of their archives."""

    def __init__(self, results: Results, methods: Sequence[str]) -> None:
        self._results, self.methods = results, methods
        self._datasets = results.datasets_of(methods[0])
        self._runs = pd.concat([results.of(d, name) for d in self._datasets for name in methods])
        history = results.history[["run_id", "step", *_TRACES]].dropna(subset="learners")
        self._history = self._runs[["run_id", "dataset", "contender"]].merge(history)
        pairs = [(name, methods[0]) for name in methods[1:]]
        self.tests = compare(results, pairs, self._datasets, SCORE)

    def table(self) -> Tabular:
        by_run = self._history.sort_values("step").groupby("run_id")
        ends = by_run.agg({"learners": "last", "points": "last", "forgetting": "mean"})
        runs = self._runs.join(ends, on="run_id")
        rows: list[list[TableCell]] = [
            [
                self._results.label(name),
                self._results.title(dataset),
                self._results.cell(SCORE, score_of(own, SCORE), name, dataset),
                rate(own[SCORE].mean()),
                *(amount(score_of(own, c)) for c in ("fit_seconds", "learners", "points")),
                rate(score_of(own, "forgetting")),
            ]
            for (dataset, name), own in runs.groupby(["dataset", "contender"], sort=False)
        ]
        header = ["Method", "Data set", "Score", "Mean score", "Seconds", "Learners", "Points"]
        return Tabular("coevolution_pruning", [*header, "Forgetting"], rows)

    def picture(self) -> Picture | None:
        results, history = self._results, self._history
        if history.empty:
            return None
        cells = [(dataset, column) for dataset in self._datasets for column in _TRACES]
        titles = [f"{results.title(dataset)}: {_TRACES[column]}" for dataset, column in cells]
        panels = Panels(titles, columns=len(_TRACES))
        stretch = max(history["step"].max() / _MOST_STEPS, 1)
        lines = {}
        for (dataset, name), steps in history.groupby(["dataset", "contender"]):
            curves = steps.groupby(steps["step"] // stretch)[["step", *_TRACES]].mean()
            index = self.methods.index(name)
            for column in _TRACES:
                (lines[index],) = panels.axes[cells.index((dataset, column))].plot(
                    curves["step"], curves[column], markevery=(index % 6, 6), **look(index)
                )
        for axes, (_, column) in zip(panels.axes, cells, strict=True):
            if column in ("learners", "points") and axes.dataLim.ymax > 200:
                axes.set_yscale("log")
                plain_log_ticks(axes.yaxis)
            elif column != "probe_score":
                axes.set_ylim(0, 1.1 * axes.dataLim.ymax or 1)
        panels.handles = {results.label(self.methods[i]): lines[i] for i in sorted(lines)}
        return panels.picture("coevolution_archives", "generation")
