"""Writes a report's sections as HTML, Markdown, CSV and LaTeX, each with its own escaping."""

import base64
import csv
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gpcore.report.document import Block, Cell, Figure, Heading, Number, Section, Table

_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a line break, LaTeX would read these two as its options
        "*": r"{*}\allowbreak{}",
        "σ": r"$\sigma$",
        "²": "$^2$",
        "−": "$-$",
        "×": r"$\times$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "–": "--",
    }
)
_PROSE_LENGTH = 45  # a column with a longer cell wraps


def write_document(title: str, sections: Sequence[Section], folder: Path) -> None:
    """Write report.html and README.md, and a file for each figure and table."""
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Figure):
            _write(folder / "figures" / f"{block.name}.svg", block.svg)
        elif isinstance(block, Table):
            write_csv(folder / "tables" / f"{block.name}.csv", [block.header, *block.rows])
            _write(folder / "tables" / f"{block.name}.tex", latex(block))
    _write(folder / "README.md", markdown(title, sections))
    _write(folder / "report.html", html(title, sections))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _one_line(text: object) -> str:
    return " ".join(str(text).split())


def _column_kinds(table: Table) -> list[str]:
    def kind(cells: list[Cell]) -> str:
        if any(isinstance(cell, Number) for cell in cells):
            return "number"
        return "prose" if any(len(str(cell)) > _PROSE_LENGTH for cell in cells) else "name"

    return [kind([row[index] for row in table.rows]) for index in range(len(table.header))]


def write_csv(path: Path, rows: Iterable[Sequence[Cell]]) -> None:
    def field(cell: Cell) -> str:
        if isinstance(cell, Number):
            return "" if math.isnan(cell.value) else f"{cell.value:.10g}"
        # A spreadsheet would run text that starts like a formula.
        return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(field, row) for row in rows)


def latex(table: Table) -> str:
    def text(cell: Cell) -> str:
        escaped = _one_line(cell).translate(_LATEX)
        return rf"\textbf{{{escaped}}}" if isinstance(cell, Number) and cell.bold else escaped

    def line(row: Sequence[Cell]) -> str:
        return " & ".join(map(text, row)) + r" \\"

    kinds = _column_kinds(table)
    prose_share = max(0.25, 0.7 / max(1, kinds.count("prose")))
    alignment = {"number": "r", "name": "l", "prose": rf"p{{{prose_share:.2f}\linewidth}}"}
    columns = "".join(alignment[kind] for kind in kinds)
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{text(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",  # only shrinks
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(table.header),
        r"\midrule",
        *map(line, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown_text(cell: Cell) -> str:
    text = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", _one_line(cell))
    if isinstance(cell, Number):
        return f"**{text}**" if cell.bold else text
    return re.sub(r"^(\d*)([-+]|(?<=\d)[.)](?= ))", r"\1\\\2", text)  # or it would start a list


def _markdown_block(block: Block) -> str:
    if isinstance(block, str):
        return _markdown_text(block)
    if isinstance(block, Heading):
        return f"### {_markdown_text(block.text)}"
    caption = f"*{_markdown_text(block.caption)}*"
    if isinstance(block, Figure):
        return f"![{block.name}](figures/{block.name}.svg)\n\n{caption}"
    header, *rows = (map(_markdown_text, row) for row in [block.header, *block.rows])
    rule = ("--:" if kind == "number" else "---" for kind in _column_kinds(block))
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    if block.folded:
        grid = f"<details><summary>Show the table</summary>\n\n{grid}\n\n</details>"
    files = f"[CSV](tables/{block.name}.csv), [LaTeX](tables/{block.name}.tex)"
    return f"{caption} ({files})\n\n{grid}"


def markdown(title: str, sections: Sequence[Section]) -> str:
    parts = [f"# {_markdown_text(title)}", "## What was found"]
    for section in sections:
        if section.findings:
            parts.append(f"**{_markdown_text(section.title)}**")
            parts.append("\n".join(f"- {_markdown_text(line)}" for line in section.findings))
    for section in sections:
        parts.append(f"## {_markdown_text(section.title)}")
        parts.extend(map(_markdown_block, section.blocks))
    return "\n\n".join(parts) + "\n"


def html(title: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["column_kinds"] = _column_kinds
    return environment.get_template("page.html.j2").render(title=title, sections=sections)
