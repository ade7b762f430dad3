"""Named tuples that kernels pass by address.

numba spreads a tuple into seven arguments for each of its arrays, and copies them all whenever it
reads one. For a tuple of twenty arrays, that is most of the code to compile, and slow to call.
"""

from typing import Any, TypeVar

from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Tuple = TypeVar("Tuple", bound=type)


def by_reference(cls: Tuple) -> Tuple:
    """Mark a `NamedTuple` that Python builds. A kernel reads its fields by name only."""

    @typeof_impl.register(cls)
    def _(value: Any, context: Any) -> _Reference:
        fields = [typeof_impl(field, context) for field in value]
        return _Reference(types.NamedTuple(fields, type(value)))

    return cls


class _Reference(types.Type):
    def __init__(self, target: types.NamedTuple) -> None:
        self.target = target
        super().__init__(f"&{target}")


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, cgutils.voidptr_t)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:  # type: ignore[override]
        return dict(zip(kind.target.fields, kind.target.types, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _read(context: Any, builder: Any, kind: _Reference, address: Any, name: str) -> Any:
    fields = builder.bitcast(address, context.get_value_type(kind.target).as_pointer())
    value = builder.load(cgutils.gep_inbounds(builder, fields, 0, kind.target.fields.index(name)))
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@unbox(_Reference)
def _unbox(kind: _Reference, value: Any, c: Any) -> NativeValue:
    """The fields stay in the wrapper's frame, which outlives the call."""
    fields = cgutils.alloca_once(c.builder, c.context.get_value_type(kind.target))
    failed = _fill(fields, kind.target, value, c)
    return NativeValue(c.builder.bitcast(fields, cgutils.voidptr_t), is_error=failed)


def _fill(fields: Any, kind: Any, value: Any, c: Any) -> Any:
    """Unbox a tuple in place, and return whether that failed.

    An array is one call. numba's own unboxing checks its type again and copies it, which for a
    hundred arrays takes longer to compile than most kernels.
    """
    failed = cgutils.false_bit
    for index, field in enumerate(kind):
        item = c.pyapi.tuple_getitem(value, index)
        place = cgutils.gep_inbounds(c.builder, fields, 0, index)
        if isinstance(field, types.Array):
            c.pyapi.numba_array_adaptor(item, c.builder.bitcast(place, cgutils.voidptr_t))
        elif isinstance(field, types.BaseTuple):
            failed = c.builder.or_(failed, _fill(place, field, item, c))
        else:
            native = c.unbox(field, item)
            c.builder.store(native.value, place)
            failed = c.builder.or_(failed, native.is_error)
    return failed
