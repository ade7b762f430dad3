"""What the archives are good for: their vote, and how large they grow under each pruning rule."""

from collections.abc import Sequence

import pandas as pd

from gpcore.report.comparison import Comparison
from gpcore.report.document import TableCell, Tabular, amount, rate
from gpcore.report.papers.coevolution.cast import SCORE, Cast
from gpcore.report.results import Results, score_of
from gpcore.report.statistics import hodges_lehmann


def vote_against_best(cast: Cast) -> list[Comparison]:
    """Each run of PGPC against its own learner of lowest risk, the smallest on a tie."""
    fronts, family = cast.results.fronts, []
    for dataset in cast.datasets:
        votes = cast.runs(dataset, "pgpc").set_index("run_id")[SCORE]
        learners = fronts[fronts["run_id"].isin(votes.index)].sort_values(["risk", "size"])
        if len(learners):
            difference = hodges_lehmann(
                (votes - learners.groupby("run_id")[SCORE].first()).dropna()
            )
            family.append(Comparison(dataset, cast.methods["pgpc"], "", -1, difference))
    return family


def archive_table(results: Results, methods: Sequence[str]) -> Tabular | None:
    """Medians over the runs, with the archives' final sizes from their history."""
    datasets = results.datasets_of(*methods)
    if not datasets:
        return None
    by_run = results.history.dropna(subset="learners").sort_values("step").groupby("run_id")
    ends = by_run.agg({"learners": "last", "points": "last", "forgetting": "mean"})
    runs = pd.concat([results.of(d, name) for d in datasets for name in methods])
    rows: list[list[TableCell]] = [
        [
            results.label(name),
            results.title(dataset),
            results.cell(SCORE, score_of(own, SCORE), name, dataset),
            *(amount(score_of(own, c)) for c in ("fit_seconds", "learners", "points")),
            rate(score_of(own, "forgetting")),
        ]
        for (dataset, name), own in runs.join(ends, on="run_id").groupby(
            ["dataset", "contender"], sort=False
        )
    ]
    header = ["Method", "Data set", "Score", "Seconds", "Learners", "Points", "Forgetting"]
    return Tabular("coevolution_archives", header, rows, printed=False)
