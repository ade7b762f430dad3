"""An accumulator machine over strips of rows, emitted as LLVM, and the addresses that it reads.

An instruction is a row of (opcode, address, mask, spill address). Its operand is the strip at
`address + (offset & mask)`: mask is -1 for a column, which moves with the rows, and otherwise 0.

A strip is as many blocks as this CPU's registers hold well. Rows never affect each other, so its
length changes no result.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gpcore.engine.lane_maths import Shortcut
from gpcore.engine.lanes import BLOCK_BYTES, INT32, INT64, Lanes, cpu_features

VECTOR_BYTES = 64  # a strip is worked through in pieces of this size, to need few temporaries
LONGEST_STRIP_BYTES = 4 * BLOCK_BYTES
OPCODE, ADDRESS, MASK, SPILL = range(4)
INSTRUCTION_WORDS = 4
# PUSH stores the accumulator at the spill address, and then loads its operand.
PUSH, FIRST_OPERATION = range(2)
# TALLY's operand is integers. Those of the rows where the accumulator is above zero are added to
# a vector of totals at the spill address.
TALLY = 255
COMMON_OPCODES, COMMON_WEIGHT = 10, 20  # PUSH and arithmetic get the first claim on registers
# A large tree reads more columns than the CPU can follow by itself. Fetching ahead at each PUSH
# spreads the requests out; at every instruction, or in one burst a block, it costs more.
# The longest strips are runs that the CPU does follow.
PREFETCH_BYTES = 2 * BLOCK_BYTES
# Offsets are even, so this mask acts as -1 does. It also fetches the strip so many bytes on.
FETCHING, FETCHING_BYTES = -2, 2048
# In LLVM instructions for one vector. Past the first, an operation is a loop that keeps four
# registers in flight. Past the second, that would take too long to compile.
LONG_OPERATION, VERY_LONG_OPERATION = 12, 80


class Operation(NamedTuple):
    compute: Callable[[Lanes, Lanes], Lanes]  # from the accumulator and the operand
    shortcut: Shortcut | None = None


@cache
def strip_bytes(itemsize: int) -> int:
    """With 512-bit vectors, 16 registers of float32, or 8 of float64; otherwise one block.

    float64 stops at 8 because its users have few rows, or a strip for each node of a population.
    """
    return LONGEST_STRIP_BYTES * 4 // itemsize if "+avx512f" in cpu_features() else BLOCK_BYTES


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, with room after them for a last strip to be read whole."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + 64 + LONGEST_STRIP_BYTES, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def _address(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value) -> ir.Value:
    return builder.ptrtoint(context.make_array(kind)(context, builder, array).data, INT64)


def _load(builder: ir.IRBuilder, address: ir.Value, element: ir.Type) -> Lanes:
    return Lanes.load(builder, address, element, VECTOR_BYTES)


def _prefetch(builder: ir.IRBuilder, address: ir.Value, cache_level: int = 1) -> None:
    pointer = builder.inttoptr(address, ir.IntType(8).as_pointer())
    signature = ir.FunctionType(ir.VoidType(), [pointer.type, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [pointer, INT32(0), INT32(4 - cache_level), INT32(1)])  # a read of data


def _vectors(builder: ir.IRBuilder, first: ir.Value, n_bytes: int = BLOCK_BYTES) -> list[ir.Value]:
    """The address of each vector in so many bytes."""
    return [builder.add(first, INT64(start)) for start in range(0, n_bytes, VECTOR_BYTES)]


@intrinsic
def _address_of(typing_context: Any, array: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return _address(context, builder, array, arguments[0])

    return types.int64(array), emit


address_of: Any = _address_of  # callers leave out the typing context


def block_map(compute: Callable[..., Lanes]) -> Any:
    """Make `f(source, target, row, scalars)`, which stores `compute(values, *scalars)`.

    It covers the block that starts at `row` in both arrays, whose elements must be of one size.
    """

    @intrinsic
    def mapped(typing_context: Any, source: Any, target: Any, row: Any, scalars: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            offset = builder.mul(arguments[2], INT64(source.dtype.bitwidth // 8))
            starts, ends = (
                _vectors(builder, builder.add(_address(context, builder, kind, array), offset))
                for kind, array in zip((source, target), arguments[:2], strict=True)
            )
            for start, end in zip(starts, ends, strict=True):
                values = _load(builder, start, context.get_value_type(source.dtype))
                numbers = map(values.like, cgutils.unpack_tuple(builder, arguments[3]))
                compute(values, *numbers).store(end)

        return types.void(source, target, types.int64, scalars), emit

    return mapped


def accumulator_machine(operations: Sequence[Operation | None]) -> Any:
    """Make `run(program, length, row, stop, output, at)`, which runs on the strip from `row`.

    The accumulator starts as the first instruction's operand and stays in registers. Its blocks
    that start before `stop` end up at `output[at:]`. Opcode `FIRST_OPERATION + i` replaces it by
    `operations[i].compute(itself, operand)`.
    """

    @intrinsic
    def run(
        typing_context: Any, program: Any, length: Any, row: Any, stop: Any, output: Any, at: Any
    ) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            instructions, n_instructions, first_row, last_row, results, place = arguments
            itemsize = output.dtype.bitwidth // 8
            first = context.make_array(program)(context, builder, instructions).data
            end = builder.gep(first, [builder.mul(n_instructions, INT64(INSTRUCTION_WORDS))])
            strip = _Strip(
                context.get_value_type(output.dtype),
                strip_bytes(itemsize),
                builder.mul(first_row, INT64(itemsize)),
                builder.mul(builder.sub(last_row, first_row), INT64(itemsize)),
            )
            held = _emit_loop(builder, operations, strip, first, end)
            result = _address(context, builder, output, results)
            result = builder.add(result, builder.mul(place, INT64(itemsize)))
            addresses, step = _vectors(builder, result, strip.n_bytes), BLOCK_BYTES // VECTOR_BYTES
            for block in range(0, len(held), step):
                is_wanted = builder.icmp_signed("<", INT64(block * VECTOR_BYTES), strip.wanted)
                with builder.if_then(is_wanted, likely=True):
                    for vector in range(block, block + step):
                        held[vector].store(addresses[vector])

        return types.void(program, *[types.int64] * 3, output, types.int64), emit

    return run


class _Strip(NamedTuple):
    element: ir.Type
    n_bytes: int
    offset: ir.Value  # into each column, in bytes
    wanted: ir.Value  # the bytes from there to the last row, which may be more or fewer


def _emit_loop(
    builder: ir.IRBuilder,
    operations: Sequence[Operation | None],
    strip: _Strip,
    first: ir.Value,
    end: ir.Value,
) -> list[Lanes]:
    def word(instruction: ir.Value, index: int) -> ir.Value:
        return builder.load(builder.gep(instruction, [INT64(index)]))

    def operand(instruction: ir.Value) -> list[ir.Value]:
        moved = builder.and_(strip.offset, word(instruction, MASK))
        addresses = _vectors(builder, builder.add(word(instruction, ADDRESS), moved), strip.n_bytes)
        with builder.if_then(builder.icmp_signed("==", word(instruction, MASK), INT64(FETCHING))):
            for address in addresses:
                _prefetch(builder, builder.add(address, INT64(FETCHING_BYTES)), cache_level=2)
        return addresses

    def repeat(values: list[ir.Value]) -> None:
        for phi, value in zip(phis, values, strict=True):
            phi.add_incoming(value, builder.block)
        builder.branch(loop)

    loop, fetch, finish = (builder.append_basic_block() for _ in range(3))
    initial = [first, *(_load(builder, at, strip.element).value for at in operand(first))]
    entry = builder.block
    with builder.goto_block(loop):
        phis = [builder.phi(value.type) for value in initial]
        instruction = builder.gep(phis[0], [INT64(INSTRUCTION_WORDS)])
        builder.cbranch(builder.icmp_unsigned("==", instruction, end), finish, fetch)
    builder.position_at_end(entry)
    repeat(initial)
    held = [Lanes(builder, phi) for phi in phis[1:]]

    builder.position_at_end(fetch)
    addresses = operand(instruction)
    steps = {code: step for code, step in enumerate(operations, FIRST_OPERATION) if step}
    steps = {PUSH: Operation(lambda _, new: new), **steps, TALLY: Operation(lambda kept, _: kept)}
    handlers = {code: builder.append_basic_block() for code in steps}
    _emit_dispatch(builder, word(instruction, OPCODE), list(handlers.items()))
    for code, handler in handlers.items():
        builder.position_at_end(handler)
        # This emits nothing, but stops LLVM from loading all operands early and spilling them.
        builder.asm(ir.FunctionType(ir.VoidType(), [INT64]), "", "i,~{memory}", [INT64(code)], True)
        if code == PUSH:
            spills = _vectors(builder, word(instruction, SPILL), strip.n_bytes)
            for lanes, spill in zip(held, spills, strict=True):
                lanes.store(spill)
            for address in addresses if strip.n_bytes <= PREFETCH_BYTES else ():
                _prefetch(builder, builder.add(address, INT64(PREFETCH_BYTES)))
        elif code == TALLY:
            _tally(held, addresses, word(instruction, SPILL))
        compute, shortcut = steps[code]
        if shortcut and strip.n_bytes == LONGEST_STRIP_BYTES:  # float32, with registers to spare
            is_whole = builder.icmp_signed(">", strip.wanted, INT64(strip.n_bytes - BLOCK_BYTES))
            with builder.if_then(is_whole, True), builder.if_then(_suits(shortcut, held), True):
                repeat([instruction, *(shortcut.compute(lanes).value for lanes in held)])
        results = _apply(compute, held, addresses, strip)
        repeat([instruction, *(lanes.value for lanes in results)])

    builder.position_at_end(finish)
    return held


def _tally(held: list[Lanes], addresses: list[ir.Value], totals: ir.Value) -> None:
    builder, element = held[0].builder, held[0].value.type.element
    total = _load(builder, totals, element)
    for lanes, address in zip(held, addresses, strict=True):
        total = (lanes > 0).choose(total.plus_as_integers(_load(builder, address, element)), total)
    total.store(totals)


def _suits(shortcut: Shortcut, held: list[Lanes]) -> ir.Value:
    """Whether the shortcut holds for the whole strip, which can then stay in its registers."""
    if shortcut.limit is None:
        return cgutils.true_bit
    return (reduce(Lanes.larger_size, held) < shortcut.limit).holds_everywhere()


def _apply(
    operation: Any, held: list[Lanes], addresses: list[ir.Value], strip: _Strip
) -> list[Lanes]:
    """A long operation loops over the strip in memory, as far as the last row.

    In line it would need so many registers that LLVM kept the accumulator in memory for all.
    """
    builder, element = held[0].builder, held[0].value.type.element
    length = _instruction_count(operation, held[0].value.type)
    if length <= LONG_OPERATION:
        pairs = zip(held, addresses, strict=True)
        return [operation(lanes, _load(builder, at, element)) for lanes, at in pairs]
    buffer = cgutils.alloca_once(builder, held[0].value.type, len(held))
    parked = _vectors(builder, builder.ptrtoint(buffer, INT64), strip.n_bytes)
    for lanes, address in zip(held, parked, strict=True):
        lanes.store(address)
    blocks = builder.and_(builder.add(strip.wanted, INT64(BLOCK_BYTES - 1)), INT64(-BLOCK_BYTES))
    whole = INT64(strip.n_bytes)
    stop = builder.select(builder.icmp_signed("<", blocks, whole), blocks, whole)
    if strip.n_bytes == LONGEST_STRIP_BYTES:  # hide the bound, or LLVM compiles four copies
        stop = builder.asm(ir.FunctionType(INT64, [INT64]), "", "=r,0", [stop], False)
    in_flight = BLOCK_BYTES if "+avx512f" in cpu_features() else BLOCK_BYTES // 2
    step = in_flight if length <= VERY_LONG_OPERATION else VECTOR_BYTES
    with cgutils.for_range_slice(builder, INT64(0), stop, INT64(step)) as (offset, _):
        here, there = builder.add(parked[0], offset), builder.add(addresses[0], offset)
        operation(*(Lanes.load(builder, at, element, step) for at in (here, there))).store(here)
    return [_load(builder, address, element) for address in parked]


def _instruction_count(operation: Callable[..., Lanes], vector: ir.Type) -> int:
    function = ir.Function(ir.Module(), ir.FunctionType(vector, [vector, vector]), "trial")
    builder = ir.IRBuilder(function.append_basic_block())
    operation(*(Lanes(builder, argument) for argument in function.args))
    return sum(len(block.instructions) for block in function.blocks)


def _emit_dispatch(
    builder: ir.IRBuilder, opcode: ir.Value, handlers: list[tuple[int, ir.Block]]
) -> None:
    """Branch to the opcode's handler by comparisons, with the fewest for the low opcodes.

    CPUs learn long patterns of conditional branches far better than those of a jump table: this
    is nearly three times as fast on trees of 500 nodes.
    """
    if len(handlers) == 1:
        builder.branch(handlers[0][1])
        return
    middle = min(len(handlers) // 2, COMMON_OPCODES // 2)
    low, high = builder.append_basic_block(), builder.append_basic_block()
    is_low = builder.icmp_unsigned("<", opcode, INT64(handlers[middle][0]))
    likelihoods = [
        sum(COMMON_WEIGHT if code < COMMON_OPCODES else 1 for code, _ in half)
        for half in (handlers[:middle], handlers[middle:])
    ]
    builder.cbranch(is_low, low, high).set_weights(likelihoods)
    for block, half in (low, handlers[:middle]), (high, handlers[middle:]):
        builder.position_at_end(block)
        _emit_dispatch(builder, opcode, half)
