"""Running totals and a short sort, on vector instructions."""

import math
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcore.engine.lanes import INT32, INT64, Lanes

LANES, RUN = 16, 64
SORTED_VALUES = 32
_VECTOR = ir.VectorType(INT64, LANES)


def _running_extremes(count_bits: int) -> Any:
    """Make `f(values)`: the last, least and greatest running total of `LANES * RUN` int64 values.

    Value `i` of run `j` is stored at `i * LANES + j`, so that each lane adds up a run of its own.
    Totals start at zero. With `count_bits`, each is shifted left by so many bits, which hold the
    number of values in it.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        def moved(vector: ir.Value, lanes: list[int]) -> ir.Value:
            """Lane `LANES` is zero."""
            return builder.shuffle_vector(vector, _VECTOR(None), ir.VectorType(INT32, LANES)(lanes))

        def extreme(order: str, first: ir.Value, second: ir.Value) -> ir.Value:
            return builder.select(builder.icmp_signed(order, first, second), first, second)

        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        total, least, most = (cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(3))
        with cgutils.for_range_slice(builder, INT64(0), INT64(LANES * RUN), INT64(LANES)) as loop:
            pointer = builder.bitcast(builder.gep(array.data, [loop[0]]), _VECTOR.as_pointer())
            own = builder.load(pointer, typ=_VECTOR, align=8)
            if count_bits:
                own = builder.or_(builder.shl(own, _VECTOR(count_bits)), _VECTOR(1))
            own = builder.add(builder.load(total), own)
            builder.store(own, total)
            for order, slot in ("<", least), (">", most):
                builder.store(extreme(order, builder.load(slot), own), slot)

        steps = [2**power for power in range(LANES.bit_length() - 1)]
        ends = builder.load(total)
        for step in steps:
            ends = builder.add(ends, moved(ends, [LANES] * step + [*range(LANES - step)]))
        starts, results = builder.sub(ends, builder.load(total)), [ends]
        for order, slot in ("<", least), (">", most):
            vector = builder.add(starts, builder.load(slot))
            for step in steps:
                vector = extreme(order, vector, moved(vector, [i ^ step for i in range(LANES)]))
            results.append(vector)
        lasts = [builder.extract_element(vector, INT32(LANES - 1)) for vector in results]
        return context.make_tuple(builder, signature.return_type, lasts)

    @intrinsic
    def scan(typing_context: Any, values: Any) -> Any:
        is_plain = values.layout == "C" and values.dtype == types.int64
        return (types.UniTuple(types.int64, 3)(values), emit) if is_plain else None

    return scan


COUNT_BITS = (LANES * RUN).bit_length()
running_extremes, counted_extremes = _running_extremes(0), _running_extremes(COUNT_BITS)


@intrinsic
def _spread_by_rank(typing_context: Any, values: Any) -> Any:
    """Move each of `SORTED_VALUES` floats to the index that counts the lower ones.

    That sorts them without a branch to mispredict. Equal values leave gaps, which hold -inf.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        data = context.make_array(values)(context, builder, arguments[0]).data
        kind = ir.VectorType(context.get_value_type(values.dtype), SORTED_VALUES)
        copy, whole = cgutils.alloca_once(builder, kind), builder.bitcast(data, kind.as_pointer())
        lanes = Lanes(builder, builder.load(whole, typ=kind, align=4))
        builder.store(lanes.value, copy)
        builder.store(lanes.like(-math.inf).value, whole, align=4)
        with cgutils.for_range(builder, INT64(SORTED_VALUES)) as loop:
            value = builder.load(builder.gep(builder.bitcast(copy, data.type), [loop.index]))
            lower = builder.bitcast((lanes < value).bits, ir.IntType(SORTED_VALUES))
            builder.store(value, builder.gep(data, [builder.zext(builder.ctpop(lower), INT64)]))

    return (types.void(values), emit) if values.layout == "C" else None


spread_by_rank: Any = _spread_by_rank  # callers leave out the typing context
