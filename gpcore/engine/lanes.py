"""Explicit LLVM vectors. The arithmetic of every vector kernel is written in these terms.

`Lanes` is a few rows' values in vector registers. LLVM splits it into whatever width the CPU
has. It may not fuse or reorder operations, so every CPU computes the same bits.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, codegen, config

BLOCK_BYTES = 256  # eight AVX2 registers, which leaves eight for temporaries
FLOAT32, FLOAT64 = ir.FloatType(), ir.DoubleType()
INT32, INT64 = ir.IntType(32), ir.IntType(64)


@cache
def cpu_features() -> list[str]:
    """Those that numba compiles for, such as "+avx2"."""
    chosen = getattr(config, "CPU_FEATURES", None)
    return str(codegen.get_host_cpu_features() if chosen is None else chosen).split(",")


def _has_fma() -> bool:
    return "+fma" in cpu_features() or not binding.get_process_triple().startswith("x86")


class Lanes:
    """A vector of floats under construction. Python floats mix in as constants."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    @classmethod
    def load(
        cls, builder: ir.IRBuilder, address: ir.Value, element: ir.Type, n_bytes: int = BLOCK_BYTES
    ) -> "Lanes":
        kind = ir.VectorType(element, n_bytes // (8 if element == FLOAT64 else 4))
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

    def call(self, name: str, *others: Any) -> "Lanes":
        """One of LLVM's exactly rounded functions, such as fabs or sqrt."""
        kind, operands = self.value.type, [self.like(lanes).value for lanes in (self, *others)]
        symbol = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind] * len(operands))
        function = cgutils.get_or_insert_function(self.builder.module, signature, symbol)
        return self._new(self.builder.call(function, operands))

    def multiply_add(self, factor: Any, addend: Any) -> "Lanes":
        """`self * factor + addend`, rounded once in float32 and twice in float64.

        A CPU without a fused instruction must get the same bits, which is cheap only in float32.
        """
        if self.is_double:
            return self * factor + addend
        if _has_fma():
            return self.call("fma", factor, addend)
        product = self.widened() * self.like(factor).widened()  # exact
        return product._sum_rounded_to_odd(self.like(addend).widened()).narrowed()

    def _sum_rounded_to_odd(self, other: "Lanes") -> "Lanes":
        """An inexact sum gets a last bit of one, so that narrowing it rounds as if only once."""
        builder, integers = self.builder, self._type(INT64)
        total = self + other
        share = total - self
        error = (self - (total - share)) + (other - share)  # Knuth's exact remainder of a sum
        is_too_large, is_inexact = error * total < 0, error.call("fabs") > 0
        bits = builder.bitcast(total.value, integers)
        bits = builder.add(bits, builder.sext(is_too_large.bits, integers))
        bits = builder.or_(bits, builder.zext(is_inexact.bits, integers))
        return self._new(builder.bitcast(bits, self.value.type))

    def widened(self) -> "Lanes":
        return self._new(self.builder.fpext(self.value, self._type(FLOAT64)))

    def narrowed(self) -> "Lanes":
        return self._new(self.builder.fptrunc(self.value, self._type(FLOAT32)))

    def truncated(self) -> "Lanes":
        """As int32, fit only to be stored."""
        return self._new(self.builder.fptosi(self.value, self._type(INT32)))

    def shifted(self, bits: int) -> "Lanes":
        """The floats whose bit patterns are these, moved left, or right if `bits` < 0."""
        integers = self._type(INT64 if self.is_double else INT32)
        shift = self.builder.shl if bits > 0 else self.builder.lshr
        moved = shift(
            self.builder.bitcast(self.value, integers), integers([abs(bits)] * integers.count)
        )
        return self._new(self.builder.bitcast(moved, self.value.type))

    def flipped(self, mask: "Lanes") -> "Lanes":
        """The floats whose bit patterns are these, exclusive-or those of `mask`."""
        return self._on_bits(self.builder.xor, mask)

    def plus_as_integers(self, other: "Lanes") -> "Lanes":
        """For lanes that were loaded from integers of the same width."""
        return self._on_bits(self.builder.add, other)

    def raised_to(self, floor: float) -> "Lanes":
        """`max(self, floor)` for a negative floor, in lanes that are not NaN."""
        return self._by_bits("<", self.like(floor))

    def larger_size(self, other: "Lanes") -> "Lanes":
        """The larger of two absolute values, or NaN if either is."""
        return self.call("fabs")._by_bits(">", other.call("fabs"))

    def _by_bits(self, order: str, other: "Lanes") -> "Lanes":
        """The first by their bit patterns. Comparing floats would delay multiplications."""

        def first(own: ir.Value, theirs: ir.Value) -> ir.Value:
            return self.builder.select(self.builder.icmp_unsigned(order, own, theirs), own, theirs)

        return self._on_bits(first, other)

    def _on_bits(self, combine: Callable[..., ir.Value], other: "Lanes") -> "Lanes":
        integers = self._type(INT64 if self.is_double else INT32)
        pair = [self.builder.bitcast(lanes.value, integers) for lanes in (self, other)]
        return self._new(self.builder.bitcast(combine(*pair), self.value.type))


class Condition:
    """The outcome of comparing lanes."""

    def __init__(self, shape: Lanes, bits: ir.Value) -> None:
        self.shape, self.bits = shape, bits

    def choose(self, yes: Any, no: Any) -> Lanes:
        shape = self.shape
        picked = shape.builder.select(self.bits, shape.like(yes).value, shape.like(no).value)
        return Lanes(shape.builder, picked)

    def holds_everywhere(self) -> ir.Value:
        bits = self.shape.builder.bitcast(self.bits, ir.IntType(self.bits.type.count))
        return self.shape.builder.icmp_signed("==", bits, bits.type(-1))

    def choose_lazily(
        self, usual: Sequence[Lanes], rare: Callable[[], Sequence[Lanes]]
    ) -> list[Lanes]:
        """`choose` for each pair. `rare` is computed only if the condition fails in some lane."""
        builder, before = self.shape.builder, self.shape.builder.block
        with builder.if_then(builder.not_(self.holds_everywhere()), likely=False):
            mixed, inside = list(map(self.choose, usual, rare())), builder.block
        results = [builder.phi(lanes.value.type) for lanes in usual]
        for result, plain, other in zip(results, usual, mixed, strict=True):
            result.add_incoming(plain.value, before)
            result.add_incoming(other.value, inside)
        return [Lanes(builder, result) for result in results]
