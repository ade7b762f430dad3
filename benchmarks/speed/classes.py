"""What ten times the classes cost VRM, which has a search for each."""

from benchmarks.growth import BASE, FACTOR, table
from benchmarks.speed import Findings, Setup, Target
from benchmarks.speed.fits import fit, warm_up

NAME = "VicinalGPClassifier"
EVALUATIONS = 2000  # a fifth of the default, at which the release takes minutes


def measure(setup: Setup) -> Findings:
    shape = BASE | ({"rows": 90} if setup.trial else {})
    options = {"sigma2": 0.1, "max_evaluations": 100 if setup.trial else EVALUATIONS}
    warm_up(setup, NAME, table(60, 6, 3, 2), **options)
    counts, seconds = (shape["classes"], FACTOR * shape["classes"]), []
    for count in counts:
        rows = table(**shape | {"classes": count})
        fits = (
            side(fit, NAME, rows, random_state=0, **options) for side in (setup.now, setup.release)
        )
        seconds.append([own.seconds for own in fits])
    (few, few_before), (many, many_before) = seconds
    lines = [
        [*(f"{count} classes" for count in counts), "Ratio"],
        [f"{few:.1f} s", f"{many:.1f} s", f"{many / few:.1f}"],
    ]
    name = "VRM with ten times the classes, x the time"
    return Findings(
        lines, [Target(name, many / few, at_most=12, at_release=many_before / few_before)]
    )
