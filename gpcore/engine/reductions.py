"""Reductions over rows on vector instructions, in an order that is the same on every CPU.

The arrays are contiguous float64. The first, a whole number of blocks, sets the length.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcore.engine.lanes import BLOCK_BYTES, FLOAT64, INT32, INT64, Lanes

LANES = BLOCK_BYTES // 8


def _halves(lanes: Lanes) -> list[Lanes]:
    half = lanes.value.type.count // 2
    masks = [ir.VectorType(INT32, half)(list(range(at, at + half))) for at in (0, half)]
    builder = lanes.builder
    return [Lanes(builder, builder.shuffle_vector(lanes.value, lanes.value, m)) for m in masks]


def _add(first: Lanes, second: Lanes) -> Lanes:
    return first + second


def _larger(first: Lanes, second: Lanes) -> Lanes:
    return (first < second).choose(second, first)


def _reduction(
    term: Callable[..., list[Lanes]], *combiners: Callable[[Lanes, Lanes], Lanes]
) -> Any:
    """Make `f(*operands)`, which folds each combiner over zero and its part of `term(*operands)`.

    An operand is an array, or a number that stands for a whole row of itself.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        zeros = Lanes(builder, ir.VectorType(FLOAT64, width)(None))
        pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        operands: list[Any] = [
            zeros.like(value)
            if kind == types.float64
            else context.make_array(kind)(context, builder, value)
            for kind, value in pairs
        ]
        totals = [cgutils.alloca_once_value(builder, zeros.value) for _ in combiners]

        def load(array: Any, row: ir.Value) -> Lanes:
            start = builder.ptrtoint(builder.gep(array.data, [row]), INT64)
            return Lanes.load(builder, start, FLOAT64, 8 * width)

        with cgutils.for_range_slice(builder, INT64(0), operands[0].nitems, INT64(width)) as (
            row,
            _,
        ):
            parts = term(*(own if isinstance(own, Lanes) else load(own, row) for own in operands))
            for total, combine, part in zip(totals, combiners, parts, strict=True):
                builder.store(combine(Lanes(builder, builder.load(total)), part).value, total)
        results = []
        for total, combine in zip(totals, combiners, strict=True):
            lanes = Lanes(builder, builder.load(total))
            while lanes.value.type.count > 1:
                lanes = combine(*_halves(lanes))
            results.append(builder.extract_element(lanes.value, INT32(0)))
        return results[0] if len(results) == 1 else cgutils.pack_array(builder, results)

    width = LANES if len(combiners) == 1 else LANES // 4  # so that the totals stay in registers

    @intrinsic
    def reduction(typing_context: Any, *operands: Any) -> Any:
        if all(kind == types.float64 or kind.layout == "C" for kind in operands):
            result = types.UniTuple(types.float64, len(combiners))
            return (result if len(result) > 1 else types.float64)(
                types.StarArgTuple(operands)
            ), emit
        return None

    return reduction


def _moments(values: Lanes, shift: Lanes, weights: Lanes, other: Lanes) -> list[Lanes]:
    shifted = values - shift
    weighted = shifted * weights
    return [weights, weighted, weighted * shifted, shifted * other, other, shifted, -shifted]


dot = _reduction(lambda first, second: [first * second], _add)
total_size = _reduction(lambda values: [values.call("fabs")], _add)
total_distance = _reduction(lambda values, centre: [(values - centre).call("fabs")], _add)
# With d = values - shift: the sums of w, w*d, w*d*d, other*d and other, and the most of d and -d.
moments = _reduction(_moments, _add, _add, _add, _add, _add, _larger, _larger)
