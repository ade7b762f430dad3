"""The paper's Tables 2 to 6 beside ours, and their sound counterparts."""

import math

from gpcore.report.document import (
    TableCell,
    Tabular,
    bold_best,
    in_full,
    p_value,
    rate,
    signed,
)
from gpcore.report.papers.claims import paper
from gpcore.report.papers.vicinal.duels import (
    BEST_ON_TEST,
    LOWEST_RISK,
    WITHIN_ONE_ERROR,
    Protocols,
    published,
    published_gain,
)
from gpcore.report.results import Results, score_of
from gpcore.report.statistics import holm

_ERROR_TABLE = {LOWEST_RISK: 3, BEST_ON_TEST: 4}
_TEST_TABLE = {LOWEST_RISK: 5, BEST_ON_TEST: 6}


def shape_table(results: Results, protocols: Protocols) -> Tabular:
    rows: list[list[TableCell]] = []
    for name in protocols.datasets:
        theirs = paper("vicinal")["datasets"].get(name, {}).get("shape", [math.nan] * 2)
        ours = results.study["datasets"][name]
        numbers = theirs[0], ours["rows"], theirs[1], ours["attributes"]
        rows.append([results.title(name), *map(in_full, numbers)])
    header = ["Data set", "Rows, paper", "Rows, ours", "Attributes, paper", "Attributes, ours"]
    return Tabular("vicinal_table_2", header, rows, True)


def error_table(results: Results, protocols: Protocols, rule: str) -> Tabular:
    rows: list[list[TableCell]] = []
    for name, duel in protocols.as_published[rule].items():
        theirs = published(name, rule)
        rows.append(
            [
                results.title(name),
                *bold_best(map(rate, (theirs["erm"], theirs["vrm"]))),
                *bold_best(map(rate, duel.errors())),
                rate(protocols.swept[rule][name].at(theirs["sigma2"]).errors()[1]),
                rate(protocols.sound[rule][name].errors()[1]),
            ]
        )
    header = ["Data set", "ERM, paper", "VRM, paper", "ERM, ours", "VRM, ours"]
    header += ["VRM at the paper's σ²", "VRM, σ² cross-validated"]
    return Tabular(f"vicinal_table_{_ERROR_TABLE[rule]}", header, rows)


def wilcoxon_table(results: Results, protocols: Protocols, rule: str) -> Tabular:
    rows: list[list[TableCell]] = []
    for name, duel in protocols.as_published[rule].items():
        theirs, test = published(name, rule), duel.signed_ranks()
        rows.append(
            [
                results.title(name),
                *(in_full(theirs[key]) for key in ("sigma2", "plus", "minus")),
                theirs["p"],
                *map(in_full, (duel.vrm["sigma2"].iloc[0], test.positive, test.negative)),
                p_value(test.p),
            ]
        )
    columns = [f"{key}, {who}" for who in ("paper", "ours") for key in ("σ²", "W+", "W−", "p")]
    return Tabular(f"vicinal_table_{_TEST_TABLE[rule]}", ["Data set", *columns], rows)


def sound_table(results: Results, protocols: Protocols, rule: str) -> Tabular:
    duels, printed = protocols.sound[rule], rule == LOWEST_RISK
    tests = [duel.corrected_t() for duel in duels.values()]
    rows: list[list[TableCell]] = [
        [
            results.title(name),
            in_full(duel.vrm.groupby("split")["sigma2"].first().mode().max()),
            *bold_best(map(rate, duel.errors())),
            *map(signed, test[:3]),
            *[signed(published_gain(name))] * printed,
            *map(p_value, (duel.signed_ranks().p, test.p, corrected)),
        ]
        for (name, duel), test, corrected in zip(
            duels.items(), tests, holm([test.p for test in tests]), strict=True
        )
    ]
    header = ["Data set", "Commonest σ²", "ERM", "VRM", "ERM − VRM", "95% from", "95% to"]
    header += [*["In the paper"] * printed, "Wilcoxon's p", "Corrected t's p", "Holm's p"]
    return Tabular(f"vicinal_sound_{rule}", header, rows)


def fresh_table(results: Results, protocols: Protocols) -> Tabular:
    rules = (LOWEST_RISK, WITHIN_ONE_ERROR, BEST_ON_TEST)
    rows: list[list[TableCell]] = [
        [
            results.title(name),
            side.upper(),
            *(
                rate(score_of(getattr(protocols.sound[rule][name], side), column))
                for rule in rules
                for column in ("test_error", "fresh_error")
            ),
        ]
        for name, duel in protocols.sound[LOWEST_RISK].items()
        if duel.erm["fresh_error"].notna().any()
        for side in duel._fields
    ]
    picks = ("Lowest risk", "Within one standard error", "Best on test")
    columns = [f"{pick}: {rows}" for pick in picks for rows in ("test", "fresh")]
    return Tabular("vicinal_fresh", ["Data set", "Method", *columns], rows)
