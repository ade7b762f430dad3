"""From the blocks of a study's runs to its result tables and study.json."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from gpcore.study.errors import StudyError, reading
from gpcore.study.plan import PRINTER, Cell, Data, Plan, Variant
from gpcore.study.prepare.file import read_prepared, read_summary
from gpcore.study.provenance import commit, gpcore_commit, package_versions
from gpcore.study.results.rows import Row, history_table, prediction_table, run_row, tuning_rows
from gpcore.study.results.tables import FORMAT_VERSION, make_table, table_writer, write_table
from gpcore.study.runs.blocks import find_blocks, find_runs, read_block
from gpcore.study.writing import writing

_OF_A_METHOD = ("input", "base", "packages")


def aggregate(plan: Plan) -> None:
    """Write `plan.results`. study.json comes last, and so shows that the rest is there."""
    tables: dict[str, list[pa.Table]] = {n: [] for n in ("runs", "fronts", "history", "tuning")}
    cpus, methods = set(), dict[str, Row]()
    with table_writer("predictions", plan.results) as keep:
        for data in plan.data.values():
            records, scorer, choices = _Records(plan, data), _scorer(plan, data), {}
            for tuning in (own for own in plan.tunings if own.series.dataset == data.name):
                for (split, _), record in records.of(tuning):
                    choices[tuning.method, split] = record
                    tables["tuning"].append(make_table("tuning", tuning_rows(tuning, record)))
            for variant in (own for own in plan.variants if own.series.dataset == data.name):
                rows = []
                for cell, record in records.of(variant):
                    choice = choices.get((variant.method, cell[0]))
                    rows.append(run_row(plan, variant, cell, record, choice) | scorer(record))
                    cpus.add(record["cpu"])
                    facts = {key: record[key] for key in _OF_A_METHOD if record.get(key)}
                    methods.setdefault(variant.method, {}).update(facts)
                members = [
                    member | {"run_id": row["run_id"], "member": position}
                    for row in rows
                    for position, member in enumerate(row.get("front") or ())
                ]
                tables["runs"].append(make_table("runs", rows, plan.keeping.metrics))
                tables["fronts"].append(make_table("fronts", members))
                tables["history"].append(history_table(rows))
                if plan.keeping.predictions is not False:
                    keep(prediction_table(rows))
    for name, parts in tables.items():
        write_table(name, parts, plan.results)
    text = json.dumps(_describe(plan, cpus, methods), indent=1, ensure_ascii=False)
    with writing(plan.results / "study.json") as path:
        path.write_text(text + "\n", encoding="utf-8")


class _Records:
    """The records of one data set's runs."""

    def __init__(self, plan: Plan, data: Data) -> None:
        self._plan, self._blocks = plan, find_runs(data.runs_folder, plan.keeping)
        self._held: dict[Path, dict[Any, Row]] = {}

    def of(self, variant: Variant) -> Iterator[tuple[Cell, Row]]:
        earlier, self._held = self._held, {}  # a method's variants mostly share their blocks
        for cell in self._plan.cells(variant):
            run = variant.series.key, cell
            if (block := self._blocks.get(run)) is None:
                raise self._missing(variant)
            is_reprinted = block.printer not in ("", PRINTER)
            if block.path not in self._held:
                records = read_block(block.path, with_models=is_reprinted)
                self._held[block.path] = earlier.get(block.path) or dict(records)
            record = self._held[block.path][run]
            if record.get("failure") and self._plan.config["failures"] != "record":
                raise StudyError(
                    f"{variant.name} failed on {variant.series.dataset} with {record['failure']} "
                    f"Set `failures: record` to go on, or delete {block.path} to try it again."
                )
            if is_reprinted:
                from gpcore.study.runs.printing import reprinted

                record = reprinted(record)
            yield cell, record

    def _missing(self, variant: Variant) -> StudyError:
        blocks = find_blocks(self._plan.data[variant.series.dataset].runs_folder)
        edited = {name for b in blocks if variant.series.key in b.keys for name in b.edited}
        if not edited:
            return StudyError(f"Runs of {variant.name} are missing. Run the study again.")
        return StudyError(
            f"Runs of {variant.name} are stale, since {', '.join(sorted(edited))} changed. Run the "
            "study again. If the method itself writes code, have it use a temporary folder."
        )


def _scorer(plan: Plan, data: Data) -> Callable[[Row], Row]:
    """What gives a record's scores on the metrics that are not built in."""
    if not plan.keeping.metrics:
        return lambda record: {}
    from gpcore.study.runs.metrics import Predictions, score  # scikit-learn is slow to import

    with reading(data.prepared) as path:
        prepared = read_prepared(path)

    def scores(record: Row) -> Row:
        if not record.get("predictions"):
            return json.loads(record.get("metrics") or "{}")
        try:
            return score(plan.keeping.metrics, Predictions(**record["predictions"]), prepared)
        except StudyError as error:
            raise StudyError(f"On the data set {data.name}: {error}") from error

    return scores


def _describe(plan: Plan, cpus: set[str], methods: dict[str, Row]) -> Row:
    code = {path for variant in plan.variants for path in variant.series.code}
    datasets, metrics = {}, {}
    for name, data in plan.data.items():
        with reading(data.prepared) as path:
            summary = read_summary(path)
        splitter = _splitter(plan, data) | {"grouped": bool(data.file and "group" in data.file)}
        datasets[name] = data.caption | summary | {"splitter": splitter}
    for name in plan.keeping.metrics:
        from gpcore.study.runs.metrics import find_scoring

        metrics[name] = {"lower_is_better": find_scoring(name).lower_is_better}
    return {
        "format": FORMAT_VERSION,
        "name": plan.name,
        "config": plan.config,
        "inputs": {name: own["input"] for name, own in methods.items()},
        "bases": {name: own["base"] for name, own in methods.items() if "base" in own},
        "datasets": datasets,
        "metrics": metrics,
        "provenance": {
            "commit": commit(),
            "gpcore_commit": gpcore_commit(),
            "packages": package_versions(*code, *(name for name in metrics if "." in name)),
            "environments": {
                name: json.loads(own["packages"])
                for name, own in methods.items()
                if "packages" in own
            },
            "cpu": "; ".join(sorted(cpus)),
        },
    }


def _splitter(plan: Plan, data: Data) -> Row:
    splitter = plan.config["splitter"]
    if data.design:
        return {"kind": "independent", "name": None}
    if data.has_fixed_split or not splitter:
        return {"kind": "fixed" if data.has_fixed_split else "resampled", "name": None}
    from gpcore.study.runs.splitters import splitter_kind

    return {"kind": splitter_kind(splitter), "name": splitter["estimator"].rpartition(".")[2]}
