"""Reads values that hold an array whose length is a specialization constant.

The number of their scalars is not known yet. So each such result gets a private variable, its
holder, which is filled by loops. A holder changes only when its instruction runs again.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import ArrayType
from wavec.ir.nodes import Value, const_bits, word
from wavec.ir.ssa import SsaBuilder
from wavec.spirv import opcodes as o
from wavec.spirv.reading.context import Context
from wavec.spirv.reading.entities import Held, Pointer, SpirvType
from wavec.spirv.reading.memory import load_through, store_through
from wavec.spirv.reading.variables import local_variable

_MAKERS: Final = {
    o.Load, o.CompositeInsert, o.CompositeConstruct, o.CopyObject, o.CopyLogical, o.Undef,
    o.ConstantNull,
}  # fmt: skip


def holder(c: Context, incoming: bool = False) -> Pointer:
    """That of the instruction's result. A phi has a second, which its `incoming` edges fill."""
    id = c.literal(1)
    key = -id if incoming else id
    if key not in c.holders:
        c.holders[key] = local_variable(c, c.type(0))
    return c.holders[key]


def hold(c: Context, source: Pointer | None) -> Pointer:
    """Define the instruction's result as a copy."""
    target = holder(c)
    _copy(c, source, target)
    c.entities[c.literal(1)] = Held(target)
    return target


def assign(c: Context, target: Pointer, operand: int) -> None:
    """Store a value of either kind."""
    if target.type.is_specialized:
        _copy(c, _held(c, operand), target)
    else:
        store_through(c, target, c.scalars(operand))


def read_specialized(c: Context) -> bool:
    """Read the instruction if it moves such a value, and say whether it does."""
    opcode = c.instruction.opcode
    if opcode == o.Store and c.pointer(0).type.is_specialized:
        assign(c, c.pointer(0), 1)
    elif opcode == o.CopyMemory and c.pointer(0).type.is_specialized:
        _copy(c, c.pointer(1), c.pointer(0))
    elif opcode == o.CompositeExtract and isinstance(c.entity(2), Held):
        _extract(c)
    elif opcode in _MAKERS and c.type(0).is_specialized:
        _make(c, opcode)
    else:
        return False
    return True


def _held(c: Context, operand: int) -> Pointer | None:
    entity = c.entity(operand)
    if not isinstance(entity, Held):
        raise c.error(f"%{c.literal(operand)} has the wrong type")
    return entity.pointer


def _make(c: Context, opcode: int) -> None:
    if opcode == o.Load:
        hold(c, c.pointer(2))
    elif opcode == o.CompositeInsert:
        assign(c, _part(c, hold(c, _held(c, 3)), c.instruction.operands[4:]), 2)
    elif opcode == o.CompositeConstruct:
        target = holder(c)
        for operand in range(2, c.operand_count()):
            assign(c, _part(c, target, [operand - 2]), operand)
        c.entities[c.literal(1)] = Held(target)
    else:
        is_copy = opcode in (o.CopyObject, o.CopyLogical)
        c.entities[c.literal(1)] = Held(_held(c, 2) if is_copy else None)


def _extract(c: Context) -> None:
    whole = _held(c, 2)
    part = None if whole is None else _part(c, whole, c.instruction.operands[3:])
    if c.type(0).is_specialized:
        c.entities[c.literal(1)] = Held(part)
    else:
        c.define(_scalars(c, part, c.value_type()))


def _part(c: Context, pointer: Pointer, indices: list[int]) -> Pointer:
    """An index may lie beyond an array's default length."""
    for index in indices:
        type = pointer.type
        c.require(index < type.length or _length(c, type) is not None, "an index is out of range")
        pointer = pointer.step(type.part(index), [word(index)])
    return pointer


def _length(c: Context, type: SpirvType) -> Value | None:
    """Of an array whose length is specialized."""
    length = type.memory.spec_length if isinstance(type.memory, ArrayType) else None
    return None if length is None else c.usable(length)


def _scalars(c: Context, source: Pointer | None, type: SpirvType) -> list[Value]:
    if source is None:
        return [const_bits(scalar, 0) for scalar in type.scalars()]
    return load_through(c, source)


def _copy(c: Context, source: Pointer | None, target: Pointer) -> None:
    c.check_depth(target.type.depth + 1)
    c.charge(target.type.nodes)
    outer = c.builder
    b = c.builder = SsaBuilder(outer.ops, folds=False)
    b.location, b.op_count = outer.location, outer.op_count
    _copy_part(c, b, source, target)
    c.builder, outer.op_count = outer, b.op_count


def _copy_part(c: Context, b: SsaBuilder, source: Pointer | None, target: Pointer) -> None:
    type = target.type
    if not type.is_specialized:
        start = len(b.ops)
        store_through(c, target, _scalars(c, source, type))
        c.check_ops(b.ops[start:])
        return
    alike = source is None or (source.type.opcode, source.type.length) == (type.opcode, type.length)
    c.require(alike, "the types of the operands and the result do not agree")
    if type.opcode == o.TypeStruct:
        for index in range(type.length):
            member = None if source is None else _part(c, source, [index])
            _copy_part(c, b, member, _part(c, target, [index]))
        return
    counter = b.slot(word(0))
    loop = b.open_loop([counter])
    position = counter.value
    finished = b.open_if(b.compare(ops.ULE, _length(c, type) or word(type.length), position))
    b.exit(loop)
    b.close(finished)
    element = None if source is None else source.step(source.type.parts[0], [position])
    _copy_part(c, b, element, target.step(type.parts[0], [position]))
    b.write(counter, b.binary_bits(ops.ADD, position, 1))
    b.close(loop)
