"""What each part of GPClassifier is worth, on small real tables, interactions or known rules.

    python -m benchmarks.ablation paper|structured|laws

Every variant sees the same splits, which no study uses. The standard errors take the splits as
independent, so they are too small. The variant without breeding is given more children until it
takes at least as long as the default.
"""

import argparse
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.metrics import log_loss

from benchmarks import suites
from benchmarks.suites import Trial, seconds_to_fit
from gpcore import GPClassifier
from gpcore.search.forms.settings import FormSettings

SUITES = {"paper": suites.paper, "structured": suites.structured, "laws": suites.laws}


def variant(**changes: Any) -> GPClassifier:
    class Variant(GPClassifier):
        def _settings(self, *knowledge: Any) -> FormSettings:
            return replace(super()._settings(*knowledge), **changes)

    return Variant()


VARIANTS = {
    "No laws": variant(laws=False),
    "A point takes its row's label, not the teacher's": variant(teacher=False),
    "No vicinity: the points are the rows": variant(noise=0.0),
    "No term is ever replaced or dropped": variant(revisit=False),
}


def measure(template: GPClassifier, trials: list[Trial]) -> pd.DataFrame:
    runs = []
    for seed, X, y, X_test, y_test in trials:
        model = clone(template).set_params(random_state=seed)
        seconds = seconds_to_fit(model, X, y)
        loss = log_loss(y_test, model.predict_proba(X_test))
        runs.append((1 - model.score(X_test, y_test), loss, model.n_nodes_, seconds))
    return pd.DataFrame(runs, columns=["error", "loss", "nodes", "seconds"])


def without_breeding(trials: list[Trial], seconds: float) -> pd.DataFrame:
    effort = 1.0
    while (runs := measure(variant(breed=False, effort=effort), trials)).seconds.sum() < seconds:
        effort *= 1.2 * seconds / runs.seconds.sum()
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    trials = list(SUITES[parser.parse_args().suite]())
    measure(GPClassifier(), trials[:1])  # compiles
    default = measure(GPClassifier(), trials)
    results = {
        "GPClassifier": default,
        "Random trees in place of bred ones": without_breeding(trials, default.seconds.sum()),
        **{label: measure(template, trials) for label, template in VARIANTS.items()},
    }
    print("| Variant | Error | Change ± s.e. | Log loss | Median nodes | Mean seconds |")
    print("|---" * 6 + "|")
    for label, runs in results.items():
        change = runs.error - default.error
        print(
            f"| {label} | {runs.error.mean():.4f} | {change.mean():+.4f} ± {change.sem():.4f} "
            f"| {runs.loss.mean():.3f} | {runs.nodes.median():.0f} | {runs.seconds.mean():.2f} |"
        )


if __name__ == "__main__":
    main()
