"""How the SLURM profile learns that a job has ended."""

import re
import subprocess
import sys

# Snakemake's plugin waits up to 180 s between checks, and takes an unlisted job to be running.
SAFE_JOB_AGE = 240


def status_command() -> str:
    """squeue, if it lists finished jobs for long enough, and otherwise sacct if that works."""
    age = re.search(r"^MinJobAge\s*=\s*(\d+)", _ask("scontrol", "show", "config") or "", re.M)
    if age is None or not 0 < int(age[1]) < SAFE_JOB_AGE:  # 0 keeps them for ever
        return "squeue"
    if _ask("sacct", "--noheader", "--allocations", "--starttime=now") is None:
        sys.exit(
            f"Error: this cluster forgets a finished job after {age[1]} s and has no accounting, "
            f"so Snakemake could wait for ever. Ask for a MinJobAge of {SAFE_JOB_AGE} or more, or "
            "run the study inside one allocation: srun --cpus-per-task=32 snakemake --cores 32"
        )
    return "sacct"


def _ask(*command: str) -> str | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
