"""What the Snakefile asks: which files a pass over a study needs, given what is already done."""

import math
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gpcore.study import costs
from gpcore.study.blocks import survey
from gpcore.study.config import find_study, load_study, read_settings
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import digest
from gpcore.study.machine import claim_folder, most_jobs
from gpcore.study.orders import WORK, order_path, receipt, write_order
from gpcore.study.packing import Work, pack, total_seconds
from gpcore.study.plan import Cell, Plan, Series, Variant
from gpcore.study.publish import destination, is_published

RESULT_FILES = ("runs.parquet", "fronts.parquet", "history.parquet", "tuning.parquet", "study.json")


class Schedule:
    """One pass over a study. It writes the order of each job that the pass may need."""

    def __init__(self, plan: Plan, is_trial: bool = False) -> None:
        self.plan = plan
        self.folder = destination(plan.name, is_trial)
        self.pending = {
            "tune": pending_work(plan, plan.tunings),
            "evolve": pending_work(plan, plan.variants),
        }
        self.megabytes = self._megabytes(variant.series for variant in plan.variants)
        self._receipts: list[Path] | None = None

    @classmethod
    def start(cls, command_line: Mapping[str, Any]) -> "Schedule":
        """For the values of `--config`. Bad input ends the process with a message."""
        try:
            settings = read_settings(command_line)
            path = find_study(settings.pop("study"))
            plan = Plan(path.stem, load_study(path, **settings))
            claim_folder()
            schedule = cls(plan, is_trial=bool(command_line.keys() - {"study"}))
            schedule._check_methods()
        except StudyError as error:
            sys.exit(f"Error: {error}")
        return schedule

    def cores(self, asked: int) -> int:
        """How many jobs to run at once on this machine."""
        return min(asked, most_jobs(self.megabytes))

    def results(self, cores: int | None) -> list[str]:
        """The files up to the result tables, on so many local cores or on a cluster (None)."""
        data = self.plan.data.values()
        # Each is named, since Snakemake does not remake a missing file that no job is waiting for.
        files = [*(file for one in data for file in one.raw_files), *(one.prepared for one in data)]
        files += self._order_jobs(cores and self.cores(cores))
        files += [self.plan.results / name for name in RESULT_FILES]
        return list(map(str, files))

    def everything(self, cores: int | None) -> list[str]:
        plan = self.plan
        files = [*self.results(cores), str(plan.report)]
        all_made = all(Path(file).exists() for file in files)
        if not (all_made and is_published(plan.results, plan.report, self.folder)):
            files.append(str(receipt(plan.name, "publish", plan.report.name)))
        return files

    def _megabytes(self, series: Iterable[Series]) -> int:
        return max(costs.megabytes(self.plan.data[one.dataset], one.input) for one in series)

    def _order(self, step: str, name: str, task: dict[str, Any], **details: Any) -> None:
        write_order(order_path(self.plan.name, step, name), task, **details)

    def _check_methods(self) -> None:
        """Build each estimator once, in a process of its own, since that takes heavy imports."""
        waiting = {work.series.key for works in self.pending.values() for work in works}
        variants = [v for v in self.plan.variants if v.series.key in waiting]
        passed = WORK.parent / "checked"
        methods = {v.series.key: (v.method, v.series.estimator, v.series.params) for v in variants}
        methods = {key: method for key, method in methods.items() if not (passed / key).exists()}
        if not methods:
            return
        self._order("check", digest(methods), {"methods": list(methods.values())})
        command = [sys.executable, "-m", "gpcore.study", "check", self.plan.name, digest(methods)]
        if subprocess.run(command).returncode:
            sys.exit(1)
        passed.mkdir(exist_ok=True)
        for key in methods:
            (passed / key).touch()

    def _order_data(self) -> None:
        plan = self.plan
        study = {"study": plan.name, "config": plan.config}
        for data in plan.data.values():
            for position, file in enumerate(data.raw_files):
                assert data.entry is not None
                task = {"file": asdict(data.entry.files[position]), "output": file}
                self._order("download", f"{file.parent.name}/{file.name}", task)
            task = study | {"dataset": data.name, "output": data.prepared}
            memory = costs.megabytes(data)
            self._order("prepare", data.prepared.stem, task, needs=data.raw_files, mem_mb=memory)

    def _order_outcome(self, receipts: list[Path]) -> None:
        plan = self.plan
        study = {"study": plan.name, "config": plan.config}
        needs = [*receipts, *(data.prepared for data in plan.data.values())]
        memory = 1000 + sum(v.splits * v.runs for v in plan.variants) // 50
        task = study | {"output": plan.results}
        self._order("aggregate", plan.results.name, task, needs=needs, mem_mb=memory)
        task = study | {"results": plan.results, "output": plan.report}
        needs.append(plan.results / "study.json")
        self._order("report", plan.report.name, task, needs=needs, mem_mb=memory + 500, runtime=20)
        task = {"results": plan.results, "report": plan.report, "output": self.folder}
        self._order("publish", plan.report.name, task, needs=[needs[-1], plan.report])

    def _order_jobs(self, cores: int | None) -> list[Path]:
        """Write every order, once, and give the receipts of the batches."""
        if self._receipts is None:
            self._order_data()
            batches = [
                (step, b) for step, works in self.pending.items() for b in pack(works, cores)
            ]
            compiled = self._order_compilation([batch for _, batch in batches])
            self._receipts = [self._order_batch(step, batch, compiled) for step, batch in batches]
            self._order_outcome(self._receipts)
        return self._receipts

    def _order_compilation(self, batches: list[list[Work]]) -> dict[str, Path]:
        """A job for each estimator of ours that several batches would otherwise compile at once."""
        users: dict[str, list[Work]] = {}
        for batch in batches:
            for estimator, work in {work.series.estimator: work for work in batch}.items():
                users.setdefault(estimator, []).append(work)
        receipts = {}
        for estimator, works in users.items():
            if estimator.startswith("gpcore.") and len(works) > 1:
                work = min(works, key=lambda work: costs.rows(self.plan.data[work.series.dataset]))
                receipts[estimator] = self._order_batch("compile", [work._replace(cells=[])], {})
        return receipts

    def _order_batch(self, step: str, batch: list[Work], compiled: dict[str, Path]) -> Path:
        works = [
            {"series": asdict(work.series), "key": work.series.key, "cells": work.cells}
            for work in batch
        ]
        name = f"{batch[0].series.dataset}-{digest(works)[:8]}"
        needs = {self.plan.data[work.series.dataset].prepared for work in batch}
        needs |= {compiled[w.series.estimator] for w in batch if w.series.estimator in compiled}
        self._order(
            step,
            name,
            {"works": works},
            needs=sorted(needs),
            mem_mb=self._megabytes(work.series for work in batch),
            runtime=10 + math.ceil(4 * total_seconds(batch) / 60),
        )
        return receipt(self.plan.name, step, name)


def pending_work(plan: Plan, variants: list[Variant]) -> list[Work]:
    """The cells that no block holds. Variants with the same settings share their runs."""
    covered: dict[Path, set[Cell]] = {}
    works = []
    for variant in variants:
        series = variant.series
        if series.folder not in covered:
            covered[series.folder], damaged = survey(series.folder)
            for path in damaged:
                print(f"{path} is damaged, and counts as absent.", file=sys.stderr)
        cells = [cell for cell in variant.cells if cell not in covered[series.folder]]
        covered[series.folder].update(cells)
        if cells:
            works.append(Work(series, cells, costs.seconds(variant, plan.data[series.dataset])))
    return works
