"""A model as Python source that needs only the standard library.

It reads cells with a copy of the very functions that `gpcore predict` uses.
"""

import ast
import inspect
from collections.abc import Iterable
from functools import cache

from gpcore.engine.primitives import LARGEST
from gpcore.model import grammar, values
from gpcore.model.encoding import Column, Feature
from gpcore.model.export.program import TargetLanguage, compile_scores, variable
from gpcore.model.export.spellings import asked, rules_of
from gpcore.model.formula import Model

_HEAD = '''\
"""A gpcore classifier. Each row is a dict by column name; other keys are ignored."""

from __future__ import annotations

{imports}

CLASSES = {classes!r}{boundary}


def predict(rows):
    """The label of each row."""
    return [CLASSES[{choice}] for scores in map(_scores, rows)]


def predict_proba(rows):
    """For each row, a list with the probability of each of CLASSES."""
    return [_softmax(_scores(row)) for row in rows]
'''

_SOFTMAX = """\
def _softmax(scores):
    highest = max(scores)
    weights = [math.exp(score - highest) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
"""

_SATURATE = f"""\
def _saturate(value):
    return max(min(value, {LARGEST!r}), {-LARGEST!r})
"""


def _read(feature: Feature, column: Column) -> str:
    cell = variable(feature.column, column)
    if feature.kind in ("value", "hour"):
        hour = f"math.floor(({cell} - math.floor({cell})) * DAY + 0.5) / 3600"
        value = hour if feature.kind == "hour" else cell
        return f"({float(feature.fill)!r} if {cell} is None else {value})"
    if feature.kind == "code":
        return f"CODES_{feature.column}.get({cell}, {float(len(column.categories))})"
    if feature.kind == "missing":
        return f"float({cell} is None)"
    return f"float({cell} == {feature.category!r})"


_PYTHON = TargetLanguage(
    {
        "where": "({1} if {0} else {2})",
        "and": "({0} and {1})",
        "or": "({0} or {1})",
        "not": "(not {0})",
        "saturate": "_saturate({0})",
        "minimum": "min({0}, {1})",
        "maximum": "max({0}, {1})",
        **{name: f"math.{name}({{0}})" for name in ("sqrt", "exp", "log", "sin", "cos")},
    },
    repr,
    _read,
    line_break="\n        ",
)


def write(model: Model) -> str:
    program, scores = compile_scores(model, _PYTHON)
    body, tables = [], []
    for position, column in program.columns.items():
        name, key = variable(position, column), repr(column.name)
        if column.header != column.name:
            key = f"{column.header!r} if {column.header!r} in row else {key}"
        body.append(f"{name} = read_{column.kind}(row[{key}], {name.upper()}_RULES)")
        if (rules := rules_of(column)).keys is not None:
            used = asked(column, program.features, position)
            rules = rules._replace(keys={k: own for k, own in rules.keys.items() if own in used})
        tables.append(f"{name.upper()}_RULES = {_spelled(rules)}\n")
    for position in program.coded:
        codes = {text: float(i) for i, text in enumerate(program.columns[position].categories)}
        tables.append(f"CODES_{position} = {codes!r}\n")
    body += [
        f"{step.name} = " + (f"(\n        {step.text}\n    )" if "\n" in step.text else step.text)
        for step in program.steps
    ]
    body.append(f"return [{', '.join(scores)}]")
    choice, boundary = "scores.index(max(scores))", ""
    if model.boundary:
        choice = "scores[1] > BOUNDARY"
        boundary = f"\nBOUNDARY = {model.boundary!r}  # log-odds of the cut-off, {model.threshold}"
    imports, readers = _copy(["math", *(f"read_{c.kind}" for c in program.columns.values())])
    parts = [
        _HEAD.format(
            imports=imports, classes=list(model.classes), choice=choice, boundary=boundary
        ),
        "def _scores(row):\n" + "".join(f"    {line}\n" for line in body),
        _SOFTMAX,
        *[_SATURATE] * program.saturates,
        *[f"# What follows reads the cells, as `gpcore predict` does.\n{readers}"] * bool(readers),
        "".join(tables),
    ]
    return "\n\n".join(filter(None, parts))


def _spelled(rules: values.Rules) -> str:
    """The call that makes these rules, without the defaults."""
    given = zip(rules._fields, rules, values.Rules(""), strict=True)
    return f"Rules({', '.join(f'{key}={rule!r}' for key, rule, usual in given if rule != usual)})"


def _copy(names: Iterable[str]) -> tuple[str, str]:
    """The imports and the other source that define these names, with all that they need."""
    needed, imports, source = set(names), set(), ""
    for statement, text in reversed(_statements()):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            if "gpcore" not in text and needed & {alias.name for alias in statement.names}:
                imports.add(text)
            continue
        targets = [n for target in getattr(statement, "targets", ()) for n in ast.walk(target)]
        if needed & {getattr(n, "id", getattr(n, "name", "")) for n in (statement, *targets)}:
            needed |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
            source = (f"{text}\n" if targets else f"\n\n{text}\n\n\n") + source
    while "\n\n\n\n" in source:
        source = source.replace("\n\n\n\n", "\n\n\n")
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    return "\n".join(ordered), source and source.strip() + "\n"


@cache
def _statements() -> list[tuple[ast.stmt, str]]:
    """Each statement of the two modules, with its text. It needs only earlier ones."""
    found = []
    for source in map(inspect.getsource, (grammar, values)):
        lines = source.splitlines()
        for statement in ast.parse(source).body:
            first = statement.lineno - len(getattr(statement, "decorator_list", ()))
            text = "\n".join(lines[first - 1 : statement.end_lineno])
            found.append((statement, text))
    return found
