"""The text of a run's formulas.

A block keeps the models too, so that they can be printed again.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gpcore.expression.notation import Notation
from gpcore.model.encoding import Encoding
from gpcore.model.export.formulas import Formulas
from gpcore.model.export.text import write
from gpcore.model.file import model_document, read_document
from gpcore.model.formula import Model


def printed(record: dict[str, Any]) -> dict[str, Any]:
    """`record` with its `formula` and its members', and with its `models` as JSON."""
    if not record.get("models"):
        return record
    models: list[Model] = record["models"]
    bare = [model_document(replace(model, encoding=Encoding((), ())), "", {}) for model in models]
    kept = {"models": json.dumps(bare), "encoding": _encoding_text(models[0].encoding)}
    return _with_formulas(record, *models) | kept


def reprinted(record: dict[str, Any]) -> dict[str, Any]:
    """A record from a block, with its formulas as they are printed now."""
    if not record.get("models"):
        return record
    return _with_formulas(record, *stored_models(record))


def stored_models(record: dict[str, Any]) -> Iterator[Model]:
    """The run's model and then, if it has a front, one whose rules are the members."""
    for own in json.loads(record["models"]):
        yield read_document(json.dumps(own | json.loads(record["encoding"])).encode()).model


@lru_cache(maxsize=1)  # the runs of a split mostly share one
def _encoding_text(encoding: Encoding) -> str:
    document = model_document(Model(encoding, (), ()), "", {})
    return json.dumps({key: document[key] for key in ("columns", "features")})


def _with_formulas(record: dict[str, Any], model: Model, front: Model | None = None) -> Any:
    members = front.scorers[0].rules if front else ()
    voters = (
        model.scorers[0].rules if len(model.scorers) == 1 and not model.scorers[0].weights else ()
    )
    formulas = Formulas(model.encoding, Notation())  # one for all, as relatives share subtrees
    cut = model.scorers[0].margin_at(model.boundary)
    texts = {rule: formulas.describe(rule, cut=cut) for rule in voters}
    rows = zip(record["front"], members, strict=True)
    return record | {
        "formula": "\n".join(texts[rule] for rule in voters) or write(model),
        "front": [row | {"formula": texts.get(r) or formulas.as_evolved(r)} for row, r in rows],
    }
