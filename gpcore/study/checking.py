"""Finding a mistyped estimator or parameter before any job starts."""

import inspect
import pkgutil
from importlib import import_module
from typing import Any

from gpcore.study.errors import StudyError, unknown
from gpcore.study.run.building import build


def check_method(name: str, path: str, params: dict[str, Any]) -> None:
    where = f"the method {name!r}"
    estimator = _check_estimator(path, params, where)
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise StudyError(f"Correct {where}: {path} is not a scikit-learn classifier.")
    if (kind := estimator.__sklearn_tags__().estimator_type) not in ("classifier", None):
        raise StudyError(f"Correct {where}: {path} is a {kind}, not a classifier.")


def _check_estimator(path: str, params: dict[str, Any], where: str) -> Any:
    _check_nested(list(params.values()), where)
    accepted = inspect.signature(_find_class(path, where)).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for key in params:
        if key.partition("__")[0] not in accepted and not takes_any:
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
    if not hasattr(module, name):
        classes = [f"{module_name}.{other}" for other in dir(module) if other[0].isupper()]
        raise unknown("estimator", path, classes, where)
    return getattr(module, name)
