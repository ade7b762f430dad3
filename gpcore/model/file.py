"""The model file: versioned JSON that holds data only. docs/model-file.md describes it."""

import json
import os
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES
from gpcore.expression.tree import CONDITIONS, LOGIC, OPERATIONS, Node, Variable, from_postfix
from gpcore.files import atomic_path
from gpcore.model.encoding import Encoding
from gpcore.model.encoding_file import column_record, read_encoding
from gpcore.model.fields import Field
from gpcore.model.formula import (
    MAX_VOTES,
    Discount,
    Intervals,
    Label,
    Law,
    Link,
    Model,
    Rule,
    Scorer,
    Sum,
    Term,
    TrainingCounts,
    trees_of,
)
from gpcore.model.rules import MAX_CLAUSES, MAX_ITEMS, MAX_POINTS, Item, Points, RuleList, Verdict

FORMAT = "gpcore-model"
VERSION = 3  # each version only added keys, so a file of an earlier one is a file of this one
MAX_BYTES = 64 * 2**20
MAX_NODES = 1_000_000
_LARGEST_OUTPUT = 2 * LARGEST * MAX_TREE_NODES
_LISTS = {"rules", "terms", "clauses", "items"}
_KEYS = {Rule: ("tree", "threshold"), Law: ("quantity", "bound")}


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
        **({"training": model.training._asdict()} if model.training else {}),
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
    discounts = [{"flag": f"#{flag}", "factor": factor} for flag, factor in scorer.discounts]
    return {
        "link": scorer.link and _link_record(scorer.link),
        "rules": [*map(_rule_record, scorer.rules)],
        **({"weights": scorer.weights} if scorer.weights else {}),
        **({"discounts": discounts} if discounts else {}),
        **({"approximate": True} if scorer.is_approximate else {}),
        **({"intervals": scorer.intervals.ends} if scorer.intervals else {}),
        **({"penalised": True} if scorer.intervals and scorer.intervals.is_penalised else {}),
    }


def _link_record(link: Link) -> dict[str, Any]:
    below = {"below": _link_record(link.below)} if link.below else {}
    return {"slope": link.slope, "width": link.width, **below}


def _rule_record(rule: Rule | Sum | RuleList) -> dict[str, Any]:
    if isinstance(rule, Points):
        items = [{"points": points, "if": _tree_record(own)} for points, own in rule.items]
        first, *rows = (verdict._asdict() for verdict in rule.verdicts)
        rows = [{"from": start, **row} for start, row in zip(rule.starts, rows, strict=True)]
        return {"items": items, "totals": [first, *rows]}
    if isinstance(rule, RuleList):
        *verdicts, otherwise = (verdict._asdict() for verdict in rule.verdicts)
        pairs = zip(rule.conditions, verdicts, strict=True)
        return {"clauses": [{"if": _tree_record(c), **own} for c, own in pairs], "else": otherwise}
    if isinstance(rule, Sum):
        terms = [{"weight": weight, "tree": _tree_record(tree)} for weight, tree in rule.terms]
        return {"intercept": rule.intercept, "terms": terms}
    tree, threshold = _KEYS[type(rule)]
    return {tree: _tree_record(rule.tree), threshold: rule.threshold, "sign": rule.sign}


def _tree_record(tree: Node) -> list[str | float]:
    """Features are "#3" rather than 3, since many JSON tools would turn the constant 3.0 into 3."""
    return [f"#{symbol}" if isinstance(symbol, int) else symbol for symbol in tree.postfix]


