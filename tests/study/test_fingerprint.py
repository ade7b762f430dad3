import ast
import hashlib
from pathlib import Path

import pytest

from gpcore.study import fingerprint
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import closure
from gpcore.study.plan import Plan
from gpcore.study.settings.study_file import load_study
from gpcore.study.syntax import _spell
from tests.study.folders import TREE, VRM, forget_code, write_module, write_study

pytestmark = pytest.mark.usefixtures("folder")

TUNED = TREE | {"sweep": {"max_depth": [1]}, "tune": "max_depth"}
SUBSET = {"estimator": "gpcore.SubsetGPClassifier"}


@pytest.fixture(autouse=True)
def _fresh():
    forget_code()
    yield
    forget_code()


def keys(**methods):
    methods = methods or {"vrm": VRM, "tree": TUNED, "subset": SUBSET}
    plan = Plan("mini", load_study(write_study(datasets=["wbc"], methods=methods)))
    found = {variant.method: variant.series.key for variant in plan.variants}
    found |= {f"{tuning.method}_tuning": tuning.series.key for tuning in plan.tunings}
    return found | {"data": plan.data["wbc"].key, "report": plan.report}


def changed(before):
    forget_code()
    return {name for name, key in keys().items() if key != before[name]}


@pytest.mark.parametrize(
    ("part", "stale"),
    [
        ("GPClassifier", ""),
        ("own_tables", ""),
        ("report", "report"),
        ("VicinalGPClassifier", "vrm vrm_tuning report"),
        ("tuning", "vrm_tuning tree_tuning report"),
        ("runs", "vrm vrm_tuning tree tree_tuning subset report"),
        ("downloads", "data vrm vrm_tuning tree tree_tuning subset report"),
    ],
)
def test_a_revision_makes_stale_just_what_depends_on_it(monkeypatch, part, stale):
    before = keys()
    monkeypatch.setitem(fingerprint.REVISIONS, part, 0)
    assert changed(before) == set(stale.split())


@pytest.mark.parametrize(
    ("line", "count"),
    [("from gpcore import GPClassifier", 1), ("import gpcore", 5), ("import gpcore.engine", 5)],
)
def test_a_users_code_follows_the_revisions_that_it_may_use(line, count):
    write_module(line)
    ours = [name for name in closure("mine.Mine") if name.startswith("gpcore.")]
    assert "gpcore.GPClassifier" in ours
    assert len(ours) == count


def test_an_operator_is_keyed_by_its_source():
    found = set()
    for body in ("1", "1  # a comment", "2"):
        write_module(f"def choose():\n    return {body}\n")
        found.add(keys(own=SUBSET | {"params": {"selection": "mine.choose"}})["own"])
    assert len(found) == 2


def test_an_installed_method_is_keyed_by_its_version(monkeypatch):
    before = keys()
    monkeypatch.setattr(fingerprint.metadata, "version", lambda package: "99")
    assert changed(before) == {"tree", "tree_tuning", "report"}


def test_a_local_method_is_keyed_by_its_source_and_all_that_it_imports():
    Path("lab").mkdir()
    Path("lab/model.py").write_text("import os, sklearn.svm\nfrom . import helper\n")
    Path("lab/helper.py").write_text("def f():\n    from gpcore import VicinalGPClassifier\n")
    assert {"lab.helper", "sklearn", "gpcore.VicinalGPClassifier"} <= closure("lab.model").keys()
    before = fingerprint.fingerprint("lab.model.Mine")
    Path("lab/helper.py").write_text("X = 1\n")
    forget_code()
    assert fingerprint.fingerprint("lab.model.Mine") != before


def test_a_users_module_is_not_ours_for_starting_with_our_name():
    Path("gpcore_mine.py").write_text("import helper\n")
    Path("helper.py").write_text("X = 1\n")
    assert "helper" in closure("gpcore_mine")


def test_an_unknown_estimator_or_an_absent_package_says_what_to_do():
    with pytest.raises(StudyError, match=r"Did you mean 'gpcore\.GPClassifier'"):
        fingerprint.fingerprint("gpcore.GpClassifier")
    with pytest.raises(StudyError, match="pip install absent_package"):
        fingerprint.fingerprint("absent_package.genetic.Classifier")


def test_the_hash_of_syntax_is_the_same_in_every_version_of_python():
    source = """
class A(B):
    def f(self, x: int = 0, *rest) -> str:
        try:
            return f"{x!r:>{rest[0]}} é" f"{x:.2f}" "{" if x else [None, b"", 1e-3, ...]
        except E as error:
            raise F from None
"""
    assert hashlib.sha256(_spell(ast.parse(source)).encode()).hexdigest()[:16] == "558f6ea71d85bbd4"
