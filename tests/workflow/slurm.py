"""A real SLURM of two nodes on loopback, from the packages that .ci/fetch-slurm unpacks."""

import getpass
import ipaddress
import os
import re
import shlex
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml

PACKAGES = Path(__file__).parents[2] / ".venv" / "slurm"
PROFILE = "workflow/profiles/slurm"
PROGRAMS = ["munged", "mungekey", "slurmctld", "slurmd", "slurmstepd", "slurmdbd", "mariadbd"]
NODES = ("one", "two")
CLIENTS = ["sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"]

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=3600
NodeName=one NodeHostname={host} NodeAddr={address} Port={ports[1]} CPUs=2 RealMemory=16000
NodeName=two NodeHostname={host} NodeAddr={address} Port={ports[2]} CPUs=2 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""
ACCOUNTING = """\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost={address}
AccountingStoragePort={ports[3]}
AccountingStoragePass={folder}/munge.socket
"""
DATABASE = """\
DbdHost={host}
DbdAddr={address}
DbdPort={ports[3]}
CommunicationParameters=NoInAddrAny
SlurmUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
PidFile={folder}/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
"""


def check_often(folder):
    """Have the folder's profile ask about its jobs sooner, as the cluster has no other users."""
    profile = folder / PROFILE / "config.yaml"
    sooner = {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1}
    profile.write_text(yaml.safe_dump(yaml.safe_load(profile.read_text()) | sooner))


class Cluster:
    """`clients` is the folder to put on PATH; calling the cluster runs one of its programs."""

    def __init__(self, folder):
        self.clients, self.nodes = folder / "bin", {}

    def __call__(self, program, *arguments):
        command = [self.clients / program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout

    def lose(self, node):
        """Kill a node's daemon and its jobs without warning, as a power cut does."""
        spool = f"{self.clients.parent}/spool-{node}/"  # where each step of a job has a socket
        steps = {own.pid for own in psutil.net_connections("unix") if own.laddr.startswith(spool)}
        self.nodes[node].kill()
        lost = [psutil.Process(pid) for pid in steps if pid]
        for process in lost + [child for step in lost for child in step.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@contextmanager
def running_slurm(accounting=False):
    """Yield a `Cluster`, or skip the test with the reason why there can be none."""
    if not (PACKAGES / "usr/sbin/slurmdbd").exists():
        pytest.skip("SLURM is not unpacked: on Debian or Ubuntu, run .ci/fetch-slurm")
    host, address = _loopback_host()
    with ExitStack() as stack:
        # Not pytest's folder: the path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        _configure(folder, host, address, accounting)
        cluster = Cluster(folder)
        log = stack.enter_context((folder / "daemons.log").open("w"))

        def logged():
            return Path(log.name).read_text()

        def start(program, *arguments, ready):
            command = [cluster.clients / program, *arguments]
            daemon = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            deadline = time.monotonic() + 60
            while not ready():
                if daemon.poll() is not None or time.monotonic() > deadline:
                    reason = f"{program} cannot start ({daemon.poll()}): {logged()[-1000:]}"
                    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
                time.sleep(0.1)
            return daemon

        def state(node):
            return cluster("sinfo", "--noheader", "--format=%T", f"--nodes={node}").strip()

        cluster("mungekey", f"--keyfile={folder}/munge.key-file")
        files = [
            f"--{kind}={folder}/munge.{kind}"
            for kind in ("socket", "key-file", "pid-file", "seed-file")
        ]
        # --force, because munged otherwise wants its folder open to every user.
        start("munged", "--foreground", "--force", *files, ready=(folder / "munge.socket").exists)
        if accounting:
            database = [f"--datadir={folder}/database", f"--socket={folder}/database.socket"]
            database += ["--skip-networking", "--skip-grant-tables", f"--user={getpass.getuser()}"]
            database += [f"--basedir={PACKAGES}/usr", "--innodb-flush-method=nosync"]
            start("mariadbd", "--no-defaults", *database, ready=(folder / "database.socket").exists)
            start(
                "slurmdbd", "-D", ready=lambda: re.search("slurmdbd version .* started", logged())
            )
        start("slurmctld", "-D", ready=lambda: state(NODES[0]))
        for node in NODES:
            arguments = "-D", "-N", node, "-d", cluster.clients / "slurmstepd"
            cluster.nodes[node] = start(
                "slurmd", *arguments, ready=lambda n=node: state(n) == "idle"
            )
        stack.callback(_cancel_all_jobs, cluster)
        yield cluster


def _cancel_all_jobs(cluster):
    cluster("scancel", "--partition=debug")
    deadline = time.monotonic() + 30
    while cluster("squeue", "--noheader") and time.monotonic() < deadline:
        time.sleep(0.2)


def _loopback_host():
    """SLURM listens on the address of the host's name, so that has to be a loopback address."""
    host = socket.gethostname()
    try:
        address = socket.gethostbyname(host)
    except OSError:
        pytest.skip(f"SLURM needs the name {host} in /etc/hosts")
    if not ipaddress.ip_address(address).is_loopback:
        pytest.skip(f"SLURM would listen on {address}, the address of {host}, and not on loopback")
    return host.partition(".")[0], address


def _configure(folder, host, address, accounting):
    (plugins,) = PACKAGES.glob("usr/lib/*/slurm-wlm")
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((address, 0))) for _ in range(4)]
        ports = [server.getsockname()[1] for server in servers]
    facts = {"host": host, "address": address, "ports": ports, "user": getpass.getuser()}
    files = {"slurm.conf": CONFIGURATION + ACCOUNTING * accounting, "slurmdbd.conf": DATABASE}
    for name, text in files.items():
        (folder / name).write_text(text.format(folder=folder, plugins=plugins, **facts))
        (folder / name).chmod(0o600)
    for name in ("bin", "links", "state", "database", *(f"spool-{node}" for node in NODES)):
        (folder / name).mkdir()
    # Wrappers, because Snakemake's plugin clears SLURM_CONF before it calls srun.
    variables = [f"SLURM_CONF={folder}/slurm.conf", f"LD_LIBRARY_PATH={plugins}:{plugins.parent}"]
    variables.append(f"MYSQL_UNIX_PORT={folder}/database.socket")
    for name in PROGRAMS + CLIENTS:
        (program,) = (*PACKAGES.glob(f"usr/*bin/{name}"), *PACKAGES.glob(f"usr/sbin/{name}-wlm"))
        wrapper, link = folder / "bin" / name, folder / "links" / name
        link.symlink_to(program)  # SLURM's plugins know a daemon by its plain name
        wrapper.write_text(f'#!/bin/sh\nexec env {shlex.join([*variables, str(link)])} "$@"\n')
        wrapper.chmod(0o755)
