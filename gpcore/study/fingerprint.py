"""Hashes of settings and of code, found without importing that code.

The fingerprint of an import path covers its module and all that this imports: the user's own
modules by their syntax, installed packages by their version, and gpcore by its declared revisions.
"""

import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata, util
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import gpcore
from gpcore.study.errors import StudyError, unknown
from gpcore.study.syntax import read_syntax

# A number for each part of gpcore. tests/study/pins.py raises it when that part's results change.
REVISIONS: dict[str, int] = json.loads(Path(__file__).with_name("revisions.json").read_bytes())
ESTIMATORS = [name for name in gpcore.__all__ if name.endswith("Classifier")]

Closure = dict[str, Path | str]


def digest(*parts: Any) -> str:
    """A short hash of JSON data, in which the order of keys does not count."""
    canonical = json.dumps(json.loads(json.dumps(parts)), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def fingerprint(*paths: str) -> str:
    """Of the code behind these import paths."""
    return _digest_of(closure(*paths))


@cache
def file_fingerprint(path: Path) -> str | None:
    """Of a file of code in any language, with all that it imports if it is Python."""
    try:
        if path.suffix == ".py":
            with suppress(StudyError):  # it may be for another version of Python
                syntax = read_syntax("", path)
                return digest(syntax.digest, _digest_of(_follow(syntax.imports)))
        return file_checksum(path)
    except OSError:
        return None


def closure(*paths: str) -> Closure:
    """The source of each module that the paths lead to, or else its version or revision."""
    for path in paths:
        _require(path)
    return _follow(paths)


def _follow(paths: Iterable[str]) -> Closure:
    found: Closure = {}
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        name, package = _module(path), path.partition(".")[0]
        if package == "gpcore":
            found |= {f"gpcore.{own}": str(REVISIONS[own]) for own in _estimators_behind(path)}
        elif name in found or package in sys.stdlib_module_names:
            continue
        elif source := _source(name):
            found[name] = source
            waiting += read_syntax(name, source).imports
            waiting += [name.rpartition(".")[0]] if "." in name else []
        elif package not in found and (versions := distributions(package)):
            found[package] = " ".join([*versions.values(), *filter(None, map(_build, versions))])
            waiting += ["gpcore"] if any(map(_needs_gpcore, versions)) else []
    return found


def _digest_of(found: Closure) -> str:
    sources = {n: read_syntax(n, own).digest for n, own in found.items() if isinstance(own, Path)}
    return digest(found | sources)


def _estimators_behind(path: str) -> list[str]:
    """The one that an import of gpcore names, or else all of them."""
    if f"{path}.".startswith("gpcore.operators."):
        return ["SubsetGPClassifier"]
    return [name for name in ESTIMATORS if name in path.split(".")] or ESTIMATORS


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
        if _source(module) or path.startswith("gpcore.") or distributions(path.partition(".")[0]):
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


def _build(distribution: str) -> str | None:
    """A package installed from a folder or from git can change under one version."""
    found = metadata.distribution(distribution)
    if found.read_text("direct_url.json") is None:
        return None
    code = (file for file in found.files or () if file.suffix in (".py", ".so") and file.hash)
    return digest(sorted(file.hash.value for file in code if file.hash))


def _needs_gpcore(distribution: str) -> bool:
    return any(
        re.match(r"gpcore\b(?![-.])", need) for need in metadata.requires(distribution) or ()
    )


def _module(path: str) -> str:
    """The module that is, or holds, an import path."""
    module = path.rpartition(".")[0]
    return path if not module or _source(path) else module


def _require(path: str) -> None:
    module, package = _module(path), path.partition(".")[0]
    if module == "gpcore" and path.partition(".")[2] not in ESTIMATORS:
        raise unknown("estimator", path, [f"gpcore.{name}" for name in ESTIMATORS])
    if package == "gpcore":
        return
    if _root(package) and not _source(module):
        raise StudyError(f"Cannot find {path}: there is no module {module}.")
    if not (_root(package) or distributions(package) or package in sys.stdlib_module_names):
        raise StudyError(
            f"{path} needs {package}.py in the working folder, or a package of that name. Check "
            f"the spelling, or install it: pip install {package}"
        )


@cache
def _root(package: str) -> Path | None:
    """The folder that holds a package's source, unless the package is an installed one."""
    if package == "gpcore" or package in sys.stdlib_module_names:
        return None
    # Jobs run as `python -m`, so they import from the working folder first.
    spec = PathFinder.find_spec(package, [str(Path.cwd())])
    if spec is None or spec.origin is None:
        with suppress(ValueError):  # as for __main__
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
