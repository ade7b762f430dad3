"""Explicit LLVM vectors: the only file that emits instructions or touches raw addresses.

`Lanes` is one block of rows held in vector registers. LLVM splits it into whatever width the CPU
has. No operation is fused or reordered, so every CPU computes the same bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

BLOCK_BYTES = 256  # eight AVX2 registers, which leaves eight for temporaries
FLOAT32, FLOAT64 = ir.FloatType(), ir.DoubleType()
INT32, INT64 = ir.IntType(32), ir.IntType(64)

# An instruction is a row of (opcode, address, mask). Its operand is the block at
# `address + (offset & mask)`: mask is -1 for a column, which moves with the rows, or else 0.
FINISH, LOAD, STORE, FIRST_OPERATION = range(4)
INSTRUCTION_WORDS = 3


class Lanes:
    """A vector of floats under construction. Python floats mix in as constants."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    @classmethod
    def load(cls, builder: ir.IRBuilder, address: ir.Value, element: ir.Type) -> "Lanes":
        kind = ir.VectorType(element, BLOCK_BYTES // (8 if element == FLOAT64 else 4))
        pointer = builder.inttoptr(address, kind.as_pointer())
        return cls(builder, builder.load(pointer, typ=kind, align=4))

    def store(self, address: ir.Value) -> None:
        pointer = self.builder.inttoptr(address, self.value.type.as_pointer())
        self.builder.store(self.value, pointer, align=4)

    @property
    def is_double(self) -> bool:
        return bool(self.value.type.element == FLOAT64)

    def _type(self, element: ir.Type) -> ir.VectorType:
        return ir.VectorType(element, self.value.type.count)

    def _new(self, value: ir.Value) -> "Lanes":
        return Lanes(self.builder, value)

    def like(self, other: Any) -> "Lanes":
        """`other` (lanes, a Python number or an LLVM scalar) as a vector of this shape."""
        kind = self.value.type
        if isinstance(other, Lanes):
            return other
        if isinstance(other, ir.Value):
            first = self.builder.insert_element(ir.Constant(kind, None), other, INT32(0))
            return self._new(self.builder.shuffle_vector(first, first, self._type(INT32)(None)))
        if not self.is_double and 0 < other < 1e-45:
            other = 1e-45  # the least float32, so that `abs(x) < tiny` still finds zero
        return self._new(ir.Constant(kind, [float(other)] * kind.count))

    def __add__(self, other: Any) -> "Lanes":
        return self._new(self.builder.fadd(self.value, self.like(other).value))

    def __sub__(self, other: Any) -> "Lanes":
        return self._new(self.builder.fsub(self.value, self.like(other).value))

    def __mul__(self, other: Any) -> "Lanes":
        return self._new(self.builder.fmul(self.value, self.like(other).value))

    def __truediv__(self, other: Any) -> "Lanes":
        return self._new(self.builder.fdiv(self.value, self.like(other).value))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: Any) -> "Lanes":
        return self.like(other) - self

    def __rtruediv__(self, other: Any) -> "Lanes":
        return self.like(other) / self

    def __neg__(self) -> "Lanes":
        return self._new(self.builder.fneg(self.value))

    def __lt__(self, other: Any) -> "Condition":
        return Condition(self, self.builder.fcmp_ordered("<", self.value, self.like(other).value))

    def __gt__(self, other: Any) -> "Condition":
        return self.like(other) < self

    def call(self, name: str) -> "Lanes":
        """One of LLVM's exactly rounded functions, such as fabs or sqrt."""
        kind = self.value.type
        symbol = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind])
        function = cgutils.get_or_insert_function(self.builder.module, signature, symbol)
        return self._new(self.builder.call(function, [self.value]))

    def widened(self) -> "Lanes":
        return self._new(self.builder.fpext(self.value, self._type(FLOAT64)))

    def narrowed(self) -> "Lanes":
        return self._new(self.builder.fptrunc(self.value, self._type(FLOAT32)))

    def truncated(self) -> "Lanes":
        """As int32, fit only to be stored."""
        return self._new(self.builder.fptosi(self.value, self._type(INT32)))

    def shifted(self, bits: int) -> "Lanes":
        """The floats whose bit patterns are these, moved left."""
        integers = self._type(INT64 if self.is_double else INT32)
        moved = self.builder.shl(
            self.builder.bitcast(self.value, integers), integers([bits] * integers.count)
        )
        return self._new(self.builder.bitcast(moved, self.value.type))

    def flipped(self, mask: "Lanes") -> "Lanes":
        """The floats whose bit patterns are these, exclusive-or those of `mask`."""
        integers = self._type(INT64 if self.is_double else INT32)
        pair = [self.builder.bitcast(lanes.value, integers) for lanes in (self, mask)]
        return self._new(self.builder.bitcast(self.builder.xor(*pair), self.value.type))


