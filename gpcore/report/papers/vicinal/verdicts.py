"""The effect that decides each of the paper's claims. docs/papers.md states the rules."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from gpcore.report.document import amount, in_full
from gpcore.report.papers.claims import Claim, least_effect, paper
from gpcore.report.papers.vicinal.duels import (
    BEST_ON_TEST,
    LOWEST_RISK,
    Duel,
    best_on_test,
    is_replicated,
    published,
    published_gain,
    with_sigma2,
)
from gpcore.report.papers.vicinal.experiments import spearman, trees_of
from gpcore.report.papers.vicinal.replications import Replications
from gpcore.report.papers.vicinal.tables import Splits
from gpcore.report.results import Results
from gpcore.report.statistics import (
    ALPHA,
    Difference,
    hodges_lehmann,
    holm,
    sign_flip,
    stratified_mean,
)


def gain_claims(
    methods: Sequence[str], splits: Splits, replications: Replications | None
) -> list[Claim]:
    """Each problem counts once: by its replications if it has any, and else by its splits."""
    tests = {name: splits.tests[name] for name in splits.printed}
    printed = np.array([published_gain(name) for name in tests])
    counted = list(tests.values())
    if replications:
        counted = [trial.gain for trial in replications.usual]
        tests |= zip(replications.problems, counted, strict=True)
    typical = hodges_lehmann([test.estimate for test in tests.values()])
    wins, count = count_wins(counted), len(counted)
    return [
        Claim("lower", methods, typical, hodges_lehmann(printed).estimate, place=str(len(tests))),
        Claim("most", methods, wins, bar=count // 2 + 0.5, cell=in_full, place=str(count)),
        Claim("all", methods, wins, bar=count - 0.5, cell=in_full, place=str(count)),
    ]


def count_wins(gains: Sequence[Difference]) -> Difference:
    """How many of the gains are above zero, with bounds on how many truly are.

    The lower bound is Benjamini and Heller's partial conjunction: at least u are real if, with the
    u - 1 best left out, Fisher's combination of the rest is still significant. The upper bound
    leaves out each loss that is significant by Holm's correction.
    """
    estimates, _, _, p = np.transpose(gains)
    estimates = estimates.round(12)
    one_sided = np.sort(np.where(estimates > 0, p / 2, 1 - p / 2)[~np.isnan(p)])
    rests = (one_sided[best:] for best in range(len(one_sided)))
    combined = np.array([special.chdtrc(2 * len(rest), -2 * np.log(rest).sum()) for rest in rests])
    fewest = np.cumprod(combined < ALPHA / 2).sum()
    lost = sum((holm(p) < ALPHA) & (estimates < 0))
    return Difference(sum(estimates > 0), fewest, len(gains) - lost)


def steadiness_claim(methods: Sequence[str], splits: Splits) -> Claim:
    """At the paper's σ². It is a ratio, so that large errors do not outweigh the rest."""
    duels = [
        splits.swept[LOWEST_RISK][name].at(published(name)["sigma2"]) for name in splits.printed
    ]
    spreads = np.array(
        [[runs.groupby("split")["test_error"].std().mean() for runs in duel[:2]] for duel in duels]
    ).reshape(-1, 2)
    logs = np.log(spreads[(spreads > 1e-12).all(axis=1)])
    ratio = Difference(*np.exp(hodges_lehmann(logs[:, 0] - logs[:, 1])[:3]))
    return Claim("steadier", methods, ratio, bar=1, cell=amount, place=str(len(logs)))


def picking_savings(results: Results, methods: Sequence[str]) -> dict[str, Difference]:
    """The error that a pick by test error saves, on those rows and on fresh ones."""
    runs = _replicated(results, methods).dropna(subset="fresh_error")
    if runs.empty:
        return {}
    columns = ["test_error", "fresh_error"]
    lowest, picked = (
        own.groupby(["dataset", "split"])[columns].mean()
        for own in (runs, best_on_test(runs, results.fronts))
    )
    problems = [saved for _, saved in (lowest - picked).groupby("dataset")]
    return {column: stratified_mean([own[column] for own in problems]) for column in columns}


def picking_claim(results: Results, methods: Sequence[str], saved: Difference) -> Claim:
    names = {
        results.study["datasets"][name].get("replicates") for name in results.datasets_of(*methods)
    }
    printed = pd.Series(
        [
            published(name, LOWEST_RISK)[side] - published(name, BEST_ON_TEST)[side]
            for name in sorted(filter(None, names))
            for side in ("erm", "vrm")
        ]
    )
    return Claim("picking", methods, saved, printed.mean(), place=str(len(printed) // 2))


def figure_claims(results: Results, methods: Sequence[str]) -> list[Claim]:
    """Those of Figures 3, 4 and 6. `methods` are the stages of training on one problem."""
    runs, middle = _replicated(results, methods), paper("vicinal")["sigma2"]
    fewest, most = runs["n_train"].min(), runs["n_train"].max()
    if not {0, middle} <= set(runs.loc[runs["n_train"] == fewest, "sigma2"]):
        return []
    trees = trees_of(runs[runs["n_train"] == fewest], results.fronts)
    erm, vrm = (
        pd.Series({n: spearman(own) for n, own in trees[trees["sigma2"] == w].groupby("split")})
        for w in (0, middle)
    )
    claims = [Claim("correlation", methods, sign_flip((vrm - erm).dropna()))]
    trained = runs[runs["method"] == methods[-1]]

    def gains(size: int, over: float) -> pd.Series:
        own = trained[trained["n_train"] == size]
        return Duel(own[own["sigma2"] == over], own).at(middle).saved()

    if most > fewest:
        fall = (gains(fewest, 0) - gains(most, 0)).dropna()
        place = f"{fewest:,.0f} rows less that with {most:,.0f}"
        claims.append(Claim("converge", methods, sign_flip(fall), place=place))
    widths = sorted(trained["sigma2"].unique())
    if middle in widths[2:-1]:  # the paper's, since the least of many errors would win by luck
        ends = widths[1], widths[-1]
        dip = least_effect(sign_flip(gains(fewest, width)) for width in (0, *ends))
        claims.append(Claim("dip", methods, dip, place=" and ".join(f"{end:g}" for end in ends)))
    return claims


def _replicated(results: Results, methods: Sequence[str]) -> pd.DataFrame:
    runs = with_sigma2(results, methods)
    names = [name for name in runs["dataset"].unique() if is_replicated(results, name)]
    return runs[runs["dataset"].isin(names)]
