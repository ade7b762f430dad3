"""Puts a report's sections in order, and writes them with the files that DVC compares."""

import shutil
from dataclasses import replace
from pathlib import Path

from gpcore.report.document import Section
from gpcore.report.metrics import write_metrics
from gpcore.report.papers.claims import is_judged
from gpcore.report.papers.coevolution.section import coevolution_section
from gpcore.report.papers.vicinal.section import vicinal_section
from gpcore.report.plotting import house_style
from gpcore.report.prose import worded
from gpcore.report.render import write_document
from gpcore.report.results import Refit, Results
from gpcore.report.sections.contest import contest_section
from gpcore.report.sections.convergence import convergence_section
from gpcore.report.sections.failures import failures_section
from gpcore.report.sections.models import models_section
from gpcore.report.sections.overview import overview_section
from gpcore.report.sections.record import record_section

MOST_SENTENCES = 5
_PAPERS = {"vicinal": vicinal_section, "coevolution": coevolution_section}
_OPTIONAL_SECTIONS = {**_PAPERS, "contest": contest_section}


def all_sections(results: Results, refit: Refit) -> list[Section]:
    """The answer, then the rest. A lone optional section gives the answer, or else the overview."""
    asked = results.config["report"]
    made = {name: _OPTIONAL_SECTIONS[name](results, roles) for name, roles in asked.items()}
    optional, overview = list(filter(None, made.values())), overview_section(results)
    lead, *others = [*optional, overview] if len(optional) == 1 else [overview, *optional]
    judged = [is_judged(results, name, asked[name]) for name in _PAPERS if made.get(name)]
    answer = worded("sections/answer.j2", results, tour=judged and not any(judged))
    sentences = [each for each in lead.summary if isinstance(each, str)]
    # The overview fits its own sentences to the room. An optional section keeps any that are over.
    room = len(sentences) if lead is overview else MOST_SENTENCES - len(answer.summary)
    pictures = [each for each in lead.summary if not isinstance(each, str)]
    sections = [
        replace(answer, summary=[*sentences[:room], *answer.summary, *pictures]),
        failures_section(results),
        replace(lead, summary=sentences[room:]),
        *others,
        convergence_section(results),
        models_section(results, refit),
        record_section(results),
    ]
    return [section for section in sections if section and section.elements]


def write_files(results_dir: Path, out_dir: Path, refit: Refit) -> None:
    results = Results(results_dir)
    with house_style():
        sections = all_sections(results, refit)
    for folder in ("figures", "means", "plots", "tables"):
        shutil.rmtree(out_dir / folder, ignore_errors=True)  # an earlier report may have had more
        (out_dir / folder).mkdir(parents=True)
    title = results.config.get("title") or results.study["name"]
    write_document(title, sections, out_dir)
    write_metrics(results, out_dir)
