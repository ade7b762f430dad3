"""What each part of GPClassifier is worth, on the vicinal-risk paper's eleven data sets.

    python -m benchmarks.ablation [SPLITS]

Every variant sees the same half splits, which no study uses. A generated problem is scored on its
fresh rows. The standard errors take the splits as independent, so they are too small.
"""

import sys
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from benchmarks.additive import SMALL_SETS, halves, load, seconds_to_fit
from gpcore import GPClassifier
from gpcore.search.additive.settings import Settings


def variant(**changes: Any) -> GPClassifier:
    class Variant(GPClassifier):
        def _settings(self) -> Settings:
            return replace(super()._settings(), **changes)

    return Variant()


VARIANTS = {
    "GPClassifier": GPClassifier(),
    "No committee: a point takes its row's label": variant(committee=False),
    "No vicinity: the points are the rows": variant(noise=0.0),
    "Neither": variant(committee=False, noise=0.0),
    "Random terms in place of bred ones": variant(breed=False),
    "No term is ever replaced or dropped": variant(revisit=False),
    "Only `add` and `mul`": GPClassifier(primitives=("add", "mul")),
    "Four times the price of a node": variant(node_price=4.0),
    "Random forest, 200 trees": RandomForestClassifier(200),
}


def measure(splits: int) -> pd.DataFrame:
    GPClassifier().fit([[0], [1]], [0, 1])
    runs = []
    for name in SMALL_SETS:
        dataset = load(name)
        for split in range(splits):
            X, X_test, y, y_test = halves(dataset, split)
            X_test, y_test = dataset.fresh or (X_test, y_test)
            for label, template in VARIANTS.items():
                model = clone(template).set_params(random_state=split)
                seconds = seconds_to_fit(model, X, y)
                error = 1 - model.score(X_test, y_test)
                loss = log_loss(y_test, model.predict_proba(X_test))
                runs.append((label, error, loss, getattr(model, "n_nodes_", None), seconds))
    return pd.DataFrame(runs, columns=["variant", "error", "loss", "nodes", "seconds"])


def main() -> None:
    runs = measure(int(sys.argv[1]) if len(sys.argv) > 1 else 6)
    baseline = runs.error[runs.variant == "GPClassifier"].to_numpy()
    print("| Variant | Error | Change ± s.e. | Log loss | Median nodes | Median seconds |")
    print("|---" * 6 + "|")
    for label, own in runs.groupby("variant", sort=False):
        change, nodes = own.error - baseline, own.nodes.dropna()
        print(
            f"| {label} | {own.error.mean():.4f} | {change.mean():+.4f} ± {change.sem():.4f} "
            f"| {own.loss.mean():.3f} | {f'{nodes.median():.0f}' if len(nodes) else ''} "
            f"| {own.seconds.median():.2f} |"
        )


if __name__ == "__main__":
    main()