def _layout(value: Any, indent: str = "") -> str:
    """JSON with a line for each column, feature, rule, term and clause."""
    inner = indent + "  "
    if isinstance(value, dict) and (not indent or value.keys() & _LISTS):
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
    document.only(*keys, "threshold", "training")
    encoding, classes = read_encoding(document), _classes(document["classes"])
    expected = 1 if len(classes) == 2 else len(classes)
    document["scorers"].require(
        len(document["scorers"].items()) == expected,
        f"must have {expected} for {len(classes)} classes",
    )
    scorers = tuple(_scorer(item, encoding) for item in document["scorers"].items())
    model = Model(encoding, classes, scorers)
    if lists := model.lists:
        is_whole = len(lists) == expected and len({own.conditions for own in lists}) == 1
        document["scorers"].require(is_whole, "must all have the same clauses, if one has any")
        is_table = any(isinstance(own, Points) for own in lists)
        document["scorers"].require(expected == 1 or not is_table, "has points for many classes")
    is_alike = len({scorer.intervals is None for scorer in scorers}) == 1
    document["scorers"].require(is_alike, "must all have intervals, if one has")
    if "threshold" in document.value:
        threshold = document["threshold"]
        threshold.require(len(classes) == 2, "needs two classes")
        threshold.expect(0 < threshold.number(0, 1) < 1, "above 0 and below 1")
        model = model.with_threshold(threshold.value)
    if "training" in document.value:
        model = replace(model, training=_training(document["training"], len(classes)))
    document["scorers"].require(model.n_nodes <= MAX_NODES, f"has over {MAX_NODES:,} nodes")
    return SavedModel(model, document["estimator"].text(), document["params"].settings())


def _classes(field: Field) -> tuple[Label, ...]:
    classes = tuple(item.label() for item in field.items(at_least=2))
    field.require(len(set(classes)) == len(classes), "repeats a label")
    return classes


def _training(field: Field, n_classes: int) -> TrainingCounts:
    field.only(*TrainingCounts._fields)
    lists = (field[key].items(n_classes, n_classes) for key in TrainingCounts._fields)
    counts = TrainingCounts(*(tuple(item.whole(0, 10**15) for item in own) for own in lists))
    is_sound = all(right <= min(others) for *others, right in zip(*counts, strict=True))
    field.require(is_sound and sum(counts.labelled) == sum(counts.predicted), "does not add up")
    return counts


def _intervals(scorer: Field, rule: Rule | Sum | RuleList) -> Intervals | None:
    if (field := scorer.get("intervals")).value is None:
        return None
    field.require(type(rule) in (Sum, RuleList), "needs a sum or clauses")
    size, ends = len(trees_of(rule)) + 1, list[tuple[float, float] | None]()
    for item in field.items(size, size):
        if item.value is None:
            ends.append(None)
        else:
            low, high = (end.number(-LARGEST, LARGEST) for end in item.items(2, 2))
            item.require(low <= high, "must not fall")
            ends.append((low, high))
    return Intervals(tuple(ends), scorer.get("penalised", False).choice(True, False))


def _scorer(field: Field, encoding: Encoding) -> Scorer:
    field.only("link", "rules", "weights", "discounts", "approximate", "intervals", "penalised")
    rules = tuple(_rule(item, encoding) for item in field["rules"].items())
    discounts = tuple(_discount(item, encoding) for item in field.get("discounts", []).items(0))
    field.get("discounts").require(len(rules) == 1 or not discounts, "cannot go with a vote")
    link = _link(field["link"], "below")
    field["link"].require(not (link and isinstance(rules[0], RuleList)), "cannot go with clauses")
    weights = tuple(item.whole(1, MAX_VOTES) for item in field.get("weights", []).items(0))
    is_vote = len(weights) == len(rules) > 1
    field.get("weights").require(is_vote or not weights, "must have one for each rule of a vote")
    is_approximate = field.get("approximate", False).choice(True, False)
    field.get("intervals").require(
        len(rules) == 1 or "intervals" not in field.value, "cannot go with a vote"
    )
    return Scorer(rules, link, discounts, is_approximate, weights, _intervals(field, rules[0]))


def _link(field: Field, *more_keys: str) -> Link | None:
    if field.value is None:
        return None
    field.only("slope", "width", *more_keys)
    slope, width = field["slope"].positive(LARGEST), field["width"].positive(_LARGEST_OUTPUT)
    return Link(slope, width, _link(field.get("below")))


def _discount(field: Field, encoding: Encoding) -> Discount:
    field.only("flag", "factor")
    flag = _feature(field["flag"], encoding)
    field["flag"].require(encoding.features[flag].kind == "missing", "is not of the kind missing")
    return Discount(flag, field["factor"].positive(1.0))


