"""`gpcore fit`: from a table to a formula, its scores and a model file."""

import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

import gpcore
from gpcore.cli import options, settings
from gpcore.cli.settings import Method
from gpcore.cli.terminal import note, progress_bar, tell

SEARCH, VALIDATION, KNOWLEDGE = "The search", "Validation", "What you know"
FOLDS = 5


def _columns_option(help: str, panel: str = options.READING) -> Any:
    return _option(panel, f"{help} Repeat, or use commas.", "COLUMN")


def _option(panel: str, help: str, metavar: str | None, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel, **limits)


def fit(
    data: options.DataFile,
    target: Annotated[
        str, typer.Option("--target", "-t", metavar="COLUMN", help="The column to predict.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a page to hand to a reviewer."),
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the held-out scores as JSON.")
    ] = None,
    positive: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The class that the formula and ROC curve speak for."),
    ] = None,
    balanced: Annotated[
        bool, typer.Option("--balanced", help="Count every class equally, however rare.")
    ] = False,
    refit: Annotated[
        bool, typer.Option("--refit", help="Fit the weights anew, with intervals and odds ratios.")
    ] = False,
    weights: options.Weights = None,
    weighting: options.WeightsAre = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help="Predict the positive class above this probability."),
    ] = None,
    cost_ratio: Annotated[
        float | None,
        typer.Option(metavar="R", help="Set the cut-off: a missed positive costs R false alarms."),
    ] = None,
    increasing: Annotated[
        list[str] | None, _columns_option("The probability never falls as it rises.", KNOWLEDGE)
    ] = None,
    decreasing: Annotated[
        list[str] | None, _columns_option("The probability never rises as it rises.", KNOWLEDGE)
    ] = None,
    no_interactions: Annotated[
        bool, _option(KNOWLEDGE, "Each evolved term reads one column.", None, "--no-interactions")
    ] = False,
    term: Annotated[
        list[str] | None,
        _option(KNOWLEDGE, "A term that the formula must hold. Repeat for more.", "EXPRESSION"),
    ] = None,
    formula: Annotated[
        Path | None,
        _option(KNOWLEDGE, "Search for nothing: take the model from this text.", "FILE"),
    ] = None,
    folds: Annotated[
        int | None, _option(VALIDATION, "Folds: 5 by default, or 0 for none.", "N", min=0, max=100)
    ] = None,
    group: Annotated[
        str | None, _option(VALIDATION, "Keep rows with the same value in one fold.", "COLUMN")
    ] = None,
    time: Annotated[
        str | None, _option(VALIDATION, "Test on later rows than were learnt from.", "COLUMN")
    ] = None,
    test: Annotated[
        Path | None, _option(VALIDATION, "Test on this file, in place of folds.", "FILE")
    ] = None,
    drop: Annotated[list[str] | None, _columns_option("Leave a column out.")] = None,
    categorical: Annotated[list[str] | None, _columns_option("Read as categories.")] = None,
    verbatim: Annotated[
        list[str] | None, _columns_option("Read as categories, each exactly as written.")
    ] = None,
    use: Annotated[list[str] | None, _columns_option("Use it though it looks like an id.")] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    dates: options.Dates = None,
    missing: options.Missing = None,
    encoding: options.Encoding = None,
    method: Annotated[
        Method,
        _option(SEARCH, "gp, or a paper's method: vicinal, coevolution or subset.", "NAME"),
    ] = Method.GP,
    form: Annotated[
        settings.FormName | None,
        _option(
            SEARCH, "rules, law, sum or points. Otherwise, the best of the first three.", "NAME"
        ),
    ] = None,
    max_terms: Annotated[
        int | None,
        _option(
            SEARCH, "Cap the terms of a sum, or the conditions of rules or points.", "N", min=1
        ),
    ] = None,
    parsimony: Annotated[
        float | None,
        _option(SEARCH, "Above 1, a shorter and surer formula; below, a closer fit.", "X", min=0),
    ] = None,
    primitives: Annotated[
        str | None,
        _option(SEARCH, "What formulas are made of, such as 'add,mul,cube(a) = a*a*a'.", "LIST"),
    ] = None,
    max_nodes: Annotated[int | None, _option(SEARCH, "Cap a formula's size.", "N", min=2)] = None,
    max_time: Annotated[
        float | None,
        _option(SEARCH, "Stop searching by then, folds included.", "SECONDS", min=0.01),
    ] = None,
    size: Annotated[
        int | None, _option(SEARCH, "Keep the front's best formula of up to N nodes.", "N", min=1)
    ] = None,
    seed: Annotated[
        int, _option(SEARCH, "The same seed gives the same model.", "N", min=0, max=2**32 - 1)
    ] = 0,
    jobs: Annotated[
        int | None, _option(SEARCH, "Cores to use. Otherwise, all of them.", "N", min=1)
    ] = None,
) -> None:
    """Evolve a formula that predicts one column of a table from the others.

    Prints the formula fitted on all rows, and its scores on rows that were held out.
    """
    from gpcore.tables import Table

    options.check_output(output, data=data, test=test, formula=formula)
    options.check_output(html, data=data, test=test, formula=formula, model=output)
    options.check_output(json, data=data, test=test, formula=formula, model=output, HTML=html)
    _check_holdout(folds, json, group=group, time=time, test=test)
    if test and test.exists() and data.exists() and test.samefile(data):
        raise ValueError(f"--test needs rows that the fit does not see, but {test} is the data.")
    cut_off = settings.cut_off(threshold, cost_ratio, balanced)
    parameters = settings.search_settings(method, parsimony, primitives, max_nodes)
    settings.check_method(method, {"--form": form, "--max-terms": max_terms, "--refit": refit})
    if refit and form == settings.FormName.POINTS:
        raise ValueError(
            "--refit would replace the whole points with weights, and leave no table. For the "
            "table, leave out --refit and add -o model.json. For its items' odds ratios, then run "
            "`gpcore export model.json -o points.txt`, and fit with --formula points.txt --refit."
        )
    parameters |= {"form": form.value} if form else {}
    parameters |= {"max_terms": max_terms} if max_terms else {}
    settings.check_method(method, {"--increasing": increasing, "--decreasing": decreasing})
    settings.check_method(method, {"--no-interactions": no_interactions, "--term": term})
    settings.check_method(method, {"--formula": formula})
    limits: dict[str, object] = {"--increasing": increasing, "--decreasing": decreasing}
    limits |= {"--no-interactions": no_interactions, "--term": term, "--size": size}
    text = formula and settings.read_formula(formula, limits)
    how: dict[str, Any] = {"decimal": decimal, "dates": dates, "encoding": encoding}
    table = Table(data, sheet=sheet, missing=missing or (), expected=[target], note=note, **how)

    from gpcore.cli.holdout import choose_weighting, described, in_folds, on_test_file
    from gpcore.cli.labelled import read_test, read_training
    from gpcore.cli.result import Result, as_json
    from gpcore.cli.summary import print_result, tell_classes, tell_reading
    from gpcore.estimators.written.reader import NumberedText
    from gpcore.evaluation.validation import fit_and_validate, warm_up

    aside = {"--group": group, "--time": time, "--weights": weights}
    use = [*(use or ()), *settings.columns_in(text, table)] if text else use
    rows = read_training(table, target, positive, aside, drop, categorical, verbatim, use)
    if text:
        rows = rows if positive else settings.speaking_for(text, rows)
        parameters["formula"] = NumberedText(text, tuple(rows.classes))
    tell_reading(data, rows.y, rows.review)
    if rows.X.columns.empty:
        raise ValueError(f"no column is left to predict {rows.y.name!r} from.")
    if cut_off:
        settings.check_two_classes("--threshold" if threshold else "--cost-ratio", rows)
    directions = settings.directions(table, rows, increasing, decreasing)
    known = {
        "monotonic_cst": directions,
        "interaction_cst": no_interactions and "no_interactions",
        "terms": term,
    }
    parameters |= {name: value for name, value in known.items() if value}
    if weighting and method == Method.GP:
        parameters["weighting"] = weighting.value
    if size and method != Method.GP and len(rows.classes) > 2:
        raise ValueError(
            f"With more than two classes, --method {method} has a front for each class and none "
            "for --size to choose from. Cap each formula with --max-nodes."
        )
    meaning = choose_weighting(rows, weighting and weighting.value)
    if test:
        own_sheet = sheet if test.suffix.lower() in (".xlsx", ".xlsm") else None
        tested = read_test(test, rows, sheet=own_sheet, **how)
        holdout = on_test_file(rows, tested, meaning, test)
    else:
        holdout = in_folds(rows, meaning, FOLDS if folds is None else folds, seed)
    tell_classes(rows, holdout, is_settled=balanced or cut_off is not None)
    if json and not holdout.design.splits:
        raise ValueError("--json has no scores to write without cross-validation.")

    template = getattr(gpcore, settings.ESTIMATORS[method])(
        class_weight="balanced" if balanced else None,
        max_time=max_time,
        n_jobs=jobs or -1,
        random_state=seed,
        **parameters,
    )
    warm_up(template, holdout.design)
    title = "Scoring" if text else "Evolving"
    with progress_bar(title) as report, warnings.catch_warnings(record=bool(text)) as doubts:
        estimator, validation = fit_and_validate(
            template, holdout.design, report, size=size, threshold=cut_off, is_refitted=refit
        )
    for doubt in doubts or ():  # of a written formula, which belong on the page too
        tell(str(doubt.message), "Warning")
        rows.review.warnings.append(str(doubt.message))
    if size and estimator.n_nodes_ > size:
        raise ValueError(f"--size {size}: the shortest formula has {estimator.n_nodes_} nodes.")
    estimator.model_, estimator._typical = rows.in_users_terms(described(estimator, holdout)), None
    if text:
        estimator.formula = text
    if directions and rows.classes != sorted(rows.classes):
        # Once loaded, an estimator has sorted classes, and its parameters speak for the second.
        estimator.monotonic_cst = {name: -sign for name, sign in directions.items()}
    result = Result(data, rows, holdout, estimator, validation, directions)

    if output:
        estimator.save(output)
    if json and validation:
        with options.opened_output(json) as file:
            file.write(as_json(result, validation))
    if html:
        from gpcore.cli.page import render

        with options.opened_output(html) as file:
            file.write(render(result))
    print_result(result)
    tell(f"Saved the model to {output}." if output else "To keep the model, add -o model.json.")
    for path in filter(None, (json, html)):
        tell(f"Wrote {path}.")


def _check_holdout(folds: int | None, json: Path | None, **ways: object) -> None:
    """Refuse options for validation that contradict each other."""
    given = [f"--{name}" for name, value in ways.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"{' and '.join(given)} are different ways to hold rows out. Choose one.")
    if folds == 1:
        raise ValueError("--folds is 2 or more, or 0 to skip cross-validation.")
    if folds is not None and given == ["--test"]:
        raise ValueError("--test takes the place of cross-validation, so leave out --folds.")
    if folds == 0 and (given or json):
        raise ValueError(f"{(given or ['--json'])[0]} needs the folds that --folds 0 skips.")
