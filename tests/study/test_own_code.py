"""A user's code that no import statement leads to, and work that is done in child processes."""

import sys
import textwrap
from pathlib import Path

import pytest

from gpcore.study.errors import StudyError
from gpcore.study.runs.blocks import find_blocks
from tests.study.folders import forget_code, left_to_do, plan_of, run_here, write_module

pytestmark = pytest.mark.usefixtures("folder")

MINE = """
    import importlib, multiprocessing, os, runpy, subprocess, sys, time
    from concurrent.futures import ProcessPoolExecutor
    from sklearn.dummy import DummyClassifier

    SPIN = "import time\\nwhile time.process_time() < 0.3: pass"
    FORKED = multiprocessing.get_context("fork")
    POOL = ProcessPoolExecutor(1, FORKED)

    class Mine(DummyClassifier):
        def fit(self, X, y):
            {}
            return super().fit(X, y)
"""


def plan_with(statement):
    write_module(MINE.format(statement))
    return plan_of(methods={"own": {"estimator": "mine.Mine"}}, splits=1, runs=1)


def left_after(plan, path, text):
    path.write_text(text)
    forget_code()
    return left_to_do(plan)


@pytest.mark.parametrize(
    "statement",
    [
        "importlib.import_module('o' + 'ps')",
        "runpy.run_path('ops.py')",
        "exec(open('ops.py').read())",
        "subprocess.run([sys.executable, 'ops.py'], check=True)",
        "os.system(sys.executable + ' -m ops')",
        "POOL.submit(exec, 'import ops').result(); POOL.shutdown()",
    ],
)
def test_a_method_is_redone_after_an_edit_to_any_code_that_it_ran(statement, monkeypatch):
    monkeypatch.delitem(sys.modules, "ops", raising=False)
    (ops := Path("ops.py")).write_text("X = 1\n")
    run_here(plan := plan_with(statement))
    assert left_after(plan, ops, "X = 1  # a comment\n") == 0
    assert left_after(plan, ops, "X = 2\n") == 1
    assert left_after(plan, ops, "X = 1\n") == 0
    sys.modules.pop("ops", None)


def test_a_program_outside_the_folder_counts(tmp_path_factory):
    program = tmp_path_factory.mktemp("elsewhere") / "search"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    run_here(plan := plan_with(f"subprocess.run(['{program}', '--fast'], check=True)"))
    assert left_to_do(plan) == 0
    assert left_after(plan, program, "#!/bin/sh\ntrue\n") == 1


def test_code_that_a_method_writes_for_itself_does_not_count():
    statement = "open('made.py', 'w').write('X = 1'); runpy.run_path('made.py')"
    run_here(plan := plan_with(statement))
    assert left_after(plan, Path("made.py"), "X = 2\n") == 0


def test_code_that_is_edited_while_it_runs_is_named():
    Path("ops.py").write_text("X = 1\n")
    with pytest.raises(StudyError, match=r"stale, since ops\.py changed"):
        run_here(plan_with("runpy.run_path('ops.py'); os.system('echo X = 2 > ops.py')"))


def test_the_tables_follow_any_code_that_a_metric_may_load():
    metric = "def cost(y, predicted):\n    return __import__('ops').X * (y != predicted).mean()"
    found = set()
    for text in ("X = 1", "X = 2"):
        Path("ops.py").write_text(text)
        write_module(textwrap.dedent(metric))
        found.add(plan_of(metrics=["mine.cost"]).results)
    sys.modules.pop("ops")
    assert len(found) == 2


@pytest.mark.parametrize(
    "statement",
    ["subprocess.run([sys.executable, '-c', SPIN])", "POOL.submit(exec, SPIN).result()"],
    ids=["ended", "living"],
)
def test_a_childs_cpu_time_counts(statement):
    (seconds,) = run_here(plan_with(statement))["fit_seconds"]
    sys.modules["mine"].POOL.shutdown()
    assert seconds > 0.27  # a living child's is known to a tick or two


def test_gpcores_source_is_not_the_users_when_it_is_opened_by_a_relative_path():
    plan = plan_with("import gpcore; open(os.path.relpath(gpcore.__file__)).close()")
    run_here(plan)
    assert [block.sources for block in find_blocks(plan.data["own"].runs_folder)] == [[]]