def _rule(field: Field, encoding: Encoding) -> Rule | Sum | RuleList:
    keys = field.value if isinstance(field.value, dict) else {}
    if "terms" in keys:
        return _sum(field, encoding)
    if "clauses" in keys or "items" in keys:
        is_in_units = all((own.offset, own.scale) == (0, 1) for own in encoding.features)
        field.require(is_in_units, "needs features without an offset or a scale")
        return _rules(field, encoding) if "clauses" in keys else _points(field, encoding)
    kind = Law if "quantity" in keys else Rule
    tree, threshold = _KEYS[kind]
    field.only(tree, threshold, "sign")
    return kind(
        _tree(field[tree], encoding),
        field[threshold].number(-_LARGEST_OUTPUT, _LARGEST_OUTPUT),
        field["sign"].choice(1, -1),
    )


def _sum(field: Field, encoding: Encoding) -> Sum:
    field.only("intercept", "terms")
    terms = []
    for item in field["terms"].items(at_least=0, at_most=MAX_TREE_NODES):
        item.only("weight", "tree")
        terms.append(Term(item["weight"].number(-LARGEST, LARGEST), _tree(item["tree"], encoding)))
    total = Sum(field["intercept"].number(-LARGEST, LARGEST), tuple(terms))
    field.require(total.tree.size <= MAX_TREE_NODES, f"has over {MAX_TREE_NODES:,} nodes")
    return total


def _rules(field: Field, encoding: Encoding) -> RuleList:
    field.only("clauses", "else")
    clauses = field["clauses"].items(at_most=MAX_CLAUSES)
    conditions = [_condition(item["if"], encoding) for item in clauses]
    verdicts = *(_verdict(item, "if") for item in clauses), _verdict(field["else"])
    rules = RuleList(tuple(conditions), verdicts)
    field.require(rules.tree.size <= MAX_TREE_NODES, f"has over {MAX_TREE_NODES:,} nodes")
    return rules


def _points(field: Field, encoding: Encoding) -> Points:
    field.only("items", "totals")
    items, most = [], MAX_ITEMS * MAX_POINTS
    for item in field["items"].items(at_most=MAX_ITEMS):
        item.only("points", "if")
        points = item["points"].whole(-MAX_POINTS, MAX_POINTS)
        items.append(Item(points, _condition(item["if"], encoding)))
    first, *rows = field["totals"].items(at_least=2, at_most=MAX_CLAUSES + 1)
    starts = [row["from"].whole(-most, most) for row in rows]
    field["totals"].require(starts == sorted(set(starts)), "must rise")
    table = Points.of(items, starts, [_verdict(first), *(_verdict(row, "from") for row in rows)])
    field.require(table.n_nodes <= MAX_TREE_NODES, f"has over {MAX_TREE_NODES:,} nodes")
    return table


def _condition(field: Field, encoding: Encoding) -> Node:
    tree = _tree(field, encoding)
    field.require(_is_condition(tree, encoding), "is not a condition")
    return tree


def _verdict(field: Field, *more_keys: str) -> Verdict:
    field.only("score", "rows", "hits", *more_keys)
    rows = field["rows"].whole(0, 10**15)
    return Verdict(field["score"].number(-LARGEST, LARGEST), rows, field["hits"].whole(0, rows))


def _is_condition(tree: Node, encoding: Encoding) -> bool:
    is_flag = isinstance(tree, Variable) and encoding.features[tree.symbol].is_flag
    return is_flag or tree.symbol in CONDITIONS


def _feature(field: Field, encoding: Encoding) -> int:
    index = int(field.expect(bool(re.fullmatch(r"#[0-9]{1,9}", field.text())), "like #3")[1:])
    field.require(index < len(encoding.features), "is a feature that the file lacks")
    return index


def _tree(field: Field, encoding: Encoding) -> Node:
    symbols: list[str | int | float] = []
    waiting = 0  # values that no operation has taken yet
    for item in field.items(at_most=MAX_TREE_NODES):
        if not isinstance(item.value, str):
            symbols.append(item.number(-LARGEST, LARGEST))
        elif item.value.startswith("#"):
            symbols.append(_feature(item, encoding))
        else:
            symbols.append(item.choice(*OPERATIONS))
            waiting -= OPERATIONS[item.value].arity
            item.require(waiting >= 0, "has too few operands")
        waiting += 1
    field.require(waiting == 1, "is not one whole tree")
    tree = from_postfix(symbols)
    for part in (part for node in tree.walk() if node.symbol in LOGIC for part in node.children):
        field.require(_is_condition(part, encoding), "has and, or or not of no condition")
    return tree
