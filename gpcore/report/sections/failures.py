"""The section that counts the runs that raised an error."""

from gpcore.report.document import Section, TableCell, Tabular, clipped, in_full, one_line
from gpcore.report.prose import worded
from gpcore.report.results import Results

_LONGEST_ERROR = 300  # characters


def failures_section(results: Results) -> Section | None:
    if results.failed.empty:
        return None
    keys = ["variant", "dataset"]
    attempts = results.attempts.groupby(keys).size()
    rows: list[list[TableCell]] = [
        [
            results.label(variant),
            results.title(dataset),
            in_full(len(errors)),
            in_full(attempts[variant, dataset]),
            clipped(one_line(errors.mode().iloc[0]), _LONGEST_ERROR),
        ]
        for (variant, dataset), errors in results.failed.groupby(keys)["failure"]
    ]
    header = ["Method", "Data set", "Failed", "Runs", "Commonest error"]
    return worded("sections/failures.j2", results, counts=Tabular("failures", header, rows))
