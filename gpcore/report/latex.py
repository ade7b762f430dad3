"""A table as LaTeX floats, each of which fits an article's page."""

import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gpcore.report.document import Number, TableCell, Tabular, one_line

_ESCAPES = str.maketrans(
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
        "±": r"$\pm$",
        "≈": r"$\approx$",
        "×": r"$\times$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "–": "--",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
    }
)
_PROSE_WIDTH = 16  # em, which hold twice as many characters
_HEADER_WIDTH = 14  # characters
_COLUMN_WIDTH, _PAGE_WIDTH = 60, 150  # characters that fit, once shrunk to about 8 points
_LINES_A_PAGE = 36
# These only ever shrink. A quarter of the page is left for the caption.
_FIT_HEIGHT = r"\resizebox*{!}{\ifdim\totalheight>.75\textheight.75\textheight\else\totalheight\fi}"
_FIT_WIDTH = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def latex_table(table: Tabular) -> str:
    """A long or wide table goes on in further floats, under the same number."""
    alignment = {"number": "r", "name": "l", "prose": f"p{{{_PROSE_WIDTH}em}}"}
    kind = "table*" if sum(_widths(table)) > _COLUMN_WIDTH else "table"
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    floats = ((part, rows) for part in _parts(table) for rows in _pages(part))
    for page, (part, rows) in enumerate(floats):
        columns = [alignment[own] for own in part.column_kinds]
        opening = [r"\clearpage", rf"\begin{{{kind}}}", r"\addtocounter{table}{-1}"]
        opening.append(r"\caption[]{Continued.}")
        if page == 0:
            opening = [rf"\begin{{{kind}}}", rf"\caption{{{_latex_text(table.caption)}}}"]
            opening.append(rf"\label{{tab:{table.name}}}")
        lines += [
            *opening,
            r"\smallskip\centering",
            f"{_FIT_HEIGHT}{{%",
            f"{_FIT_WIDTH}{{%",
            rf"\begin{{tabular}}{{{''.join(columns)}}}",
            r"\toprule",
            " & ".join(map(_stacked, part.header, columns)) + r" \\",
            r"\midrule",
            *(" & ".join(map(_cell_source, row, columns)) + r" \\" for row in rows),
            r"\bottomrule",
            r"\end{tabular}}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"


def _widths(table: Tabular) -> list[int]:
    """Of its columns, in characters."""
    longest = (max(len(str(cell)) for cell in cells) for cells in zip(*table.rows, strict=True))
    return [min(length, 2 * _PROSE_WIDTH) + 2 for length in longest]


def _parts(table: Tabular) -> Iterator[Tabular]:
    """Named rows of numbers that would shrink too far are cut, and each part has the names."""
    count, size = len(table.header), len(table.header)
    if set(table.column_kinds[1:]) == {"number"}:
        size = math.ceil((count - 1) / math.ceil(sum(_widths(table)) / _PAGE_WIDTH))
    for start in range(1, max(count, 2), size):
        rows = [[row[0], *row[start : start + size]] for row in table.rows]
        header = [table.header[0], *table.header[start : start + size]]
        yield replace(table, header=header, rows=rows)


def _pages(table: Tabular) -> Iterator[list[Sequence[TableCell]]]:
    rows: list[Sequence[TableCell]] = []
    used = 0
    for row in table.rows:
        height = max(math.ceil(len(str(cell)) / (2 * _PROSE_WIDTH)) for cell in row)
        if rows and used + height > _LINES_A_PAGE:
            yield rows
            rows, used = [], 0
        rows.append(row)
        used += height
    yield rows


def _latex_text(text: TableCell) -> str:
    """With places to break inside a word that is longer than a line, such as a checksum."""
    pieces = re.sub(r"\S{20}(?=\S)", "\\g<0>\n", one_line(text)).translate(_ESCAPES)
    return pieces.replace("\n", r"\allowbreak{}")


def _cell_source(cell: TableCell, column: str) -> str:
    if isinstance(cell, Number) and cell.bold:
        return rf"\textbf{{{_latex_text(cell)}}}"
    return (r"\rightskip=0pt plus 1fil " if column.startswith("p") else "") + _latex_text(cell)


def _stacked(title: str, column: str) -> str:
    lines = [
        _latex_text(line) for line in textwrap.wrap(title, _HEADER_WIDTH, break_long_words=False)
    ]
    if len(lines) < 2:
        return "".join(lines)
    side, stack = "r" if column == "r" else "l", r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}"
