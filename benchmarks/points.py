"""The test AUC of points tables of six items, on the vicinal-risk paper's eight real tables.

    python -m benchmarks.points

Fails if the mean over the first two half splits is below 0.841. Downloads obey GPCORE_MIRROR.
"""

import sys
from itertools import islice

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.suites import SMALL_SETS, paper, seconds_to_fit
from gpcore import GPClassifier

TABLES, SPLITS, TARGET = SMALL_SETS[:8], 6, 0.841


def main() -> None:
    results = []
    for seed, X, y, X_test, y_test in islice(paper(SPLITS), len(TABLES) * SPLITS):
        model = GPClassifier(form="points", max_terms=6, random_state=seed)
        seconds = seconds_to_fit(model, X, y)
        results.append((roc_auc_score(y_test, model.decision_function(X_test)), seconds))
    aucs, times = np.reshape(np.transpose(results), (2, len(TABLES), SPLITS))
    print(f"{'':12}2 splits  {SPLITS} splits")
    for name, own in [*zip(TABLES, aucs, strict=True), ("mean", aucs.mean(axis=0))]:
        print(f"{name:12}{own[:2].mean():8.4f}  {own.mean():8.4f}")
    print(f"A fit takes {np.median(times):.2f} s.")
    if aucs[:, :2].mean() < TARGET:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
