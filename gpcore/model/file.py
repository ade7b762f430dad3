"""The model file: versioned JSON that holds data only. docs/model-file.md describes it."""

import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES, PRIMITIVES
from gpcore.files import atomic_path
from gpcore.model.encoding_file import column_record, read_encoding
from gpcore.model.fields import Field
from gpcore.model.formula import Label, Link, Model, Rule, Scorer, Sum, Term
from gpcore.model.tree import Tree

FORMAT = "gpcore-model"
VERSION = 2
MAX_BYTES = 64 * 2**20
MAX_NODES = 1_000_000
_LARGEST_OUTPUT = 2 * LARGEST * MAX_TREE_NODES


class SavedModel(NamedTuple):
    model: Model
    estimator: str
    params: dict[str, Any]


def model_document(model: Model, estimator: str, params: dict[str, Any]) -> dict[str, Any]:
    """The content of a model file, as JSON data."""
    return {
        "format": FORMAT,
        "version": VERSION,
        "estimator": estimator,
        "params": params,
        "classes": model.classes,
        **({} if model.threshold == 0.5 else {"threshold": model.threshold}),
        "columns": [column_record(column) for column in model.encoding.columns],
        "features": [asdict(feature) for feature in model.encoding.features],
        "scorers": [_scorer_record(scorer) for scorer in model.scorers],
    }


def save_model(
    model: Model, path: str | os.PathLike[str], *, estimator: str, params: dict[str, Any]
) -> None:
    """Write atomically. A file that could not be read back is never written."""
    try:
        content = (_layout(model_document(model, estimator, params)) + "\n").encode()
        read_document(content)
    except ValueError as error:
        raise ValueError(f"Cannot save the model to {path}: {error}") from None
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    """Raises ValueError, naming the place, for anything but a whole and valid model."""
    with Path(path).open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    try:
        return read_document(content)
    except ValueError as error:
        raise ValueError(f"Cannot load {path}: {error}") from None


def _scorer_record(scorer: Scorer) -> dict[str, Any]:
    return {
        "link": scorer.link and asdict(scorer.link),
        "rules": [*map(_rule_record, scorer.rules)],
    }


def _rule_record(rule: Rule | Sum) -> dict[str, Any]:
    if isinstance(rule, Rule):
        return {"tree": _tree_record(rule.tree), "threshold": rule.threshold, "sign": rule.sign}
    terms = [{"weight": weight, "tree": _tree_record(tree)} for weight, tree in rule.terms]
    return {"intercept": rule.intercept, "terms": terms}


def _tree_record(tree: Tree) -> list[str | float]:
    """Features are "#3" rather than 3, since many JSON tools would turn the constant 3.0 into 3."""
    return [f"#{node}" if isinstance(node, int) else node for node in tree]


def _layout(value: Any, indent: str = "") -> str:
    """JSON with a line for each column, feature, rule and term."""
    inner = indent + "  "
    if isinstance(value, dict) and (not indent or "rules" in value or "terms" in value):
        lines = [f'{inner}"{key}": {_layout(item, inner)}' for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"{value!r} cannot be written as JSON.")


def read_document(content: bytes) -> SavedModel:
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES // 2**20} MB, the limit for a model file.")
    document = Field.parse(content)
    if not isinstance(document.value, dict) or document.value.get("format") != FORMAT:
        raise ValueError("it is not a gpcore model file.")
    version = document["version"].whole(1, 10**9)
    if version > VERSION:
        raise ValueError(
            f"its format is version {version}, and this gpcore reads up to version {VERSION}. "
            "Upgrade gpcore."
        )
    keys = "format", "version", "estimator", "params", "classes", "columns", "features", "scorers"
    document.only(*keys, *["threshold"] * (version > 1))
    encoding, classes = read_encoding(document, version), _classes(document["classes"])
    expected = 1 if len(classes) == 2 else len(classes)
    document["scorers"].require(
        len(document["scorers"].items()) == expected,
        f"must have {expected} for {len(classes)} classes",
    )
    scorers = tuple(_scorer(item, len(encoding.features)) for item in document["scorers"].items())
    model = Model(encoding, classes, scorers)
    if "threshold" in document.value:
        threshold = document["threshold"]
        threshold.require(len(classes) == 2, "needs two classes")
        threshold.expect(0 < threshold.number(0, 1) < 1, "above 0 and below 1")
        model = model.with_threshold(threshold.value)
    document["scorers"].require(model.n_nodes <= MAX_NODES, f"has over {MAX_NODES:,} nodes")
    return SavedModel(model, document["estimator"].text(), document["params"].settings())


def _classes(field: Field) -> tuple[Label, ...]:
    classes = tuple(item.label() for item in field.items(at_least=2))
    field.require(len(set(classes)) == len(classes), "repeats a label")
    return classes


def _scorer(field: Field, n_features: int) -> Scorer:
    field.only("link", "rules")
    rules = tuple(_rule(item, n_features) for item in field["rules"].items())
    link = field["link"]
    if link.value is None:
        return Scorer(rules)
    link.only("slope", "width")
    slope, width = link["slope"].positive(LARGEST), link["width"].positive(_LARGEST_OUTPUT)
    return Scorer(rules, Link(slope, width))


def _rule(field: Field, n_features: int) -> Rule | Sum:
    if isinstance(field.value, dict) and "terms" in field.value:
        return _sum(field, n_features)
    field.only("tree", "threshold", "sign")
    return Rule(
        _tree(field["tree"], n_features),
        field["threshold"].number(-_LARGEST_OUTPUT, _LARGEST_OUTPUT),
        field["sign"].choice(1, -1),
    )


def _sum(field: Field, n_features: int) -> Sum:
    field.only("intercept", "terms")
    terms = []
    for item in field["terms"].items(at_least=0, at_most=MAX_TREE_NODES):
        item.only("weight", "tree")
        terms.append(
            Term(item["weight"].number(-LARGEST, LARGEST), _tree(item["tree"], n_features))
        )
    total = Sum(field["intercept"].number(-LARGEST, LARGEST), tuple(terms))
    field.require(len(total.tree) <= MAX_TREE_NODES, f"has over {MAX_TREE_NODES:,} nodes")
    return total


def _tree(field: Field, n_features: int) -> Tree:
    nodes: list[str | int | float] = []
    waiting = 0  # values that no primitive has taken yet
    for item in field.items(at_most=MAX_TREE_NODES):
        if not isinstance(item.value, str):
            nodes.append(item.number(-LARGEST, LARGEST))
        elif re.fullmatch(r"#[0-9]{1,9}", item.value):
            nodes.append(int(item.value[1:]))
            item.require(int(item.value[1:]) < n_features, "is a feature that the file lacks")
        else:
            nodes.append(item.choice(*PRIMITIVES))
            waiting -= PRIMITIVES[item.value].arity
            item.require(waiting >= 0, "has too few operands")
        waiting += 1
    field.require(waiting == 1, "is not one whole tree")
    return tuple(nodes)
