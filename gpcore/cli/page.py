"""One fit as a self-contained HTML page, to hand to a reviewer."""

from importlib.resources import files
from typing import Any

import jinja2

from gpcore import __version__
from gpcore.cli import figures
from gpcore.cli.figures import chart
from gpcore.cli.result import Result, comparison, rare_labels, shown
from gpcore.evaluation.sizes import best_within
from gpcore.evaluation.validation import Validation
from gpcore.model.effects import effects_table


def render(result: Result) -> str:
    estimator, validation, model = result.estimator, result.validation, result.estimator.model_
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(percent="{:.1%}".format, thousands="{:,}".format, weight=_weight)
    template = files("gpcore.cli").joinpath("page.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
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
        effects=effects_table(model).to_dict("records"),
        wide_effects=figures.effects(model, across=3),
        narrow_effects=figures.effects(model, across=1),
        version=__version__,
    )


def _held_out(result: Result, validation: Validation) -> dict[str, Any]:
    """The tables and charts of the held-out rows."""
    formula, model = validation.formula, result.estimator.model_
    classes, has_sizes = list(map(str, model.classes)), len(validation.by_size) > 1
    return {
        "formula": formula,
        "comparison": comparison(validation),
        "roc": chart(figures.draw_roc, formula, classes, result.data.positive),
        "calibration": chart(figures.draw_calibration, validation),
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
    if result.validation and (sizes := result.validation.by_size):
        front = front.loc[[best_within(front, size) for size in sizes]]
        return [row | {"scores": shown(sizes[row["size"]])} for row in front.to_dict("records")]
    return [row | {"scores": {}} for row in front.to_dict("records")]


def _weight(total: float) -> str:
    """A number of rows, or a sum of their weights."""
    return f"{total:,.0f}" if total >= 100 else f"{total:.3g}"
