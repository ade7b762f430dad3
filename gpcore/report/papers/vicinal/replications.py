"""What independent replications say of VRM's gain: by problem, by training rows and by tuning."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import NullLocator

from gpcore.report.document import Picture, TableCell, Tabular, in_full, p_value, rate, signed
from gpcore.report.papers.vicinal.duels import Duel, Duels
from gpcore.report.plotting import GREY, Panels, look, name_rows
from gpcore.report.results import Results
from gpcore.report.statistics import Difference, sign_flip, stratified_mean

USUAL_ROWS = 100  # of the paper's generated problems. A problem is judged at its nearest size.
_FOR_POWER = (1.96 + 0.84) / 1.96  # an effect over its interval's reach, for a power of 80%
GAIN = "test error of ERM less that of VRM"


class Trial(NamedTuple):
    """One problem at one number of training rows."""

    dataset: str
    title: str
    swept: Duel
    duel: Duel  # at the chosen σ²
    gain: Difference
    capacity: float  # how many such replications its table holds; infinite for a generator

    @property
    def needed(self) -> float:
        return needed(self.gain, len(self.duel.saved()))


def needed(effect: Difference, count: int) -> float:
    """About how many replications would show an effect of this size four times in five."""
    reach = (effect.high - effect.low) / 2
    return count * (_FOR_POWER * reach / effect.estimate) ** 2 if effect.estimate else math.inf


def problem_title(results: Results, dataset: str) -> str:
    """The title of a replicated data set, less its number of rows."""
    return results.study["datasets"][dataset]["title"].rpartition(", ")[0]


def mean_gain(duels: Iterable[Duel]) -> Difference:
    return _mean([duel.saved() for duel in duels])


def _mean(samples: list[pd.Series]) -> Difference:
    return sign_flip(samples[0]) if len(samples) == 1 else stratified_mean(samples)


class Replications:
    def __init__(self, results: Results, duels: Duels) -> None:
        self.problems: dict[str, list[Trial]] = {}
        for name, swept in duels.items():
            facts, duel = results.study["datasets"][name], swept.chosen()
            each = facts["rows"] / results.config["replications"][name]["replications"]
            capacity = np.floor(facts.get("distinct_rows", math.inf) / each)
            trial = Trial(name, problem_title(results, name), swept, duel, duel.test(), capacity)
            self.problems.setdefault(facts["replicates"], []).append(trial)
        for trials in self.problems.values():
            trials.sort(key=lambda trial: trial.duel.train_rows)
        self.usual = [
            min(trials, key=lambda trial: abs(math.log(trial.duel.train_rows / USUAL_ROWS)))
            for trials in self.problems.values()
        ]
        self.gain = mean_gain(trial.duel for trial in self.usual)
        self.is_tuned = all(trial.swept.vrm["sigma2"].nunique() > 1 for trial in self.usual)
        self.knows_best = self.is_tuned and all(len(own.saved()) > 1 for own in duels.values())

    def by_source(self) -> list[tuple[int, Difference]]:
        """The number and the mean gain of the generated problems, then of the tables."""
        groups = (
            [trial.duel for trial in self.usual if math.isinf(trial.capacity) == is_generated]
            for is_generated in (True, False)
        )
        return [(len(duels), mean_gain(duels)) for duels in groups if duels]

    @cached_property
    def tuning(self) -> tuple[Difference, Difference]:
        """The mean gain at each problem's best σ², and how much of it cross-validation loses."""
        best = [trial.swept.tuned_on_others() for trial in self.usual]
        lost = [
            own.saved() - trial.duel.saved() for own, trial in zip(best, self.usual, strict=True)
        ]
        return mean_gain(best), _mean([each.dropna() for each in lost])

    @cached_property
    def curves(self) -> list[list[Trial]]:
        return [trials for trials in self.problems.values() if len(_sizes(trials)) > 1]

    def by_rows(self) -> tuple[int, dict[int, Difference]]:
        """How many problems have the same sizes as the first curve, and their mean gain at each."""
        sizes = _sizes(self.curves[0])
        alike = [trials for trials in self.curves if _sizes(trials) == sizes]
        duels = [{trial.duel.train_rows: trial.duel for trial in trials} for trials in alike]
        return len(alike), {size: mean_gain(own[size] for own in duels) for size in sizes}

    def table(self) -> Tabular:
        rows: list[list[TableCell]] = []
        for trial in (trial for trials in self.problems.values() for trial in trials):
            duel, best = trial.duel, trial.swept.tuned_on_test().vrm["sigma2"].iloc[0]
            row: list[TableCell] = [trial.title, in_full(duel.train_rows)]
            row += [in_full(len(duel.saved())), *map(rate, duel.errors)]
            row += [*map(signed, trial.gain[:3]), p_value(trial.gain.p), in_full(best)]
            rows.append(row + [signed(trial.swept.tuned_on_others().gain)] * self.knows_best)
        header = [
            "Problem",
            "Rows",
            "Replications",
            "ERM",
            "VRM",
            "Gain",
            "95% from",
            "95% to",
            "p",
        ]
        header += ["Best σ²" if self.is_tuned else "σ²", *["Its gain"] * self.knows_best]
        return Tabular("vicinal_replications", header, rows)

    def _series(self, trials: list[Trial]) -> dict[str, list[Difference]]:
        if not self.knows_best:
            return {"": [trial.gain for trial in trials]}
        return {
            "σ² cross-validated": [trial.gain for trial in trials],
            "best σ² for the problem": [trial.swept.tuned_on_others().test() for trial in trials],
        }

    def picture(self) -> Picture:
        names = [f"{trial.title}, {trial.duel.train_rows:,} rows" for trial in self.usual]
        return gain_picture("vicinal_gain", names, self._series(self.usual))

    def curve_picture(self) -> Picture | None:
        if not self.curves:
            return None
        panels = Panels([trials[0].title for trials in self.curves], sharey=True)
        for axes, trials in zip(panels.axes, self.curves, strict=True):
            sizes = np.array([trial.duel.train_rows for trial in trials])
            axes.axhline(0, color=GREY, linewidth=0.8)
            for index, (label, gains) in enumerate(self._series(trials).items()):
                (gain, low, high, _), places = np.transpose(gains), sizes * 1.08**index
                axes.vlines(places, low, high, color=look(index)["color"], linewidth=1)
                (line,) = axes.semilogx(places, gain, **look(index))
                panels.handles |= {label: line} if label else {}
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.xaxis.set_minor_locator(NullLocator())
        return panels.picture("vicinal_rows", "training rows", "gain in test error")


def _sizes(trials: list[Trial]) -> list[int]:
    return sorted({trial.duel.train_rows for trial in trials})


def gain_picture(name: str, titles: list[str], series: dict[str, list[Difference]]) -> Picture:
    """A row for each title, with each series' estimate and any interval."""
    panels = Panels([""], height=0.2 + 0.28 * len(titles))
    (axes,) = panels.axes
    axes.axvline(0, color=GREY, linewidth=0.8)
    for index, (label, gains) in enumerate(series.items()):
        gain, low, high, _ = np.transpose(gains)
        rows = np.arange(len(titles)) + 0.25 * (index - (len(series) - 1) / 2)
        axes.hlines(rows, low, high, color=look(index)["color"], linewidth=1)
        (marks,) = axes.plot(gain, rows, linestyle="", **look(index))
        panels.handles |= {label: marks} if label else {}
    name_rows(axes, titles)
    return panels.picture(name, GAIN)
