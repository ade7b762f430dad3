"""The C library's exp, sin and cos over arrays. numpy's own differ from one CPU to the next."""

import math

import numpy as np

from gpcore.engine.jit import entry

EXP, SIN, COS = range(3)


@entry
def _fill(function: int, values: np.ndarray) -> None:
    for i, x in enumerate(values):
        values[i] = (
            math.exp(x) if function == EXP else math.sin(x) if function == SIN else math.cos(x)
        )


def apply(function: int, arguments: np.ndarray | float) -> np.ndarray:
    """`EXP`, `SIN` or `COS` of each argument."""
    values = np.array(arguments, dtype=np.float64, order="C")
    _fill(function, values.reshape(-1))
    return values
