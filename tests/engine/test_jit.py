"""The compiler and its cache. They extend numba's private classes, so a new numba may break it."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from gpcore.engine.jit import kernel
from gpcore.engine.references import by_reference

CALLER = """
from gpcore.engine.jit import entry
from callee import value

@entry
def answer():
    return value()

print(answer())
"""
COMPILING = "gpcore: compiling for this CPU; later fits start at once.\n"
CALLEE = "from gpcore.engine.jit import kernel\n\n@kernel\ndef value():\n    return {}\n"


@pytest.fixture
def run(tmp_path):
    """Runs the caller in a new process, and gives its answer and its messages."""

    def run(before="", **variables):
        (tmp_path / "caller.py").write_text(before + CALLER)
        command = [sys.executable, "-B", str(tmp_path / "caller.py")]
        others = {key: value for key, value in os.environ.items() if "CACHE" not in key}
        done = subprocess.run(
            command, capture_output=True, text=True, check=True, env=others | variables
        )
        return done.stdout.strip(), done.stderr

    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    return run


def test_the_cache_is_reused_until_a_callee_in_another_file_changes(tmp_path, run):
    assert run() == ("1", COMPILING)
    assert run() == ("1", "")
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert run() == ("2", COMPILING)


def test_an_entry_from_the_cache_finds_the_entry_that_it_calls(tmp_path, run):
    (tmp_path / "callee.py").write_text(CALLEE.format(1).replace("kernel", "entry"))
    assert run() == ("1", COMPILING)
    assert run() == ("1", "")
    (callee,) = tmp_path.rglob("callee.value*.nbc")
    callee.unlink()
    assert run() == ("1", COMPILING)


# The first process to compile stalls there, until it is sent a line.
STALLING = """
import os
from gpcore.engine import code_cache
code_cache.LONGEST_WAIT = float(os.environ.get("WAIT", 600))
code_cache.listeners.append(lambda: print("missing", flush=True))
if "STALL" in os.environ:
    code_cache._tell = lambda _: print("compiling", flush=True) or input()
"""


@pytest.mark.parametrize(
    ("fate", "messages"), [("finishes", ""), ("is killed", COMPILING), ("hangs", COMPILING)]
)
def test_a_process_waits_for_code_that_another_is_compiling(tmp_path, run, fate, messages):
    def start(**variables):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        others = {key: value for key, value in os.environ.items() if "CACHE" not in key}
        command = [sys.executable, "-B", str(tmp_path / "caller.py")]
        process = subprocess.Popen(command, text=True, env=others | variables, **pipes)
        assert process.stdout.readline() == "missing\n"
        return process

    (tmp_path / "caller.py").write_text(STALLING + CALLER)
    with start(STALL="1") as first:
        assert first.stdout.readline() == "compiling\n"
        with start(WAIT="0.2" if fate == "hangs" else "600") as second:
            if fate == "finishes":
                first.communicate("\n")
            elif fate == "is killed":
                first.kill()
            assert (second.stdout.read(), second.stderr.read()) == ("1\n", messages)
        first.kill()


def test_a_cache_that_cannot_be_written_is_still_read(run):
    # A folder's permissions would not stop root, so the trial of a write is made to fail.
    lock = "import os, tempfile\nif 'LOCK' in os.environ:\n"
    lock += "    tempfile.TemporaryFile = lambda dir: open(dir, 'w')"
    assert run(lock) == ("1", COMPILING)
    assert run(lock, LOCK="1") == ("1", "")


def test_kernels_read_nested_tuples_by_reference_and_share_code_between_literals():
    @by_reference
    class Inner(NamedTuple):
        values: np.ndarray
        step: float

    @by_reference
    class Outer(NamedTuple):
        count: int
        inner: Inner

    @kernel
    def add(inner, times):
        inner.values[0] += times * inner.step

    @kernel
    def add_all(outer):
        add(outer.inner, 1)
        add(outer.inner, 2)
        add(outer.inner, outer.count)

    values = np.zeros(1)
    for count, step in (4, 0.5), (7, 10.0):
        add_all(Outer(count, Inner(values, step)))
    assert (values[0], len(add.signatures)) == (103.5, 1)


def test_a_damaged_file_costs_one_compilation(tmp_path, run):
    run()
    (path,) = tmp_path.rglob("*.nbc")
    flipped = bytearray(path.read_bytes())
    flipped[len(flipped) // 3] ^= 1
    for content in (b"", flipped):
        path.write_bytes(content)
        assert run() == ("1", COMPILING)
        assert path.read_bytes() != content


def test_nowhere_to_write(tmp_path, run):
    (tmp_path / "__pycache__").touch()  # a folder's permissions would not stop root
    answer, messages = run(HOME="/dev/null/home")
    assert (answer, "NUMBA_CACHE_DIR" in messages) == ("1", True)


def test_a_full_disk(tmp_path, run):
    answer, messages = run("import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))")
    assert (answer, "cannot keep the compiled code" in messages) == ("1", True)
    assert not list((tmp_path / "__pycache__").iterdir())
