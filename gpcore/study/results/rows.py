"""From a run's record in a block to its rows in the result tables."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

from gpcore.study.plan import Cell, Plan, Variant
from gpcore.study.results.tables import SCHEMAS, make_table

Row = dict[str, Any]
CHUNK_ROWS = 1_000_000  # of predictions, whose text and lists have 32-bit offsets in each chunk


def run_row(plan: Plan, variant: Variant, cell: Cell, record: Row, choice: Row | None) -> Row:
    """`choice` is the record of the split's tuning, if the method is tuned."""
    series = variant.series
    row = record | {"chosen": True}
    if choice:
        row["chosen"] = variant.position == (choice.get("chosen") or 0)
        if choice.get("failure") and row["chosen"]:  # the first stands for the method's failure
            row = {"chosen": True, "seed": record["seed"], "failure": choice["failure"]}
    return row | {
        "run_id": plan.run_id(variant, cell),
        "dataset": series.dataset,
        "method": variant.method,
        "variant": variant.name,
        "estimator": series.estimator,
        "params": json.dumps(series.params),
        "split": cell[0],
        "run": cell[1],
    }


def tuning_rows(tuning: Variant, record: Row) -> list[Row]:
    place = {"dataset": tuning.series.dataset, "method": tuning.method, "split": record["split"]}
    tried = zip(tuning.series.tune or (), record.get("errors") or (), strict=False)
    return [
        place
        | {
            "parameter": ",".join(swept),
            "value": json.dumps(swept if len(swept) > 1 else next(iter(swept.values()))),
            "cv_error": error,
            "chosen": position == record["chosen"],
        }
        for position, (swept, error) in enumerate(tried)
    ]


def history_table(runs: list[Row]) -> pa.Table:
    """With a column too for each further number that a method records."""
    rows = []
    for run in runs:
        columns = json.loads(run.get("history") or "{}")
        steps = zip(*columns.values(), strict=True)
        rows += [dict(zip(columns, step, strict=True), run_id=run["run_id"]) for step in steps]
    own = dict.fromkeys(name for row in rows for name in row)
    return make_table("history", rows, [n for n in own if n not in SCHEMAS["history"].names])


def prediction_table(runs: list[Row]) -> pa.Table:
    schema, kept = SCHEMAS["predictions"], [run for run in runs if run.get("predictions")]
    if not kept:
        return schema.empty_table()
    arrays = {name: [run["predictions"][name] for run in kept] for name in schema.names[1:]}
    counts = [len(rows) for rows in arrays["row"]]
    if sum(counts) > CHUNK_ROWS and (half := len(kept) // 2):
        return pa.concat_tables([prediction_table(kept[:half]), prediction_table(kept[half:])])
    owners = np.repeat(np.arange(len(kept)), counts)
    columns = {"run_id": pa.array([run["run_id"] for run in kept]).take(owners)}
    for name, parts in arrays.items():
        is_list = pa.types.is_list(schema.field(name).type)
        columns[name] = _lists(parts, counts) if is_list else np.concatenate(parts)
    return pa.table(columns, schema)


def _lists(parts: list[np.ndarray | None], counts: list[int]) -> pa.Array:
    """Each run's values cut into a list for each of its rows, or nulls if it has none."""
    pairs = zip(parts, counts, strict=True)
    lengths = np.repeat([0 if own is None else len(own) // count for own, count in pairs], counts)
    values = np.concatenate([np.empty(0, np.float32), *(own for own in parts if own is not None)])
    offsets = pa.array(np.append(0, lengths.cumsum()), pa.int32())
    return pa.ListArray.from_arrays(offsets, values, mask=pa.array(lengths == 0))
