"""The `Interlocked` functions, on a place or as methods of a raw buffer."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.shading.core import operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.operators import ByKind, across
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Scalar
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.scalars import Literal
from wavec.support.diagnostics import error_at
from wavec.support.source import Location


class _Form:
    def __init__(self, kinds: ByKind, operands: int, outputs: tuple[int, ...]) -> None:
        self.kinds = kinds
        self.operands = operands
        self.outputs = outputs  # how many it may have


_EXCHANGE: Final = ByKind(ops.ATOMIC_EXCHANGE, ops.ATOMIC_EXCHANGE, ops.ATOMIC_EXCHANGE)
_COMPARE: Final = ByKind(None, ops.ATOMIC_COMPARE_EXCHANGE, ops.ATOMIC_COMPARE_EXCHANGE)
_BITWISE: Final = "FloatBitwise"
FORMS: Final = {
    "InterlockedAdd": _Form(across(ops.ATOMIC, operators.ADD), 1, (0, 1)),
    "InterlockedAnd": _Form(across(ops.ATOMIC, operators.AND), 1, (0, 1)),
    "InterlockedOr": _Form(across(ops.ATOMIC, operators.OR), 1, (0, 1)),
    "InterlockedXor": _Form(across(ops.ATOMIC, operators.XOR), 1, (0, 1)),
    "InterlockedMin": _Form(across(ops.ATOMIC, operators.MINIMUM), 1, (0, 1)),
    "InterlockedMax": _Form(across(ops.ATOMIC, operators.MAXIMUM), 1, (0, 1)),
    "InterlockedExchange": _Form(_EXCHANGE, 1, (1,)),
    "InterlockedCompareStore": _Form(_COMPARE, 2, (0,)),
    "InterlockedCompareExchange": _Form(_COMPARE, 2, (1,)),
    f"InterlockedCompareStore{_BITWISE}": _Form(_COMPARE, 2, (0,)),
    f"InterlockedCompareExchange{_BITWISE}": _Form(_COMPARE, 2, (1,)),
}


def on_place(ctx: Context, location: Location, name: str, args: list[Expr]) -> Expr:
    type = args[0].type if args else core.VOID
    if not isinstance(type, Numeric) or type.count > 1 or type.scalar.ir.bits < 32:
        raise error_at(location, f"'{name}' needs a 32-bit or 64-bit scalar, not '{type}'")
    scalar = type.scalar
    takes_floats = name.endswith(("dExchange", _BITWISE))
    if (scalar.is_float and not takes_floats) or (name.endswith(_BITWISE) and not scalar.is_float):
        raise error_at(location, f"'{name}' cannot operate on a '{type}'")
    return _atomic(ctx, location, name, args[0], scalar, args[1:])


def on_raw_buffer(
    ctx: Context, location: Location, name: str, buffer: Expr, args: list[Expr]
) -> Expr | None:
    """Its type comes from the name, and whether it is signed from the operand."""
    plain = name.removesuffix("64").removesuffix("Float")
    if plain not in FORMS or len(args) < 2:
        return None
    operand = args[1].type
    signed = isinstance(operand, Numeric) and operand.scalar.is_signed
    if isinstance(args[1], Literal):
        other = args[-1].type  # the original's, if it is asked for
        is_typed = isinstance(other, Numeric) and not other.scalar.is_literal
        signed = args[1].number < 0 or (is_typed and other.scalars()[0].is_signed)
    scalar = core.FLOAT32 if "Float" in name else core.INT if signed else core.UINT
    if name.endswith("64"):
        scalar = core.INT64 if signed else core.UINT64
    offset = convert.implicit(ctx, args[0], core.UINT.type)
    target = tree.RawContents(scalar.type, location, buffer, offset, core.STRAIGHT)
    return _atomic(ctx, location, plain, target, scalar, args[1:])


def _atomic(
    ctx: Context, location: Location, name: str, target: Expr, scalar: Scalar, args: list[Expr]
) -> Expr:
    form = FORMS[name]
    if len(args) - form.operands not in form.outputs:
        raise error_at(location, f"wrong number of arguments to '{name}'")
    convert.require_assignable(target)
    operands = [convert.implicit(ctx, arg, scalar.type) for arg in args[: form.operands]]
    info = form.kinds.of(core.UINT if name.endswith(_BITWISE) else scalar)
    atomic = ctx.at.recorder.atomic(location, info, target, operands)
    if len(args) > form.operands:
        original, _ = convert.output(ctx, args[-1], atomic.type)
        atomic = tree.Assign(location, original, convert.implicit(ctx, atomic, original.type))
    return tree.Sequence(location, atomic, tree.nothing(location))
