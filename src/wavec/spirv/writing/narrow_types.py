"""8-bit and 16-bit types that a shader only loads, stores and converts.

Such a shader needs the storage capabilities alone, and so runs on devices with no arithmetic at
that width. SPIR-V then allows no constant, bitcast or composite operation on the type either, so
those are done at 32 bits.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.editing import walk
from wavec.ir.layout import scalar_types
from wavec.ir.module import PUSH, STORAGE, UNIFORM, Module
from wavec.ir.nodes import Const, Op, Result, Value, constant
from wavec.ir.types import F16, F32, I8, I16, I32, Type
from wavec.spirv import opcodes as o
from wavec.spirv.writing.emitter import Emitter

_BUFFERS: Final = (UNIFORM, STORAGE, PUSH)
_RESIZES: Final = (ops.FCONVERT, ops.TRUNC, ops.ZEXT, ops.SEXT)
# The optimizer drops the widening before these, so it is put back.
_WIDENED: Final = (ops.U2F, ops.S2F, ops.EQ, ops.NE)


def only_stored(module: Module) -> set[Type]:
    computed = {value.type for value in module.spec_constants}
    converted: set[Type] = set()
    stored: set[Type] = set()
    for variable in module.variables:
        if not variable.is_resource() and variable.space != PUSH:
            computed.update([scalar.type for scalar in scalar_types(variable.content)])
    for op in walk(module.entry.body):
        types = [value.type for value in op.args + op.values()]
        if op.info is ops.LOAD or op.info is ops.STORE:
            (stored if variable_of(op.args[0]).space in _BUFFERS else computed).update(types)
        elif op.info in _RESIZES and isinstance(op.args[0], (Op, Result)):
            converted.update(types)
        elif op.info in _WIDENED and isinstance(op.args[0], (Op, Result)):
            converted.add(op.args[0].type)
            computed.add(op.type)
        else:
            computed.update(types)
    return {F16, I16, I8} - computed - (converted - stored)


def _resize(out: Emitter, value: int, type: Type, count: int) -> int:
    asm = out.assembler
    opcode = o.FConvert if type.is_float else o.UConvert
    return asm.op(opcode, asm.vector(asm.scalar(type), count), [value])


def _widened(out: Emitter, value: Value) -> int:
    wide = F32 if value.type.is_float else I32
    if isinstance(value, (Op, Result)):
        return _resize(out, out.id(value), wide, 1)
    return out.id(constant(wide, value.number() if isinstance(value, Const) else 0))


def signed_id(out: Emitter, value: Value) -> int:
    """For SMin, SMax and ConvertSToF, which spirv-opt folds by their operands' declared sign."""
    asm = out.assembler
    if value.type in asm.only_stored:
        return asm.op(o.SConvert, asm.scalar(I32, True), [out.id(value)])
    return asm.op(o.Bitcast, asm.scalar(value.type, True), [out.id(value)])


def operands_of(out: Emitter, op: Op) -> list[int]:
    if op.info is ops.S2F:
        return [signed_id(out, op.args[0])]
    if op.info not in _WIDENED or op.args[0].type not in out.assembler.only_stored:
        return out.ids_of(op.args)
    return [_widened(out, value) for value in op.args]


def unpack_narrow(out: Emitter, load: Op, loaded: int) -> None:
    """Define the results of a load."""
    asm, type, count = out.assembler, load.results[0].type, len(load.results)
    wide = F32 if type.is_float else I32
    whole = _resize(out, loaded, wide, count)
    for index, result in enumerate(load.results):
        if result in out.usage.values:
            part = (
                asm.op(o.CompositeExtract, asm.scalar(wide), [whole, index]) if count > 1 else whole
            )
            out.ids[result] = _resize(out, part, type, 1)


def pack_narrow(out: Emitter, values: list[Value], stored_type: int) -> int:
    """The operand of a store."""
    asm = out.assembler
    wide = F32 if values[0].type.is_float else I32
    parts = [_widened(out, value) for value in values]
    vector = asm.vector(asm.scalar(wide), len(parts))
    whole = asm.op(o.CompositeConstruct, vector, parts) if len(parts) > 1 else parts[0]
    return asm.op(o.FConvert if wide.is_float else o.SConvert, stored_type, [whole])
