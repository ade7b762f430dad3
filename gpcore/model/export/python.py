"""A model as Python source that needs only the standard library."""

from gpcore.engine.primitives import LARGEST
from gpcore.model.encoding import Column, Feature
from gpcore.model.export.program import TargetLanguage, compile_scores, variable
from gpcore.model.export.python_cells import Readers
from gpcore.model.formula import Model

_HEAD = '''\
"""A gpcore classifier. Each row is a dict by column name; other keys are ignored."""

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
    if feature.kind == "value":
        return f"({float(feature.fill)!r} if {cell} is None else {cell})"
    if feature.kind == "code":
        return f"CODES_{feature.column}.get({cell}, {float(len(column.categories))})"
    if feature.kind == "missing":
        return f"float({cell} is None)"
    return f"float({cell} == {feature.category!r})"


_PYTHON = TargetLanguage(
    {
        "where": "({1} if {0} else {2})",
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
    readers = Readers()
    body = [
        f"{variable(position, column)} = {readers.cell(position, column)}"
        for position, column in program.columns.items()
    ]
    body += [
        f"{step.name} = " + (f"(\n        {step.text}\n    )" if "\n" in step.text else step.text)
        for step in program.steps
    ]
    body.append(f"return [{', '.join(scores)}]")
    imports = "\n".join(sorted(readers.imports, key=lambda line: (line[0] == "f", line)))
    choice, boundary = "scores.index(max(scores))", ""
    if model.boundary:
        choice = "scores[1] > BOUNDARY"
        boundary = f"\nBOUNDARY = {model.boundary!r}  # log-odds of the cut-off, {model.threshold}"
    parts = [
        _HEAD.format(
            imports=imports, classes=list(model.classes), choice=choice, boundary=boundary
        ),
        "def _scores(row):\n" + "".join(f"    {line}\n" for line in body),
        _SOFTMAX,
        *[_SATURATE] * program.saturates,
        *readers.source,
    ]
    for position in program.coded:
        codes = {text: float(i) for i, text in enumerate(program.columns[position].categories)}
        parts.append(f"CODES_{position} = {codes!r}\n")
    return "\n\n".join(parts)
