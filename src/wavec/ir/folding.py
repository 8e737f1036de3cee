"""What an operation gives when that is plain from its operands alone."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import (
    Const,
    Construct,
    SpecConstant,
    SpecExpression,
    Undef,
    Value,
    const_bits,
    constant,
    same_value,
)
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, Number, Type
from wavec.support.diagnostics import error_at


def evaluate(info: OpInfo, type: Type, source: Type, operands: list[Number]) -> Number | None:
    """One lane's result, of `type`. `source` is the type of the first operand."""
    function = info.evaluate
    assert function is not None, f"{info.name} depends on more than its operands"
    if info.flags & ops.CONVERTS:
        return function(source, type, operands[0])
    return function(source, *operands)


def fold_constants(info: OpInfo, type: Type, args: list[Value]) -> Value | None:
    """The result if every operand is a constant."""
    if info.evaluate is None:
        return None
    for arg in args:
        if not isinstance(arg, Const):
            return None
    numbers = [arg.number() for arg in args if isinstance(arg, Const)]
    result = evaluate(info, type, args[0].type, numbers)
    return Undef(type) if result is None else constant(type, result)


def fold(info: OpInfo, type: Type, args: list[Value]) -> Value | None:
    """An existing value or a constant that equals the operation exactly, if there is one.

    Only the cheapest identities are here, since every op that is built passes through.
    """
    if info is ops.SELECT:
        condition = args[0]
        if isinstance(condition, Const):
            return args[1] if condition.bits else args[2]
        return args[1] if same_value(args[1], args[2]) else None
    if not args:
        return None
    first, last = args[0], args[-1]
    if isinstance(last, Const):
        if isinstance(first, Const):
            return fold_constants(info, type, args)
        return _fold_identity(info, first, last)
    if isinstance(first, Const) and info.flags & ops.COMMUTES:
        return _fold_identity(info, last, first)
    return None


def _fold_identity(info: OpInfo, x: Value, known: Const) -> Value | None:
    bits = known.bits
    if bits == 0:
        if info is ops.ADD or info is ops.SUB or info is ops.OR or info is ops.XOR:
            return x
        if info is ops.SHL or info is ops.LSHR or info is ops.ASHR:
            return x
        return known if info is ops.MUL or info is ops.AND else None
    if bits == 1 and (info is ops.MUL or info is ops.UDIV or info is ops.SDIV):
        return x
    if bits == known.type.mask:
        return x if info is ops.AND else known if info is ops.OR else None
    return None


def chosen_arm(branch: Construct, selector: Const) -> int:
    """The region of an `if` or a `switch` that this selector picks."""
    if branch.info is ops.IF:
        return 0 if selector.bits else 1
    for index, case in enumerate(branch.cases):
        if selector.bits in case:
            return index
    return len(branch.cases)


def specialized(value: Value, overrides: dict[int, int]) -> Const:
    """The constant that a value outside any function has, given bits by specialization id."""
    if isinstance(value, SpecConstant):
        bits = overrides.get(value.spec_id, value.default.bits)
        return Const(value.type, int(bits != 0) if value.type.bits == 1 else bits & value.type.mask)
    if isinstance(value, SpecExpression):
        args: list[Value] = [specialized(arg, overrides) for arg in value.args]
        result = fold_constants(value.info, value.type, args)
        return result if isinstance(result, Const) else Const(value.type, 0)
    return value if isinstance(value, Const) else Const(value.type, 0)


def specialized_length(length: Value, overrides: dict[int, int]) -> int:
    """Of an array. It cannot be 0, which would mean that only the run knows it."""
    count = specialized(length, overrides).signed()
    if count <= 0:
        raise error_at(None, f"the specialization constants give an array {count} elements")
    return count


def usable_length(length: Value) -> Value:
    """An array's specialized length, kept above 0 if its defaults are not meant to be used."""
    if specialized(length, {}).signed() > 0:
        return length
    one = const_bits(length.type, 1)
    is_empty = SpecExpression(ops.SLT, BOOL, [length, one])  # GLSL's lengths cannot call `max`
    return SpecExpression(ops.SELECT, length.type, [is_empty, one, length])
