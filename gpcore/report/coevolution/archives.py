"""What the archives are good for: their vote, and what pruning and their sizes change."""

from collections.abc import Sequence

import pandas as pd

from gpcore.report.coevolution.cast import SCORE, Cast
from gpcore.report.comparison import COLUMNS, Comparison, compare, comparison_table, corrected
from gpcore.report.document import (
    Block,
    Cell,
    Figure,
    Table,
    amount,
    listed,
    rate,
    signed,
)
from gpcore.report.plotting import finish, label_axes, legend, look, panels, plain_log_ticks
from gpcore.report.results import Results, score
from gpcore.report.statistics import paired_median

_VOTERS = ("pgpc", "literal", "improved", "balanced_improved")
_TRACES = {
    "learners": "learners archived",
    "points": "points archived",
    "probe_score": "score on a training sample",
    "forgetting": "forgetting",
}
_MOST_STEPS = 25  # in a drawn curve


def vote_against_best(cast: Cast) -> tuple[list[Comparison], Table]:
    """Each run's vote against its own learner of lowest risk, the smallest on a tie."""
    results, family, scores = cast.results, [], []
    for role in _VOTERS:
        for dataset in cast.datasets:
            votes = cast.runs(dataset, role).set_index("run_id")[SCORE]
            learners = results.fronts[results.fronts["run_id"].isin(votes.index)]
            if learners.empty:
                continue
            by_run = learners.sort_values(["risk", "size"], kind="stable").groupby("run_id")[SCORE]
            difference = paired_median((votes - by_run.first()).dropna())
            family.append(Comparison(dataset, cast.methods[role], "", SCORE, difference))
            scores.append([each.median() for each in (votes, by_run.first(), by_run.max())])
    family = corrected(family)
    rows = [
        [results.label(one.first), results.title(one.dataset), *map(rate, medians), *one.cells]
        for one, medians in zip(family, scores, strict=True)
    ]
    caption = (
        "The vote against the single best learner, which is the one with the lowest risk on the "
        "last training subset. “Best on test” is picked by the test rows, so it is a ceiling. The "
        "difference is the median over runs of the vote's score less the best learner's, with a "
        "bootstrap interval and Wilcoxon's test."
    )
    header = ["Method", "Data set", "Vote", "Best learner", "Best on test", *COLUMNS]
    return family, Table("coevolution_vote", caption, header, rows)


def pruning(results: Results, methods: Sequence[str]) -> tuple[list[str], list[Block]]:
    """Findings and blocks on variants of the first method."""
    reference, *variants = methods
    datasets = results.datasets_of(reference)
    runs = pd.concat([results.of(dataset, name) for dataset in datasets for name in methods])
    history = results.history.reindex(columns=["run_id", "step", *_TRACES])
    history = runs[["run_id", "dataset", "contender"]].merge(history.astype({"step": float}))
    by_run = history.sort_values("step").groupby("run_id")
    ends = by_run.agg({"learners": "last", "points": "last", "forgetting": "mean"})
    summary = (
        runs.join(ends, on="run_id")
        .groupby(["dataset", "contender"], sort=False)
        .apply(lambda group: pd.Series({c: score(group, c) for c in [SCORE, "fit_seconds", *ends]}))
    )
    rows: list[list[Cell]] = [
        [
            results.label(name),
            results.title(dataset),
            rate(row[SCORE]),
            *map(amount, row[["fit_seconds", "learners", "points"]]),
            rate(row["forgetting"]),
        ]
        for (dataset, name), row in summary.iterrows()
    ]
    header = ["Method", "Data set", "Score", "Seconds", "Learners", "Points", "Forgetting"]
    caption = (
        "Pruning rules and archive sizes: medians over the runs, with the archives' final sizes. "
        "Forgetting is the share of a fixed sample of training rows that the vote got right at one "
        "record and wrong at the next, averaged over the run."
    )
    blocks: list[Block] = [Table("coevolution_pruning", caption, header, rows)]
    family = compare(results, [(name, reference) for name in variants], datasets, SCORE)
    if family:
        caption = "Each variant's median score less the reference's."
        blocks.append(comparison_table(results, family, "coevolution_pruning_tests", caption))
    if len(history):
        blocks.append(_trace_figure(results, history, methods, datasets))
    return _findings(results, family), blocks


def _findings(results: Results, family: list[Comparison]) -> list[str]:
    if not family:
        return []
    places: dict[str, list[str]] = {}
    for one in family:
        if one.better or one.worse:
            places.setdefault(one.outcome, []).append(
                f"“{results.label(one.first)}” on {results.title(one.dataset)} ({signed(one.gain)})"
            )
    answer = "the score is " + "; and ".join(f"{how} with {listed(places[how])}" for how in places)
    if not places:
        tested = any(one.tested for one in family)
        answer = "no score changes significantly" if tested else "there are too few runs to test"
    return [
        "Do the archives' sizes, and the pruning that keeps them small, matter? Against "
        f"“{results.label(family[0].second)}”, {answer}."
    ]


def _trace_figure(
    results: Results, history: pd.DataFrame, methods: Sequence[str], datasets: Sequence[str]
) -> Figure:
    cells = [(dataset, column) for dataset in datasets for column in _TRACES]
    titles = [f"{results.title(dataset)}: {_TRACES[column]}" for dataset, column in cells]
    canvas, grid = panels(titles, columns=len(_TRACES))
    stretch = max(history["step"].max() / _MOST_STEPS, 1)
    handles = {}
    for (dataset, name), steps in history.groupby(["dataset", "contender"]):
        curves = steps.groupby(steps["step"] // stretch)[["step", *_TRACES]].mean()
        index = methods.index(name)
        for column in _TRACES:
            (handles[index],) = grid[cells.index((dataset, column))].plot(
                curves["step"], curves[column], markevery=(index % 6, 6), **look(index)
            )
    for axes, (_, column) in zip(grid, cells, strict=True):
        if column in ("learners", "points") and axes.dataLim.ymax > 200:
            axes.set_yscale("log")
            plain_log_ticks(axes.yaxis)
    legend(canvas, {results.label(methods[index]): handles[index] for index in sorted(handles)})
    label_axes(canvas, "generation")
    caption = "The archives over the generations, as means over the runs."
    return finish(canvas, "coevolution_archives", caption)
