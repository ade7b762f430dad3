"""The paper's Tables 2 to 6 beside ours, and their sound counterparts."""

import math
from collections import defaultdict
from typing import Any

from gpcore.report.claims import paper
from gpcore.report.document import (
    ABSENT,
    Cell,
    Table,
    bold_best,
    exact,
    p_value,
    rate,
    signed,
)
from gpcore.report.results import Results, score
from gpcore.report.statistics import holm
from gpcore.report.vicinal.protocols import (
    BEST_ON_TEST,
    LOWEST_RISK,
    WITHIN_ONE_ERROR,
    Protocols,
)

_PICKED = {
    LOWEST_RISK: "the model with the lowest training risk",
    BEST_ON_TEST: "the member of the front with the lowest test error",
}
_ERROR_TABLE = {LOWEST_RISK: 3, BEST_ON_TEST: 4}
_TEST_TABLE = {LOWEST_RISK: 5, BEST_ON_TEST: 6}


def published(dataset: str, rule: str) -> dict[str, Any]:
    """The paper's row, or NaNs for a data set that it did not use."""
    row = paper("vicinal")["datasets"].get(dataset, {}).get(rule, {"p": ABSENT})
    return defaultdict(lambda: math.nan, row)


def shape_table(results: Results, protocols: Protocols) -> Table:
    rows: list[list[Cell]] = []
    for name in protocols.datasets:
        theirs = paper("vicinal")["datasets"].get(name, {}).get("shape", [math.nan] * 2)
        ours = results.study["datasets"][name]
        numbers = theirs[0], ours["rows"], theirs[1], ours["attributes"]
        rows.append([results.title(name), *map(exact, numbers)])
    header = ["Data set", "Rows, paper", "Rows, ours", "Attributes, paper", "Attributes, ours"]
    return Table("vicinal_table_2", "The paper's Table 2: the data sets.", header, rows, True)


def error_table(results: Results, protocols: Protocols, rule: str) -> Table:
    rows: list[list[Cell]] = []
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
    caption = (
        f"The paper's Table {_ERROR_TABLE[rule]}: test error of {_PICKED[rule]}. “VRM, ours” takes "
        "the σ² with the lowest test error, as the paper does. The lower of each pair is bold."
    )
    return Table(f"vicinal_table_{_ERROR_TABLE[rule]}", caption, header, rows)


def wilcoxon_table(results: Results, protocols: Protocols, rule: str) -> Table:
    rows: list[list[Cell]] = []
    for name, duel in protocols.as_published[rule].items():
        theirs, test = published(name, rule), duel.signed_ranks()
        rows.append(
            [
                results.title(name),
                *(exact(theirs[key]) for key in ("sigma2", "plus", "minus")),
                theirs["p"],
                *map(exact, (duel.vrm["sigma2"].iloc[0], test.positive, test.negative)),
                p_value(test.p),
            ]
        )
    columns = [f"{key}, {who}" for who in ("paper", "ours") for key in ("σ²", "W+", "W−", "p")]
    caption = (
        f"The paper's Table {_TEST_TABLE[rule]}: Wilcoxon's test over the splits, for "
        f"{_PICKED[rule]}. W+ sums the ranks of the splits where VRM makes fewer errors, and W− "
        "those where ERM does. Ties are dropped."
    )
    return Table(f"vicinal_table_{_TEST_TABLE[rule]}", caption, ["Data set", *columns], rows)


def sound_table(results: Results, protocols: Protocols, rule: str) -> Table:
    duels = protocols.sound[rule]
    tests = [duel.corrected_t() for duel in duels.values()]
    rows: list[list[Cell]] = [
        [
            results.title(name),
            exact(duel.vrm.groupby("split")["sigma2"].first().mode().max()),
            *bold_best(map(rate, duel.errors())),
            *map(signed, test[:3]),
            *map(p_value, (duel.signed_ranks().p, test.p, corrected)),
        ]
        for (name, duel), test, corrected in zip(
            duels.items(), tests, holm([test.p for test in tests]), strict=True
        )
    ]
    header = ["Data set", "Commonest σ²", "ERM", "VRM", "ERM − VRM", "95% from", "95% to"]
    header += ["Wilcoxon's p", "Corrected t's p", "Holm's p"]
    which = {
        LOWEST_RISK: f"Tables 3 and 5: test error of {_PICKED[LOWEST_RISK]}",
        WITHIN_ONE_ERROR: "Tables 4 and 6: test error of the smallest member of the front whose "
        "training risk is within one standard error of the lowest",
    }
    caption = (
        f"The sound counterpart of the paper's {which[rule]}, with σ² cross-validated inside each "
        "training half. The interval is the corrected t-test's, and Holm's p corrects that test "
        "over the data sets."
    )
    return Table(f"vicinal_sound_{rule}", caption, header, rows)


def fresh_table(results: Results, protocols: Protocols) -> Table | None:
    rules = (LOWEST_RISK, WITHIN_ONE_ERROR, BEST_ON_TEST)
    rows: list[list[Cell]] = [
        [
            results.title(name),
            side.upper(),
            *(
                rate(score(getattr(protocols.sound[rule][name], side), column))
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
    caption = (
        "The generated problems, scored on the test half and on a large fresh sample that played "
        "no part in any choice, for each way of picking from the front. σ² is cross-validated."
    )
    return Table("vicinal_fresh", caption, ["Data set", "Method", *columns], rows) if rows else None
