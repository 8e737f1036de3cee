"""Defining structs and enums."""

from __future__ import annotations

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import types as core
from wavec.shading.core.operators import splat
from wavec.shading.core.types import BitRange, Field, Numeric, Scalar, Type
from wavec.shading.hlsl.sema import lookup
from wavec.shading.hlsl.sema.attributes import integer_attribute, refuse_inline_spirv
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import integer_constant
from wavec.shading.hlsl.sema.symbols import DataMember, Known, Qualified, Record, Scope
from wavec.support.diagnostics import CompileError, UnsupportedError, error_at


def declare_struct(ctx: Context, declaration: syntax.Struct) -> None:
    earlier = ctx.at.scope.names.get(declaration.name)
    record = earlier.type if isinstance(earlier, Qualified) else None
    if not isinstance(record, Record) or (record.is_complete and declaration.members is not None):
        record = Record(declaration.name, ctx.at.scope)
        lookup.define(ctx, declaration.location, declaration.name, Qualified(record))
    if declaration.members is None:
        return
    first_method = len(ctx.routines)
    define_record(ctx, record, declaration)
    if ctx.at.depth == 0 or ctx.at.routine is not None:  # else an outer struct is still open
        for routine in ctx.routines[first_method:]:
            if routine.owner is not None and routine.owner.template is None:
                ctx.analyse_body(routine)


def define_record(ctx: Context, record: Record, declaration: syntax.Struct) -> None:
    before = ctx.enter(record.scope, declaration.location)
    try:
        for name in declaration.bases:
            base = lookup.resolve_type(ctx, name).type
            if not isinstance(base, Record) or not base.is_complete:
                raise error_at(name.location, f"'{base}' cannot be a base class")
            record.add_base(base)
        for member in declaration.members or []:
            try:
                if (
                    isinstance(member, syntax.Variable)
                    and not member.type.qualifiers & syntax.STATIC
                ):
                    _add_field(ctx, record, member)
                else:
                    ctx.declare(member, record)
            except CompileError as error:
                if isinstance(error, UnsupportedError) and isinstance(member, syntax.Variable):
                    raise
                ctx.give_up(member, error)
    finally:
        ctx.at = before
        record.is_complete = True
    lookup.require_small(declaration.location, record)


def _add_field(ctx: Context, record: Record, member: syntax.Variable) -> None:
    refuse_inline_spirv(ctx, member.attributes)
    declared = lookup.resolve_type(ctx, member.type)
    type = declared.type
    lookup.require_storable(member.location, type, f"the member '{member.name}'")
    if member.initializer is not None:
        raise error_at(member.initializer.location, "a struct's member cannot have an initializer")
    bits: BitRange | None = None
    if member.bit_width is not None:
        bits = _add_bits(ctx, record, member, declared, member.bit_width)
    elif isinstance(type, Record) and not member.name:  # `struct { ... };` lends its members
        record.add_base(type)
    else:
        _add_stored(ctx, record, member, type, declared.qualifiers)
    symbol = DataMember(record, len(record.fields) - 1, bits)
    lookup.define(ctx, member.location, member.name, symbol)


def _add_stored(
    ctx: Context, record: Record, member: syntax.Variable, type: Type, qualifiers: int
) -> Field:
    field = Field(member.name, type)
    field.order = ctx.order(qualifiers)
    field.is_precise = bool(qualifiers & syntax.PRECISE)
    if ctx.options.for_vulkan:
        field.offset = integer_attribute(ctx, member.attributes, "vk::offset")
    record.add_declared(field, member, qualifiers)
    return field


def _add_bits(
    ctx: Context,
    record: Record,
    member: syntax.Variable,
    declared: Qualified,
    size: syntax.Expression,
) -> BitRange:
    """Its bits in the last field, if that is of bit fields and has room; or else in a new one."""
    type = declared.type
    if not isinstance(type, Numeric) or type.columns or type.scalar.is_float:
        raise error_at(size.location, f"a bit field cannot have the type '{type}'")
    scalar = type.scalar
    unit = core.UINT if scalar is core.BOOL else scalar
    width, capacity = integer_constant(ctx, size, "a bit field's width"), unit.ir.bits
    if not (1 if member.name else 0) <= width <= capacity:
        raise error_at(size.location, f"a bit field of '{type}' has 1 to {capacity} bits")
    has_room = 0 < record.used_bits <= capacity - width
    if width and not (has_room and record.fields[-1].type.scalars()[0].ir is unit.ir):
        _add_stored(ctx, record, member, unit.type, declared.qualifiers).bit_fields = []
        record.has_bit_fields = True
    bits = BitRange(scalar, record.used_bits, width)
    if scalar.enumerators and max(scalar.enumerators) < scalar.ir.sign_bit:
        bits.is_signed = False  # or its greatest enumerators would come back negative
    record.used_bits = bits.offset + width if width else 0
    named = record.fields[-1].bit_fields if member.name else None
    if named is not None:
        named.append(bits)
    return bits


def declare_enum(ctx: Context, declaration: syntax.Enum) -> None:
    underlying = core.INT
    if declaration.underlying is not None:
        type = lookup.resolve_type(ctx, declaration.underlying).type
        if not isinstance(type, Numeric) or type.columns or not type.scalar.is_integer:
            raise error_at(declaration.location, f"an enum cannot be based on '{type}'")
        underlying = type.scalar
    outer = ctx.at.scope
    scalar = Scalar(
        outer.prefix + declaration.name, underlying.kind, underlying.ir, underlying.rank
    )
    scalar.underlying = underlying
    symbol = Qualified(scalar.type)
    members = symbol.members = Scope(outer, declaration.name)
    lookup.define(ctx, declaration.location, declaration.name, symbol)
    number = 0
    for enumerator in declaration.enumerators:
        ctx.at.scope = members
        try:
            if enumerator.value is not None:
                number = integer_constant(ctx, enumerator.value, "an enumerator's value")
            if not -scalar.ir.sign_bit <= number <= scalar.ir.mask:
                raise error_at(enumerator.location, f"{number} does not fit in '{underlying.name}'")
            known = Known(splat(scalar.type, enumerator.location, number))
            lookup.define(ctx, enumerator.location, enumerator.name, known)
        finally:
            ctx.at.scope = outer
        if not declaration.is_scoped:
            lookup.define(ctx, enumerator.location, enumerator.name, known)
        scalar.enumerators.append(number & scalar.ir.mask)
        number += 1
    scalar.is_scoped = declaration.is_scoped  # until now its enumerators were integers
