"""Primitives that are defined as expressions, such as "softplus(a) = log(1 + exp(a))".

A search may breed with one as a single node, but a model holds it written out, so model files and
exports know only `PRIMITIVES`. Every size that a user sees is that of the written-out tree.

    names, definitions = read_primitives(["add", "softplus(a) = log(1 + exp(a))"])
    names                                         # ("add", "softplus")
    definitions["softplus"].arity                 # 1
    definitions["softplus"].applied(Variable(7))  # log(add(1.0, exp(x7)))
    parse("softplus(age)", resolve, definitions)

Kernels get the same through `search.language.Language` and `engine.variation.write_out`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gpcore.engine.primitives import MAX_DEFINITIONS, MAX_OPERANDS, PRIMITIVES
from gpcore.expression.notation import Reference
from gpcore.expression.parser import Definition, parse
from gpcore.expression.tree import Call, Constant, Node, Variable, in_primitives

# Built-in primitives that are made of others. A user's definition of the same name comes first.
COMPOSITES = [
    "aq(a, b) = a / sqrt(1 + b^2)",  # the analytic quotient, a division with no pole
]
MAX_BODY_NODES = 500

_FORM = re.compile(r"\s*([^\W\d]\w*)\s*\(([^()]*)\)\s*=(?!=)(.*)", re.S)
_EXAMPLE = '"softplus(a) = log(1 + exp(a))"'


class PrimitiveSet(NamedTuple):
    names: tuple[str, ...]  # all that were asked for, in their order
    definitions: dict[str, Definition]  # of those that are not in `PRIMITIVES`


def read_primitives(entries: Iterable[object]) -> PrimitiveSet:
    """Read the parameter `primitives`. Raises ValueError, which names the entry and its fault."""
    known: dict[str, Definition] = {}
    for row in COMPOSITES:
        known.update([_read_definition(row, known)])
    choices = f"Choose from {', '.join([*PRIMITIVES, *known])}, or define one, as in {_EXAMPLE}."
    names: list[str] = []
    for entry in entries:
        if not isinstance(entry, str) or not ("=" in entry or entry in (*PRIMITIVES, *known)):
            raise ValueError(f"Unknown primitive {entry!r}. {choices}")
        name = entry
        if "=" in entry:
            try:
                name, definition = _read_definition(entry, known)
                if name in names and definition != known[name]:
                    raise ValueError(f"{name} is among the primitives already.")
            except ValueError as error:
                raise ValueError(f"Cannot define the primitive {entry!r}: {error}") from None
            known[name] = definition
        names.append(name)
    if not names:
        raise ValueError(f"primitives is empty. {choices}")
    definitions = {name: known[name] for name in names if name in known}
    if len(definitions) > MAX_DEFINITIONS:
        raise ValueError(
            f"primitives has {len(definitions)} definitions, and the limit is {MAX_DEFINITIONS}."
        )
    return PrimitiveSet(tuple(names), definitions)


def _read_definition(text: str, earlier: Mapping[str, Definition]) -> tuple[str, Definition]:
    if not (form := _FORM.fullmatch(text)):
        raise ValueError(f"it must be a name, its operands and an expression, as in {_EXAMPLE}.")
    name, operands = form[1], [operand.strip() for operand in form[2].split(",")]
    if name in PRIMITIVES:
        raise ValueError(f"{name} is built in. Choose another name.")
    if not all(map(str.isidentifier, operands)) or len(set(operands)) < len(operands):
        raise ValueError("it needs one or more operands, each with a name of its own.")
    if len(operands) > MAX_OPERANDS:
        raise ValueError(f"it has {len(operands)} operands, and the limit is {MAX_OPERANDS}.")

    def resolve(reference: Reference) -> int:
        if (operand := reference.column) not in operands:
            raise ValueError(f"{operand!r} is not among its operands, {', '.join(operands)}.")
        if reference.kind != "value":
            raise ValueError("operands are numbers, and can be compared only with < <= > >=.")
        return operands.index(operand)

    body = in_primitives(parse(form[3], resolve, earlier))
    used = body.features
    if unused := [operand for index, operand in enumerate(operands) if index not in used]:
        raise ValueError(f"it does not use its operand {unused[0]}.")
    if body.size > MAX_BODY_NODES:
        raise ValueError(f"it has {body.size:,} nodes, and the limit is {MAX_BODY_NODES}.")
    return name, Definition(len(operands), body)


def written_out(tree: Node, definitions: Mapping[str, Definition]) -> Node:
    """The tree with each defined primitive replaced by its body."""

    def call(name: str, *operands: Node) -> Node:
        definition = definitions.get(name)
        return definition.applied(*operands) if definition else Call(name, *operands)

    return tree.fold(Variable, Constant, call) if definitions else tree
