import ast
import shutil
from pathlib import Path

import pytest

from gpcore.study import fingerprint
from gpcore.study.errors import StudyError
from gpcore.study.fingerprint import closure
from gpcore.study.plan import Plan
from gpcore.study.settings.study_file import load_study
from gpcore.study.syntax import NOTES, _summary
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


@pytest.fixture
def package(folder, monkeypatch):
    """A copy of gpcore's source that the keys are taken from."""
    copy = folder / "elsewhere" / "gpcore"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(fingerprint.PACKAGE_PARENT / "gpcore", copy, ignore=ignored)
    for module in ("study.fingerprint", "study.plan"):
        monkeypatch.setattr(f"gpcore.{module}.PACKAGE_PARENT", copy.parent)
    return copy


OURS = "vrm vrm_tuning subset report"


@pytest.mark.parametrize(
    ("files", "addition", "stale"),
    [
        ("search/pcgp.py engine/primitives.py study/runs/splits.py", '# Why.\n"""What."""', ""),
        (
            "estimators/additive.py estimators/coevolution.py cli/fit.py model/export/sql.py "
            "estimators/plotting.py pipeline/jobs.py study/runs/performing.py",
            "X = 1",
            "",
        ),
        ("report/assemble.py", "X = 1", "report"),
        ("report/papers/new.j2", "<p>", "report"),
        ("study/results/tables.py", "X = 1", "report"),
        ("model/export/text.py study/runs/printing.py model/file.py", "X = 1", "report"),
        ("search/pcgp.py", "X = 1", "vrm vrm_tuning report"),
        ("engine/primitives.py model/formula.py", "X = 1", OURS),
        ("study/runs/formulas.py", "X = 1", "vrm subset report"),
        ("study/runs/scores.py", "X = 1", "vrm tree subset report"),
        ("datasets/parsing.py", "X = 1", f"data tree tree_tuning {OURS}"),
    ],
)
def test_an_edit_makes_stale_just_what_depends_on_it(package, files, addition, stale):
    before = keys()
    for name in files.split():
        (package / name).parent.mkdir(exist_ok=True)
        with (package / name).open("a") as file:
            file.write(f"\n{addition}\n")
    assert changed(before) == set(stale.split())


def test_a_primitive_counts_only_for_the_methods_that_name_it(package):
    file, user = package / "engine" / "primitives.py", SUBSET | {"params": {"primitives": ["cube"]}}
    before, source = keys(), file.read_text()
    end = source.index("\n}", source.index("PRIMITIVES: dict"))
    found = []
    for body in ("a * a * a", "a * a"):
        file.write_text(f'{source[:end]}\n"cube": Primitive(1, lambda m, a: {body}),{source[end:]}')
        assert changed(before) == set()
        found.append(keys(user=user)["user"])
    assert found[0] != found[1]
    made_of_others = package / "model" / "definitions.py"
    row = 'COMPOSITES = [\n"twice(a) = a + a",'
    made_of_others.write_text(made_of_others.read_text().replace("COMPOSITES = [", row))
    assert changed(before) == set()
    file.write_text(source.replace("a + b", "b + a"))
    assert changed(before) == set(OURS.split())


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
    assert {"lab.helper", "sklearn", "gpcore.search.pcgp"} <= closure("lab.model").keys()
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
    assert _summary(ast.parse(source), [], {}).digest[:16] == "558f6ea71d85bbd4"


def test_notes_of_the_syntax_give_the_same_keys_and_never_outlast_an_edit(package, monkeypatch):
    before = keys()
    assert not NOTES.exists()
    Path(".snakemake").mkdir()
    assert changed(before) == set()
    with monkeypatch.context() as patch:
        patch.setattr("gpcore.study.syntax._parse", None)
        assert changed(before) == set()
    for note in (NOTES / "syntax").iterdir():
        note.write_bytes(note.read_bytes()[:-1])
    assert changed(before) == set()
    with (package / "search" / "pcgp.py").open("a") as file:
        file.write("EDITED = 1\n")
    assert changed(before) == {"vrm", "vrm_tuning", "report"}
