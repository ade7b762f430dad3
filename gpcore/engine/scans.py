"""Running totals of integers on vector instructions."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcore.engine.lanes import INT32, INT64

WIDTH = 8
_VECTOR = ir.VectorType(INT64, WIDTH)


@intrinsic
def _running_extremes(typing_context: Any, values: Any) -> Any:
    """The last, least and greatest of the running totals of int64 `values`, which start at zero.

    The array is contiguous, and its length a multiple of `WIDTH`.
    """

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        def moved(vector: ir.Value, lanes: list[int]) -> ir.Value:
            """Lane `WIDTH` is zero."""
            return builder.shuffle_vector(vector, _VECTOR(None), ir.VectorType(INT32, WIDTH)(lanes))

        def extreme(order: str, first: ir.Value, second: ir.Value) -> ir.Value:
            return builder.select(builder.icmp_signed(order, first, second), first, second)

        array = context.make_array(values)(context, builder, arguments[0])
        carry, least, most = (cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(3))
        with cgutils.for_range_slice(builder, INT64(0), array.nitems, INT64(WIDTH)) as (index, _):
            pointer = builder.bitcast(builder.gep(array.data, [index]), _VECTOR.as_pointer())
            own = builder.load(pointer, typ=_VECTOR, align=8)
            for step in 1, 2, 4:
                own = builder.add(own, moved(own, [WIDTH] * step + [*range(WIDTH - step)]))
            before = builder.load(carry)
            builder.store(builder.add(before, moved(own, [WIDTH - 1] * WIDTH)), carry)
            for order, slot in ("<", least), (">", most):
                builder.store(extreme(order, builder.load(slot), builder.add(before, own)), slot)

        results = [builder.load(carry)]
        for order, slot in ("<", least), (">", most):
            vector = builder.load(slot)
            for step in 4, 2, 1:
                vector = extreme(order, vector, moved(vector, [i ^ step for i in range(WIDTH)]))
            results.append(vector)
        firsts = [builder.extract_element(vector, INT32(0)) for vector in results]
        return context.make_tuple(builder, signature.return_type, firsts)

    is_plain = values.layout == "C" and values.dtype == types.int64
    return (types.UniTuple(types.int64, 3)(values), emit) if is_plain else None


running_extremes: Any = _running_extremes  # callers leave out the typing context
