"""The section that every study gets: scores, the comparisons asked for, and ranks."""

import itertools

import pandas as pd

from gpcore.report.comparison import TESTS_EXPLAINED, compare, comparison_table, in_words
from gpcore.report.document import Figure, Heading, Section, Table, bold_best, counted, listed
from gpcore.report.plotting import boxes, finish, label_axes, panels
from gpcore.report.ranking import largest_complete_block, rank_methods
from gpcore.report.results import METRICS, Results, split_medians

_MOST_NAMED_DATASETS = 3


def overview_section(results: Results) -> Section:
    section = Section("All methods")
    metrics = [name for name in results.metrics if _scores(results, name).notna().any(axis=None)]
    if absent := [METRICS[name].title for name in results.metrics if name not in metrics]:
        section.findings.append(f"No compared run has a value for {listed(absent)}.")
        section.blocks.append("runs.parquet holds everything that was measured.")
    if not metrics:
        return section
    headline = metrics[0]
    section.findings += _leaders(results, headline)
    section.blocks += [
        "A score is the median over a split's runs, averaged over the splits. A tuned method "
        "counts with the value that cross-validation chose inside each split's training rows, "
        "and its fit time leaves out that search.",
        _score_table(results, headline, folded=False),
        *_spread_figures(results, headline),
        *(
            _score_table(results, name, folded=True)
            for name in dict.fromkeys([*metrics, "n_nodes", "fit_seconds"])
            if name != headline
        ),
    ]
    _add_comparisons(section, results, headline)
    _add_ranks(section, results, headline)
    return section


def _scores(results: Results, metric: str) -> pd.DataFrame:
    return results.scores(metric, results.datasets, results.contenders)


def _leaders(results: Results, metric: str) -> list[str]:
    title, _, cell = METRICS[metric]
    scores = _scores(results, metric).dropna(how="all").dropna(how="all", axis="columns")
    if scores.shape[1] == 1:
        values = [
            f"{cell(row.iloc[0])} on {results.title(name)}" for name, row in scores.iterrows()
        ]
        return [f"The {title} of {results.label(scores.columns[0])} is {listed(values)}."]
    losses = (scores * METRICS[metric].sign).round(12)
    wins = losses.eq(losses.min(axis="columns"), axis="index")
    if len(scores) > _MOST_NAMED_DATASETS:
        wins = wins[scores.count(axis="columns") > 1]
        counts = wins.sum().sort_values(ascending=False)
        tally = listed(f"{results.label(name)} on {n}" for name, n in counts.items() if n)
        of_all = counted(len(wins), "data set")
        return [f"Of {of_all}, the best {title}, alone or tied, goes to {tally}."]
    return [
        f"On {results.title(dataset)}, the best {title} is {cell(scores.loc[dataset, won].iloc[0])}"
        f", by {listed(map(results.label, scores.columns[won]))}."
        for dataset, won in wins.iterrows()
    ]


def _score_table(results: Results, metric: str, *, folded: bool) -> Table:
    title, lowest, cell = METRICS[metric]
    scores = _scores(results, metric)
    lines = [bold_best(map(cell, row), lowest=lowest) for _, row in scores.iterrows()]
    titles, labels = [*map(results.title, scores.index)], [*map(results.label, scores.columns)]
    caption = f"The {title} of each method. The best on each data set is bold."
    if len(labels) > max(len(titles), 5):  # the longer side goes down the page
        rows = [[label, *cells] for label, *cells in zip(labels, *lines, strict=True)]
        return Table(metric, caption, ["Method", *titles], rows, folded)
    rows = [[name, *cells] for name, cells in zip(titles, lines, strict=True)]
    return Table(metric, caption, ["Data set", *labels], rows, folded)


def _spread_figures(results: Results, metric: str) -> list[Figure]:
    """One figure for the data sets that share their methods."""
    shared: dict[tuple[str, ...], list[str]] = {}
    for dataset, row in _scores(results, metric).dropna(how="all").iterrows():
        shared.setdefault(tuple(row.dropna().index), []).append(dataset)
    return [
        _spread_figure(results, metric, datasets, contenders, f"scores_{number}")
        for number, (contenders, datasets) in enumerate(shared.items(), start=1)
    ]


def _spread_figure(
    results: Results, metric: str, datasets: list[str], contenders: tuple[str, ...], file: str
) -> Figure:
    titles = [results.title(dataset) for dataset in datasets]
    canvas, grid = panels(titles, height=0.7 + 0.2 * len(contenders))
    for axes, dataset in zip(grid, datasets, strict=True):
        samples = [results.of(dataset, name)[metric].dropna() for name in contenders]
        boxes(axes, samples, [results.label(name) for name in contenders])
        axes.locator_params(axis="x", nbins=4)
    label_axes(canvas, METRICS[metric].title)
    caption = (
        f"The {METRICS[metric].title} over all splits and runs: the median, a box from the first "
        "to the third quartile, and a line from the least to the greatest."
    )
    return finish(canvas, file, caption)


def _add_comparisons(section: Section, results: Results, metric: str) -> None:
    pairs = [
        pair
        for old, new in results.config["comparisons"]
        for pair in itertools.product(results.contenders_of(new), results.contenders_of(old))
    ]
    families = [compare(results, [pair], results.datasets_of(*pair), metric) for pair in pairs]
    families = [family for family in families if family]
    if families:
        section.blocks += [Heading("Comparisons"), TESTS_EXPLAINED]
    for number, family in enumerate(families, start=1):
        section.findings.append(in_words(results, family))
        caption = f"The method's {METRICS[metric].title} less that of the one it is set against."
        section.blocks.append(comparison_table(results, family, f"comparison_{number}", caption))


def _add_ranks(section: Section, results: Results, metric: str) -> None:
    if len(results.contenders) < 3:
        return
    section.blocks.append(Heading("Ranks"))
    scores, unit = largest_complete_block(_scores(results, metric)), "data set"
    left_out = [results.title(name) for name in results.datasets if name not in scores.index]
    caveat = ""
    if len(scores) < 2 or scores.shape[1] < 3:
        dataset = _scores(results, metric).count(axis="columns").idxmax()
        left_out = [results.title(name) for name in results.datasets if name != dataset]
        medians = {
            name: split_medians(results.of(dataset, name), metric) for name in results.contenders
        }
        scores, unit = largest_complete_block(pd.DataFrame(medians)), "split"
        caveat = (
            f" These are splits of {results.title(dataset)} alone. They share rows, so the test "
            "finds differences too readily."
        )
    if len(scores) < 2 or scores.shape[1] < 3:
        section.blocks.append(
            "Friedman's test needs three methods that share two data sets, or two splits of one."
        )
        return
    losses = scores.rename(columns=results.label) * METRICS[metric].sign
    sentence, diagram = rank_methods(losses, unit, METRICS[metric].title, "critical_difference")
    section.findings.append(sentence + caveat)
    section.blocks.append(diagram)
    left_out += [results.label(name) for name in results.contenders if name not in scores]
    if left_out:
        section.blocks.append(
            f"Ranks need every method on every {unit}, so they leave out {listed(left_out)}."
        )
