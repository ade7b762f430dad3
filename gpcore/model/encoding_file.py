"""The columns and features of a model file."""

from dataclasses import asdict, fields, replace
from typing import Any

from gpcore.engine.primitives import LARGEST
from gpcore.model.encoding import LARGEST_INPUT, SMALLEST_SCALE, Column, Encoding, Feature
from gpcore.model.fields import Field
from gpcore.model.profile import LEAST_POWER, Magnitudes, Profile
from gpcore.model.reading import Reading

_FEATURE_KINDS = {
    "number": ("value", "missing"),
    "date": ("value", "hour", "missing"),
    "time": ("value", "missing"),
    "category": ("indicator", "code", "missing"),
}
_DATE_KEYS = ("timed", "held_by")


def column_record(column: Column) -> dict[str, Any]:
    """The rules of a reading, and the keys of a date, are left out where they are the default."""
    record, defaults = asdict(column), asdict(Reading())
    if rules := record["reading"]:
        record["reading"] = {key: rule for key, rule in rules.items() if rule != defaults[key]}
    return {key: value for key, value in record.items() if value or key not in _DATE_KEYS}


def read_encoding(document: Field) -> Encoding:
    columns = tuple(_column(item) for item in document["columns"].items())
    document["columns"].require(len({c.name for c in columns}) == len(columns), "repeats a name")
    known = [set(column.categories) for column in columns]
    features = tuple(_feature(item, columns, known) for item in document["features"].items())
    valued = [columns[feature.column] for feature in features if feature.kind == "value"]
    anchors = [c.name for c in valued if c.held_by == c.name and c.low is not None]
    for item, column in zip(document["columns"].items(), columns, strict=True):
        is_sound = column.held_by is None or column.held_by in anchors
        item.get("held_by").require(is_sound, "must name a date with a range that holds itself")
    return Encoding(columns, features)


def _column(field: Field) -> Column:
    field.only(
        "name", "kind", "categories", "low", "high", "spread", "profile", "reading", *_DATE_KEYS
    )
    kind = field["kind"].choice(*_FEATURE_KINDS)
    categories = tuple(item.text() for item in field["categories"].items(at_least=0))
    field["categories"].require(len(set(categories)) == len(categories), "repeats a category")
    field["categories"].require(kind == "category" or not categories, f"must be empty for a {kind}")
    column = Column(
        field["name"].text(),
        kind,
        categories,
        profile=_profile(field.get("profile"), len(categories)),
        reading=_reading(field.get("reading"), set(categories)),
    )
    timed, anchor = field.get("timed", False).choice(True, False), field.get("held_by")
    column = replace(column, timed=timed, held_by=None if anchor.value is None else anchor.text())
    is_held_number = kind == "number" and not timed
    is_plain = (timed, anchor.value) == (False, None)
    field.require(kind == "date" or is_held_number or is_plain, "has a key of a date")
    if all(field.get(key).value is None for key in ("low", "high", "spread")):
        return column
    low = field["low"].number(-LARGEST_INPUT, LARGEST_INPUT)
    high, spread = field["high"].number(low, LARGEST_INPUT), field["spread"].number(0, LARGEST)
    return replace(column, low=low, high=high, spread=spread)


def _profile(field: Field, categories: int) -> Profile | None:
    if field.value is None:
        return None
    field.only("rows", "missing", "rare", "reach", "counts", "quantiles", "magnitudes")
    rows = field["rows"].whole(0, 10**15)
    missing, rare = field["missing"].whole(0, rows), field["rare"].whole(0, rows)
    counts, quantiles = field.get("counts", []), field.get("quantiles", [])
    sizes = tuple(item.whole(0, rows) for item in counts.items(at_least=0))
    counts.require(len(sizes) in (0, categories), "must have a number for each category")
    values = [item.number(-LARGEST_INPUT, LARGEST_INPUT) for item in quantiles.items(0, 1001)]
    quantiles.require(values == sorted(values), "must not fall")
    reach, magnitudes = field["reach"].number(0, LARGEST), field.get("magnitudes")
    return Profile(
        rows, missing, rare, reach, sizes, tuple(values), _magnitudes(magnitudes, rows - missing)
    )


def _magnitudes(field: Field, present: int) -> Magnitudes | None:
    if field.value is None:
        return None
    field.only(*(key.name for key in fields(Magnitudes)))
    return Magnitudes(
        field["count"].whole(1, present),
        field["atom"].number(-LARGEST_INPUT, LARGEST_INPUT),
        field["cap"].positive(LARGEST),
        field["power"].number(LEAST_POWER, 1),
        field["mean"].number(1e-4, 1),
        field["variation"].number(0, 1000),
    )


def _reading(field: Field, categories: set[str]) -> Reading | None:
    if field.value is None:
        return None
    field.only(*(rule.name for rule in fields(Reading)))
    spellings = []
    for pair in field.get("spellings", []).items(at_least=0):
        written, category = (item.text() for item in pair.items(at_least=2, at_most=2))
        pair.require(category in categories, "does not end in a category of its column")
        spellings.append((written, category))
    header, encoding = field.get("header"), field.get("encoding")
    return Reading(
        header=None if header.value is None else header.text(),
        decimal=field.get("decimal").choice("point", "comma", None),
        dates=field.get("dates").choice("day-first", "month-first", None),
        unit=field.get("unit", "").text(),
        currency=field.get("currency", "").text(),
        bounds=field.get("bounds", False).choice(True, False),
        verbatim=field.get("verbatim", False).choice(True, False),
        spellings=tuple(spellings),
        missing=tuple(item.text() for item in field.get("missing", []).items(at_least=0)),
        codes=tuple(item.text() for item in field.get("codes", []).items(at_least=0)),
        encoding=None if encoding.value is None else encoding.text(),
        formats=tuple(item.text() for item in field.get("formats", []).items(at_least=0)),
        grouping=field.get("grouping", "").text(),
    )


def _feature(field: Field, columns: tuple[Column, ...], known: list[set[str]]) -> Feature:
    field.only("column", "kind", "category", "fill", "offset", "scale")
    index = field["column"].whole(0, len(columns) - 1)
    kind = field["kind"].choice(*_FEATURE_KINDS[columns[index].kind])
    category = field["category"]
    if kind == "indicator":
        category.require(category.text() in known[index], "is not a category of its column")
    else:
        category.choice(None)
    return Feature(
        index,
        kind,
        category.value,
        field["fill"].number(-LARGEST_INPUT, LARGEST_INPUT),
        field["offset"].number(-LARGEST_INPUT, LARGEST_INPUT),
        field["scale"].number(SMALLEST_SCALE, LARGEST),
    )
