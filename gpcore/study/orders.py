"""Orders: one small JSON file for each job, saying what it needs and what it is to do.

The Snakefile's main process writes them. Rules, cluster nodes and jobs only read them, so users'
text never reaches a shell, and editing a study does not disturb a pass that is under way.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gpcore.study.writing import writing

WORK = Path(".snakemake", "gpcore", "work")
SNAKEMAKE_MEGABYTES = 300  # what its own processes take inside a cluster job


def order_path(study: str, step: str, name: str) -> Path:
    return WORK / study / step / f"{name}.json"


def receipt(study: str, step: str, name: str) -> Path:
    """The output of a job whose real products are not one known file."""
    return WORK / study / step / f"{name}.done"


def write_order(
    path: Path,
    task: dict[str, Any],
    needs: Iterable[Path] = (),
    mem_mb: int = 1000,
    runtime: int = 10,
) -> None:
    """`mem_mb` and `runtime`, in minutes, are for the job's first attempt."""
    order = {"task": task, "needs": list(needs), "mem_mb": mem_mb, "runtime": runtime}
    with writing(path) as temporary:
        temporary.write_text(json.dumps(order, default=str), encoding="utf-8")


def read_order(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


class Orders:
    """Functions of a rule's wildcards `study` and `name`, which answer from the job's order."""

    def __init__(self, step: str) -> None:
        self._step = step
        self.receipt = str(receipt("{study}", step, "{name}"))
        self.log = f"logs/{{study}}/{step}/{{name}}.log"

    def needs(self, wildcards: Any) -> list[str]:
        return self._read(wildcards)["needs"]

    def mem_mb(self, wildcards: Any, attempt: int) -> int:
        return (self._read(wildcards)["mem_mb"] + SNAKEMAKE_MEGABYTES) * attempt

    def runtime(self, wildcards: Any, attempt: int) -> int:
        return self._read(wildcards)["runtime"] * attempt

    def _read(self, wildcards: Any) -> dict[str, Any]:
        return read_order(order_path(wildcards.study, self._step, wildcards.name))
