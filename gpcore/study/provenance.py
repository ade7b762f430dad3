"""Where results came from: the commits, the packages and the CPU."""

import platform
import shutil
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from gpcore.shipped import SHIPPED
from gpcore.study.fingerprint import closure, distributions

PACKAGES = ("gpcore", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "snakemake")
# A pass writes the first two, and study.json records all that the third decides.
_EXEMPT = (":!reports", ":!dvc.lock", ":!config/config.yaml")


def commit(folder: Path = Path()) -> str | None:
    """A working folder's commit, marked `-dirty` if code or settings differ from it."""
    git = "git", "-C", str(folder)
    head = _output(*git, "rev-parse", "--verify", "HEAD")
    changes = _output(*git, "status", "--porcelain", "--untracked-files=no", "--", ".", *_EXEMPT)
    return head and head + ("-dirty" if changes else "")


def gpcore_commit() -> str | None:
    """Of gpcore's checkout, or of the one that its wheel was built from."""
    if (built := Path(__file__).parents[1] / "COMMIT").exists():
        return built.read_text()
    return commit(SHIPPED) if (SHIPPED / ".git").exists() else None


def package_versions(*paths: str) -> dict[str, str]:
    """Of Python, of what gpcore stands on, and of all that these import paths lead to."""
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    for package in sorted({module.partition(".")[0] for module in closure(*paths)}):
        versions |= distributions(package)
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
