"""The weights of a refitted model as a table, with what a reader must know of its intervals."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gpcore.cli.terminal import aligned
from gpcore.evaluation.stability import TermUse
from gpcore.expression.rounding import rounded, shortest
from gpcore.model.export.terms import terms_table
from gpcore.model.formula import Model

_IGNORES_SEARCH = (
    "The intervals take the terms as given, and ignore any search that chose them. On the rows "
    "that chose them, weights come out too large and intervals too sure."
)
_FOLDS = (
    "The last two columns count the folds that chose the term, with any numbers in it, and those "
    "that chose some term of the same columns."
)
_PENALISED = (
    "The terms separate some rows perfectly, so Firth's penalty keeps the weights finite. Trust "
    "the end of a wide interval that is nearer to zero."
)
_NO_INTERVAL = (
    "A weight has no interval where the rows did not set it: its term is constant, follows from "
    "the others, or is held at zero by a direction."
)
_UNITS = {  # by whether the model has clauses, and more than two classes
    (False, False): "for a rise of 1 in its term",
    (True, False): "against the rows that meet no clause",
    (False, True): "for a rise of 1 in its term, and of a class against those whose scores lack "
    "the term, or else against the first",
    (True, True): "of a class against the first, and against the rows that meet no clause",
}


class Weights(NamedTuple):
    rows: list[tuple[str, ...]]  # the first has the headings
    notes: list[str]

    def as_text(self) -> str:
        title = "Weights by maximum likelihood:"
        notes = textwrap.fill(
            " ".join(self.notes), 100, initial_indent="  ", subsequent_indent="  "
        )
        return "\n".join([title, aligned(self.rows), "", notes])


def weights_of(model: Model, uses: Sequence[TermUse | None] = (), folds: int = 0) -> Weights | None:
    """None unless the model was refitted."""
    if (intervals := model.scorers[0].intervals) is None:
        return None
    terms, is_many = terms_table(model), len(model.classes) > 2
    headings = (
        "clause" if model.lists else "term",
        "weight",
        "95% interval",
        "odds ratio",
        "95% interval",
    )
    rows = [(*["class"] * is_many, *headings, *["folds", "same columns"] * bool(uses))]
    for place, own in enumerate(terms.to_dict("records")):
        is_known, is_term = not math.isnan(own["low"]), own["term"] != "1"
        if is_many and not (is_known or own["weight"]):
            continue  # the reference
        term = own["term"].removeprefix("[").removesuffix("]") if model.lists else own["term"]
        cells = [
            *([str(own["class"])] if is_many else []),
            term if is_term else "no clause is met" if model.lists else "intercept",
            f"{own['weight']:.12g}",
            _span(own["low"], own["high"]) if is_known else "none",
            _ratio(own["odds_ratio"]) if is_term and is_known else "",
            f"{_ratio(own['odds_low'])} to {_ratio(own['odds_high'])}"
            if is_term and is_known
            else "",
        ]
        if uses:
            cells += [f"{count} of {folds}" for count in uses[place] or ()] or ["", ""]
        rows.append(tuple(cells))
    notes = {
        f"An odds ratio is {_UNITS[bool(model.lists), is_many]}.": True,
        _IGNORES_SEARCH: True,
        _FOLDS: bool(uses),
        _PENALISED: intervals.is_penalised,
        _NO_INTERVAL: not is_many and terms["low"].isna().any(),
    }
    return Weights(rows, [note for note, applies in notes.items() if applies])


def _span(low: float, high: float) -> str:
    """With the digits that the width calls for."""
    ends = (
        shortest(end, partial(math.isclose, end, abs_tol=(high - low) / 200)) for end in (low, high)
    )
    return " to ".join(f"{end:.12g}" for end in ends)


def _ratio(value: float) -> str:
    """With three digits, and near 1 with two of its distance from 1."""
    if 1000 <= value < 1e9:
        return f"{rounded(value):,.0f}"
    is_near = 0 < abs(value - 1) < 0.1
    return f"{value:.{(value > 1) + 1 - math.floor(math.log10(abs(value - 1))) if is_near else 3}g}"
