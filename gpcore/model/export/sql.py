"""A model as one query, for SQLite, DuckDB or PostgreSQL; by default for both of the first two.

The query reads the cells that it needs, then computes the formula in stages. A dialect keeps these
working values out of the result. SQLite and DuckDB share no way to do so, and there each stage puts
its working columns first, so that they win over any column of the table with the same name.
"""

import math
from typing import NamedTuple

from gpcore.model.encoding import Column, Encoding
from gpcore.model.export.dialects import (
    DIALECTS,
    LINE,
    PORTABLE,
    Dialect,
    case,
    identifier,
    number,
    refuse,
)
from gpcore.model.export.graph import Graph, GraphNode, Operand
from gpcore.model.export.program import Assignment, TargetLanguage, compile_graph, reachable
from gpcore.model.export.sql_cells import SqlCells
from gpcore.model.export.sql_reasons import write_reasons
from gpcore.model.formula import Label, Model

MAX_COLUMNS = 1950  # SQLite allows 2,000, and the table may have some that the model never saw
MAX_POSTGRES_COLUMNS = 1664  # in one select list
MAX_STAGES = 150  # DuckDB's planner recurses on them
MAX_HEIGHT = 960  # SQLite allows 1,000 over all stages, and the rest of the query needs some
_SHORT = 30  # characters; a shorter value is written again rather than named
_CHECK = "Drops no row, but stops at a cell that cannot be read for certain."


class _Query(NamedTuple):
    dialect: Dialect
    table: str
    cells: SqlCells
    stages: list[list[Assignment]]
    outputs: dict[str, str]  # the result's new columns

    @property
    def selected(self) -> str:
        return ",\n  ".join(f"{text} AS {name}" for name, text in self.outputs.items())


def write(
    model: Model, table: str = "data", dialect: str | None = None, reasons: int | None = None
) -> str:
    if dialect is not None and dialect not in DIALECTS:
        raise ValueError(f"Unknown SQL dialect {dialect!r}. Choose from {', '.join(DIALECTS)}.")
    target = DIALECTS[dialect] if dialect else PORTABLE
    graph = _FlushingGraph(model.encoding) if dialect == "postgres" else Graph(model.encoding)
    results, prediction, probability = _results(model, graph, target)
    outputs = {"prediction": prediction, "probability": probability}
    ranks: list[Assignment] = []
    if reasons is not None:
        shares, ranks, named = write_reasons(model, reasons, graph, target)
        results, outputs = results | shares, outputs | named
    features = [node.feature for node in reachable(graph, list(results.values())) if node.feature]
    cells = SqlCells(model.encoding, features, target)
    if dialect != "postgres":
        _check_names(model.encoding.columns, cells.columns)
    stages = _fitting_stages(graph, results, ranks, cells, target)
    query = _Query(target, table, cells, stages, outputs)
    if dialect == "postgres":
        return _lateral(query)
    if dialect == "sqlite" and len(model.classes) == 2 and reasons is None:
        return _scalar(query, model)
    return _flat(query)


class _FlushingGraph(Graph):
    """Marks the products and quotients that can underflow on ordinary cells: those of three or
    more powers or exponentials, each of which may be as small as 1e-150."""

    def __init__(self, encoding: Encoding) -> None:
        super().__init__(encoding)
        self._exponentials: dict[GraphNode, int] = {}

    def arithmetic(self, operation: str, left: Operand, right: Operand) -> GraphNode:
        node = super().arithmetic(operation, left, right)
        if node.operation in ("mul", "truediv") and self._count(node) > 2:
            return self.node(f"small_{node.operation}", node.operands, node.range, node.may_fail)
        return node

    def _count(self, node: GraphNode) -> int:
        if node not in self._exponentials:
            for new in list(self.nodes.values())[len(self._exponentials) :]:
                counts = [self._exponentials[operand] for operand in new.operands]
                count = sum(counts) if new.operation.endswith(("mul", "div")) else max([0, *counts])
                self._exponentials[new] = {"exp": 1, "log": 0}.get(new.operation, count)
        return self._exponentials[node]


def _results(model: Model, graph: Graph, dialect: Dialect) -> tuple[dict[str, GraphNode], str, str]:
    """The values to compute, and the prediction and the probability that are made of them."""
    results = {f"_{name}": score for name, score in graph.scores(model).items()}
    labels = _labels(model.classes, dialect)
    is_strict = dialect.name == "postgres"  # whose exp fails rather than give infinity or zero
    if len(results) == 1:
        prediction = f"CASE WHEN {_says_yes(model)} THEN {labels[1]} ELSE {labels[0]} END"
        score = "greatest(least(_score, 700), -700)" if is_strict else "_score"
        return results, prediction, f"1 / (1 + exp(-{score}))"
    choices = [f"WHEN {name} THEN {label}" for name, label in zip(results, labels, strict=True)]
    scores = contenders = list(results.values())
    while len(contenders) > 1:  # in pairs, as each round costs a stage
        pairs = zip(contenders[::2], [*contenders[1::2], contenders[-1]], strict=False)
        contenders = [a if a is b else graph.maximum(a, b) for a, b in pairs]
    gaps = [score - contenders[0] for score in scores]
    weights = [graph.exp(graph.maximum(gap, -700.0) if is_strict else gap) for gap in gaps]
    results |= {"_highest": contenders[0], "_total": sum(weights, graph.lift(0.0))}
    return results, f"CASE _highest {' '.join(choices)} END", "1 / _total"


def _says_yes(model: Model) -> str:
    return f"_score > {number(model.boundary) if model.boundary else 0}"


