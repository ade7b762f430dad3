"""Importing all that a study names, to find a mistyped class, parameter or metric at once."""

import inspect
import pkgutil
import warnings
from importlib import import_module
from typing import Any

from sklearn.metrics import get_scorer_names

from gpcore.study.environments import is_conda
from gpcore.study.errors import StudyError, unknown
from gpcore.study.plan import BUILT_IN_METRICS, Plan, Variant
from gpcore.study.runs.building import build
from gpcore.study.runs.fitting import make_estimator
from gpcore.study.runs.metrics import find_scoring
from gpcore.study.runs.remote import close_workers


def check_imports(plan: Plan) -> None:
    for variant in {(v.method, repr(v.series.params)): v for v in plan.variants}.values():
        if not variant.series.environment:
            check_method(variant.method, variant.series.estimator, variant.series.params)
        elif not is_conda(variant.series.environment):  # which Snakemake has yet to make
            _check_elsewhere(variant)
    if splitter := plan.config["splitter"]:
        built = _check_estimator(splitter["estimator"], splitter.get("params", {}), "the splitter")
        if not (hasattr(built, "split") and hasattr(built, "get_n_splits")):
            raise StudyError(f"{splitter['estimator']} is not a scikit-learn splitter.")
    for name in plan.keeping.metrics:
        if "." not in name and name not in get_scorer_names():
            raise unknown("metric", name, [*BUILT_IN_METRICS, *get_scorer_names()], "the metrics")
        try:
            find_scoring(name)
        except Exception as error:
            raise StudyError(f"Correct the metric {name}: {error}") from None


def check_method(name: str, path: str, params: dict[str, Any]) -> None:
    where = f"the method {name!r}"
    estimator = _check_estimator(path, params, where)
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise StudyError(f"Correct {where}: {path} is not a scikit-learn classifier.")
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    if (kind := tags and tags.estimator_type) not in ("classifier", None):
        raise StudyError(f"Correct {where}: {path} is a {kind}, not a classifier.")


def _check_elsewhere(variant: Variant) -> None:
    series = variant.series
    try:
        with warnings.catch_warnings(action="ignore"):  # its jobs' logs get them
            make_estimator(series, series.params, seed=0, n_classes=2).get_params()
    except StudyError:
        raise
    except Exception as error:
        raise StudyError(
            f"Correct the method {variant.method!r}: in {series.environment}, building "
            f"{series.estimator} raised {type(error).__name__}: {error}"
        ) from None
    finally:
        close_workers()


def _check_estimator(path: str, params: dict[str, Any], where: str) -> Any:
    _check_nested(list(params.values()), where)
    accepted = inspect.signature(_find_class(path, where)).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for key in params:
        if "__" not in key and key not in accepted and not takes_any:  # `build` checks the others
            raise unknown("parameter", key, accepted, where)
    try:
        estimator = build(path, params)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise StudyError(f"Correct {where}: {error}") from None
    return estimator


def _check_nested(value: Any, where: str) -> None:
    if isinstance(value, dict) and isinstance(value.get("estimator"), str):
        for key in value.keys() - {"estimator", "params"}:
            raise unknown("key", key, ["estimator", "params"], where)
        _check_estimator(value["estimator"], value.get("params", {}), where)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_nested(item, where)


def _find_class(path: str, where: str) -> Any:
    module_name, _, name = path.rpartition(".")
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        missing = error.name or module_name
        parent = missing.rpartition(".")[0]
        if not parent or not module_name.startswith(missing):
            raise StudyError(f"{path} needs {missing}. Install it: pip install {missing}") from None
        inside = pkgutil.iter_modules(getattr(import_module(parent), "__path__", []), f"{parent}.")
        raise unknown("module", missing, [found.name for found in inside], where) from None
    except Exception as error:
        raise StudyError(
            f"Importing {module_name} raised {type(error).__name__}: {error}"
        ) from None
    if not hasattr(module, name):
        classes = [f"{module_name}.{other}" for other in dir(module) if other[0].isupper()]
        raise unknown("estimator", path, classes, where)
    return getattr(module, name)
