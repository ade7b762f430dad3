"""The files of a report that `dvc metrics` and `dvc plots` compare."""

import json
import re
from pathlib import Path
from statistics import fmean

from gpcore.report.document import TableCell, in_full
from gpcore.report.render import write_csv
from gpcore.report.results import Results
from gpcore.study.fingerprint import digest

METRICS_FORMAT = 1

Scores = dict[str, dict[str, dict[str, float]]]  # by metric, data set and method


def write_metrics(results: Results, out_dir: Path) -> None:
    """Write metrics.json, plots/scores.csv and means/."""
    names = results.config["metrics"]
    metrics: Scores = {name: {} for name in names}
    for name, by_dataset in metrics.items():
        for dataset, row in results.scores(name, results.datasets, results.contenders).iterrows():
            by_dataset[dataset] = row.dropna().round(6).to_dict()
    text = json.dumps({"format": METRICS_FORMAT, **metrics}, indent=2, ensure_ascii=False)
    (out_dir / "metrics.json").write_text(text + "\n", encoding="utf-8")
    rows: list[list[TableCell]] = [
        [f"{dataset}: {contender}", dataset, contender, in_full(value)]
        for dataset, scores in metrics[names[0]].items()
        for contender, value in scores.items()
    ]
    write_csv(out_dir / "plots" / "scores.csv", [["case", "dataset", "method", "score"], *rows])
    write_means(metrics, out_dir / "means")


def write_means(metrics: Scores, folder: Path) -> None:
    """A small file for each method, with its mean over the data sets: a row of `dvc metrics`."""
    scores: dict[str, dict[str, list[float]]] = {}
    for metric, by_dataset in metrics.items():
        for method, value in (pair for own in by_dataset.values() for pair in own.items()):
            scores.setdefault(method, {}).setdefault(metric, []).append(value)
    for method, own in scores.items():
        means = {metric: round(fmean(values), 6) for metric, values in own.items()}
        name = re.sub(r"[^\w.=-]+", "_", method.removesuffix("]"))
        if len(name) > 80 or (folder / f"{name}.json").exists():
            name = f"{name[:70]}-{digest(method)[:8]}"
        text = json.dumps({"datasets": max(map(len, own.values()))} | means)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")
