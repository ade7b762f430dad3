"""Imports go one way, counting those inside functions too, and a class's name says which it is."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import gpcore
from gpcore.study.syntax import read_syntax

ROOT = Path(__file__).parent.parent
LAYERS = [
    "engine",
    "expression",
    "model",
    "search",
    "estimators",
    "study",
    "report",
    "pipeline",
    "cli",
]


def module_of(path):
    """The module that is, or holds, an import path."""
    module, _, name = path.rpartition(".")
    if module == "gpcore" and name in gpcore._MODULES:
        return f"gpcore.estimators.{gpcore._MODULES[name]}"
    stem = ROOT.joinpath(*path.split("."))
    return path if stem.is_dir() or stem.with_suffix(".py").is_file() else module


def import_graph():
    graph = {}
    for file in sorted(ROOT.glob("gpcore/*/**/*.py")):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        ours = (path for path in read_syntax(name, file).imports if path.startswith("gpcore."))
        graph[name] = set(map(module_of, ours)) - {name}
    return graph


def test_no_layer_imports_a_later_one():
    rank = {f"gpcore.{name}": position for position, name in enumerate(LAYERS)}
    edges = {
        tuple(".".join(name.split(".")[:2]) for name in (module, imported))
        for module, imports in import_graph().items()
        for imported in imports
    }
    assert ("gpcore.report", "gpcore.study") in edges
    assert [(a, b) for a, b in edges if rank.get(b, 0) > rank.get(a, len(LAYERS))] == []


def test_there_is_no_circle():
    assert "gpcore.study.plan" in TopologicalSorter(import_graph()).static_order()


def test_no_two_classes_have_one_name():
    source = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("gpcore/**/*.py"))
    uses = Counter(re.findall(r"^class ([A-Z]\w*)", source, re.MULTILINE))
    assert uses["Plan"] == 1
    assert [name for name, count in uses.items() if count > 1] == []
