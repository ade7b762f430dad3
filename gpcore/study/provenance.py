"""Where results came from: the commit, the packages and the CPU."""

import platform
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

PACKAGES = ("gpcore", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "snakemake")
# A pass writes the first two, and study.json records all that the third decides.
_EXEMPT = (":!reports", ":!dvc.lock", ":!config/config.yaml")


def commit() -> str | None:
    """The working folder's commit, marked `-dirty` if code or settings differ from it."""
    head = _output("git", "rev-parse", "--verify", "HEAD")
    changes = _output("git", "status", "--porcelain", "--untracked-files=no", "--", ".", *_EXEMPT)
    return head and head + ("-dirty" if changes else "")


def package_versions(estimators: Iterable[str]) -> dict[str, str]:
    """Of Python, of what gpcore stands on, and of the packages of these import paths."""
    others = {path.partition(".")[0] for path in estimators} - {"gpcore", "sklearn"}
    providers = metadata.packages_distributions() if others else {}
    versions = {"python": platform.python_version()}
    for name in (*PACKAGES, *sorted(n for other in others for n in providers.get(other, ()))):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


@cache
def cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return _output("sysctl", "-n", "machdep.cpu.brand_string") or platform.machine()


def _output(*command: str) -> str | None:
    if not shutil.which(command[0]):
        return None
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else None
