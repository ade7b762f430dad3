"""GPClassifier's fit time beside gplearn's defaults and, on large tables, gradient boosting's.

    python -m benchmarks.additive

Times are CPU seconds on one core, after compilation. Fails if GPClassifier's median fit takes over
a fifth of gplearn's, or a large fit over twice boosting's. Downloads obey GPCORE_MIRROR.
"""

import sys
from statistics import median

from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.suites import SMALL_SETS, load, paper, seconds_to_fit
from gpcore import GPClassifier


def main() -> None:
    from gplearn.genetic import SymbolicClassifier

    GPClassifier().fit([[0], [1]], [0, 1])
    print("| Data | GPClassifier, s | Other, s | Ratio |\n|---|---|---|---|")

    def report(name: str, ours: float, theirs: float) -> float:
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.3f} |", flush=True)
        return ours / theirs

    times = []
    for name, (_, X, y, *_) in zip(SMALL_SETS, paper(1), strict=True):
        pair = GPClassifier(random_state=0), SymbolicClassifier(random_state=0)
        times.append([seconds_to_fit(each, X.to_numpy(), y.cat.codes) for each in pair])
        report(f"{name}, against gplearn", *times[-1])
    small = report("Median, against gplearn", *map(median, zip(*times, strict=True)))

    large = []
    for name in "adult", "kdd99":
        X, y, is_test, _ = load(name)
        rows = slice(None) if is_test is None else ~is_test
        kinds = GPClassifier, HistGradientBoostingClassifier
        models = (kind(class_weight="balanced", random_state=0) for kind in kinds)
        seconds = [seconds_to_fit(each, X[rows], y[rows]) for each in models]
        large.append(report(f"{name}, against boosting", *seconds))
    if small > 0.2 or max(large) > 2:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
