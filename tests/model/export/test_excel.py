"""The spreadsheet formula, computed by LibreOffice, and Excel's limits."""

import random
import re
from dataclasses import replace
from datetime import date, datetime

import pytest

from gpcore.model.encoding import Column, Feature
from gpcore.model.export import export
from tests.model.export.random_models import expected, numbers_model, one_column, random_case
from tests.model.export.sheets import Formula, computed


def fits_in_a_cell(model):
    """A link with two sides writes its margin five times, which several classes cannot afford."""
    return len(model.scorers) == 1 or not any(own.link and own.link.below for own in model.scorers)


def test_libreoffice_gives_the_models_labels(tmp_path):
    generator = random.Random(0)
    cases = [random_case(generator, 8, (1, 1, 3), extreme=False, n_rows=15) for _ in range(50)]
    cases = [case for case in cases if fits_in_a_cell(case[0])]
    values = [0.0, -2.0, 1e50, -1e50, 1e-160, 1e9, 1e9 + 1, 800.0]
    pairs = [{"a": a, "b": b} for a in values for b in values]
    unary = [(0, name) for name in ("exp", "sin", "sqrt", "log", "square")]
    for tree in unary + [(0, 1, name) for name in ("div", "mul", "sub", "pow")]:
        cases += [(numbers_model(tree, "ab", 0.5, scale=scale), pairs) for scale in (1.0, 1e-100)]
    cases.append((numbers_model((0, *("neg", 1.0, "add", "abs") * 25), "ab", 9.5), pairs))
    number, day = numbers_model((0,), "x", 0.5, fill=1.0), Column("x", "date")
    flags = Column("x", "category", ("True", "7", "False"))
    for model, cells in [
        (number, ["0.25", "3", True, False, "", 0.5, 0.500000001]),
        (one_column(flags, Feature(0, "indicator", "True")), [True, False, "True", 1, None]),
        (one_column(flags, Feature(0, "indicator", "7")), [7, 7.0, "7", 70]),
        (
            one_column(day, Feature(0, "value", offset=19000.0)),
            [datetime(2022, 1, 8, 23), date(2022, 1, 9), "2022-01-09", "2022-01-08", None],
        ),
    ]:
        cases.append((model, [{"x": cell} for cell in cells]))
    postcode = one_column(Column("x", "category", ("00501", "01", "1")), Feature(0, "code"))
    stored_otherwise = [
        (number, [{"x": "?"}, {"x": "NA"}]),
        (postcode, [{"x": cell} for cell in (501, "00501", "501", None, 1)]),
    ]
    *found, marks, postcodes = computed(cases + stored_otherwise, tmp_path)
    for (model, rows), labels in zip(cases, found, strict=True):
        assert labels == expected(model, rows)[0], export(model, "excel")
    assert marks == ["yes", "yes"]
    assert postcodes == [0, 0, 1, 1, "#VALUE!"]


def test_libreoffice_gives_the_models_probabilities(tmp_path):
    generator = random.Random(1)
    cases = [random_case(generator, 6, (1, 1, 3), extreme=False, n_rows=10) for _ in range(25)]
    far = numbers_model((0,), "a"), [{"a": a} for a in (-1e50, -800.0, 0.0, 800.0, 1e50)]
    cases += [far, (replace(far[0], classes=(1, 2, 3), scorers=far[0].scorers * 3), far[1])]
    for (model, rows), found in zip(
        cases, computed(cases, tmp_path, probability=True), strict=True
    ):
        wanted = expected(model, rows)[1]
        wanted = wanted[:, 1] if len(model.classes) == 2 else wanted.max(axis=1)
        assert found == pytest.approx(wanted, abs=1e-9), export(model, "excel", probability=True)


def test_an_error_in_a_cell_is_not_taken_for_a_missing_value(tmp_path):
    cells = [Formula("=5/0"), Formula('="a"+1'), Formula("=NA()"), None]
    rows, day = [{"x": cell} for cell in cells], Column("x", "date")
    models = numbers_model((0,), "x", fill=1.0), one_column(day, Feature(0, "value", fill=1.0))
    found = computed([(model, rows) for model in models], tmp_path)
    assert found == [["#VALUE!", "#VALUE!", label, label] for label in ("yes", 1)]


def test_cells_follow_the_training_order_or_a_header():
    model = numbers_model((0, 27, "sub"), [f"x{i}" for i in range(28)])
    assert set(re.findall(r"[A-Z]+2", export(model, "excel"))) == {"A2", "AB2"}
    formula = export(model, "excel", header=["id", "x27", "label", "x0"])
    assert set(re.findall(r"[A-Z]+2", formula)) == {"D2", "B2"}
    with pytest.raises(ValueError, match="no column 'x27'"):
        export(model, "excel", header=["x0"])


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (numbers_model((*[0] * 400, 1, *["div"] * 400)), "8,192 characters"),  # 2**400, written out
        (numbers_model((0, *(1.0, "sub", "abs") * 70)), "nests 74 levels"),
        (replace(numbers_model((0,)), classes=("a", "b" * 256)), "255 characters"),
    ],
)
def test_a_formula_past_excels_limits_is_refused(model, reason):
    with pytest.raises(ValueError, match=reason):
        export(model, "excel")
