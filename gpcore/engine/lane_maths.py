"""`Maths` on vector lanes, with exp, log, sin and cos as polynomials: numba has no vector libm.

Against the C library, exp and log are within 2 units in the last place, and sin and cos within 2
units in the last place of 1, for every argument that the primitives pass on. exp, sin and cos are
exact at zero, and log at one.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gpcore.engine.lanes import Condition, Lanes
from gpcore.engine.primitives import LARGEST, LARGEST_EXPONENT, PRIMITIVES, SMALLEST_DIVISOR

# The tables have an entry for float64 (True) and one for float32.
# Each constant is split so that taking off a whole multiple of any part but the last is exact.
_PI_PARTS = {
    True: (3.1415926218032837, 3.1786509424591713e-08, 1.2246467991473532e-16),
    False: (3.1415927410125732, -8.742278e-08),
}
_LN2_PARTS = {
    True: (0.6931471803691238, 1.9082149292705877e-10),
    False: (0.693359375, -2.1219444e-4),
}
_LARGEST_NARROW_ANGLE = 2.0**16  # float32 reduces it to within pi / 2 + 0.003
# In float32 these stand for the limits of an exponent. They give infinity and zero.
_NARROW_EXPONENTS = 89.0, -88.0
# Minimax fits, by the Remez exchange, of (sin(x) - x) / x³ in x², for x up to pi / 2,
_SINE_SERIES = {
    True: [
        *(-0.16666666666666666, 0.008333333333333115, -0.00019841269841185962),
        *(2.7557319207786824e-06, -2.505210660662286e-08, 1.6058927835587225e-10),
        *(-7.642712902835286e-13, 2.7184960940242183e-15),
    ],
    False: [-0.16666657, 0.0083330137, -0.00019806355, 2.5994758e-06],
}
# of (cos(x) - 1) / x² likewise, for float32,
_COSINE_SERIES = [-0.49999931, 0.041663959, -0.001385568, 2.3188427e-05]
# and of (exp(x) - 1) / x, for x within log(2) / 2 of zero.
_EXP_SERIES = {
    True: [
        *(1.0, 0.5000000000000012, 0.1666666666666622, 0.04166666666651772),
        *(0.008333333333549249, 0.0013888888946384933, 0.00019841269437920217),
        *(2.480149059996823e-05, 2.7557625529629533e-06, 2.7631048062326464e-07),
        2.4991856083706046e-08,
    ],
    False: [0.99999971, 0.49999149, 0.16667635, 0.041897972, 0.0082904529],
}


def _rounder(x: Lanes) -> float:
    """Adding this rounds to a whole number, which then stands in the sum's lowest bits."""
    return 1.5 * 2.0 ** (52 if x.is_double else 23)


def _polynomial(x: Lanes, coefficients: list[float]) -> Lanes:
    """Horner's scheme. The lowest power comes first."""
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.multiply_add(x, coefficient)
    return total


def _power_of_two(x: Lanes, factor: float) -> tuple[Lanes, Lanes]:
    """The whole number nearest to x * factor, and two to the power of that."""
    bias, mantissa_bits = (1023, 52) if x.is_double else (127, 23)
    rounded = x.multiply_add(factor, _rounder(x) + bias)
    return rounded - (_rounder(x) + bias), rounded.shifted(mantissa_bits)


def _reduced(x: Lanes, phase: float = 0.0) -> tuple[Lanes, Lanes]:
    """x + phase * pi less the nearest multiple of pi, and a sign bit that is set if that is odd."""
    if phase:
        rounded = x.multiply_add(1 / math.pi, phase) + _rounder(x)
    else:
        rounded = x.multiply_add(1 / math.pi, _rounder(x))
    multiple = rounded - _rounder(x) - phase
    for part in _PI_PARTS[x.is_double]:
        x = multiple.multiply_add(-part, x)
    return x, rounded.shifted(63 if x.is_double else 31)


