"""The claims that the paper makes of its tables, measured on its own data sets."""

import numpy as np
import pandas as pd

from gpcore.report.document import amount, in_full
from gpcore.report.papers.claims import Claim, paper
from gpcore.report.papers.vicinal.duels import (
    BEST_ON_TEST,
    LOWEST_RISK,
    Duel,
    Duels,
    Protocols,
    published,
    published_gain,
)
from gpcore.report.results import split_medians
from gpcore.report.statistics import ALPHA, Difference, corrected_t, hodges_lehmann, holm


def table_claims(protocols: Protocols) -> list[Claim]:
    names = [name for name in protocols.datasets if name in paper("vicinal")["datasets"]]
    sound, theirs = (
        {name: duels[LOWEST_RISK][name] for name in names}
        for duels in (protocols.sound, protocols.as_published)
    )
    methods, printed = protocols.methods, np.array([published_gain(name) for name in names])
    typical = typical_gain(sound), typical_gain(theirs).estimate, hodges_lehmann(printed).estimate
    wins = _wins(sound), _wins(theirs).estimate, float(sum(printed > 0))
    steadier = _steadiness(sound), _steadiness(theirs).estimate
    return [
        Claim("lower", methods, *typical),
        Claim("most", methods, *wins, bar=len(names) // 2 + 0.5, cell=in_full),
        Claim("all", methods, *wins, bar=len(names) - 0.5, cell=in_full),
        *_picking(protocols, names),
        Claim("steadier", methods, *steadier, bar=1, cell=amount),
    ]


def typical_gain(duels: Duels) -> Difference:
    return hodges_lehmann([duel.gain for duel in duels.values()])


def detectable(duels: Duels) -> list[str]:
    """The data sets where a gain as large as the paper's would have an interval clear of zero."""
    tests = {name: duel.corrected_t() for name, duel in duels.items()}
    return [
        name for name, test in tests.items() if published_gain(name) > test.high - test.estimate
    ]


def _wins(duels: Duels) -> Difference:
    """How many data sets VRM wins: at least those shown, and at most those not shown lost."""
    gains = np.array([duel.gain for duel in duels.values()])
    shown = holm([duel.corrected_t().p for duel in duels.values()]) < ALPHA
    return Difference(sum(gains > 0), sum(gains[shown] > 0), len(gains) - sum(gains[shown] < 0))


def _picking(protocols: Protocols, names: list[str]) -> list[Claim]:
    """Only a generated problem has rows that took no part in the pick."""
    lowest, picked = protocols.sound[LOWEST_RISK], protocols.sound[BEST_ON_TEST]
    names = [name for name in names if lowest[name].erm["fresh_error"].notna().any()]
    if not names:
        return []

    def saved(column: str) -> pd.Series:
        sides = [pair for name in names for pair in zip(lowest[name], picked[name], strict=True)]
        gains = [split_medians(a, column) - split_medians(b, column) for a, b in sides]
        return pd.concat(gains, axis="columns").mean(axis="columns").dropna()

    runs = lowest[names[0]].erm
    effect = corrected_t(saved("fresh_error"), runs["n_test"].mean() / runs["n_train"].mean())
    printed = [
        published(name, LOWEST_RISK)[side] - published(name, BEST_ON_TEST)[side]
        for name in names
        for side in Duel._fields
    ]
    on_test = saved("test_error").mean()
    return [Claim("picking", protocols.methods, effect, on_test, float(np.mean(printed)))]


def _steadiness(duels: Duels) -> Difference:
    """A ratio, so that data sets with large errors do not outweigh the rest."""
    spreads = np.array(
        [
            [runs.groupby("split")["test_error"].std().mean() for runs in duel]
            for duel in duels.values()
        ]
    ).reshape(-1, 2)
    logs = np.log(spreads[(spreads > 1e-12).all(axis=1)])
    return Difference(*np.exp(hodges_lehmann(logs[:, 0] - logs[:, 1])[:3]))
