import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

from gpcore.report import render
from gpcore.report.document import (
    Code,
    Heading,
    Picture,
    Section,
    Tabular,
    bold_best,
    listed,
    rate,
    signed,
)
from gpcore.report.latex import latex_table
from gpcore.report.plotting import plain_log_ticks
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
    table = Tabular("t", [name, "n"], [[name, rate(0.5)]], caption=name)
    sections = [Section(name, [name, Picture("p", "", name, name)], [Heading(name), table])]
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return render.as_html(name, sections), markdown.render(render.as_markdown(name, sections))


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_html_and_markdown(name):
    for awkward, plain in zip(map(Page, as_html(name)), map(Page, as_html("plain")), strict=True):
        assert awkward.tags == plain.tags
        assert awkward.texts.count(name) == plain.texts.count("plain") > 7


def test_names_with_commas_are_parted_by_semicolons():
    assert listed(["ERM", "VRM", "PGPC"]) == "ERM, VRM and PGPC"
    assert listed(["ERM", "ERM, replicated", "VRM"]) == "ERM; ERM, replicated; and VRM"


def test_latex_escapes_names_and_marks_the_best():
    row = ["[a] & 5% \\x_{1}^~#$\n\nb", *bold_best([rate(0.25), rate(0.5)])]
    source = latex_table(Tabular("t", ["Name", "A", "B"], [row], caption="σ² < 1"))
    assert r"\caption{$\sigma$$^2$ \textless{} 1}" in source
    assert r"\begin{tabular}{lrr}" in source
    assert (
        r"{[}a] \& 5\% \textbackslash{}x\_\{1\}\textasciicircum{}\textasciitilde{}\#\$ b"
        r" & \textbf{0.250} & 0.500 \\"
    ) in source


def test_wide_long_and_wordy_tables_stay_on_their_pages(tmp_path):
    header = ["Name", *(f"The method number {number}" for number in range(12)), "Formula"]
    rows = [[name, *bold_best([rate(0.25)] * 12), "*".join(["radius"] * 30)] for name in NAMES]
    tables = [
        Tabular("wide", header, rows, caption="σ² ≤ 1 × −2 †"),
        Tabular("cut", header[:-1] * 3, [["b", *(rate(n + 0.5) for n in range(38))]]),
        Tabular("long", ["Name", "n"], [["a", rate(n)] for n in range(150)], caption="Long. " * 80),
        Tabular("wordy", ["Text"], [["0123456789abcdef" * 4], ["WW " * 900]]),
    ]
    source = "".join(map(latex_table, tables))
    assert not re.search("Overfull|too large", typeset(tmp_path, "booktabs,graphicx", source))
    assert all(f"a & {n}.000" in source for n in range(150))
    assert source.count("\nb & ") == 2
    assert all(f" {n}.500 " in source for n in range(38))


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


@pytest.mark.parametrize("name", [*NAMES, "`a b` < *c*", "``<b>``"])
def test_a_formula_stays_text(name):
    sections = [Section("s", [Tabular("t", ["a", "b"], [[Code(name), "end"]], caption="c")])]
    markdown = MarkdownIt("commonmark").enable("table").render(render.as_markdown("t", sections))
    for page in (markdown, render.as_html("t", sections)):
        assert [text for text in Page(page).texts if text][-2:] == [name, "end"]


@pytest.mark.parametrize("view", [(0.011, 0.019), (0.6, 4), (0.09, 1.1), (3, 3e7), (1, 1.001)])
def test_a_logarithmic_axis_has_a_few_ticks_however_narrow_it_is(view):
    axes = Figure().subplots()
    axes.set(xscale="log", xlim=view)
    plain_log_ticks(axes.xaxis)
    assert 2 <= sum(view[0] <= tick <= view[1] for tick in axes.get_xticks()) <= 4
