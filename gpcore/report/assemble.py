"""Puts a report's sections in order, and writes them with the files that DVC compares."""

import shutil
from dataclasses import replace
from pathlib import Path

from gpcore.report.document import Element, Section
from gpcore.report.metrics import write_metrics
from gpcore.report.papers.claims import is_judged
from gpcore.report.papers.coevolution.section import coevolution_section
from gpcore.report.papers.vicinal.section import vicinal_section
from gpcore.report.plotting import house_style
from gpcore.report.prose import worded
from gpcore.report.render import write_document
from gpcore.report.results import Results
from gpcore.report.roles import methods_of
from gpcore.report.sections.contest import contest_section
from gpcore.report.sections.convergence import convergence_section
from gpcore.report.sections.failures import failures_section
from gpcore.report.sections.models import Recall, models_section, showcase
from gpcore.report.sections.overview import overview_section
from gpcore.report.sections.record import record_section

_PAPERS = {"vicinal": vicinal_section, "coevolution": coevolution_section}
_OPTIONAL_SECTIONS = {**_PAPERS, "contest": contest_section}
_SENTENCES_OF_EACH = 2  # in the answer, where several sections give it


def all_sections(results: Results, recall: Recall) -> list[Section]:
    """The answer, then the rest. The optional sections give the answer, or else the overview."""
    asked = results.config["report"]
    made = {
        name: section
        for name, roles in asked.items()
        if name in _OPTIONAL_SECTIONS and (section := _OPTIONAL_SECTIONS[name](results, roles))
    }
    papers = [name for name in _PAPERS if name in made]
    told = [methods_of(asked[name]) for name in papers]
    overview = overview_section(results, told, has_contest="contest" in made)
    shown = showcase(results, recall, **asked["showcase"]) if "showcase" in asked else []
    opening, rests = _take_summaries(list(made.values()) or [overview], shown)
    judged = [is_judged(results, name, asked[name]) for name in papers]
    answer = worded("sections/answer.j2", results, tour=judged and not any(judged))
    sentences = [each for each in opening if isinstance(each, str)]
    exhibits = [each for each in opening if not isinstance(each, str)]
    record = record_section(results)
    if not overview.printed:
        record = replace(record, detail=[*record.detail, *overview.unprinted])
    sections = [
        replace(answer, summary=[*sentences, *answer.summary, *exhibits]),
        failures_section(results),
        *rests,
        overview if made and overview.printed else None,
        convergence_section(results),
        models_section(results, recall),
        record,
    ]
    return [section for section in sections if section and section.elements]


def _take_summaries(
    leads: list[Section], shown: list[Element]
) -> tuple[list[Element], list[Section]]:
    """What opens the report, and what is left of each section. `shown` replaces their exhibits."""
    opening: list[Element] = []
    rests = []
    for section in leads:
        sentences = [each for each in section.summary if isinstance(each, str)]
        taken: list[Element] = [*sentences[: _SENTENCES_OF_EACH if len(leads) > 1 else None]]
        if section is leads[0] and not shown:
            taken += [each for each in section.summary if not isinstance(each, str)]
        opening += taken
        rests.append(replace(section, summary=[e for e in section.summary if e not in taken]))
    return [*opening, *shown], rests


def write_files(results_dir: Path, out_dir: Path, recall: Recall) -> None:
    results = Results(results_dir)
    with house_style():
        sections = all_sections(results, recall)
    for folder in ("figures", "means", "plots", "tables"):
        shutil.rmtree(out_dir / folder, ignore_errors=True)  # an earlier report may have had more
        (out_dir / folder).mkdir(parents=True)
    title = results.config.get("title") or results.study["name"]
    write_document(title, sections, out_dir)
    write_metrics(results, out_dir)
