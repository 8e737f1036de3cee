"""The `llvm.amdgcn.raw.buffer.*` intrinsics, on resources that are arguments of the entry."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Value
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading import memory
from wavec.llvm.reading.instructions import InstructionReader
from wavec.llvm.reading.intrinsics import stem_of

RESOURCE_SPACE: Final = 8

_PREFIXES: Final = ("amdgcn.raw.buffer.", "amdgcn.raw.ptr.buffer.")
_AFTER_RESOURCE: Final = 3  # two offsets and the cache policy
_AS_ATOMICRMW: Final = {"swap": "xchg", "smin": "min", "smax": "max"}


def buffer_action(call: Instruction) -> str:
    """Such as "load" or "atomic.add"; "" for any other instruction."""
    callee = call.callee
    if callee is not None and len(call.operands) > _AFTER_RESOURCE:
        for prefix in _PREFIXES:
            if callee.name.startswith("llvm." + prefix):
                return stem_of(callee.name).removeprefix(prefix)
    return ""


def resources_of(function: model.Function) -> set[model.Value]:
    """The values that the function uses as buffer resources."""
    calls = [i for block in function.blocks for i in block.instructions if buffer_action(i)]
    return {call.operands[-1 - _AFTER_RESOURCE] for call in calls}


def read_buffer_access(reader: InstructionReader, call: Instruction) -> list[Value] | None:
    """The results, or None if this is no access that wavec knows."""
    b, action, operands = reader.b, buffer_action(call), call.operands
    position = len(operands) - 1 - _AFTER_RESOURCE
    if (
        not isinstance(operands[position], model.Argument)
        or operands[position] not in reader.pointers
    ):
        raise reader.error("a buffer resource must be an argument of the entry function")
    pointer = reader.pointers[operands[position]].moved(0)
    for offset in operands[position + 1 : position + 3]:
        pointer.advance(b, reader.scalar(offset), 1)
    data = [value for operand in operands[:position] for value in reader.scalars(operand)]
    types = reader.layout.scalar_types(call.type, b.location)
    if action == "load" and types and not data:
        return memory.load(b, pointer, types[0], 0, len(types))
    if action == "store" and position == 1:
        memory.store(b, pointer, data)
        return []
    if action == "atomic.cmpswap" and len(data) == 2:
        return [memory.atomic(b, ops.ATOMIC_COMPARE_EXCHANGE, pointer, data[::-1])]
    kind, _, operation = action.partition(".")
    if kind != "atomic" or len(data) != 1:
        return None
    old = memory.read_modify_write(b, _AS_ATOMICRMW.get(operation, operation), pointer, data[0])
    return None if old is None else [old]
