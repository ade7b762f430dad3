"""The section that sets one method against all the others, and says where it loses."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gpcore.report.comparison import TESTS_EXPLAINED, Comparison, compare, comparison_table
from gpcore.report.document import (
    Cell,
    Figure,
    Heading,
    Section,
    Table,
    amount,
    bold_best,
    counted,
    listed,
    p_value,
    rate,
)
from gpcore.report.plotting import (
    finish,
    legend,
    look,
    panels,
    plain_log_ticks,
)
from gpcore.report.ranking import rank_methods
from gpcore.report.results import METRICS, Results
from gpcore.report.statistics import ALPHA, FEWEST_FOR_WILCOXON, holm, rank, wilcoxon


class Group:
    """Data sets that are averaged together, with the methods that ran on all of them."""

    def __init__(self, results: Results, ours: str, settings: dict[str, Any]) -> None:
        self.results, self.ours = results, ours
        self.title: str = settings["title"]
        self.note: str = settings.get("note", "")
        self.metric: str = settings.get("metric", "test_error")
        self.datasets = [name for name in results.datasets_of(ours) if name in settings["datasets"]]
        contenders = list(dict.fromkeys([ours, *results.contenders]))
        self.scores = results.scores(self.metric, self.datasets, contenders).dropna(axis="columns")
        self.losses = (self.scores * METRICS[self.metric].sign).round(12)
        self.rivals = list(self.scores.columns.drop(ours))

    def values(self, metric: str) -> pd.DataFrame:
        return self.results.scores(metric, self.datasets, list(self.scores))

    def leads(self, rival: str) -> pd.Series:
        return self.losses[rival] - self.losses[self.ours]

    def corrected_p(self) -> dict[str, float]:
        """Wilcoxon's test over the data sets against each rival, with Holm's correction."""
        if len(self.datasets) < FEWEST_FOR_WILCOXON:
            return dict.fromkeys(self.rivals, math.nan)
        p_values = holm([wilcoxon(self.leads(rival)).p for rival in self.rivals])
        return dict(zip(self.rivals, p_values, strict=True))


def contest_section(results: Results, settings: dict[str, Any]) -> Section | None:
    ours, held_out = settings["method"], settings.get("held_out", [])
    asked = settings.get("groups") or [{"title": "all its data", "datasets": results.datasets}]
    groups = [Group(results, ours, group) for group in asked]
    groups = [group for group in groups if group.datasets and group.rivals]
    if not groups:
        return None
    unseen = Group(results, ours, {"title": "the held-out sets alone", "datasets": held_out})
    shown = [*groups, unseen] if unseen.datasets and unseen.rivals else groups
    label = results.label(ours)
    opening = (
        f"{label} and its rivals are fitted on the same splits. A size counts the nodes of a "
        "formula or of trees, or those that a linear model would need; a time includes any "
        "cross-validation that the estimator does itself. A dash means that a method has no such "
        "measure."
    )
    if held_out:
        opening += (
            f" The held-out sets played no part in designing {label}. Its results on the others "
            "may be optimistic."
        )
    section = Section(f"{label} against the rest", [opening, _trade_off_figure(groups)])
    for number, group in enumerate(shown, start=1):
        p_values = group.corrected_p()
        section.findings.append(_standing(group, p_values))
        section.blocks.append(Heading(f"On {group.title}"))
        section.blocks += filter(None, [group.note, _summary_table(group, p_values, number)])
        if len(group.datasets) > 1 and len(group.rivals) > 1:
            sentence, diagram = rank_methods(
                group.losses.rename(columns=results.label),
                "data set",
                METRICS[group.metric].title,
                f"contest_ranks_{number}",
            )
            section.blocks += [sentence, diagram]
    tests = [
        one
        for group in groups
        for rival in group.rivals
        for one in compare(results, [(ours, rival)], group.datasets, group.metric)
    ]
    section.findings.append(_losses(groups, tests))
    caption = f"{label} against each rival. Here Holm's correction is over one rival in one group."
    section.blocks += [
        Heading("Where it wins and loses"),
        _dataset_table(groups, held_out),
        TESTS_EXPLAINED,
        comparison_table(results, tests, "contest_tests", caption),
    ]
    return section


def _standing(group: Group, p_values: dict[str, float]) -> str:
    results, means = group.results, group.scores.mean()
    leads = {rival: round(group.leads(rival).mean(), 12) for rival in group.rivals}

    def significant(rival: str) -> bool:
        """Ranks can favour one side while the means favour the other."""
        test = wilcoxon(group.leads(rival))
        return p_values[rival] < ALPHA and (test.positive - test.negative) * leads[rival] > 0

    def side(rival: str) -> int:
        level = rate(means[rival]).text == rate(means[group.ours]).text
        return 0 if level and not significant(rival) else np.sign(leads[rival])

    def named(rival: str) -> str:
        mark = ", significantly" if significant(rival) else ""
        return f"{results.label(rival)} ({rate(means[rival])}{mark})"

    order = sorted(group.rivals, key=lambda rival: leads[rival])
    places = [
        f"{relation} {listed(rivals)}"
        for relation, sign in (("behind", -1), ("level with", 0), ("ahead of", 1))
        if (rivals := [named(rival) for rival in order if side(rival) == sign])
    ]
    doubt = "Only gaps so marked are significant."
    if not any(map(significant, order)):
        doubt = "No gap in the means is shown to be significant."
    if len(group.datasets) < FEWEST_FOR_WILCOXON:
        doubt = "That is too few data sets for a test over them."
    count = f" ({len(group.datasets)} data sets)" if len(group.datasets) > 1 else ""
    size, seconds = (group.values(name)[group.ours].median() for name in ("n_nodes", "fit_seconds"))
    of_size = "" if math.isnan(size) else f" and has {amount(size)} nodes"
    return (
        f"On {group.title}{count}, the mean {METRICS[group.metric].title} of "
        f"{results.label(group.ours)} is {rate(means[group.ours])}: {'; '.join(places)}. {doubt} "
        f"Its median model takes {amount(seconds)} s to fit{of_size}."
    )


def _losses(groups: Sequence[Group], tests: Sequence[Comparison]) -> str:
    results, gaps = groups[0].results, {}
    for group in groups:
        for dataset, row in group.losses.iterrows():
            gaps[dataset] = (row[group.ours] - row.min(), row.idxmin())
    lost = sorted((name for name in gaps if gaps[name][0] > 0), key=lambda name: -gaps[name][0])
    label = results.label(groups[0].ours)
    if not lost:
        return f"No rival does better than {label} on any data set."
    widest = listed(
        f"{rate(gaps[name][0])} to {results.label(gaps[name][1])} on {results.title(name)}"
        for name in lost[:3]
    )
    sure = [
        f"{results.label(one.second)} on {results.title(one.dataset)}" for one in tests if one.worse
    ]
    significance = "No loss that could be tested is significant."
    if sure:
        significance = f"It loses significantly to {listed(sure)}."
    if not any(one.tested for one in tests):
        significance = "There are too few runs to test single data sets."
    return (
        f"Where {label} loses: some rival does better on {len(lost)} of "
        f"{counted(len(gaps), 'data set')}. At worst it gives up {widest}. {significance}"
    )


def _summary_table(group: Group, p_values: dict[str, float], number: int) -> Table:
    def means(metric: str) -> list[Any]:
        values = group.values(metric).dropna(how="all").mean(skipna=False)
        return bold_best(map(rate, values), lowest=METRICS[metric].lower_is_better)

    def record(name: str) -> str:
        signs = list(np.sign(group.leads(name)))
        return "" if name == group.ours else " / ".join(str(signs.count(s)) for s in (1, 0, -1))

    label = group.results.label(group.ours)
    columns: dict[str, Sequence[Cell]] = {
        "Method": [group.results.label(name) for name in group.scores],
        METRICS[group.metric].title.capitalize(): means(group.metric),
        "Mean rank": bold_best(map(amount, rank(group.losses).mean(axis=0))),
        "AUC": means("auc"),
        "Log loss": means("log_loss"),
        "Nodes": bold_best(map(amount, group.values("n_nodes").median())),
        "Seconds": bold_best(map(amount, group.values("fit_seconds").median())),
        f"{label} wins / ties / loses": [record(name) for name in group.scores],
        "Holm's p": [p_value(p_values.get(name, math.nan)) for name in group.scores],
    }
    rows = list(zip(*columns.values(), strict=True))
    caption = (
        f"Means over {counted(len(group.datasets), 'data set')}; nodes and seconds are medians. "
        f"The last columns are the record of {label} against each "
        f"rival, and Wilcoxon's test of it, which needs {FEWEST_FOR_WILCOXON} data sets."
    )
    order = np.argsort(group.losses.mean().to_numpy(), kind="stable")
    return Table(f"contest_summary_{number}", caption, list(columns), [rows[i] for i in order])


def _dataset_table(groups: Sequence[Group], held_out: Sequence[str]) -> Table:
    results = groups[0].results
    rows: list[list[Cell]] = []
    for group in groups:
        for dataset, losses in group.losses.iterrows():
            rival = losses[group.rivals].idxmin()
            pair = map(rate, group.scores.loc[dataset, [group.ours, rival]])
            rows.append(
                [
                    results.title(dataset),
                    *(["held out" if dataset in held_out else "development"] if held_out else []),
                    METRICS[group.metric].title,
                    amount(losses.rank()[group.ours]),
                    *bold_best(pair, lowest=METRICS[group.metric].lower_is_better),
                    results.label(rival),
                ]
            )
    label = results.label(groups[0].ours)
    header = ["Data set", *(["Use"] if held_out else []), "Measure", "Rank", label]
    caption = f"{label} against the best of its rivals on each data set."
    return Table("contest_datasets", caption, [*header, "Best rival", "Which"], rows)


def _trade_off_figure(groups: Sequence[Group]) -> Figure:
    results = groups[0].results
    groups = [group for group in groups if len(group.datasets) > 1] or groups
    cells = [(group, cost) for group in groups for cost in ("n_nodes", "fit_seconds")]
    canvas, grid = panels([f"On {group.title}" for group, _ in cells], columns=2, height=2.6)
    names = list(dict.fromkeys(name for group in groups for name in group.scores))
    handles = {}
    for axes, (group, cost) in zip(grid, cells, strict=True):
        costs = group.values(cost).median()
        for name, value in group.scores.mean().items():
            (handles[results.label(name)],) = axes.plot(
                costs[name], value, linestyle="", markersize=7, **look(names.index(name))
            )
        axes.margins(0.1)
        if (costs > 0).any():
            axes.set_xscale("log")
            plain_log_ticks(axes.xaxis)
        axes.set(xlabel=METRICS[cost].title, ylabel=f"mean {METRICS[group.metric].title}")
    legend(canvas, handles)
    caption = (
        "What accuracy costs, in median size and time. A method with no size is not drawn there."
    )
    return finish(canvas, "contest_trade_off", caption)
