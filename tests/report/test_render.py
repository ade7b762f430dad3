from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from gpcore.report import render
from gpcore.report.document import Heading, Section, Table, bold_best, rate, signed
from tests.pdflatex import typeset
from tests.report.invented import read_csv

NAMES = [
    "<script>alert(1)</script>",
    "a|b *c* _d_ `e` ~~f~~",
    "[x](y) ![z](w) &amp;",
    "- item",
    "1. item",
    "# net income (%) $x$ \\",
    'größe "a"',
]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def as_html(name):
    table = Table("t", name, [name, "n"], [[name, rate(0.5)]])
    sections = [Section(name, [name, Heading(name), table], [name])]
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return render.html(name, sections), markdown.render(render.markdown(name, sections))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_html_and_markdown(name):
    for awkward, plain in zip(map(Page, as_html(name)), map(Page, as_html("plain")), strict=True):
        assert awkward.tags == plain.tags
        assert awkward.texts.count(name) == plain.texts.count("plain") > 8


def test_latex_escapes_names_and_marks_the_best():
    row = ["[a] & 5% \\x_{1}^~#$\n\nb", *bold_best([rate(0.25), rate(0.5)])]
    source = render.latex(Table("t", "σ² < 1", ["Name", "A", "B"], [row]))
    assert r"\caption{$\sigma$$^2$ \textless{} 1}" in source
    assert r"\begin{tabular}{lrr}" in source
    assert (
        r"{[}a] \& 5\% \textbackslash{}x\_\{1\}\textasciicircum{}\textasciitilde{}\#\$ b"
        r" & \textbf{0.250} & 0.500 \\"
    ) in source


def test_latex_compiles_and_a_wide_table_stays_on_the_page(tmp_path):
    header = ["Name", *(f"Method {number}" for number in range(12)), "Formula"]
    rows = [[name, *bold_best([rate(0.25)] * 12), "*".join(["radius"] * 30)] for name in NAMES]
    source = render.latex(Table("t", "σ² ≤ 1 × −2", header, rows))
    assert "Overfull" not in typeset(tmp_path, "booktabs,graphicx", source)


def test_csv_keeps_numbers_whole_and_formulas_inert(tmp_path):
    row = ["=1+1", "@x", "-x0", 'a,"b"', signed(-0.123456), rate(float("nan"))]
    render.write_csv(tmp_path / "t.csv", [row])
    assert read_csv(tmp_path / "t.csv") == [["'=1+1", "'@x", "'-x0", 'a,"b"', "-0.123456", ""]]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.001, "+0.001"), (-0.0007, "−0.0007"), (3e-5, "+0.00003"), (1e-17, "0.000")],
)
def test_only_zero_is_written_as_zero(value, text):
    assert signed(value).text == text
