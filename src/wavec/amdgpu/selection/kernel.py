"""Selection for a whole entry function."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.abi import Signature
from wavec.amdgpu.isa.targets import Target
from wavec.amdgpu.local_memory import LocalMemory
from wavec.amdgpu.machine import MachineFunction
from wavec.amdgpu.selection import floats, integers, waves
from wavec.amdgpu.selection.context import Context, unsupported
from wavec.amdgpu.selection.control import ControlFlow
from wavec.amdgpu.selection.inputs import Inputs
from wavec.amdgpu.selection.memory import Memory, is_access
from wavec.ir import ops
from wavec.ir.module import Module
from wavec.ir.nodes import Op

_SELECTORS: Final = {**integers.SELECTORS, **floats.SELECTORS, **waves.SELECTORS}


def select_instructions(
    module: Module, target: Target, signature: Signature, local: LocalMemory
) -> MachineFunction:
    """The module has been through `prepare`."""
    entry = module.entry
    function = MachineFunction(entry.name, target, local)
    per_lane = [slot.argument for slot in signature.slots if slot.per_lane]
    c = Context(function, module, [each.variable or entry.params[each.number] for each in per_lane])
    memory = Memory(c, Inputs(c, signature, entry.params))

    def select(op: Op) -> None:
        if is_access(op) and op.info is not ops.LOAD_STATUS:
            words = memory.select(op)
        elif op.info.family in _SELECTORS:
            words = _SELECTORS[op.info.family](c, op)
        else:
            raise unsupported(op)
        memory.may_have_written = memory.may_have_written or bool(op.info.flags & ops.ORDERS)
        start = 0
        for value in op.values():
            size = c.size_of(value.type)
            c.values[value] = words[start : start + size]
            start += size
        c.note_bound(op)

    ControlFlow(c, select).run(entry.body)
    return function