class Condition:
    """The outcome of comparing lanes."""

    def __init__(self, shape: Lanes, bits: ir.Value) -> None:
        self.shape, self.bits = shape, bits

    def choose(self, yes: Any, no: Any) -> Lanes:
        shape = self.shape
        picked = shape.builder.select(self.bits, shape.like(yes).value, shape.like(no).value)
        return Lanes(shape.builder, picked)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line."""
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(n_bytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + n_bytes].view(dtype).reshape(shape)


def _address(context: Any, builder: ir.IRBuilder, kind: Any, array: ir.Value) -> ir.Value:
    return builder.ptrtoint(context.make_array(kind)(context, builder, array).data, INT64)


@intrinsic
def address_of(typing_context: Any, array: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return _address(context, builder, array, arguments[0])

    return types.int64(array), emit


def block_map(compute: Callable[..., Lanes]) -> Any:
    """Make `f(source, target, row, scalars)`, which stores `compute(block, *scalars)`.

    The block starts at `row` in both arrays, whose elements must be of one size.
    """

    @intrinsic
    def mapped(typing_context: Any, source: Any, target: Any, row: Any, scalars: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            offset = builder.mul(arguments[2], INT64(source.dtype.bitwidth // 8))
            start = builder.add(_address(context, builder, source, arguments[0]), offset)
            block = Lanes.load(builder, start, context.get_value_type(source.dtype))
            numbers = [block.like(value) for value in cgutils.unpack_tuple(builder, arguments[3])]
            end = builder.add(_address(context, builder, target, arguments[1]), offset)
            compute(block, *numbers).store(end)

        return types.void(source, target, types.int64, scalars), emit

    return mapped


def accumulator_machine(operations: Sequence[Callable[[Lanes, Lanes], Lanes] | None]) -> Any:
    """Make `run(program, row, output, at)`, which runs a program on the block starting at `row`.

    The accumulator stays in registers throughout. Opcode `FIRST_OPERATION + i` replaces it with
    `operations[i](accumulator, operand)`, and `FINISH` stores it at `output[at:]`.
    """

    @intrinsic
    def run(typing_context: Any, program: Any, row: Any, output: Any, at: Any) -> Any:
        def emit(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            element = context.get_value_type(output.dtype)
            width = INT64(output.dtype.bitwidth // 8)
            first = context.make_array(program)(context, builder, arguments[0]).data
            offset = builder.mul(arguments[1], width)
            result = builder.add(
                _address(context, builder, output, arguments[2]), builder.mul(arguments[3], width)
            )
            _emit_machine(builder, operations, element, first, offset).store(result)

        return types.void(program, types.int64, output, types.int64), emit

    return run


def _emit_machine(
    builder: ir.IRBuilder,
    operations: Sequence[Callable[[Lanes, Lanes], Lanes] | None],
    element: ir.Type,
    first: ir.Value,
    offset: ir.Value,
) -> Lanes:
    kind = ir.VectorType(element, BLOCK_BYTES // (8 if element == FLOAT64 else 4))
    entry = builder.block
    fetch, finish = builder.append_basic_block(), builder.append_basic_block()
    builder.branch(fetch)

    builder.position_at_end(fetch)
    instruction, held = builder.phi(first.type), builder.phi(kind)
    instruction.add_incoming(first, entry)
    held.add_incoming(ir.Constant(kind, None), entry)
    opcode, base, mask = (
        builder.load(builder.gep(instruction, [INT64(word)])) for word in range(INSTRUCTION_WORDS)
    )
    address = builder.add(base, builder.and_(offset, mask))
    following = builder.gep(instruction, [INT64(INSTRUCTION_WORDS)])
    handlers = {FINISH: finish}

    def store(accumulator: Lanes, operand: Lanes) -> Lanes:
        accumulator.store(address)
        return accumulator

    for code, operation in enumerate([lambda _, operand: operand, store, *operations], LOAD):
        if operation is not None:
            handler = builder.append_basic_block()
            handlers[code] = handler
            builder.position_at_end(handler)
            value = operation(Lanes(builder, held), Lanes.load(builder, address, element)).value
            instruction.add_incoming(following, handler)
            held.add_incoming(value, handler)
            builder.branch(fetch)

    builder.position_at_end(fetch)
    _emit_dispatch(builder, opcode, list(handlers.items()))
    builder.position_at_end(finish)
    return Lanes(builder, held)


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
    middle = min(len(handlers) // 2, 6)
    low, high = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(builder.icmp_unsigned("<", opcode, INT64(handlers[middle][0])), low, high)
    for block, half in (low, handlers[:middle]), (high, handlers[middle:]):
        builder.position_at_end(block)
        _emit_dispatch(builder, opcode, half)
