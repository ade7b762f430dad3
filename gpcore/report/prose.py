"""Turns a section's template into its paragraphs, headings, tables and pictures.

A template is plain text, in which a blank line parts paragraphs. It calls `heading(text)`, and
wraps a caption in `{% call table(t) %}` or `{% call figure(p, alt) %}`, which skip what is empty.
The first heading is the section's title. What lies between that and the second is its summary, a
sentence to a paragraph.
"""

import re
import uuid
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gpcore.report import document
from gpcore.report.document import Element, Heading, Picture, Section, Tabular, one_line
from gpcore.report.results import Results
from gpcore.report.statistics import ALPHA

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=one_line,  # so that a user's text cannot start a paragraph
)
_FILTERS = "amount counted in_full listed p_is percent rate signed"
_TEMPLATES.filters |= {name: getattr(document, name) for name in _FILTERS.split()}
_TEMPLATES.filters["apply"] = lambda value, function: function(value)
_TEMPLATES.globals.update(ALPHA=ALPHA)


def worded(template: str, results: Results, **facts: Any) -> Section:
    """The section that `template` makes of the facts."""
    placed: dict[str, Element] = {}
    mark = uuid.uuid4().hex  # stands for an element in the text, and is in no user's name

    def place(element: Element) -> str:
        key = f"{mark}{len(placed)};"
        placed[key] = element
        return key

    def table(table: Tabular | None, caller: Callable[[], str]) -> str:
        return place(replace(table, caption=one_line(caller()))) if table and table.rows else ""

    def figure(picture: Picture | None, alt: str, caller: Callable[[], str]) -> str:
        if picture is None:
            return ""
        return place(replace(picture, caption=one_line(caller()), alt=one_line(alt)))

    text = _TEMPLATES.get_template(template).render(
        facts,
        results=results,
        label=results.label,
        title=results.title,
        table=table,
        figure=figure,
        heading=lambda text: place(Heading(one_line(text))),
    )
    parts = [one_line(part) for part in re.split(rf"({mark}\d+;)|\n\s*\n", text) if part]
    title, *elements = (placed.get(part, part) for part in parts if part)
    assert isinstance(title, Heading)
    end = next((i for i, each in enumerate(elements) if isinstance(each, Heading)), len(elements))
    return Section(title.text, elements[:end], elements[end:])
