"""Each statement that has a short form must mean in a kernel what it does in Python."""

from itertools import product

import numpy as np
import pytest
from numba.core import config

from gpcore.engine.jit import kernel

CUBE = np.arange(60.0).reshape(3, 4, 5)
BOUNDS = (-9, -4, -1, 0, 2, 4, 9)


@pytest.fixture(autouse=True, params=[None, "DEBUGINFO_DEFAULT", "BOUNDSCHECK"])
def setting(request, monkeypatch):
    """numba lowers differently under these. NUMBA_ENABLE_PROFILING sets the first too."""
    if request.param:
        monkeypatch.setattr(config, request.param, 1)


def agree(function, cases):
    compiled = kernel(function)
    for arguments in cases:
        assert compiled(*arguments) == function(*arguments), arguments


def test_elements_and_rows_count_from_either_end():
    def read(cube, i, j, k):
        plane = cube[i]
        sizes = plane.shape, plane.strides, plane.size, plane.itemsize, len(cube[i, j])
        return cube[i, j, k], plane[j][k], cube[i, j][-1], cube[1, -2, 3], sizes

    agree(read, product([CUBE], range(-3, 3), range(-4, 4), map(np.int32, (-5, 0, 4))))


def test_slices_are_cut_to_the_array():
    def cut(cube, start, stop):
        rows, line = cube[1, start:stop], cube[2, 3]
        total = 0.0
        for part in line[start:], line[:stop], line[start:stop], line[:]:
            for value in part:
                total = 3 * total + value
        corner = rows[-1, 2] if len(rows) else -1.0
        return total, corner, rows.shape, rows.strides, rows.size, cube[start:stop].shape

    agree(cut, product([CUBE], BOUNDS, BOUNDS))


def test_arrays_and_slices_with_gaps_keep_their_strides():
    def read(plane, line):
        return plane[1, 2], plane[2][1], line[1:][::2][1], len(plane)

    agree(read, [(CUBE[:, 1, ::2], CUBE[0, 1])])


def test_a_stored_value_takes_the_type_of_its_array():
    def write(counts, flags, values, place):
        counts[-1, place] = 2.75
        counts[0][1:][np.uint8(0)] += 7
        flags[place] = 256
        values[place] = flags[place]
        values[:1] = 4

    ours, theirs = ((np.zeros((2, 3), np.int32), np.zeros(3, bool), np.zeros(3)) for _ in range(2))
    kernel(write)(*ours, -2)
    write(*theirs, -2)
    assert [array.tobytes() for array in ours] == [array.tobytes() for array in theirs]


def test_loops_visit_what_python_visits():
    def visit(start, stop):
        total, last, again = 0, -99, range(start, stop)
        for last in range(start, stop):
            stop -= 1
            for inner in range(last):
                if inner == 1:
                    continue
                if inner == 5:
                    break
                total = (3 * total + inner) % 1009
        for _ in range(2):
            for value in again:
                total = (3 * total + value) % 1009
        for value in range(start, stop, -2):
            total = (3 * total + value) % 1009
        return total, last

    agree(visit, product(BOUNDS, BOUNDS))


def test_builtins_on_numbers_of_mixed_types():
    def compute(count, value):
        extremes = min(count, value), max(count, 2, value), max(count, 0), min(1.5, value * np.nan)
        return extremes, int(value), int(count > 1), count in (1, -2), value not in (2.0, -2.5)

    agree(compute, product(map(np.int32, (-2, 1, 3)), (-2.5, 2.0, 2.9)))


def test_a_callee_hands_back_none_and_exceptions():
    @kernel
    def first(step):
        for value in range(1, 5, step):
            return value
        return None

    @kernel
    def is_empty(step):
        return first(step) is None

    @kernel
    def outer(step):
        return is_empty(step)

    assert (outer(1), outer(-1)) == (False, True)
    with pytest.raises(ValueError, match="must not be zero"):
        outer(0)
