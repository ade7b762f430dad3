"""Speed and memory measurements. Run each as `./run python -m benchmarks.NAME`."""

import sys
from resource import struct_rusage


def peak_megabytes(usage: struct_rusage) -> float:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
