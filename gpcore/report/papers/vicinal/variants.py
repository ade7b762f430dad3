"""What other settings of the speed-ups, or variants of the method, do to VRM's results and cost."""

from collections.abc import Sequence

import pandas as pd

from gpcore.report.document import TableCell, Tabular, amount, p_value, signed
from gpcore.report.papers.vicinal.duels import with_sigma2
from gpcore.report.results import Results
from gpcore.report.statistics import stratified_mean

_KEYS = ["dataset", "split", "sigma2"]
_MEASURES = ["test_error", "fit_seconds", "n_nodes"]


def variant_table(
    results: Results, vrm: Sequence[str], methods: Sequence[str], name: str
) -> Tabular:
    """Each of `methods` against the runs of `vrm` at the same σ² on the same splits.

    These are means, since the numbers of runs may differ: over a split's runs, then over any values
    of σ², the splits and the data sets.
    """
    rows: list[list[TableCell]] = []
    for method in methods:
        sides = [
            with_sigma2(results, own).groupby(_KEYS)[_MEASURES].mean() for own in ([method], vrm)
        ]
        shared = sides[0].index.intersection(sides[1].index)
        if shared.empty:
            continue
        own, usual = (side.loc[shared].groupby(_KEYS[:2]).mean() for side in sides)
        changes = own["test_error"] - usual["test_error"]
        change = stratified_mean([splits for _, splits in changes.groupby("dataset")])
        ratios = (_overall(own) / _overall(usual))[_MEASURES[1:]]
        row: list[TableCell] = [results.label(method), *(signed(x, 4) for x in change[:3])]
        rows.append([*row, p_value(change.p), *map(amount, ratios)])
    header = ["Method", "Change in test error", "95% from", "95% to", "p", "Time", "Nodes"]
    return Tabular(name, header, rows)


def _overall(by_split: pd.DataFrame) -> pd.Series:
    return by_split.groupby("dataset").mean().mean()
