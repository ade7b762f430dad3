"""Genetic-programming classifiers that are short, readable formulas."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpcore.estimators.additive import GPClassifier
    from gpcore.estimators.coevolution import CoevolutionGPClassifier
    from gpcore.estimators.custom import SearchClassifier
    from gpcore.estimators.loading import load
    from gpcore.estimators.subset import SubsetGPClassifier
    from gpcore.estimators.vicinal import VicinalGPClassifier

__version__ = "0.2.0"
__all__ = [
    "CoevolutionGPClassifier",
    "GPClassifier",
    "SearchClassifier",
    "SubsetGPClassifier",
    "VicinalGPClassifier",
    "load",
]

# Imported on first use: scikit-learn and numba take seconds, and `gpcore --help` needs neither.
_MODULES = {
    "CoevolutionGPClassifier": "coevolution",
    "GPClassifier": "additive",
    "SearchClassifier": "custom",
    "SubsetGPClassifier": "subset",
    "VicinalGPClassifier": "vicinal",
    "load": "loading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'gpcore' has no attribute {name!r}")
    return getattr(import_module(f"gpcore.estimators.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
