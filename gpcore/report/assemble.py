"""Puts a report's sections in order, and writes them with the files that DVC compares."""

import json
import shutil
from pathlib import Path

from gpcore.report.coevolution.section import coevolution_section
from gpcore.report.contest import contest_section
from gpcore.report.document import Cell, Section, exact
from gpcore.report.models import models_section
from gpcore.report.overview import overview_section
from gpcore.report.plotting import house_style
from gpcore.report.record import record_section
from gpcore.report.render import write_csv, write_document
from gpcore.report.results import Refit, Results
from gpcore.report.vicinal.section import vicinal_section

METRICS_FORMAT = 1
_OPTIONAL_SECTIONS = {
    "vicinal": vicinal_section,
    "coevolution": coevolution_section,
    "contest": contest_section,
}


def assemble(results_dir: Path, out_dir: Path, refit: Refit) -> None:
    results = Results(results_dir)
    with house_style():
        sections: list[Section | None] = [
            *(
                _OPTIONAL_SECTIONS[name](results, settings)
                for name, settings in results.config["report"].items()
            ),
            overview_section(results),
            models_section(results, refit),
            record_section(results),
        ]
    for folder in ("figures", "tables", "plots"):
        shutil.rmtree(out_dir / folder, ignore_errors=True)  # an earlier report may have had more
        (out_dir / folder).mkdir(parents=True)
    title = results.config.get("title") or results.study["name"]
    write_document(title, list(filter(None, sections)), out_dir)
    _write_metrics(results, out_dir)


def _write_metrics(results: Results, out_dir: Path) -> None:
    metrics: dict[str, dict[str, dict[str, float]]] = {name: {} for name in results.metrics}
    for name, by_dataset in metrics.items():
        for dataset, row in results.scores(name, results.datasets, results.contenders).iterrows():
            by_dataset[dataset] = row.dropna().round(6).to_dict()
    text = json.dumps({"format": METRICS_FORMAT, **metrics}, indent=2, ensure_ascii=False)
    (out_dir / "metrics.json").write_text(text + "\n", encoding="utf-8")
    rows: list[list[Cell]] = [
        [f"{dataset}: {contender}", dataset, contender, exact(value)]
        for dataset, scores in metrics[results.metrics[0]].items()
        for contender, value in scores.items()
    ]
    write_csv(out_dir / "plots" / "scores.csv", [["case", "dataset", "method", "score"], *rows])
