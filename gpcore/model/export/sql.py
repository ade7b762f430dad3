"""A model as one query that runs unchanged in SQLite and DuckDB.

The query numbers the table's rows, reads the cells that it needs, computes the formula in stages,
and joins the result to the rows again. The user's names are thus only read in one place, and can
never clash with a working column.
"""

import math
import re
from fractions import Fraction
from typing import NoReturn

from gpcore.engine.primitives import LARGEST
from gpcore.model.encoding import Column, Feature
from gpcore.model.export.graph import Graph, Node
from gpcore.model.export.program import Language, Program, Step, compile_graph, variable
from gpcore.model.formula import Label, Model

MAX_COLUMNS = 2000  # SQLite's limit
MAX_STAGES = 150  # DuckDB's planner recurses on them
MAX_HEIGHT = 950  # SQLite allows 1,000 over all stages, and the rest of the query needs some


def write(model: Model, table: str = "data") -> str:
    graph = Graph(model.encoding)
    results, outputs = _results(model, graph)
    program = compile_graph(graph, results, _SQL)
    _check_names(model, program)
    prefix, taken = "gpcore_", [table, *(column.name for column in model.encoding.columns)]
    while any(prefix in name.lower() for name in taken):
        prefix += "_"
    rows, row, last = f"{prefix}rows", f"{prefix}row", f"{prefix}cells"
    source = ".".join(map(_identifier, table.split(".")))
    cells = {
        name: text
        for position, column in program.columns.items()
        for name, text in _cells(position, column).items()
    }
    queries = [
        f"{rows} AS MATERIALIZED (SELECT row_number() OVER () AS {row}, * FROM {source})",
        _query(last, [row, *(f"{text} AS {name}" for name, text in cells.items())], f"{rows} AS r"),
    ]
    for number, items in enumerate(_stages(program.steps, [row, *cells], set(results)), 1):
        queries.append(_query(f"{prefix}stage{number}", items, last))
        last = f"{prefix}stage{number}"
    selected = ",\n  ".join([*outputs, "r.*"])
    return (
        "WITH " + ",\n".join(queries) + f"\nSELECT\n  {selected}\n"
        f"FROM {last} AS s JOIN {rows} AS r ON r.{row} = s.{row}\nORDER BY r.{row}"
    )


def _results(model: Model, graph: Graph) -> tuple[dict[str, Node], list[str]]:
    """The values to compute, and the columns that the query makes of them."""
    results = graph.scores(model)
    labels = _labels(model.classes)
    if len(results) == 1:
        prediction = f"CASE WHEN s.score > 0 THEN {labels[1]} ELSE {labels[0]} END"
        probability = "1e0 / (1e0 + exp(CASE WHEN s.score > -700 THEN -s.score ELSE 700e0 END))"
        return results, [f"{prediction} AS prediction", f"{probability} AS probability"]
    choices = [f"WHEN s.{name} THEN {label}" for name, label in zip(results, labels, strict=True)]
    scores = contenders = list(results.values())
    while len(contenders) > 1:  # in pairs, as each round costs a stage
        pairs = zip(contenders[::2], [*contenders[1::2], contenders[-1]], strict=False)
        contenders = [a if a is b else graph.maximum(a, b) for a, b in pairs]
    highest = contenders[0]
    total = sum((graph.exp(score - highest) for score in scores), graph.lift(0.0))
    results |= {"highest": highest, "total": total}
    prediction = f"CASE s.highest {' '.join(choices)} END"
    return results, [f"{prediction} AS prediction", "1e0 / s.total AS probability"]


def _query(name: str, items: list[str], source: str) -> str:
    # Unless it is materialised, SQLite pastes a column's expression into each of its uses.
    selected = ",\n    ".join(items)
    return f"{name} AS MATERIALIZED (\n  SELECT {selected}\n  FROM {source}\n)"


def _stages(steps: list[Step], given: list[str], results: set[str]) -> list[list[str]]:
    """The select list of each stage: every step as early as the steps that it needs allow."""
    stage_of: dict[str, int] = {}
    last_use: dict[str, float] = dict.fromkeys([*given, *results], math.inf)
    for step in steps:
        stage = stage_of[step.name] = max((stage_of[n] + 1 for n in step.needs), default=0)
        last_use |= {name: max(last_use.get(name, 0), stage) for name in step.needs}
    groups: list[list[Step]] = [[] for _ in range(max(stage_of.values()) + 1)]
    for step in steps:
        groups[stage_of[step.name]].append(step)
    if len(groups) > MAX_STAGES:
        _refuse(f"it is {len(groups)} stages deep, and the limit is {MAX_STAGES}")
    if sum(max(step.height for step in group) for group in groups) > MAX_HEIGHT:
        _refuse("it is too deep for SQLite, which nests at most 1,000 operations")
    stages, carried = [], given
    for stage, new in enumerate(groups):
        kept = ["*"]
        if len(carried) + len(new) > MAX_COLUMNS:
            kept = carried = [name for name in carried if last_use[name] > stage]
        carried = [*carried, *(step.name for step in new)]
        if max(len(carried), len(given)) > MAX_COLUMNS:
            _refuse(f"it needs over {MAX_COLUMNS:,} working columns, which is SQLite's limit")
        stages.append([*kept, *(f"{step.text} AS {step.name}" for step in new)])
    return stages


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model cannot be written as SQL: {reason}.")


