"""The text of a run's formulas.

No run is keyed by this code. A block keeps the models too, so that they can be printed again.
"""

import json
from typing import Any

from gpcore.model.export.text import describe, write
from gpcore.model.file import model_document, read_document
from gpcore.model.formula import Model


def printed(record: dict[str, Any]) -> dict[str, Any]:
    """`record` with its `formula` and its members', and with its `models` as JSON."""
    if not record.get("models"):
        return record
    models: list[Model] = record["models"]
    text = json.dumps([model_document(model, "", {}) for model in models])
    return _with_formulas(record, *models) | {"models": text}


def reprinted(record: dict[str, Any]) -> dict[str, Any]:
    """A record from a block, with its formulas as they are printed now."""
    if not record.get("models"):
        return record
    models = (read_document(json.dumps(own).encode()).model for own in json.loads(record["models"]))
    return _with_formulas(record, *models)


def _with_formulas(record: dict[str, Any], model: Model, front: Model | None = None) -> Any:
    members = front.scorers[0].rules if front else ()
    voters = model.scorers[0].rules if len(model.scorers) == 1 else ()
    # By their repr, since tuples take the constant 1.0 for feature 1.
    distinct = {repr(rule): rule for rule in (*members, *voters)}
    texts = {key: describe(rule, model.encoding) for key, rule in distinct.items()}
    rows = zip(record["front"], members, strict=True)
    return record | {
        "formula": "\n".join(texts[repr(rule)] for rule in voters) or write(model),
        "front": [row | {"formula": texts[repr(rule)]} for row, rule in rows],
    }
