"""Hashes of settings and of code, found without importing that code.

The fingerprint of an import path covers its module and all that this imports: gpcore's modules
and the user's own by their syntax, installed packages by their version.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata, util
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import gpcore
from gpcore.study.errors import StudyError, unknown
from gpcore.study.syntax import Syntax, read_syntax, words

PACKAGE_PARENT = Path(gpcore.__file__).parent.parent
# These save, show and export a model, or speed up compiling. They cannot change a result.
AFTER_THE_FIT = (
    "gpcore.estimators.loading",
    "gpcore.estimators.plotting",
    "gpcore.estimators.progress",
    "gpcore.estimators.second_core",
    "gpcore.files",
    "gpcore.model.effects",
    "gpcore.model.explanation",
    "gpcore.model.export",
    "gpcore.model.file",
    "gpcore.tables.frames",
)
_SHOWING = (*AFTER_THE_FIT, "gpcore.report", "gpcore.study.runs.printing")
# A run's code imports these for gpcore's estimators only, and so they count only for those.
_BASE, _FORMULAS = "gpcore.estimators.base", "gpcore.study.runs.formulas"
_FOR_OURS = {("gpcore.study.runs.fitting", _FORMULAS), ("gpcore.estimators.tuning", _BASE)}
_PLUMBING = ("gpcore.study.errors", "gpcore.study.plan", "gpcore.study.writing")


def digest(*parts: Any) -> str:
    """A short hash of JSON data, in which the order of keys does not count."""
    canonical = json.dumps(json.loads(json.dumps(parts)), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def fingerprint(*paths: str, settings: str = "") -> str:
    """Of the code behind these import paths. A primitive counts if it or `settings` names it."""
    found = dict(closure(*paths))
    sources = [part for part in found.values() if isinstance(part, Syntax)]
    named = words(settings).union(*(source.words for source in sources))
    rows = {name: row for source in sources for name, row in source.rows.items()}
    while new := {name: rows.pop(name) for name in named & rows.keys()}:
        found |= {f"primitive {name}": row for name, row in new.items()}
        named = named.union(*(row.words for row in new.values()))
    return digest({name: getattr(part, "digest", part) for name, part in found.items()})


@cache
def closure(*paths: str) -> dict[str, Syntax | str]:
    """The syntax of each module that the paths lead to, and the version of each package."""
    found: dict[str, Syntax | str] = {}
    waiting = list(map(_required_module, paths))
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in found or package in sys.stdlib_module_names:
            continue
        if source := _source(name):
            syntax = found[name] = read_syntax(name, source)
            waiting += (m for m in map(_module, syntax.imports) if _counts(m, importer=name))
            if package != "gpcore" and "." in name:
                waiting.append(name.rpartition(".")[0])
            if name == _BASE and "gpcore.study.runs.fitting" in paths:
                waiting.append(_FORMULAS)
        elif package not in found and (versions := distributions(package)):
            found[package] = " ".join(versions.values())
            waiting += ["gpcore"] if any(map(_needs_gpcore, versions)) else []
    return found


def import_paths(value: Any) -> Iterator[str]:
    """The import paths inside a parameter's value: nested estimators, operators and the like."""
    if isinstance(value, dict):
        if isinstance(value.get("estimator"), str):
            yield value["estimator"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from import_paths(item)
    elif isinstance(value, str) and re.fullmatch(r"[^\W\d]\w*([.:]\w+)+", value):
        module = _module(path := value.replace(":", "."))
        if _source(module) or distributions(module.partition(".")[0]):
            yield path


@cache
def distributions(package: str) -> dict[str, str]:
    """The name and version of what installed a package. Empty for one read from its source."""
    if package in sys.stdlib_module_names or _root(package):
        return {}
    try:
        name = "scikit-learn" if package == "sklearn" else package
        return {name: metadata.version(name)}
    except metadata.PackageNotFoundError:
        return {name: metadata.version(name) for name in sorted(_providers().get(package, ()))}


_providers = cache(metadata.packages_distributions)


def _needs_gpcore(distribution: str) -> bool:
    return any(
        re.match(r"gpcore\b(?![-.])", need) for need in metadata.requires(distribution) or ()
    )


def _module(path: str) -> str:
    """The module that is, or holds, an import path."""
    module, _, name = path.rpartition(".")
    if module == "gpcore" and name in gpcore._MODULES:
        return f"gpcore.estimators.{gpcore._MODULES[name]}"
    return path if not module or _source(path) else module


def _required_module(path: str) -> str:
    module, package = _module(path), path.partition(".")[0]
    if module == "gpcore":
        ours = [f"gpcore.{name}" for name in gpcore._MODULES if name.endswith("Classifier")]
        raise unknown("estimator", path, ours)
    if _root(package) and not _source(module):
        raise StudyError(f"Cannot find {path}: there is no module {module}.")
    if not (_root(package) or distributions(package) or package in sys.stdlib_module_names):
        raise StudyError(
            f"{path} needs {package}.py in the working folder, or a package of that name. Check "
            f"the spelling, or install it: pip install {package}"
        )
    return module


def _counts(module: str, importer: str) -> bool:
    if importer.partition(".")[0] != "gpcore":
        return True
    # gpcore's results are meant not to depend on the versions of numpy, numba and the rest.
    if not module.startswith("gpcore.") or (importer, module) in _FOR_OURS or module in _PLUMBING:
        return False
    return _is_within(importer, _SHOWING) or not _is_within(module, AFTER_THE_FIT)


def _is_within(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


@cache
def _root(package: str) -> Path | None:
    """The folder that holds a package's source, unless the package is an installed one."""
    if package == "gpcore":
        return PACKAGE_PARENT
    if package in sys.stdlib_module_names:
        return None
    # Jobs run as `python -m`, so they import from the working folder first.
    spec = PathFinder.find_spec(package, [str(Path.cwd())])
    if spec is None or spec.origin is None:
        spec = util.find_spec(package) or spec
    if spec is None:
        return None
    location = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""])))
    return None if location.parent.name in ("site-packages", "dist-packages") else location.parent


@cache
def _source(module: str) -> Path | None:
    root = _root(module.partition(".")[0])
    if root is None:
        return None
    stem = root.joinpath(*module.split("."))
    return next((f for f in (stem / "__init__.py", stem.with_suffix(".py")) if f.is_file()), None)
