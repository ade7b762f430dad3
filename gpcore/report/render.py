"""Writes a report's sections as HTML, Markdown, CSV and LaTeX, each with its own escaping."""

import base64
import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gpcore.report.document import (
    Code,
    Element,
    Heading,
    Number,
    Picture,
    Section,
    TableCell,
    Tabular,
    one_line,
)
from gpcore.report.latex import latex_table


def write_document(title: str, sections: Sequence[Section], folder: Path) -> None:
    """Write report.html and README.md, a file for each figure and table, and a list of tables."""
    index = []
    for element in (element for section in sections for element in section.elements):
        if isinstance(element, Picture):
            _write_text(folder / "figures" / f"{element.name}.svg", element.svg)
            (folder / "figures" / f"{element.name}.pdf").write_bytes(element.pdf)
        elif isinstance(element, Tabular):
            write_csv(folder / "tables" / f"{element.name}.csv", [element.header, *element.rows])
            _write_text(folder / "tables" / f"{element.name}.tex", latex_table(element))
            links = f"[{_markdown_text(element.name)}.csv]({element.name}.csv)"
            index.append(f"- {links}: {_markdown_text(element.caption)}\n")
    _write_text(folder / "tables" / "README.md", "# Tables\n\n" + "".join(index))
    _write_text(folder / "README.md", as_markdown(title, sections))
    _write_text(folder / "report.html", as_html(title, sections))


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_csv(path: Path, rows: Iterable[Sequence[TableCell]]) -> None:
    def field(cell: TableCell) -> str:
        if isinstance(cell, Number):
            return "" if math.isnan(cell.value) else f"{cell.value:.10g}"
        # A spreadsheet would run text that starts like a formula.
        return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(field, row) for row in rows)


def _markdown_text(cell: TableCell) -> str:
    if isinstance(cell, Code) and cell.strip() and not re.search(r"``|[|\\]", cell):
        return f"`` {one_line(cell)} ``" if "`" in cell else f"`{one_line(cell)}`"
    text = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", one_line(cell))
    if isinstance(cell, Number):
        return f"**{text}**" if cell.bold else text
    return re.sub(r"^(\d*)([-+]|(?<=\d)[.)](?= ))", r"\1\\\2", text)  # or it would start a list


def _markdown_element(element: Element) -> str:
    if isinstance(element, str):
        return _markdown_text(element)
    if isinstance(element, Heading):
        return f"### {_markdown_text(element.text)}"
    caption = f"*{_markdown_text(element.caption)}*"
    if isinstance(element, Picture):
        file = f"figures/{element.name}"
        return f"![{_markdown_text(element.alt)}]({file}.svg)\n\n{caption} ([PDF]({file}.pdf))"
    header, *rows = (map(_markdown_text, row) for row in [element.header, *element.rows])
    rule = ("--:" if kind == "number" else "---" for kind in element.column_kinds)
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    files = f"[CSV](tables/{element.name}.csv), [LaTeX](tables/{element.name}.tex)"
    return f"{caption} ({files})\n\n{grid}"


def as_markdown(title: str, sections: Sequence[Section]) -> str:
    parts = [f"# {_markdown_text(title)}"]
    for section in sections:
        parts += [f"## {_markdown_text(section.title)}", *map(_markdown_element, section.printed)]
        if files := [f"[{_markdown_text(t.name)}](tables/{t.name}.csv)" for t in section.unprinted]:
            parts.append(f"[Tables](tables/README.md) that are only in files: {', '.join(files)}.")
    return "\n\n".join(parts) + "\n"


def as_html(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    environment.filters["kind"] = lambda element: type(element).__name__
    return environment.get_template("page.html.j2").render(title=title, sections=sections)