def _labels(classes: tuple[Label, ...], dialect: Dialect) -> list[str]:
    if any(isinstance(label, str) for label in classes):
        return [dialect.string(str(label)) for label in classes]
    return [
        dialect.double.format(number(label)) if isinstance(label, float) else str(label).upper()
        for label in classes
    ]


def _fitting_stages(
    graph: Graph,
    results: dict[str, GraphNode],
    after: list[Assignment],
    cells: SqlCells,
    dialect: Dialect,
) -> list[list[Assignment]]:
    """The cells, the formula and the steps `after` it, within the limits.

    Naming more values makes it shallower, and fewer narrower.
    """
    constants = {name for name, node in results.items() if node.is_constant}
    for repeats in (_SHORT, 0, 1000):
        language = TargetLanguage(dialect.calls, number, cells.read, LINE, " ", "_", repeats)
        steps = [
            step._replace(text=dialect.double.format(step.text)) if step.name in constants else step
            for step in compile_graph(graph, results, language).steps
        ] + after
        stages, columns = _stages(cells.steps) + _stages(steps), len(steps) + len(cells.steps)
        if len(stages) > MAX_STAGES:
            excess = f"it is {len(stages)} stages deep, and the limit is {MAX_STAGES}"
        elif sum(max(step.height for step in stage) for stage in stages) > MAX_HEIGHT:
            excess = "it is too deep for SQLite, which nests at most 1,000 operations"
        elif dialect.name == "postgres" and columns > MAX_POSTGRES_COLUMNS:
            excess = f"its working columns pass PostgreSQL's limit of {MAX_POSTGRES_COLUMNS:,}"
        elif columns + len(graph.encoding.columns) > MAX_COLUMNS:
            excess = "with its working columns it passes SQLite's limit of 2,000 columns"
        else:
            return stages
        if not repeats and "columns" not in excess:
            break
    refuse(excess)


def _stages(steps: list[Assignment]) -> list[list[Assignment]]:
    """The select list of each stage: every step as early as the steps that it needs allow."""
    stage_of: dict[str, int] = {}
    for step in steps:
        stage_of[step.name] = max((stage_of[name] + 1 for name in step.needs), default=0)
    stages: list[list[Assignment]] = [[] for _ in range(max(stage_of.values(), default=-1) + 1)]
    for step in steps:
        stages[stage_of[step.name]].append(step)
    return stages


def _check_names(columns: tuple[Column, ...], used: list[Column]) -> None:
    spellings: dict[bytes, list[str]] = {}
    for column in columns:
        spellings.setdefault(column.header.encode().lower(), []).append(column.header)
    for column in used:
        first, *others = spellings[column.header.encode().lower()]
        if others:
            refuse(f"SQL cannot tell the columns {first!r} and {others[0]!r} apart. Rename one")


def _table(query: _Query) -> str:
    return ".".join(map(identifier, query.table.split("."))) + " AS r"


def _with(query: _Query, carries_table: bool) -> tuple[str, str]:
    """The stages as a WITH clause, and the name of the last."""
    prefix = "step_" if query.table.lower().startswith("stage") else "stage"
    sources = [_table(query)] * carries_table
    # Only SQLite checks row by row: in DuckDB, that would lose the order of the rows.
    checks = query.cells.checks(None if query.dialect.name else _table(query))
    carried, parts = ["r.*"] * carries_table, []
    for index, stage in enumerate(query.stages):
        selected = ",\n    ".join([*(f"{step.text} AS {step.name}" for step in stage), *carried])
        rest = f"\n  FROM {', '.join(sources)}" if sources else ""
        if checks:
            rest += f"\n  -- {_CHECK}\n  WHERE " + "\n    AND ".join(checks)
        parts.append(
            f"{prefix}{index} AS (\n  SELECT\n    {selected}{rest}{query.dialect.fence}\n)"
        )
        sources, carried, checks = [f"{prefix}{index}"], ["*"], []
        if query.cells.guards and not index:
            checks = [f"{case(*query.cells.guards)} IS NULL"]
    return "WITH " + ",\n".join(parts), sources[0]


def _flat(query: _Query) -> str:
    """Each stage passes the table's columns on."""
    stages, last = _with(query, carries_table=True)
    rest = "*"
    if query.dialect.name == "duckdb":
        rest += f" EXCLUDE ({', '.join(step.name for stage in query.stages for step in stage)})"
    return f"{stages}\nSELECT\n  {query.selected},\n  {rest}\nFROM {last}"


def _lateral(query: _Query) -> str:
    """The stages are computed beside each row of the table."""
    stages, last = _with(query, carries_table=False)
    inner = f"{stages}\nSELECT\n  {query.selected}\nFROM {last}"
    return f"SELECT scored.*, r.* FROM {_table(query)}, LATERAL (\n{inner}\n) AS scored"


def _scalar(query: _Query, model: Model) -> str:
    """SQLite's subquery for a row gives only one value, so the label follows from the probability.
    That is above the threshold for any score above the boundary, as the model's own is."""
    stages, last = _with(query, carries_table=False)
    no, yes = _labels(model.classes, query.dialect)
    threshold, above = number(model.threshold), number(math.nextafter(model.threshold, 1))
    probability = f"max({query.outputs['probability']}, iif({_says_yes(model)}, {above}, 0.0))"
    return (
        f"SELECT iif(probability > {threshold}, {yes}, {no}) AS prediction, * FROM (SELECT (\n"
        f"{stages}\nSELECT {probability} FROM {last}\n"
        f") AS probability, * FROM {_table(query)}{query.dialect.fence})"
    )
