"""Short LLVM code for the statements that kernels are mostly made of.

numba passes each array through the stack, and writes 35 instructions to read an element, 160 for
a slice and 90 for a loop. LLVM removes them again, but a first fit waits while they are
written and parsed. The forms here mean what numba's do, and anything else is left to numba.
"""

import operator
from functools import reduce
from typing import Any

from llvmlite.ir import Value
from numba.core import cgutils, types
from numba.core.ir_utils import get_definition, guard
from numba.core.lowering import Lower
from numba.core.typing import signature
from numba.cpython.builtins import do_minmax

from gpcore.engine.lanes import INT64

_MEMINFO, _PARENT, _SIZE, _ITEMSIZE, _DATA, _SHAPE, _STRIDES = range(7)  # an array's fields


def builtin_signature(context: Any, function: Any, arguments: Any) -> Any:
    """That of `min`, `max` or `int` on numbers, which numba would compile from Python, or None."""
    name, kinds = getattr(function, "typing_key", None), tuple(map(types.unliteral, arguments))
    if not _are_numbers(*kinds):
        return None
    if name in (min, max) and len(kinds) > 1:
        return signature(context.unify_types(*kinds), *kinds)
    if name is int and len(kinds) == 1:
        return signature(kinds[0] if isinstance(kinds[0], types.Integer) else types.int64, *kinds)
    return None


def _are_numbers(*kinds: Any) -> bool:
    return all(isinstance(kind, types.Integer | types.Float | types.Boolean) for kind in kinds)


def _parts(index: Any) -> tuple[Any, ...]:
    return tuple(index) if isinstance(index, types.UniTuple | types.Tuple) else (index,)


def _is_contiguous(array: Any, index: Any) -> bool:
    """Whether an index is integers and at most a last slice without a step, into a C array."""
    if not (isinstance(array, types.Array) and array.layout == "C" and _parts(index)):
        return False
    *leading, last = _parts(index)
    numbers = leading if types.unliteral(last) == types.slice2_type else [*leading, last]
    return array.aligned and all(isinstance(kind, types.Integer) for kind in numbers)


