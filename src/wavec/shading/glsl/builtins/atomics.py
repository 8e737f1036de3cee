"""Atomic functions on memory and on images, and barriers that name their scopes."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import ImageType
from wavec.shading.core import operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.library import Barrier
from wavec.shading.core.operators import ByKind, across, splat
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric
from wavec.shading.glsl import syntax
from wavec.shading.glsl.builtins import textures
from wavec.shading.glsl.builtins.variables import SCOPE_CONSTANTS
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema.context import Context, readable
from wavec.shading.glsl.sema.symbols import owner_of, qualifiers_of
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_EXCHANGE: Final = ByKind(ops.ATOMIC_EXCHANGE, ops.ATOMIC_EXCHANGE, ops.ATOMIC_EXCHANGE)
_OR: Final = across(ops.ATOMIC, operators.OR)
# Each operation, and how many values it takes. A load is an `or` of zero.
_FORMS: Final = {
    "Add": (across(ops.ATOMIC, operators.ADD), 1),
    "Min": (across(ops.ATOMIC, operators.MINIMUM), 1),
    "Max": (across(ops.ATOMIC, operators.MAXIMUM), 1),
    "And": (across(ops.ATOMIC, operators.AND), 1),
    "Or": (_OR, 1),
    "Xor": (across(ops.ATOMIC, operators.XOR), 1),
    "Exchange": (_EXCHANGE, 1),
    "CompSwap": (ByKind(None, ops.ATOMIC_COMPARE_EXCHANGE, ops.ATOMIC_COMPARE_EXCHANGE), 2),
    "Store": (_EXCHANGE, 1),
    "Load": (_OR, 0),
}
_NAMES: Final = {prefix + form: form for prefix in ("atomic", "imageAtomic") for form in _FORMS}


def exists(name: str) -> bool:
    return name in _NAMES


def call(ctx: Context, location: Location, name: str, args: list[Expr]) -> Expr | None:
    form, rest = _NAMES[name], args[1:]
    kinds, count = _FORMS[form]
    if not args:
        return None
    target = args[0] if name.startswith("atomic") else textures.atomic_texel(ctx, args[0], rest)
    type = core.VOID if target is None else target.type
    ordering = rest[count:]
    is_scoped = len(ordering) == (5 if form == "CompSwap" else 3)
    if target is None or not isinstance(type, Numeric) or type.count > 1 or len(rest) < count:
        return None
    if not is_scoped and (ordering or form in ("Load", "Store")):
        return None
    scalar = type.scalar
    if scalar.ir.bits < 32 or (scalar.is_float and kinds.floating is None and form != "Load"):
        raise error_at(location, f"'{name}' of {spell(type)} is not supported")
    is_read_only = bool(qualifiers_of(args[0]) & syntax.READ_ONLY)
    _check_target(ctx, location, name, args[0], type)
    if is_read_only and form != "Load":
        raise error_at(location, f"'{name}' cannot write to memory that is 'readonly'")
    operands = [convert.implicit(ctx, readable(arg), type) for arg in rest[:count]]
    if form == "Load" and (scalar.is_float or is_read_only):
        result: Expr = tree.Convert(type, location, target)
    else:
        operands = operands or [splat(type, location, 0)]
        result = ctx.recorder.atomic(location, kinds.of(scalar), target, operands)
    if is_scoped:
        result = _ordered(ctx, location, result, ordering)
    return tree.Sequence(location, result, tree.nothing(location)) if form == "Store" else result


def _check_target(ctx: Context, location: Location, name: str, memory: Expr, type: Numeric) -> None:
    what = f"'{name}' of {spell(type)}"
    if name.startswith("atomic"):
        if not qualifiers_of(memory) & (syntax.BUFFER | syntax.SHARED):
            raise error_at(memory.location, f"'{name}' needs a buffer's member or shared memory")
        if type.scalar.ir.bits == 64 and type.scalar.is_integer:
            ctx.dialect.require("atomic_int64", location, what)
    else:
        owner = owner_of(memory)
        image = owner.variables[0].content if owner is not None and owner.variables else None
        if isinstance(image, ImageType) and not image.format.startswith(("r32", "r64")):
            raise error_at(memory.location, f"'{name}' needs a format of one 32 or 64-bit channel")
    if type.scalar.is_float and name != "imageAtomicExchange":
        ctx.dialect.require("atomic_float", location, what)


def _flags(ctx: Context, location: Location, args: list[Expr]) -> list[int]:
    ctx.dialect.require("scopes", location, "naming a scope")
    return [ctx.integer(arg, "a scope or a set of semantics") for arg in args]


def _has(flags: int, *names: str) -> bool:
    return any(flags & SCOPE_CONSTANTS[name] for name in names)


def _memory(scope: int, storage: int) -> int:
    memory = ops.GROUP_MEMORY if _has(storage, "gl_StorageSemanticsShared") else 0
    if _has(storage, "gl_StorageSemanticsBuffer", "gl_StorageSemanticsImage"):
        is_far = scope in (
            SCOPE_CONSTANTS["gl_ScopeDevice"],
            SCOPE_CONSTANTS["gl_ScopeQueueFamily"],
        )
        memory |= ops.DEVICE_MEMORY if is_far else ops.DEVICE_MEMORY_IN_GROUP
    return memory


def _fence(location: Location, memory: int) -> Expr:
    if not memory:
        return tree.nothing(location)
    return tree.Builtin(core.VOID, location, Barrier(ops.FENCE, memory), [], False)


def _ordered(ctx: Context, location: Location, atomic: Expr, ordering: list[Expr]) -> Expr:
    """A release is a fence before the operation, and an acquire is one after it."""
    flags = _flags(ctx, location, ordering)
    storage, semantics = flags[1] | flags[-2], flags[2] | flags[-1]
    fence = _fence(location, _memory(flags[0], storage))
    if _has(semantics, "gl_SemanticsRelease", "gl_SemanticsAcquireRelease"):
        atomic = _after_operands(atomic, fence)
    if _has(semantics, "gl_SemanticsAcquire", "gl_SemanticsAcquireRelease"):
        old = tree.Temporary(atomic.type, location)
        return tree.Let(old, atomic, tree.Sequence(location, fence, old))
    return atomic


def _after_operands(atomic: Expr, fence: Expr) -> Expr:
    """Run the fence last of all that precedes the operation, since an operand may write too."""
    if isinstance(atomic, tree.Atomic):
        last, value = atomic.args[-1], tree.Temporary(atomic.type, atomic.location)
        atomic.args[-1] = tree.Let(value, last, tree.Sequence(atomic.location, fence, value))
    return atomic


def scoped_barrier(ctx: Context, location: Location, args: list[Expr]) -> Expr:
    """`controlBarrier`, whose first argument says who waits, or `memoryBarrier`."""
    flags = _flags(ctx, location, args)
    memory = _memory(flags[-3], flags[-2])
    if len(flags) == 3:
        return _fence(location, memory)
    if flags[0] not in (SCOPE_CONSTANTS["gl_ScopeWorkgroup"], SCOPE_CONSTANTS["gl_ScopeSubgroup"]):
        raise error_at(location, "only a workgroup or a subgroup can wait at a barrier")
    info = ops.BARRIER if flags[0] == SCOPE_CONSTANTS["gl_ScopeWorkgroup"] else ops.WAVE_BARRIER
    return tree.Builtin(core.VOID, location, Barrier(info, memory), [], False)
