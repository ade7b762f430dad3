"""The LaTeX export."""

from dataclasses import replace
from random import Random

from gpcore.model.export import export
from gpcore.model.formula import Link, Rule, Scorer
from tests.model.export.random_models import numbers_model, random_case
from tests.pdflatex import typeset
from tests.reference import postfix


def test_a_formula_and_its_decision():
    tree = (0, 1, 1.0, "add", "div", 2, "sqrt", 1e-7, "mul", "sub")
    assert export(numbers_model(tree), "latex").splitlines() == [
        r"\begin{aligned}",
        r"s &= \frac{\text{a}}{\text{b} + 1}"
        r" - 1 \times 10^{-7} \cdot \sqrt{\left|\text{c}\right|} \\",
        r"\hat{y} &= \begin{cases} \text{yes} & \text{if } s > 0 \\"
        r" \text{no} & \text{otherwise} \end{cases}",
        r"\end{aligned}",
    ]


def test_names_stay_text():
    text = export(numbers_model((0,), [r"\input{x} 5% $a_b^#&~"]), "latex")
    escaped = r"\textbackslash{}input\{x\} 5\% \$a\_b\textasciicircum{}\#\&\textasciitilde{}"
    assert rf"s &= \text{{{escaped}}} \\" in text


def test_votes_and_many_classes():
    vote = Scorer((Rule(postfix(0), 1.0), Rule(postfix(1), 2.0, -1)), Link(3.0, 0.5))
    model = replace(numbers_model((0,)), classes=(1, 2, 3), scorers=(vote,) * 3)
    lines = export(model, "latex").splitlines()
    assert lines[1:3] == [
        r"m_{\text{1}} &= \left[\text{a} > 1\right] + \left[\text{b} < 2\right] - 1 \\",
        r"s_{\text{1}} &= \frac{3 \cdot m_{\text{1}}}{|m_{\text{1}}| + 0.5} \\",
    ]
    assert lines[-2] == r"\hat{y} &= \operatorname*{arg\,max}_k s_k"


def test_random_models_compile(tmp_path):
    blocks = (export(random_case(Random(seed))[0], "latex") for seed in range(40))
    log = typeset(tmp_path, "amsmath", "\n\n".join(f"\\[{block}\\]" for block in blocks))
    assert "Output written" in log
