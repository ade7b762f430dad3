"""How the SLURM profile learns that a job has ended."""

import os
import re
import subprocess
import sys

# Snakemake's plugin waits up to 180 s between checks, and takes an unlisted job to be running.
SAFE_JOB_AGE = 240
PATIENCE = 60  # seconds for an answer, as in the plugin


def status_command() -> str:
    """sacct if it answers, as it sees every cluster. Otherwise squeue, if it remembers for long."""
    if (
        _ask("sacct", "--noheader", "--allocations", "--clusters=all", "--starttime=now")
        is not None
    ):
        return "sacct"
    age = re.search(r"^MinJobAge\s*=\s*(\d+)", _ask("scontrol", "show", "config") or "", re.M)
    if age and 0 < int(age[1]) < SAFE_JOB_AGE:  # 0 keeps them for ever
        sys.exit(
            f"Error: this cluster forgets a finished job after {age[1]} s and has no accounting, "
            f"so Snakemake could wait for ever. Ask for a MinJobAge of {SAFE_JOB_AGE} or more, or "
            "run the study inside one allocation: srun --cpus-per-task=32 snakemake --cores 32"
        )
    os.environ["SQUEUE_ALL"] = "1"  # or the plugin's query would miss hidden partitions
    return "squeue"


def _ask(*command: str) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=PATIENCE)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout
