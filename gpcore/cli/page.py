"""A fit or a check as a self-contained HTML page, to hand to a reviewer."""

from typing import Any

import jinja2

from gpcore import __version__
from gpcore.cli import figures
from gpcore.cli.checkup import COLUMN_HEADINGS, Checkup, percent
from gpcore.cli.figures import chart
from gpcore.cli.result import Result, by_size, comparison, rare_labels
from gpcore.cli.scoring import by_class, headlines
from gpcore.evaluation.sizes import best_within
from gpcore.evaluation.validation import Validation
from gpcore.expression.normal_form import negation
from gpcore.expression.printer import Printer
from gpcore.model.effects import effects_table
from gpcore.model.export.clauses import lines_of
from gpcore.model.export.notes import APPROXIMATE
from gpcore.model.export.points import item_rows, table_rows
from gpcore.model.export.text import sections
from gpcore.model.formula import Model, form_of


def _render(name: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gpcore.cli"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent="{:.1%}".format, thousands="{:,}".format, weight=_weight, chance=percent
    )
    return environment.get_template(f"{name}.html.jinja").render(version=__version__, **values)


def render_check(checkup: Checkup) -> str:
    scored, classes = checkup.rows.scored, checkup.model.classes
    return _render(
        "check",
        checkup=checkup,
        classes=list(map(str, classes)),
        headings=COLUMN_HEADINGS,
        headlines=scored and headlines(scored, classes),
        by_class=scored and by_class(scored, classes),
        calibration=scored and chart(figures.draw_calibration, {"formula": scored}),
    )


def render(result: Result) -> str:
    estimator, validation, model = result.estimator, result.validation, result.estimator.model_
    # A table of clauses or points says all that pictures of its effects would.
    effects = [] if model.lists else effects_table(model).to_dict("records")
    return _render(
        "fit",
        result=result,
        data=result.data,
        estimator=estimator,
        parameters=estimator.get_params(),
        method=type(estimator).__name__,
        classes=list(map(str, model.classes)),
        cautions=[
            *result.data.review.warnings,
            *rare_labels(result.data, result.holdout),
            *result.cautions(),
        ],
        held_out=validation and _held_out(result, validation),
        front=_front(result),
        weights=result.weights,
        effects=effects,
        wide_effects=effects and figures.effects(model, across=3),
        narrow_effects=effects and figures.effects(model, across=1),
        **_form(model),
    )


def _form(model: Model) -> dict[str, Any]:
    """The model as its lines of text and, if it has a form that suits one, as a table."""
    (lines, notes), form = sections(model), form_of(model.scorers)
    shown = {"form": form, "lines": lines, "notes": notes, "clauses": []}
    shown["approximation"] = APPROXIMATE * (APPROXIMATE in notes)
    if form == "points":
        return shown | {"items": item_rows(model), "risks": table_rows(model)}
    if form != "rules":
        return shown
    rules, spell = model.lists[0], Printer(model.encoding.references).condition
    last = spell(negation(rules.conditions[-1])) if rules.grades else ""
    clauses = list(zip([*map(spell, rules.captions), last], lines_of(model), strict=True))
    return shown | {"form": "grades" if rules.grades else form, "clauses": clauses}


def _held_out(result: Result, validation: Validation) -> dict[str, Any]:
    """The tables and charts of the held-out rows."""
    formula, model = validation.formula, result.estimator.model_
    classes, has_sizes = list(map(str, model.classes)), len(validation.by_size) > 1
    return {
        "formula": formula,
        "comparison": comparison(validation),
        "headlines": headlines(formula, model.classes),
        "by_class": by_class(formula, model.classes),
        "curve": chart(figures.draw_precision, validation.models)
        if formula.is_rare
        else chart(figures.draw_roc, formula, classes, result.data.positive),
        "calibration": chart(figures.draw_calibration, validation.models),
        "costs": len(classes) == 2 and chart(figures.draw_costs, validation, model.threshold),
        "front": has_sizes and chart(figures.draw_front, validation, model.n_nodes),
    }


def _front(result: Result) -> list[dict[str, Any]]:
    """The rows of the front, or those that have held-out scores, with their `scores` as text."""
    estimator, front = result.estimator, result.estimator.front_
    front["is_constant"] = [
        formula in ("always", "never") or not estimator.select(row).model_.pruned().encoding.columns
        for row, formula in enumerate(front["formula"])
    ]
    if result.validation and (sizes := by_size(result.validation)):
        front = front.loc[[best_within(front, size) for size in sizes]]
        return [row | {"scores": sizes[row["size"]]} for row in front.to_dict("records")]
    return [row | {"scores": {}} for row in front.to_dict("records")]


def _weight(total: float) -> str:
    """A number of rows, or a sum of their weights."""
    return f"{total:,.0f}" if total >= 100 else f"{total:.3g}"
