import ast
import shutil
from pathlib import Path

import pytest

from gpcore.study import fingerprint
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import closure, estimator_fingerprint, syntax_digest
from tests.study.folders import TREE, VRM, plan_of

pytestmark = pytest.mark.usefixtures("folder")


def forget():
    for function in (fingerprint.fingerprint, fingerprint._read, fingerprint._root):
        function.cache_clear()


@pytest.fixture(autouse=True)
def _fresh():
    forget()
    yield
    forget()


def keys():
    plan = plan_of(datasets=["wbc"], methods={"vrm": VRM, "tree": TREE})
    vrm, _, tree = (variant.series.key for variant in plan.variants)
    tuning, data = plan.tunings[0].series.key, plan.data["wbc"].key
    return {"vrm": vrm, "tree": tree, "tuning": tuning, "data": data, "report": plan.report}


@pytest.mark.parametrize(
    ("files", "addition", "stale"),
    [
        ("search/pcgp.py engine/primitives.py study/run/splits.py", '# Why.\n"""What."""', ""),
        (
            "estimators/additive.py estimators/coevolution.py cli/fit.py model/file.py "
            "model/export/sql.py estimators/plotting.py study/schedule.py study/batch.py",
            "X = 1",
            "",
        ),
        ("study/report/assemble.py", "X = 1", "report"),
        ("study/report/page.html.j2", "<p>", "report"),
        ("study/tables.py", "X = 1", "report"),
        ("search/pcgp.py", "X = 1", "vrm tuning report"),
        ("study/run/scores.py", "X = 1", "vrm tree report"),
        ("datasets/parsing.py", "X = 1", "data vrm tree tuning report"),
    ],
)
def test_an_edit_makes_stale_just_what_depends_on_it(folder, monkeypatch, files, addition, stale):
    before = keys()
    copy = folder / "elsewhere" / "gpcore"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(fingerprint.PACKAGE_PARENT / "gpcore", copy, ignore=ignored)
    monkeypatch.setattr(fingerprint, "PACKAGE_PARENT", copy.parent)
    for name in files.split():
        (copy / name).write_text(f"{(copy / name).read_text()}\n{addition}\n")
    forget()
    assert {name for name, key in keys().items() if key != before[name]} == set(stale.split())


def test_an_installed_method_is_keyed_by_its_version(monkeypatch):
    before = keys()
    monkeypatch.setattr(fingerprint, "_version", lambda package: "99")
    forget()
    assert {name for name, key in keys().items() if key != before[name]} == {"tree", "report"}


def test_a_local_method_is_keyed_by_its_source_and_all_that_it_imports():
    Path("lab").mkdir()
    Path("lab/model.py").write_text("import os, sklearn.svm\nfrom . import helper\n")
    Path("lab/helper.py").write_text("def f():\n    from gpcore import VicinalGPClassifier\n")
    assert {"lab.helper", "sklearn", "gpcore.search.pcgp"} <= closure("lab.model").keys()
    before = estimator_fingerprint("lab.model.Mine")
    Path("lab/helper.py").write_text("X = 1\n")
    forget()
    assert estimator_fingerprint("lab.model.Mine") != before


def test_a_users_module_is_not_ours_for_starting_with_our_name():
    Path("gpcore_mine.py").write_text("import helper\n")
    Path("helper.py").write_text("X = 1\n")
    assert "helper" in closure("gpcore_mine")


def test_an_unknown_estimator_or_an_absent_package_says_what_to_do():
    with pytest.raises(StudyError, match=r"Did you mean 'gpcore\.GPClassifier'"):
        estimator_fingerprint("gpcore.GpClassifier")
    with pytest.raises(StudyError, match="pip install absent_package"):
        estimator_fingerprint("absent_package.genetic.Classifier")


def test_the_hash_of_syntax_is_the_same_in_every_version_of_python():
    source = """
class A(B):
    def f(self, x: int = 0, *rest) -> str:
        try:
            return f"{x!r:>{rest[0]}} é" f"{x:.2f}" "{" if x else [None, b"", 1e-3, ...]
        except E as error:
            raise F from None
"""
    assert syntax_digest(ast.parse(source))[:16] == "558f6ea71d85bbd4"
