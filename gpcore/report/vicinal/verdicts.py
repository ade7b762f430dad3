"""The paper's claims about its tables, each judged under its protocol and under the sound one."""

import math
from collections.abc import Sequence

import numpy as np

from gpcore.report.claims import Claim, Evidence
from gpcore.report.document import counted, exact, p_is, rate, signed
from gpcore.report.statistics import ALPHA, FEWEST_FOR_WILCOXON, holm, wilcoxon
from gpcore.report.vicinal.protocols import (
    BEST_ON_TEST,
    LOWEST_RISK,
    WITHIN_ONE_ERROR,
    Duels,
    Protocols,
)


def table_claims(protocols: Protocols) -> list[Claim]:
    theirs, sound = protocols.as_published[LOWEST_RISK], protocols.sound[LOWEST_RISK]
    by_wilcoxon, by_corrected_t = significant_by_wilcoxon(theirs), significant_by_corrected_t(sound)
    return [
        Claim("VRM has the lower test error on every data set", _always(theirs), _always(sound)),
        Claim(
            "Taken over the data sets, VRM has significantly lower test error",
            over_datasets([duel.gain for duel in theirs.values()]),
            over_datasets([duel.gain for duel in sound.values()]),
        ),
        Claim(
            "Within most data sets, VRM is significantly better",
            _mostly_better(by_wilcoxon),
            _mostly_better(by_corrected_t),
        ),
        Claim(
            "ERM is never significantly better",
            _never_worse(by_wilcoxon),
            _never_worse(by_corrected_t),
        ),
        Claim(
            "Picking from the front beats taking the lowest training risk",
            _picking_helps(theirs, protocols.as_published[BEST_ON_TEST], "by test error"),
            _picking_helps(sound, protocols.sound[WITHIN_ONE_ERROR], "without the test half"),
        ),
        Claim("VRM varies less from run to run", _steadier(theirs), _steadier(sound)),
    ]


def significant_by_wilcoxon(duels: Duels) -> list[float]:
    """By data set: 1 if VRM is significantly better, -1 if worse, 0 if neither, NaN if untested."""
    outcomes = []
    for duel in duels.values():
        test = duel.signed_ranks()
        outcome = np.sign(test.positive - test.negative) * (test.p < ALPHA)
        outcomes.append(outcome if duel.splits >= FEWEST_FOR_WILCOXON else math.nan)
    return outcomes


def significant_by_corrected_t(duels: Duels) -> list[float]:
    p_values = holm([duel.corrected_t().p for duel in duels.values()])
    return [
        # The sound test is given no fewer splits than the paper's needs.
        np.sign(duel.gain) * (p < ALPHA)
        if duel.splits >= FEWEST_FOR_WILCOXON and not math.isnan(p)
        else math.nan
        for duel, p in zip(duels.values(), p_values, strict=True)
    ]


def lower_on(gains: Sequence[float]) -> str:
    return f"{sum(gain > 0 for gain in gains)} of {counted(len(gains), 'data set')}"


def over_datasets(gains: Sequence[float]) -> Evidence:
    """Whether the gains, one a data set, are significantly above zero."""
    tally = f"lower on {lower_on(gains)}, mean change {signed(-float(np.mean(gains)))}"
    if len(gains) < FEWEST_FOR_WILCOXON:
        return Evidence(None, f"{tally}; a test needs {FEWEST_FOR_WILCOXON} data sets")
    test = wilcoxon(gains)
    ranks = f"W+ = {exact(test.positive)}, W− = {exact(test.negative)}, {p_is(test.p)}"
    return Evidence(test.p < ALPHA and test.positive > test.negative, f"{tally}; {ranks}")


def _always(duels: Duels) -> Evidence:
    gains = [duel.gain for duel in duels.values()]
    return Evidence(min(gains) > 0, f"lower on {lower_on(gains)}")


def _untested(outcomes: list[float]) -> Evidence | None:
    if np.isnan(outcomes).all():
        return Evidence(None, f"a test needs {FEWEST_FOR_WILCOXON} splits")
    return None


def _mostly_better(outcomes: list[float]) -> Evidence:
    better, tested = outcomes.count(1), int(np.isfinite(outcomes).sum())
    return _untested(outcomes) or Evidence(better > tested / 2, f"on {better} of {tested}")


def _never_worse(outcomes: list[float]) -> Evidence:
    worse, tested = outcomes.count(-1), int(np.isfinite(outcomes).sum())
    return _untested(outcomes) or Evidence(
        worse == 0, f"ERM is significantly better on {worse} of {tested}"
    )


def _picking_helps(lowest_risk: Duels, picked: Duels, how: str) -> Evidence:
    gains = [
        round(float(np.mean(duel.errors()) - np.mean(picked[name].errors())), 12)
        for name, duel in lowest_risk.items()
    ]
    supports, text = over_datasets(gains)
    return Evidence(supports, f"picked {how}, the error of ERM and VRM together is {text}")


def _steadier(duels: Duels) -> Evidence:
    spreads = np.array(
        [
            [runs.groupby("split")["test_error"].std().mean() for runs in duel]
            for duel in duels.values()
        ]
    )
    spreads = spreads[np.isfinite(spreads).all(axis=1)]
    if len(spreads) == 0:
        return Evidence(None, "needs two runs a split")
    supports, text = over_datasets(list(spreads[:, 0] - spreads[:, 1]))
    erm, vrm = map(rate, spreads.mean(axis=0))
    return Evidence(supports, f"standard deviation within a split {vrm} against {erm}: {text}")
