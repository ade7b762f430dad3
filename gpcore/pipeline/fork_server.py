"""A process that does the imports of a local pass once, and forks for each job.

Importing pandas, scikit-learn and numba takes longer than many jobs do. The process that Snakemake
starts for a job hands its arguments, environment and streams to the fork, and ends as that ends.
No code of the user's is imported beforehand, so each job still has a process of its own.
"""

import atexit
import fcntl
import gc
import hashlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from stat import S_IWUSR
from tempfile import TemporaryDirectory

FOLDER = "GPCORE_FORK_SERVER"
STREAMS = 0, 1, 2
LIBRARIES = "OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR"
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in LIBRARIES}  # as Snakemake sets for a job
READ_ON_IMPORT = "PYTHON", "LD_", "NUMBA_", *ONE_THREAD  # how those variables' names begin
PRELOADED = (
    "gpcore.pipeline.work",
    "gpcore.study.runs.checking",
    "gpcore.study.runs.performing",
    "gpcore.study.runs.formulas",
    "gpcore.study.runs.printing",
    "gpcore.study.results.aggregate",
)

_requests: list[int] = []  # the pipe to the server, in its pass and in its forks
has_succeeded = False  # a job sets this once it is done


class Server:
    """`python -m module --serve ...`, until it is stopped or this process ends.

    It does the jobs that have its `variables` in their environment.
    """

    def __init__(self, module: str) -> None:
        folder = TemporaryDirectory(prefix="gpcore-")  # which only this user can enter
        atexit.register(folder.cleanup)
        self.module, self.variables = module, {FOLDER: folder.name}
        environment = os.environ | ONE_THREAD
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(_address(folder.name, environment))
            listener.listen(socket.SOMAXCONN)
            reader, writer = os.pipe()
            descriptors = listener.fileno(), reader, writer
            process = subprocess.Popen(
                [sys.executable, "-m", module, "--serve", *map(str, descriptors)],
                stdin=subprocess.PIPE,  # whose closing tells it that this process has been killed
                pass_fds=descriptors,
                env=environment,
            )
        os.close(reader)
        _requests[:] = [writer]
        self.stop = atexit.register(process.kill)

    def run(self, *arguments: str, text: str) -> int:
        """Do a job that is not Snakemake's, with `text` as its input, and give its exit status."""
        command = [sys.executable, "-m", self.module, *arguments]
        environment = os.environ | ONE_THREAD | self.variables
        return subprocess.run(command, input=text.encode(), env=environment).returncode


def start(module: str) -> Server | None:
    """A server for this process's jobs, where there can be one."""
    if sys.platform == "linux":  # macOS's system libraries do not survive a fork
        with suppress(OSError):  # the path of its socket may be too long
            return Server(module)
    return None


def preload(*names: str) -> None:
    """Have the server, if there is one, import these modules or classes for the jobs to come."""
    for pipe in _requests:
        with suppress(BrokenPipeError):
            os.write(pipe, " ".join(names).encode() + b" ")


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


def serve(descriptor: int, reader: int, writer: int) -> None:
    """Returns only in a fork, which then has the arguments, environment and streams of a job."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    _requests[:] = [writer]
    atexit.register(_leave)  # before any library's handler, so that it runs after them all
    preload(*PRELOADED)
    with socket.socket(fileno=descriptor) as listener, open(reader, "rb") as requests:
        while True:
            ready = select.select([listener, requests, sys.stdin], [], [])[0]
            if sys.stdin in ready:
                os._exit(0)
            if requests in ready:
                _import(requests.read1().decode().split())
                continue
            client = listener.accept()[0]
            if not os.fork():
                break
            client.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _fork_for(client)
    signal.signal(signal.SIGINT, on_interrupt)
    import_module("numpy").random.seed()  # or all jobs would share its stream


def _import(names: list[str]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # an import may wait for a program
    gc.disable()
    for name in names:
        with suppress(Exception):  # the job that needs it will fail, and say why
            pkgutil.resolve_name(name)
    gc.freeze()  # or each fork's collector would copy every page
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def _leave() -> None:
    """End a fork without taking its libraries apart, which would first copy all their pages.

    A job that failed, or left a file or a pipe open for writing, ends in the usual way.
    """
    if has_succeeded and not any(map(_is_written, Path("/proc/self/fd").iterdir())):
        sys.stdout.flush()
        sys.stderr.flush()
        import_module("ctypes").CDLL(None).fflush(None)
        os._exit(0)


def _is_written(link: Path) -> bool:
    """Linux gives a descriptor's link the permissions that its file was opened with."""
    is_the_jobs = int(link.name) not in (*STREAMS, *_requests)
    return is_the_jobs and link.exists() and bool(link.lstat().st_mode & S_IWUSR)


def _address(folder: str, environment: Mapping[str, str]) -> str:
    """A job whose imports could differ from the server's finds nothing there."""
    variables = sorted(pair for pair in environment.items() if pair[0].startswith(READ_ON_IMPORT))
    setting = json.dumps([variables, sys.executable, str(Path.cwd())])
    return str(Path(folder, hashlib.sha256(setting.encode()).hexdigest()[:16]))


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
