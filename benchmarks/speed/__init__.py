"""gpcore beside Operon, gplearn and DEAP. What the parts of that benchmark share."""

import os
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "speed.md"

Table = list[list[str]]


def against(ratio: float, target: float) -> str:
    return f"{target:g} x: {'met' if ratio >= target else 'missed'}"


def python(*arguments: object, **environment: str) -> str:
    # Through a shell that stays, since a child's peak memory starts from its parent's.
    command = ["sh", "-c", '"$@" || exit', "sh", sys.executable, *map(str, arguments)]
    environment |= {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output(command, text=True, env=os.environ | environment)