def _narrow_reduced(x: Lanes) -> list[Lanes]:
    """As `_reduced`, for float32. Large angles are rare, and need float64."""
    is_small = x.call("fabs") < _LARGEST_NARROW_ANGLE
    return is_small.choose_lazily(
        _reduced(x), lambda: [part.narrowed() for part in _reduced(x.widened())]
    )


def _sine(angle: Lanes, sign: Lanes) -> Lanes:
    angle = angle.flipped(sign)
    square = angle * angle
    return (angle * square).multiply_add(_polynomial(square, _SINE_SERIES[angle.is_double]), angle)


def _narrow_cosine(angle: Lanes, sign: Lanes) -> Lanes:
    return _polynomial(angle * angle, [1.0, *_COSINE_SERIES]).flipped(sign)


class LaneMaths:
    def where(self, condition: Condition, yes: Any, no: Any) -> Lanes:
        return condition.choose(yes, no)

    def saturate(self, a: Lanes) -> Lanes:
        """float32 overflows long before the limit; a search rejects the trees that do."""
        return self.maximum(self.minimum(a, LARGEST), -LARGEST) if a.is_double else a

    def minimum(self, a: Any, b: Any) -> Lanes:
        if b == LARGEST_EXPONENT and not a.is_double:
            b = _NARROW_EXPONENTS[0]
        return (a < b).choose(a, b)

    def maximum(self, a: Any, b: Any) -> Lanes:
        if b == -LARGEST_EXPONENT and not a.is_double:
            return a.raised_to(_NARROW_EXPONENTS[1])  # the upper limit has replaced any NaN
        return (a > b).choose(a, b)

    def abs(self, a: Lanes) -> Lanes:
        return a.call("fabs")

    def sqrt(self, a: Lanes) -> Lanes:
        return a.call("sqrt")

    def exp(self, a: Lanes) -> Lanes:
        doublings, scale = _power_of_two(a, 1 / math.log(2))
        for part in _LN2_PARTS[a.is_double]:
            a = doublings.multiply_add(-part, a)
        return _polynomial(a, [1.0, *_EXP_SERIES[a.is_double]]) * scale

    def log(self, a: Lanes) -> Lanes:
        """In float64, whatever the precision of `a`, whose least value stands for any below it."""
        x = a if a.is_double else a.widened()
        if not a.is_double:
            x = (x < 2e-45).choose(SMALLEST_DIVISOR, x)
        doublings = (x * math.sqrt(2)).shifted(-52).flipped(x.like(2.0**52)) - (2.0**52 + 1023)
        excess = x * _power_of_two(doublings, -1.0)[1] - 1
        ratio = excess / (excess + 2)  # log(1 + excess) is 2 atanh(ratio)
        square = ratio * ratio
        series = [2 / (2 * k + 1) for k in range(1, 11 if a.is_double else 5)]
        result = excess - ratio * (excess - square * _polynomial(square, series))
        for part in reversed(_LN2_PARTS[True]):
            result += doublings * part
        return result if a.is_double else result.narrowed()

    def sin(self, a: Lanes) -> Lanes:
        return _sine(*(_reduced(a) if a.is_double else _narrow_reduced(a)))

    def cos(self, a: Lanes) -> Lanes:
        """In float64 it is a sine, which keeps the sign of a result near zero."""
        if a.is_double:
            # Zero is the commonest argument in raw data, and cos(0) - exp(0) must not be 1e-16.
            return (self.abs(a) < 1e-8).choose(1.0, _sine(*_reduced(a, 0.5)))
        return _narrow_cosine(*_narrow_reduced(a))


class Shortcut(NamedTuple):
    """A function in float32 without a branch. It gives the primitive's own bits."""

    compute: Callable[[Lanes], Lanes]
    limit: float | None  # it holds only for arguments that are nearer to zero


SHORTCUTS = {
    "sin": Shortcut(lambda a: _sine(*_reduced(a)), _LARGEST_NARROW_ANGLE),
    "cos": Shortcut(lambda a: _narrow_cosine(*_reduced(a)), _LARGEST_NARROW_ANGLE),
    "exp": Shortcut(lambda a: PRIMITIVES["exp"].define(LaneMaths(), a), None),
}
