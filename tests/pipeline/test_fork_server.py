import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from gpcore.pipeline import fork_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")

JOB = """
import sys
from gpcore.pipeline import fork_server

if sys.argv[1] == "--serve":
    fork_server.PRELOADED = ["numpy.random"]
    fork_server.serve(*map(int, sys.argv[2:]))
else:
    fork_server.hand_over()
is_forked = "numpy.random" in sys.modules
exec(sys.argv[1])
fork_server.has_succeeded = True
"""
PASS = """
import sys
from gpcore.pipeline import fork_server

print(fork_server.start("job").variables[fork_server.FOLDER], flush=True)
sys.stdin.read()
"""


@pytest.fixture
def main(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, "-c", PASS], cwd=tmp_path, **pipes) as process:
        yield process


@pytest.fixture
def start_job(main, tmp_path):
    served = os.environ | fork_server.ONE_THREAD | {fork_server.FOLDER: main.stdout.readline()[:-1]}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    def start(code, **variables):
        command = [sys.executable, "-m", "job", f"import os, time; {code}"]
        return subprocess.Popen(command, cwd=tmp_path, env=served | variables, text=True, **pipes)

    return start


def has_ended(process):
    deadline = time.monotonic() + 20
    try:
        while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.01)
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_fork_has_the_streams_the_environment_and_the_status_of_its_job(start_job):
    job = start_job("print(is_forked, input(), os.environ['TOWN']); sys.exit('No.')", TOWN="İzmir")
    assert job.communicate("hello\n") == ("True hello İzmir\n", "No.\n")
    assert job.returncode == 1


def test_a_fork_that_is_killed_fails_its_job_and_no_other(start_job):
    job = start_job("os.kill(os.getpid(), 9)")
    job.communicate()
    assert job.returncode == 128 + signal.SIGKILL
    assert start_job("print(is_forked)").communicate()[0] == "True\n"


def test_a_job_can_have_the_server_import_for_later_jobs(start_job):
    code = "print('wave' in sys.modules); fork_server.preload('no_such_module', 'wave')"
    assert [start_job(code).communicate() for _ in range(2)] == [("False\n", ""), ("True\n", "")]


def test_a_fork_ends_with_all_its_output_written(start_job, tmp_path):
    code = "import atexit, ctypes; atexit.register(print, 1); ctypes.CDLL(None).puts(b'2')"
    assert sorted(start_job(code).communicate()[0].split()) == ["1", "2"]
    start_job("notes = open('notes', 'w'); notes.write('kept')").communicate()
    assert (tmp_path / "notes").read_text() == "kept"


def test_forks_share_no_random_stream(start_job):
    code = "import numpy; print(numpy.random.rand())"
    assert len({start_job(code).communicate()[0] for _ in range(2)}) == 2


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "LD_LIBRARY_PATH"])
def test_a_job_whose_imports_could_differ_does_its_own(start_job, variable):
    assert start_job("print(is_forked)", **{variable: "3"}).communicate() == ("False\n", "")


def test_killing_a_job_ends_its_fork_and_killing_the_pass_ends_the_server(main, start_job):
    with start_job("print(os.getpid(), flush=True); time.sleep(60)") as job:
        fork, [server] = psutil.Process(int(job.stdout.readline())), main.children()
        job.kill()
    assert has_ended(fork)
    main.kill()
    assert has_ended(server)