class Lowering(Lower):
    def pre_lower(self) -> None:
        """Give a counter and a stop to each loop over a range, by the identity of its `getiter`."""
        super().pre_lower()
        steps = (step for block in self.blocks.values() for step in block.find_exprs("iternext"))
        self._loops = {
            id(start): [cgutils.alloca_once(self.builder, INT64) for _ in range(2)]
            for start in (self._origin(step.value, "getiter") for step in steps)
            if start and self._counts_by_one(start.value)
        }

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        builder = self.builder
        if expr.op in ("pair_first", "pair_second"):
            return self._field(self.loadvar(expr.value.name), int(expr.op == "pair_second"))
        if loop := self._loops.get(id(expr)):
            for field, address in enumerate(loop):
                builder.store(self._field(self.loadvar(expr.value.name), field), address)
            return self.context.get_constant_null(resty)
        start = self._origin(expr.value, "getiter") if expr.op == "iternext" else None
        if loop := self._loops.get(id(start)):
            value, stop = map(builder.load, loop)
            builder.store(builder.add(value, INT64(1), flags=["nsw"]), loop[0])
            goes_on = builder.icmp_signed("<", value, stop)
            return cgutils.make_anonymous_struct(builder, [value, goes_on])
        if expr.op in ("getitem", "static_getitem"):
            index = expr.index if expr.op == "getitem" else expr.index_var
            array = self.typeof(expr.value.name)
            if index is not None and self._is_plain(array, index):
                return self._read(expr.value, index, resty)
        return super().lower_expr(resty, expr)

    def lower_setitem(self, target_var: Any, index_var: Any, value_var: Any, signature: Any) -> Any:
        array, parts = self.typeof(target_var.name), _parts(self.typeof(index_var.name))
        is_element = self._is_plain(array, index_var) and len(parts) == array.ndim
        if not (is_element and _are_numbers(*parts, self.typeof(value_var.name))):
            return super().lower_setitem(target_var, index_var, value_var, signature)
        address, _ = self._locate(target_var, index_var)
        value = self._cast_var(value_var, signature.args[2])
        value = self.context.cast(self.builder, value, signature.args[2], array.dtype)
        return self.context.pack_value(self.builder, array.dtype, value, address)

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> Any:
        """numba resolves the operator's types again, and tries three kinds of constant first."""
        typed = self.fndesc.calltypes[expr]
        if op is operator.contains and isinstance(typed.args[0], types.BaseTuple):
            return self._is_among(expr.rhs, expr.lhs)
        if op is operator.pow or not _are_numbers(*typed.args):
            return super().lower_binop(resty, expr, op)
        operands = list(map(self._cast_var, (expr.lhs, expr.rhs), typed.args))
        result = self.context.get_function(op, typed)(self.builder, operands)
        return self.context.cast(self.builder, result, typed.return_type, resty)

    def _lower_call_normal(self, fnty: Any, expr: Any, signature: Any) -> Any:
        context, kinds, name = self.context, signature.args, getattr(fnty, "typing_key", None)
        if name is len and isinstance(kinds[0], types.Array):
            return self._field(self.loadvar(expr.args[0].name), _SHAPE, 0)
        is_optional = isinstance(signature.return_type, types.Optional)  # None is a status
        is_kernel = isinstance(fnty, types.Dispatcher) and not is_optional
        if not (is_kernel or builtin_signature(context.typing_context, fnty, kinds)):
            return super()._lower_call_normal(fnty, expr, signature)
        values = self.fold_call_args(fnty, signature, expr.args, expr.vararg, expr.kws)
        if is_kernel:
            return self._call(fnty, kinds, values)
        if name is int:
            return context.cast(self.builder, values[0], kinds[0], signature.return_type)
        beats = operator.lt if name is min else operator.gt
        return do_minmax(context, self.builder, kinds, values, beats)

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Value:
        """Without the size for a debugger, which numba gets by having LLVM parse a module."""
        return cgutils.alloca_once(self.builder, lltype)

    def storevar(self, value: Value, name: str, argidx: int | None = None) -> None:
        """Without loading the old value, whose references numba would count down."""
        if name in self._singly_assigned_vars and not self._disable_sroa_like_opt:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def _call(self, function: Any, kinds: Any, values: Any) -> Any:
        """The callee writes any exception straight to where this kernel's caller looks for it."""
        context, builder, callee = self.context, self.builder, function.dispatcher.overloads[kinds]
        context.add_linking_libs([callee.library])
        declared = context.declare_function(self.module, callee.fndesc)
        result = self.alloca_lltype("$result", declared.args[0].type.pointee)
        arguments = context.get_arg_packer(kinds).as_arguments(builder, values)
        status = builder.call(declared, [result, self.function.args[1], *arguments])
        with builder.if_then(builder.icmp_signed("!=", status, status.type(0)), likely=False):
            builder.ret(status)
        return context.get_returned_value(builder, callee.fndesc.restype, builder.load(result))

    def _is_among(self, item: Any, options: Any) -> Value:
        context, values, matches = self.context, self.loadvar(options.name), []
        for place, kind in enumerate(self.typeof(options.name)):
            common = context.typing_context.unify_types(kind, self.typeof(item.name))
            option = context.cast(self.builder, self._field(values, place), kind, common)
            equals = context.get_function(operator.eq, signature(types.boolean, common, common))
            matches.append(equals(self.builder, [self._cast_var(item, common), option]))
        return reduce(self.builder.or_, matches, cgutils.false_bit)

    def _field(self, value: Value, *path: int) -> Value:
        return self.builder.extract_value(value, list(path))

    def _origin(self, variable: Any, op: str) -> Any:
        """The expression that a variable holds, if it has only one and that is of this kind."""
        found = guard(get_definition, self.func_ir, variable)
        return found if getattr(found, "op", None) == op else None

    def _counts_by_one(self, variable: Any) -> bool:
        call = self._origin(variable, "call")
        if call is None or call.vararg:
            return False
        is_range = getattr(self.typeof(call.func.name), "typing_key", None) is range
        return is_range and len(call.args) < 3 and self.typeof(variable.name).dtype == types.int64

    def _is_plain(self, array: Any, index: Any) -> bool:
        is_checked = self.context.enable_boundscheck
        return not is_checked and _is_contiguous(array, self.typeof(index.name))

    def _from_start(self, place: Value, length: Value) -> Value:
        is_negative = self.builder.icmp_signed("<", place, INT64(0))
        return self.builder.select(is_negative, self.builder.add(place, length), place)

    def _clamp(self, value: Value, least: Value, most: Value) -> Value:
        value = self.builder.select(self.builder.icmp_signed("<", value, least), least, value)
        return self.builder.select(self.builder.icmp_signed("<", value, most), value, most)

    def _locate(self, array_var: Any, index_var: Any) -> tuple[Value, list[Value]]:
        """The address of the first element that an index selects, and the selection's shape."""
        builder, array = self.builder, self.loadvar(array_var.name)
        index, kinds = self.loadvar(index_var.name), self.typeof(index_var.name)
        is_tuple = isinstance(kinds, types.UniTuple | types.Tuple)
        parts = cgutils.unpack_tuple(builder, index, len(kinds)) if is_tuple else [index]
        offset, shape = None, []
        for axis in range(self.typeof(array_var.name).ndim):
            length = self._field(array, _SHAPE, axis)
            if axis >= len(parts):
                first = INT64(0)
                shape.append(length)
            elif isinstance(kind := _parts(kinds)[axis], types.SliceType):
                start, stop = (self._field(parts[axis], end) for end in range(2))
                first = self._clamp(self._from_start(start, length), INT64(0), length)
                last = self._clamp(self._from_start(stop, length), first, length)
                shape.append(builder.sub(last, first))
            else:
                first = self.context.cast(builder, parts[axis], kind, types.int64)
                first = self._from_start(first, length) if kind.signed else first
            offset = builder.add(builder.mul(offset, length), first) if axis else first
        return builder.gep(self._field(array, _DATA), [offset]), shape

    def _read(self, array_var: Any, index_var: Any, result: Any) -> Any:
        builder, kind = self.builder, self.typeof(array_var.name)
        address, shape = self._locate(array_var, index_var)
        if not shape:
            element = self.context.unpack_value(builder, kind.dtype, address)
            return self.context.cast(builder, element, kind.dtype, result)
        view = array = self.loadvar(array_var.name)
        if dropped := kind.ndim - len(shape):
            view = self.context.get_constant_undef(result)
            for field in _MEMINFO, _PARENT, _ITEMSIZE:
                view = builder.insert_value(view, self._field(array, field), field)
        for axis, length in enumerate(shape):
            view = builder.insert_value(view, length, [_SHAPE, axis])
            if dropped:
                stride = self._field(array, _STRIDES, dropped + axis)
                view = builder.insert_value(view, stride, [_STRIDES, axis])
        view = builder.insert_value(view, reduce(builder.mul, shape), _SIZE)
        return builder.insert_value(view, address, _DATA)
