"""A real single-node SLURM on loopback, from the packages that .ci/fetch-slurm unpacks."""

import getpass
import ipaddress
import os
import shlex
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml

PACKAGES = Path(__file__).parents[2] / ".venv" / "slurm"
PROFILE = "workflow/profiles/slurm"
PROGRAMS = ["munged", "mungekey", "slurmctld", "slurmd", "slurmstepd"]
CLIENTS = ["sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"]

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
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
NodeName={host} NodeAddr={address} CPUs=4 RealMemory=16000
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


def check_often(folder):
    """Have the folder's profile ask about its jobs sooner, as the cluster has no other users."""
    profile = folder / PROFILE / "config.yaml"
    sooner = {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1}
    profile.write_text(yaml.safe_dump(yaml.safe_load(profile.read_text()) | sooner))


class Cluster:
    """`clients` is the folder to put on PATH; calling the cluster runs one of its programs."""

    def __init__(self, folder):
        self.clients = folder / "bin"

    def __call__(self, program, *arguments):
        command = [self.clients / program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout


@contextmanager
def running_slurm():
    """Yield a `Cluster`, or skip the test with the reason why there can be none."""
    if not PACKAGES.is_dir():
        pytest.skip("SLURM is not unpacked: on Debian or Ubuntu, run .ci/fetch-slurm")
    host, address = _loopback_host()
    with ExitStack() as stack:
        # Not pytest's folder: the path of a socket must be short.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        _configure(folder, host, address)
        cluster = Cluster(folder)
        log = stack.enter_context((folder / "daemons.log").open("w"))

        def start(program, *arguments, ready):
            command = [cluster.clients / program, *arguments]
            daemon = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
            stack.callback(daemon.wait)
            stack.callback(daemon.terminate)
            deadline = time.monotonic() + 30
            while not ready():
                if daemon.poll() is not None or time.monotonic() > deadline:
                    reason = f"{program} cannot start: {Path(log.name).read_text()[-500:]}"
                    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
                time.sleep(0.1)

        def node_state():
            return cluster("sinfo", "--noheader", "--format=%T").strip()

        cluster("mungekey", f"--keyfile={folder}/munge.key-file")
        files = [
            f"--{kind}={folder}/munge.{kind}"
            for kind in ("socket", "key-file", "pid-file", "seed-file")
        ]
        # --force, because munged otherwise wants its folder open to every user.
        start("munged", "--foreground", "--force", *files, ready=(folder / "munge.socket").exists)
        start("slurmctld", "-D", ready=node_state)
        start(
            "slurmd",
            "-D",
            "-d",
            cluster.clients / "slurmstepd",
            ready=lambda: node_state() == "idle",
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


def _configure(folder, host, address):
    (plugins,) = PACKAGES.glob("usr/lib/*/slurm-wlm")
    with socket.create_server((address, 0)) as one, socket.create_server((address, 0)) as other:
        ports = {"controller_port": one.getsockname()[1], "node_port": other.getsockname()[1]}
    (folder / "slurm.conf").write_text(
        CONFIGURATION.format(
            host=host,
            address=address,
            user=getpass.getuser(),
            folder=folder,
            plugins=plugins,
            **ports,
        )
    )
    for name in ("bin", "state", "spool"):
        (folder / name).mkdir()
    # Wrappers, because Snakemake's plugin clears SLURM_CONF before it calls srun.
    variables = [f"SLURM_CONF={folder}/slurm.conf", f"LD_LIBRARY_PATH={plugins}:{plugins.parent}"]
    for name in PROGRAMS + CLIENTS:
        (program,) = (*PACKAGES.glob(f"usr/*bin/{name}"), *PACKAGES.glob(f"usr/sbin/{name}-wlm"))
        wrapper = folder / "bin" / name
        wrapper.write_text(f'#!/bin/sh\nexec env {shlex.join([*variables, str(program)])} "$@"\n')
        wrapper.chmod(0o755)
