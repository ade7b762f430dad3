"""The part of a query that names the reasons for each prediction, as `model.reasons` does."""

from typing import NamedTuple

from gpcore.model.contrast import contrast_row
from gpcore.model.export.dialects import Dialect, number, refuse
from gpcore.model.export.graph import Graph, GraphNode
from gpcore.model.export.program import Assignment
from gpcore.model.formula import Model
from gpcore.model.reasons import clause_reasons, negligible, reason_names, shares

MAX_RANKED = 100  # columns; each is compared with every other
_A_LINE = 3  # comparisons


class Reasons(NamedTuple):
    shares: dict[str, GraphNode]  # what each column did for the predicted class
    ranks: list[Assignment]  # each share's place from 1, or NULL if it is no reason
    outputs: dict[str, str]


def write_reasons(model: Model, count: int, graph: Graph, dialect: Dialect) -> Reasons:
    names = reason_names(count)
    if model.lists:
        return _by_clause(model, names, graph, dialect)
    if len(model.scorers) > 1:
        refuse(
            f"it has {len(model.classes)} classes, and a query gives reasons only for two. "
            "Use `gpcore predict --reasons`"
        )
    (scorer,) = model.scorers
    own, mirrored = (
        shares(scorer, model.encoding, contrast_row(model, other), graph.value) for other in (0, 1)
    )
    if len(own) > MAX_RANKED:
        refuse(f"it reads {len(own)} columns, and reasons can be ranked among {MAX_RANKED}")
    positive = graph.scores(model)["score"] > model.boundary
    support = {f"_share{c}": graph.where(positive, own[c], -mirrored[c]) for c in own}

    ranks = []
    for column in own:
        ahead = [
            f"CAST(_share{other} {'>=' if other < column else '>'} _share{column} AS INT)"
            for other in own
            if other != column
        ]
        lines = [" + ".join(ahead[i : i + _A_LINE]) for i in range(0, len(ahead), _A_LINE)]
        place = "\n      + ".join(["1", *lines])
        text = f"CASE WHEN _share{column} > {number(negligible(scorer))} THEN {place} END"
        ranks.append(Assignment(f"_rank{column}", text, frozenset(support), len(own) + 3))

    headers = {column: dialect.string(model.encoding.columns[column].header) for column in own}
    choices = "".join(f"\n    WHEN _rank{column} THEN {name}" for column, name in headers.items())
    outputs = {
        name: f"CASE {place}{choices} END" if place <= len(own) else "CAST(NULL AS TEXT)"
        for place, name in enumerate(names, 1)
    }
    return Reasons(support, ranks, outputs)


def _by_clause(model: Model, names: list[str], graph: Graph, dialect: Dialect) -> Reasons:
    """The reason in each place is the one at which so many of them have held."""
    flags, whens = {}, ""
    for place, (text, condition) in enumerate(clause_reasons(model)):
        flags[f"_holds{place}"] = graph.cases([condition], [1.0, 0.0])
        whens += f"\n    WHEN {' + '.join(flags)} THEN {dialect.string(text)}"
    return Reasons(flags, [], {name: f"CASE {i}{whens} END" for i, name in enumerate(names, 1)})
