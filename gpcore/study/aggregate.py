"""From the blocks of a study's series to its result tables and study.json."""

import json
from typing import Any

from gpcore.study.blocks import Records, read_records
from gpcore.study.errors import StudyError, reading
from gpcore.study.plan import Cell, Plan, Variant, nested_estimators
from gpcore.study.prepare.file import read_summary
from gpcore.study.provenance import commit, package_versions
from gpcore.study.results.tables import FORMAT_VERSION, SCHEMAS, make_table, write_table
from gpcore.study.writing import writing

Row = dict[str, Any]


def aggregate(plan: Plan) -> None:
    """Write `plan.results`. study.json comes last, and so shows that the rest is there."""
    tables: dict[str, list[Any]] = {name: [] for name in SCHEMAS}
    choices = {}
    for tuning in plan.tunings:
        assert tuning.series.tune is not None
        (parameter, values), rows = tuning.series.tune, []
        for (split, _), record in _records(tuning).items():
            place = {"dataset": tuning.series.dataset, "method": tuning.method, "split": split}
            choices[tuple(place.values())] = {parameter: values[record["chosen"]]}
            for position, (value, error) in enumerate(zip(values, record["errors"], strict=True)):
                row = {"parameter": parameter, "value": json.dumps(value), "cv_error": error}
                rows.append(place | row | {"chosen": position == record["chosen"]})
        tables["tuning"].append(make_table("tuning", rows))
    cpus = set()
    for variant in plan.variants:
        found: dict[str, list[Row]] = {"runs": [], "fronts": [], "history": []}
        for cell, record in _records(variant).items():
            choice = choices.get((variant.series.dataset, variant.method, cell[0]), variant.swept)
            row = run_row(variant, cell, record) | {"chosen": choice == variant.swept}
            found["runs"].append(row)
            found["fronts"] += _front_rows(row)
            found["history"] += _history_rows(row)
            cpus.add(record["cpu"])
        for name, rows in found.items():
            tables[name].append(make_table(name, rows))
    for name, parts in tables.items():
        write_table(name, parts, plan.results)
    text = json.dumps(_describe(plan, cpus), indent=1, ensure_ascii=False)
    with writing(plan.results / "study.json") as path:
        path.write_text(text + "\n", encoding="utf-8")


def run_row(variant: Variant, cell: Cell, record: Row) -> Row:
    series = variant.series
    return record | {
        "run_id": variant.run_id(cell),
        "dataset": series.dataset,
        "method": variant.method,
        "variant": variant.name,
        "estimator": series.estimator,
        "params": json.dumps(series.params),
        "split": cell[0],
        "run": cell[1],
    }


def _records(variant: Variant) -> Records:
    records = read_records(variant.series.folder)
    if any(cell not in records for cell in variant.cells):
        raise StudyError(
            f"Runs are missing from {variant.series.folder}. Run the study again to make them."
        )
    return {cell: records[cell] for cell in variant.cells}


def _front_rows(run: Row) -> list[Row]:
    front = enumerate(run.get("front", ()))
    return [member | {"run_id": run["run_id"], "member": position} for position, member in front]


def _history_rows(run: Row) -> list[Row]:
    columns = dict(run.get("history", {}))
    if "class" in columns:
        columns["class"] = list(map(str, columns["class"]))
    steps = zip(*columns.values(), strict=True)
    return [dict(zip(columns, step, strict=True), run_id=run["run_id"]) for step in steps]


def _describe(plan: Plan, cpus: set[str]) -> Row:
    datasets = {}
    for name, data in plan.data.items():
        with reading(data.prepared) as path:
            datasets[name] = plan.describe(name) | read_summary(path)
    series = [variant.series for variant in plan.variants]
    estimators = [*(s.estimator for s in series), *nested_estimators([s.params for s in series])]
    return {
        "format": FORMAT_VERSION,
        "name": plan.name,
        "config": plan.config,
        "datasets": datasets,
        "provenance": {
            "commit": commit(),
            "packages": package_versions(estimators),
            "cpu": "; ".join(sorted(cpus)),
        },
    }
