"""How often the 95% intervals of `refit` hold the true weights, when the true terms are given.

    python -m benchmarks.refit [TABLES]

Fails if any kind of table is outside 93% to 97%, over all its weights.
"""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd

from gpcore import GPClassifier

TERMS = ["a", "a*b", "max(b, 0)", "rare"]
WEIGHTS = np.array([0.6, 0.3, -0.5, 1.5])
KINDS: dict[str, dict[str, Any]] = {
    "800 rows": {},
    "150 rows, sometimes separable": {"rows": 150},
    "Few positives, balanced": {"rows": 2000, "intercept": -3.7, "class_weight": "balanced"},
    "Survey weights": {"is_survey": True},
    "Four rows a person": {"repeats": 4},
    "Three classes": {"n_classes": 3},
}


def draw(
    seed: int,
    rows: int = 800,
    intercept: float = -1.0,
    is_survey: bool = False,
    repeats: int = 1,
    n_classes: int = 2,
) -> tuple[pd.DataFrame, np.ndarray, dict[str, Any]]:
    """X, y and the other arguments of `refit`. Class k has k times the weights."""
    random, people = np.random.default_rng(seed), np.arange(rows) // repeats
    a, b = (random.normal(size=(2, rows))[:, people] * 2 + random.normal(size=(2, rows))) / 5**0.5
    rare = 1.0 * (random.random(rows) < 0.04)
    rare[0] = 1
    score = np.column_stack([a, a * b, b.clip(0), rare]) @ WEIGHTS + intercept
    noise = random.gumbel(size=(rows, n_classes))[people]
    X = pd.DataFrame({"a": a, "b": b, "rare": rare})
    y = (score[:, None] * np.arange(n_classes) + noise).argmax(axis=1)
    if not is_survey:
        return X, y, {"groups": people} if repeats > 1 else {}
    chances = np.where(y == 1, 1.0, 0.5) * np.where(a > 0, 1.0, 0.6)
    kept = random.random(rows) < chances
    return X[kept], y[kept], {"sample_weight": 1 / chances[kept]}


def main() -> None:
    tables, shares = int(sys.argv[1]) if sys.argv[1:] else 500, []
    warnings.simplefilter("ignore")
    for name, kind in KINDS.items():
        kind = dict(kind)
        model = GPClassifier(
            terms=TERMS, max_terms=4, class_weight=kind.pop("class_weight", None), random_state=0
        ).fit(*draw(0, **kind)[:2])
        held, separable = [], 0
        for seed in range(1, tables + 1):
            X, y, more = draw(seed, **kind)
            fitted = model.refit(X, y, **more)
            terms = fitted.terms_.query("term != '1'").dropna()
            truth = terms["term"].map(dict(zip(TERMS, WEIGHTS, strict=True))) * terms.get(
                "class", 1
            )
            held.append(truth.between(terms["low"], terms["high"]).groupby(terms["term"]).mean())
            separable += any(
                s.intervals and s.intervals.is_penalised for s in fitted.model_.scorers
            )
        by_term = pd.DataFrame(held).mean()
        shares.append(by_term.mean())
        print(
            f"{name}: {shares[-1]:.1%}; by term, {by_term.min():.1%} to {by_term.max():.1%}; "
            f"{separable / tables:.0%} separable",
            flush=True,
        )
    if not all(0.93 <= share <= 0.97 for share in shares):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
