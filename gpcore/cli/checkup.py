"""What `gpcore check` found, as the terminal, the page and the JSON file give it."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.cli import scoring
from gpcore.cli.new_rows import ABSENT, NewRows
from gpcore.cli.terminal import aligned, tell
from gpcore.evaluation.drift import ColumnCounts, Finding, class_findings
from gpcore.evaluation.rescaling import Rescaling, shared_level
from gpcore.evaluation.scores import RARE
from gpcore.model.formula import Label, Model
from gpcore.tables.cells import count, listing

FEW_ROWS = 100  # fewer show only a gross change
COLUMN_HEADINGS = "Column", "", "Values in training", "Now", "Missing in training", "Now"


class CheckedColumn(NamedTuple):
    name: str
    is_read: bool  # by the formula
    counts: ColumnCounts | None  # None if it could not be checked
    findings: list[Finding]
    rescaling: Rescaling | None = None  # if it has moved

    @property
    def has_moved(self) -> bool:
        return bool(self.changes)

    @property
    def status(self) -> str:
        if self.counts is None:
            return "not checked"
        return "moved" if self.has_moved else "moves on" if self.counts.moves_on else "steady"

    @property
    def changes(self) -> list[str]:
        found = [
            f"Column {self.name!r}: {percent(own.share)} of its "
            f"{'cells' if own.what == 'missing' else 'values'} are {own.what}, where "
            f"training suggests {percent(own.share_before)}."
            for own, has_moved in self.findings
            if has_moved
        ]
        if (counts := self.counts) and counts.sums and self.rescaling:
            which = f" other than {counts.left_out}" * counts.sums.has_left_out
            found.append(
                f"Column {self.name!r}: its values{which} are "
                f"{'over' if self.rescaling.is_bound else 'about'} "
                f"{float(f'{self.rescaling.factor:.2g}'):g} times as large as in training."
            )
        return found

    @property
    def cells(self) -> tuple[str, ...]:
        """Under `COLUMN_HEADINGS`."""
        if (counts := self.counts) is None:
            return self.name, self.status, "", "", "", ""
        column, usual = counts.column, counts.usual
        if column.kind == "category":
            before, unknown = f"{len(column.categories):,} known", counts.bins[-1]
            now = f"{percent(unknown / counts.bins.sum())} unknown" if unknown else "all known"
        else:
            before, now = (
                " to ".join(column.show(end) for end in ends if end is not None)
                for ends in (
                    (column.low, column.high),
                    (counts.low, counts.high) if counts.bins.any() else (),
                )
            )
        gaps = usual.missing / max(usual.rows, 1), counts.missing / counts.rows
        return self.name, self.status, before, now if counts.bins.any() else "", *map(percent, gaps)


class CheckedShare(NamedTuple):
    what: str  # predicted, labelled or missed
    label: Label
    finding: Finding
    moves_on: bool = False  # it has moved, but would not have without the later dates

    @property
    def title(self) -> str:
        if self.what == "missed":
            return f"Rows labelled {self.label!r} that the model gets wrong"
        return f"Rows {self.what} {self.label!r}"

    @property
    def cells(self) -> tuple[str, ...]:
        own, has_moved = self.finding
        return (
            self.title,
            "moved" if has_moved else "moves on" if self.moves_on else "steady",
            percent(own.share_before),
            percent(own.share),
        )


class Checkup(NamedTuple):
    model_file: Path
    data: Path
    model: Model
    rows: NewRows
    columns: list[CheckedColumn]  # those that the formula reads come first
    shares: list[CheckedShare]

    @property
    def alarms(self) -> list[str]:
        """What has moved, and matters to the model."""
        found = [text for column in self.columns if column.is_read for text in column.changes]
        moved = (share.cells for share in self.shares if share.finding.has_moved)
        return found + [
            f"{title}: {now}, against {was} in training." for title, _, was, now in moved
        ]

    @property
    def asides(self) -> list[str]:
        """What has moved in the columns that the formula does not read."""
        return [text for column in self.columns if not column.is_read for text in column.changes]

    @property
    def verdict(self) -> str:
        if self.alarms:
            return "Something has moved enough to matter"
        if any(column.is_read and not column.counts for column in self.columns):
            return "The columns could not be compared with training"
        return "Nothing that matters to the model has moved"

    @property
    def cautions(self) -> list[str]:
        """What the check could not see, and rows that are odd though they are few."""
        found, rows = [], self.rows
        if self.model.training is None:
            found.append(
                "The model file does not record its training labels and predictions, so their "
                "shares and its errors are not compared. Fit or refit it again for that."
            )
        if rows.predicted.sum() < FEW_ROWS:
            found.append(f"Only a gross change can show in {count(rows.size, 'row')}.")
        dates = [c.name for c in self.columns if c.is_read and c.counts and c.counts.moves_on]
        if dates and any(own.moves_on for own in self.shares):
            found.append(
                f"The formula reads {listing(dates)}, so later dates have moved its predictions. "
                "Without that, they differ too little for an alarm. If the formula should not "
                "follow the calendar, fit again with --drop."
            )
        for name, why in rows.unchecked.items():
            if why != ABSENT:
                found.append(f"Column {name!r} is not checked: {why.rstrip('.')}.")
        return found + [
            doubt.message for doubt in rows.doubts if doubt.alarming and not self.alarms
        ]


def percent(share: float) -> str:
    """A small share keeps two digits."""
    return (
        f"{share:.1%}" if not 0 < share < 0.01 else f"{max(float(f'{100 * share:.2g}'), 1e-4):g}%"
    )


def examine(model: Model, rows: NewRows, model_file: Path, data: Path) -> Checkup:
    """Only the columns that the formula reads can set the status, so only they share its risk."""
    used = model.pruned().encoding
    read: dict[str, set[str | None]] = {column.name: set() for column in used.columns}
    for feature in used.features:
        read[used.columns[feature.column].name].add(feature.category)
    others = {c.name: set[str | None]() for c in model.encoding.columns if c.name not in read}
    comparisons = 2 * len(read) + 3
    columns = [
        *_checked_columns(read, True, rows, comparisons),
        *_checked_columns(others, False, rows, 2 * len(rows.columns)),
    ]
    return Checkup(
        model_file, data, model, rows, columns, _checked_shares(model, rows, comparisons)
    )


def _checked_columns(
    named: dict[str, set[str | None]], is_read: bool, rows: NewRows, comparisons: int
) -> Iterator[CheckedColumn]:
    """`named` has the categories that the formula reads, for each of the columns."""
    rescalings = {name: own.rescaling for name, own in rows.columns.items() if name in named}
    level = shared_level(rescalings.values())
    for name, categories in named.items():
        counts, rescaling = rows.columns.get(name), rescalings.get(name)
        findings = counts.findings(comparisons, categories) if counts else []
        moved = rescaling if rescaling and rescaling.has_moved(level) else None
        yield CheckedColumn(name, is_read, counts, findings, moved)


def _checked_shares(model: Model, rows: NewRows, comparisons: int) -> list[CheckedShare]:
    """Predictions that follow the calendar are what the formula says, and no change in the rows."""
    shown = range(len(model.classes))
    if len(shown) == 2 and model.training:  # one share says both
        alarm = int(model.training.labelled[0] >= RARE * sum(model.training.labelled))
        shown = range(alarm, alarm + 1)
    then, shares = class_findings(model, rows.backdated, None, comparisons), []
    for what, findings in class_findings(
        model, rows.predicted, rows.confusion, comparisons
    ).items():
        for label, own in findings.items():
            moves_on = what == "predicted" and own.has_moved and not then[what][label].has_moved
            finding = own._replace(has_moved=own.has_moved and not moves_on)
            if label in shown or what == "missed":
                shares.append(CheckedShare(what, model.classes[label], finding, moves_on))
    return shares


def print_checkup(checkup: Checkup) -> None:
    alarms, rows = checkup.alarms, count(checkup.rows.size, "row")
    print(f"{checkup.verdict}, in {rows} of {checkup.data}{':' if alarms else '.'}")
    print("".join(f"  {text}\n" for text in alarms), end="")
    if checkup.asides:
        print("\nMoved, in columns that the formula does not read:")
        print("\n".join(f"  {text}" for text in checkup.asides))
    if scored := checkup.rows.scored:
        print("\nScores on these rows:")
        scoring.print_estimates(scored, checkup.model.classes)
    if checkup.shares:
        print("\nPredictions and labels:" if scored else "\nPredictions:")
        print(aligned([("", "", "In training", "Now"), *(own.cells for own in checkup.shares)]))
    for is_read, title in (True, "Columns that the formula reads"), (False, "Other columns"):
        if cells := [column.cells for column in checkup.columns if column.is_read == is_read]:
            print(f"\n{title}:\n{aligned([('', *COLUMN_HEADINGS[1:]), *cells])}")
    sys.stdout.flush()
    for caution in checkup.cautions:
        tell(caution, "Warning")


def as_json(checkup: Checkup) -> str:
    def record(finding: Finding) -> dict[str, Any]:
        own = finding.comparison
        return {
            "what": own.what,
            "training": own.share_before,
            "now": own.share,
            "moved": finding.has_moved,
        }

    rows, classes = checkup.rows, checkup.model.classes
    document = {
        "moved": bool(checkup.alarms),
        "findings": checkup.alarms,
        "warnings": checkup.cautions,
        "rows": rows.size,
        "classes": classes,
        "predicted": (rows.predicted / rows.predicted.sum()).tolist(),
        "columns": {
            own.name: {
                "read": own.is_read,
                "status": own.status,
                "shares": [*map(record, own.findings)],
            }
            for own in checkup.columns
        },
        "shares": [{"class": own.label, **record(own.finding)} for own in checkup.shares],
        "scores": rows.scored and scoring.as_record(rows.scored, classes),
    }
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
