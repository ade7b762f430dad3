"""gpcore beside Operon, gplearn and DEAP. What the parts of that benchmark share."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT, RELEASE = Path(__file__).parents[2], "7fe9cb7"
PAGE = ROOT / "docs" / "speed.md"

Table = list[list[str]]


def against(ratio: float, target: float) -> str:
    return f"{target:g} x: {'met' if ratio >= target else 'missed'}"


@contextmanager
def checkout(commit: str) -> Iterator[Path]:
    """The files of a commit, in a folder of their own, with nothing compiled."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        yield Path(folder)


def python(*arguments: object, **environment: str) -> str:
    # Through a shell that stays, since a child's peak memory starts from its parent's.
    command = ["sh", "-c", '"$@" || exit', "sh", sys.executable, *map(str, arguments)]
    environment.setdefault("OMP_NUM_THREADS", "1")
    return subprocess.check_output(command, text=True, env=os.environ | environment)
