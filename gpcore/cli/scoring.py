"""Held-out scores as text and as JSON, for `fit` and `check` alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gpcore.cli.terminal import aligned
from gpcore.evaluation.scores import Estimate, HeldOut, Scores
from gpcore.model.formula import Label

_STYLES = {  # heading and format
    "precision": ("precision", ".1%"),
    "recall": ("recall", ".1%"),
    "average_precision": ("average precision", ".3f"),
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "auc": ("AUC", ".3f"),
    "calibration_slope": ("calibration slope", ".2f"),
    "log_loss": ("log loss", ".3f"),
    "brier": ("Brier score", ".3f"),
    "calibration_error": ("calibration error", ".3f"),
    "cost": ("cost", ".3f"),
}
OF_A_CLASS = "precision", "recall", "average_precision"
_COMPARED = "accuracy", "auc", "log_loss", "brier", "calibration_error"
_COMPARED_IF_RARE = *OF_A_CLASS, "auc", "log_loss", "calibration_error"


class Headline(NamedTuple):
    """A score that has an interval, as text."""

    key: str
    name: str
    value: str
    interval: str
    baseline: str  # empty if it has none


def _text(key: str, value: float | None) -> str:
    return "n/a" if value is None else format(value, _STYLES[key][1])


def _headline(key: str, own: Estimate, subject: str = "") -> Headline:
    heading = _STYLES[key][0]
    name = heading[0].upper() + heading[1:] + subject * (key in OF_A_CLASS)
    interval = f"{_text(key, own.low)} to {_text(key, own.high)}"
    baseline = "" if own.baseline is None else _text(key, own.baseline)
    return Headline(key, name, _text(key, own.value), interval, baseline)


def headlines(held_out: HeldOut, classes: Sequence[Label]) -> list[Headline]:
    subject = f" for {classes[held_out.subject]!r}"
    return [_headline(key, own, subject) for key, own in held_out.estimates.items()]


def by_class(held_out: HeldOut, classes: Sequence[Label]) -> list[tuple[str, ...]]:
    """Of more than two classes, a heading and then each one's share, precision and so on."""
    if len(classes) == 2:
        return []
    rows = [("class", "share", *(_STYLES[key][0] for key in OF_A_CLASS))]
    for position, label in enumerate(classes):
        found = {key: own.value for key, own in held_out.of_class(position).items()}
        cells = (_text(key, found.get(key)) for key in OF_A_CLASS)
        rows.append((str(label), f"{held_out.shares[position]:.1%}", *cells))
    return rows


def shown(scores: Scores, is_rare: bool) -> dict[str, str]:
    """The scores by which models are compared, as text under their headings."""
    keys = *(_COMPARED_IF_RARE if is_rare else _COMPARED), *["cost"] * (scores.cost is not None)
    return {_STYLES[key][0]: _text(key, getattr(scores, key)) for key in keys}


def print_estimates(held_out: HeldOut, classes: Sequence[Label]) -> None:
    lines = [own[1:] for own in headlines(held_out, classes)]
    print(aligned([("", "Formula", "95% interval", "Baseline, without any column"), *lines]))
    if rows := by_class(held_out, classes):
        print(f"\nBy class:\n{aligned(rows)}")


def as_record(held_out: HeldOut, classes: Sequence[Label]) -> dict[str, Any]:
    is_two = len(classes) == 2
    found = (held_out.of_class(held_out.subject) if is_two else {}) | held_out.estimates
    ends = {key: [own.low, own.high] for key, own in found.items()}
    return {
        **held_out.scores._asdict(),
        "calibration_slope": (slope := found.get("calibration_slope")) and slope.value,
        **{
            f"{key}_interval": ends.get(key)
            for key in ("accuracy", "balanced_accuracy", "auc", "calibration_slope", *OF_A_CLASS)
        },
        "precision_class": classes[held_out.subject] if is_two else None,
        "calibration": [each._asdict() for each in held_out.bins()],
        "confusion": held_out.confusion().tolist(),
    }
