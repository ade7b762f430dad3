"""A process that does the imports of a local pass once, and forks for each job.

Importing pandas, scikit-learn and numba takes longer than many jobs do. The process that Snakemake
starts for a job hands its arguments, environment and streams to the fork, and ends as that ends.
No code of the user's is imported beforehand, so each job still has a process of its own.
"""

import atexit
import fcntl
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from gpcore.study.fingerprint import digest

FOLDER = "GPCORE_FORK_SERVER"
STREAMS = 0, 1, 2
LIBRARIES = "OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in LIBRARIES}  # as Snakemake sets for a job
READ_ON_IMPORT = "PYTHON", "LD_", "NUMBA_", *ONE_THREAD  # how those variables' names begin
PRELOADED = (
    "gpcore.study.runs.performing",
    "gpcore.study.runs.formulas",
    "gpcore.study.runs.printing",
    "gpcore.study.results.aggregate",
    "gpcore.report.assemble",
)


def start(module: str) -> None:
    """Have `python -m module --serve FD` serve this process's jobs, until this process ends."""
    if sys.platform != "linux":  # macOS's system libraries do not survive a fork
        return
    folder = TemporaryDirectory(prefix="gpcore-")  # which only this user can enter
    atexit.register(folder.cleanup)
    environment = os.environ | ONE_THREAD
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # a path may be too long
        listener.bind(_address(folder.name, environment))
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-m", module, "--serve", str(listener.fileno())],
            stdin=subprocess.PIPE,  # whose closing tells it that this process has been killed
            pass_fds=[listener.fileno()],
            env=environment,
        )
        atexit.register(server.kill)
        os.environ[FOLDER] = folder.name


def hand_over() -> None:
    """Have the server do this process's job, and exit. Returns if no server can."""
    if not (folder := os.environ.pop(FOLDER, None)):
        return
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(_address(folder, os.environ)):
            return
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the fork reports an interruption
        socket.send_fds(server, [b" "], STREAMS)
        server.sendall(json.dumps([sys.argv, dict(os.environ)]).encode() + b"\n")
        status = int(server.recv(8) or -signal.SIGKILL)
    sys.exit(status if status >= 0 else 128 - status)  # as a shell reports a signal


def serve(descriptor: int) -> None:
    """Returns only in a fork, which then has the arguments, environment and streams of a job."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    for name in PRELOADED:
        import_module(name)
    gc.freeze()  # or each fork's collector would copy every page
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=descriptor) as listener:
        while True:
            if sys.stdin in select.select([listener, sys.stdin], [], [])[0]:
                os._exit(0)
            client = listener.accept()[0]
            if not os.fork():
                break
            client.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _fork_for(client)
    signal.signal(signal.SIGINT, on_interrupt)
    import_module("numpy").random.seed()  # or all jobs would share its stream


def _address(folder: str, environment: Mapping[str, str]) -> str:
    """A job whose imports could differ from the server's finds nothing there."""
    variables = sorted(pair for pair in environment.items() if pair[0].startswith(READ_ON_IMPORT))
    return str(Path(folder, digest(variables, sys.executable, str(Path.cwd()))))


def _fork_for(client: socket.socket) -> None:
    """Returns in a further fork. This process stays to tell the client how that ended."""
    streams = socket.recv_fds(client, 1, len(STREAMS))[1]
    with client.makefile("rb") as request:
        sys.argv, environment = json.loads(request.readline())
    if job := os.fork():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # The client writes nothing more, so its socket can be read only once it has been killed.
        signal.signal(signal.SIGIO, lambda *_: os.kill(job, signal.SIGKILL))
        fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
        if select.select([client], [], [], 0)[0]:
            os.kill(job, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])
        signal.signal(signal.SIGIO, signal.SIG_IGN)
        with suppress(OSError):
            client.sendall(str(status).encode())
        os._exit(0)
    client.close()
    for own, stream in zip(STREAMS, streams, strict=True):
        os.dup2(stream, own)
        os.close(stream)
    os.environ.clear()
    os.environ.update(environment)