def _check_names(model: Model, program: Program) -> None:
    spellings: dict[bytes, list[str]] = {}
    for column in model.encoding.columns:
        spellings.setdefault(column.name.encode().lower(), []).append(column.name)
    for column in program.columns.values():
        first, *others = spellings[column.name.encode().lower()]
        if others:
            _refuse(f"SQL cannot tell the columns {first!r} and {others[0]!r} apart. Rename one")


def _identifier(name: str) -> str:
    if not name:
        _refuse("a table or column has an empty name")
    return _string(name, '"')


def _string(text: str, quote: str = "'") -> str:
    if "\0" in text:
        _refuse(f"{text!r} holds a NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def _number(value: float) -> str:
    """Always with an exponent, or DuckDB reads a DECIMAL. SQLite can misread a decimal that lies
    almost halfway between two floats, so such a one gets more digits."""
    text = repr(value).removesuffix(".0")
    if abs(Fraction(text) - Fraction(value)) > 0.4 * math.ulp(math.nextafter(value, 0)):
        text = f"{value:.18g}"
    return text if "e" in text else f"{text}e0"


def _labels(classes: tuple[Label, ...]) -> list[str]:
    if any(isinstance(label, str) for label in classes):
        return [_string(str(label)) for label in classes]
    return [_number(x) if isinstance(x, float) else str(x).upper() for x in classes]


def _cells(position: int, column: Column) -> dict[str, str]:
    """The working columns that hold a cell, with NULL where it is missing."""
    # Qualified, since SQLite reads an unknown "name" as a string rather than failing.
    name, cell = variable(position, column), f"r.{_identifier(column.name)}"
    text = f"CAST({cell} AS TEXT)"
    if column.kind == "category":
        return {name: f"NULLIF({text}, '')"}
    if column.kind == "number":
        # SQLite would cast '', 'NA' and 'true' to zero.
        return {
            name: f"CASE WHEN {text} GLOB '*[0-9]*' THEN CAST({cell} AS DOUBLE)\n      "
            f"ELSE CASE lower({text}) WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 END END"
        }
    # The two share no date arithmetic, so dates are read as months since March of year 0, and days.
    year, month, day = (f"CAST(substr({text}, {at}) AS DOUBLE)" for at in ("1, 4", "6, 2", "9, 2"))
    is_date = f"{text} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'"
    return {
        name: f"CASE WHEN {is_date}\n      THEN 12 * {year} + {month} - 3 END",
        f"{name}day": f"CASE WHEN {is_date}\n      THEN {day} END",
    }


def _spellings(category: str, known: set[str]) -> list[str]:
    """The texts that a database gives for a category that it stores as a number or a boolean."""
    others = {"True": ["true", "1"], "False": ["false", "0"]}.get(category, [])
    if re.fullmatch("-?[1-9][0-9]*|0", category):
        others = [f"{category}.0"]
    return [_string(text) for text in (category, *(o for o in others if o not in known))]


def _read(feature: Feature, column: Column) -> str:
    cell, known = variable(feature.column, column), set(column.categories)
    if feature.kind == "missing":
        return f"CASE WHEN {cell} IS NULL THEN 1e0 ELSE 0e0 END"
    if feature.kind == "value":
        if column.kind == "date":
            cell = (
                f"floor((367 * {cell} + 7) / 12) - 2 * floor({cell} / 12) + floor({cell} / 48)"
                f" - floor({cell} / 1200) + floor({cell} / 4800) + {cell}day - 719469"
            )
        return f"COALESCE({cell}, {_number(float(feature.fill))})"
    if feature.kind == "indicator":
        texts = ", ".join(_spellings(feature.category or "", known))
        return f"CASE WHEN {cell} IN ({texts}) THEN 1e0 ELSE 0e0 END"
    choices = [
        f"WHEN {text} THEN {code}e0"
        for code, category in enumerate(column.categories)
        for text in _spellings(category, known)
    ]
    return f"CASE {cell} {' '.join(choices)} ELSE {len(known)}e0 END"


_TOP = _number(LARGEST)
_SQL = Language(
    {
        "where": "CASE WHEN {0} THEN {1} ELSE {2} END",
        "saturate": f"CASE WHEN abs({{0}}) < {_TOP} THEN {{0}} ELSE sign({{0}}) * {_TOP} END",
        # SQLite has min(a, b) and DuckDB has least(a, b).
        "minimum": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
        "maximum": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
        **{name: f"{name}({{0}})" for name in ("abs", "sqrt", "exp", "sin", "cos")},
    },
    _number,
    _read,
    line_break="\n      ",
)
