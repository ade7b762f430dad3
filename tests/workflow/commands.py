"""The real snakemake, dvc and git, run in a study folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "OMP_NUM_THREADS": "1",
    "DVC_NO_ANALYTICS": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{role}_NAME": "test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.org" for role in ("AUTHOR", "COMMITTER")},
}


def environment(folder, **variables):
    inherited = {key: value for key, value in os.environ.items() if key != "SNAKEMAKE_PROFILE"}
    # No test may reach a publisher, nor leave DVC's records outside the temporary folder.
    local = {"GPCORE_MIRROR": str(folder / "no-mirror")}
    local["DVC_SITE_CACHE_DIR"] = str(folder.parent / "dvc-site")
    return inherited | ENVIRONMENT | local | variables


def call(folder, *command, fails=False, before=None, **variables):
    """The command's output, once it has succeeded, or failed if it is meant to."""
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment(folder, **variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=before,
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


def snakemake(folder, *arguments, cores=2, **options):
    return call(folder, "snakemake", "--cores", str(cores), *arguments, **options)


def rules_run(output):
    return re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)
