"""The paper's protocol, random splits of small tables, with its Tables 3 to 6 beside ours."""

import math

from gpcore.report.document import (
    Picture,
    TableCell,
    Tabular,
    bold_best,
    in_full,
    p_value,
    rate,
    signed,
)
from gpcore.report.papers.vicinal.duels import (
    BEST_ON_TEST,
    LOWEST_RISK,
    Duels,
    published,
    published_gain,
)
from gpcore.report.papers.vicinal.replications import gain_picture
from gpcore.report.results import Results
from gpcore.report.statistics import Difference, hodges_lehmann

_ERROR_TABLE = {LOWEST_RISK: 3, BEST_ON_TEST: 4}
_TEST_TABLE = {LOWEST_RISK: 5, BEST_ON_TEST: 6}


class Splits:
    """`sound` has the duels at the chosen σ², and `as_published` those at the best on test."""

    def __init__(self, results: Results, duels: Duels) -> None:
        self._results = results
        picked = {name: duel.picked_on_test(results.fronts) for name, duel in duels.items()}
        self.swept = {LOWEST_RISK: duels, BEST_ON_TEST: picked}
        self.sound = {name: duel.chosen() for name, duel in duels.items()}
        self.as_published = {
            rule: {name: duel.tuned_on_test() for name, duel in own.items()}
            for rule, own in self.swept.items()
        }
        self.tests = {name: duel.test() for name, duel in self.sound.items()}
        self.is_tuned = any(duel.vrm["sigma2"].nunique() > 1 for duel in duels.values())
        self.gain, self.flattered = (
            hodges_lehmann([duel.gain for duel in own.values()])
            for own in (self.sound, self.as_published[LOWEST_RISK])
        )
        self.printed = [name for name in duels if not math.isnan(published_gain(name))]

    @property
    def detectable(self) -> list[str]:
        """The data sets where a gain as large as the paper's would stand clear of zero."""
        tests = self.tests.items()
        return [name for name, test in tests if published_gain(name) > test.high - test.estimate]

    def table(self) -> Tabular:
        rows: list[list[TableCell]] = []
        for name, duel in self.as_published[LOWEST_RISK].items():
            theirs = published(name)["erm"], published(name)["vrm"]
            row: list[TableCell] = [self._results.title(name), *map(rate, theirs + duel.errors)]
            row += [p_value(duel.signed_ranks().p), *map(signed, self.tests[name][:3])]
            rows.append(row)
        header = ["Data set", "ERM, paper", "VRM, paper", "ERM, ours", "VRM, ours", "Wilcoxon's p"]
        return Tabular("vicinal_splits", [*header, "Sound gain", "95% from", "95% to"], rows)

    def paper_tables(self) -> dict[int, Tabular]:
        tables = {number: self._error_table(rule) for rule, number in _ERROR_TABLE.items()}
        return tables | {number: self._wilcoxon_table(rule) for rule, number in _TEST_TABLE.items()}

    def _error_table(self, rule: str) -> Tabular:
        rows: list[list[TableCell]] = []
        for name, duel in self.as_published[rule].items():
            theirs, swept = published(name, rule), self.swept[rule][name]
            rows.append(
                [
                    self._results.title(name),
                    *bold_best(map(rate, (theirs["erm"], theirs["vrm"]))),
                    *bold_best(map(rate, duel.errors)),
                    rate(swept.at(theirs["sigma2"]).errors[1]),
                    rate(swept.chosen().errors[1] if self.is_tuned else math.nan),
                ]
            )
        header = ["Data set", "ERM, paper", "VRM, paper", "ERM, ours", "VRM, ours"]
        header += ["VRM at the paper's σ²", "VRM, σ² cross-validated"]
        return Tabular(f"vicinal_table_{_ERROR_TABLE[rule]}", header, rows, printed=False)

    def _wilcoxon_table(self, rule: str) -> Tabular:
        rows: list[list[TableCell]] = []
        for name, duel in self.as_published[rule].items():
            theirs, test = published(name, rule), duel.signed_ranks()
            rows.append(
                [
                    self._results.title(name),
                    *(in_full(theirs[key]) for key in ("sigma2", "plus", "minus")),
                    theirs["p"],
                    *map(in_full, (duel.vrm["sigma2"].iloc[0], test.positive, test.negative)),
                    p_value(test.p),
                ]
            )
        columns = [f"{key}, {who}" for who in ("paper", "ours") for key in ("σ²", "W+", "W−", "p")]
        header = ["Data set", *columns]
        return Tabular(f"vicinal_table_{_TEST_TABLE[rule]}", header, rows, printed=False)

    def picture(self) -> Picture:
        series = {"ours": list(self.tests.values())}
        if self.printed:
            series["the paper"] = [Difference(published_gain(name)) for name in self.tests]
        return gain_picture("vicinal_gain", [*map(self._results.title, self.tests)], series)
