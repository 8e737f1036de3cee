"""How a kernel meets its caller: arguments, first registers, the descriptor and the metadata."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Final

from wavec.amdgpu.isa.model import V0
from wavec.amdgpu.machine import SCALAR, VECTOR, Instr, MachineFunction, Ref, bundle, refs
from wavec.ir import arguments
from wavec.ir.arguments import Argument, kernel_arguments
from wavec.ir.layout import round_up
from wavec.ir.module import WRITABLE, Module, Variable
from wavec.support.diagnostics import error_at

METADATA_VERSION: Final = 1  # of the keys that start with `.wavec_`
POINTER_SIZE: Final = 8
RESOURCE_SIZE: Final = 16  # of a buffer that is passed as a resource, not as an address

SCRATCH_RESOURCE: Final = "user_sgpr_private_segment_buffer"
ARGUMENT_POINTER: Final = "user_sgpr_kernarg_segment_ptr"
SCRATCH_OFFSET: Final = "system_sgpr_private_segment_wavefront_offset"
GROUP_IDS: Final = tuple(f"system_sgpr_workgroup_id_{axis}" for axis in "xyz")
LOCAL_IDS: Final = tuple(f"workitem_id_{axis}" for axis in "xyz")
_SCALAR_INPUTS: Final = (SCRATCH_RESOURCE, ARGUMENT_POINTER, *GROUP_IDS, SCRATCH_OFFSET)
_FLUSHES_DENORMALS: Final = 0
_KEEPS_DENORMALS: Final = 3


@dataclass
class Slot:
    """One argument. A shader's is in registers: scalar ones, unless it is `per_lane`."""

    argument: Argument
    name: str
    size: int
    is_pointer: bool
    offset: int = 0
    per_lane: bool = False
    spans: int = 0  # for the first scalar of a vector or a struct, the bytes of the whole


@dataclass
class Signature:
    slots: list[Slot] = field(default_factory=list)
    is_shader: bool = False  # as `amdgpu_cs`: it has no descriptor and no argument segment
    size: int = 0

    def add(self, slot: Slot) -> None:
        slot.offset = round_up(self.size, slot.size)
        self.size = slot.offset + slot.size
        self.slots.append(slot)

    def find(self, role: str, buffer: Variable) -> Slot:
        """The pointer to a buffer, or its counter or size."""
        for slot in self.slots:
            if slot.argument.role == role:
                owner = slot if role == arguments.BUFFER else self.slots[slot.argument.number]
                if owner.argument.variable is buffer:
                    return slot
        message = f"'{buffer.name}' is not an argument of the kernel, which is not supported"
        raise error_at(buffer.location, message)


def default_signature(module: Module) -> Signature:
    signature = Signature()
    for argument in kernel_arguments(module, module.robust):
        role, number = argument.role, argument.number
        if argument.variable is not None:
            slot = Slot(argument, argument.variable.name, POINTER_SIZE, True)
        elif role == arguments.GROUP_COUNT:
            slot = Slot(argument, f"groups.{'xyz'[number]}", 4, False)
        elif role == arguments.PARAMETER:
            parameter = module.entry.params[number]
            slot = Slot(argument, parameter.name, (parameter.type.bits + 7) // 8, False)
        else:
            buffer = signature.slots[number].argument.variable
            assert buffer is not None
            is_pointer = role == arguments.COUNTER or bool(buffer.shape)
            slot = Slot(argument, f"{buffer.name}.{role}", 4 + 4 * is_pointer, is_pointer)
        signature.add(slot)
    return signature


def input_register(function: MachineFunction, name: str, bank: str, size: int = 1) -> Ref:
    """A register that the kernel starts with."""
    if name not in function.inputs:
        entry = function.blocks[0]
        ref = function.new(bank, size, entry.scope)
        function.inputs[name] = ref.temp
        ref.temp.can_spill = False
        entry.instrs[0].defs.append(ref)
    return Ref(function.inputs[name], 0, size)


def scratch_resource(function: MachineFunction, is_lowered: bool) -> Ref:
    """The buffer resource for this wave's private memory."""
    is_new = SCRATCH_RESOURCE not in function.inputs
    resource = input_register(function, SCRATCH_RESOURCE, SCALAR, 4)
    if is_new:
        resource.temp.is_merged = True
        low, high = resource.words()[:2]
        offset = input_register(function, SCRATCH_OFFSET, SCALAR)
        parts = [Instr("s_add_u32", [low], [low, offset]), Instr("s_addc_u32", [high], [high, 0])]
        function.blocks[0].instrs[1:1] = parts if is_lowered else [bundle(parts)]
    return resource


def drop_unused_inputs(function: MachineFunction) -> None:
    used = {ref.temp for instr in function.instrs() for ref in refs(instr.uses)}
    function.inputs = {name: temp for name, temp in function.inputs.items() if temp in used}
    start = function.blocks[0].instrs[0]
    start.defs = [ref for ref in refs(start.defs) if ref.temp in used]


def place_inputs(function: MachineFunction) -> None:
    """The hardware packs the scalar registers that the descriptor asks for."""
    number = 0
    for name in _SCALAR_INPUTS:
        if temp := function.inputs.get(name):
            temp.fixed = number
            number += temp.size
    for axis, name in enumerate(LOCAL_IDS):
        if temp := function.inputs.get(name):
            temp.fixed = V0 + axis


def descriptor(function: MachineFunction, signature: Signature, flushes: bool) -> dict[str, int]:
    inputs = function.inputs
    axes = [axis for axis, name in enumerate(LOCAL_IDS) if name in inputs]
    directives = {
        "group_segment_fixed_size": function.memory.lds_size,
        "private_segment_fixed_size": function.private_size,
        "kernarg_size": round_up(signature.size, 4),
        **{name: int(name in inputs) for name in _SCALAR_INPUTS},
        "system_vgpr_workitem_id": max(axes, default=0),
        "next_free_vgpr": function.register_counts[VECTOR],
        "next_free_sgpr": function.register_counts[SCALAR],
        "reserve_flat_scratch": 0,
        "float_denorm_mode_32": _FLUSHES_DENORMALS if flushes else _KEEPS_DENORMALS,
        "ieee_mode": 0,  # so that a signalling NaN too loses to a number in `min` and `max`
    }
    if not function.target.is_gfx9:
        directives["wavefront_size32"] = int(function.target.wave_size == 32)
        directives["workgroup_processor_mode"] = 0
    return directives


def metadata(
    function: MachineFunction,
    signature: Signature,
    module: Module,
    most_threads: int,
    required_size: list[int],
) -> dict[str, Any]:
    reserved = 4 if function.target.is_gfx9 else 2  # vcc, and on gfx9 xnack_mask
    kernel: dict[str, Any] = {
        ".name": function.name,
        ".symbol": f"{function.name}.kd",
        ".args": arguments_metadata(signature),
        ".group_segment_fixed_size": function.memory.lds_size,
        ".private_segment_fixed_size": function.private_size,
        ".kernarg_segment_size": round_up(signature.size, 4),
        ".kernarg_segment_align": 8,
        ".max_flat_workgroup_size": most_threads,
        ".wavefront_size": function.target.wave_size,
        ".sgpr_count": function.register_counts[SCALAR] + reserved,
        ".vgpr_count": function.register_counts[VECTOR],
        ".sgpr_spill_count": function.spills[SCALAR],
        ".vgpr_spill_count": function.spills[VECTOR],
        ".wavec_version": METADATA_VERSION,
    }
    if not function.target.is_gfx9:
        kernel[".workgroup_processor_mode"] = 0
    if required_size:
        kernel[".reqd_workgroup_size"] = required_size
    if module.root_signature:
        kernel[".wavec_root_signature"] = module.root_signature
    return kernel


def arguments_metadata(signature: Signature) -> list[dict[str, Any]]:
    entries, end = [], 0
    for slot in signature.slots:
        if slot.offset >= end:
            entries.append(_argument_metadata(slot))
            end = slot.offset + slot.spans
    return entries


def _argument_metadata(slot: Slot) -> dict[str, Any]:
    entry: dict[str, Any] = {".offset": slot.offset, ".size": slot.spans or slot.size}
    entry[".value_kind"] = "by_value"
    if slot.name:
        entry[".name"] = slot.name
    if slot.is_pointer:
        entry |= {".value_kind": "global_buffer", ".address_space": "global"}
    buffer = slot.argument.variable
    if buffer is not None:
        entry[".access"] = "read_write" if buffer.traits & WRITABLE else "read_only"
        entry |= {".wavec_space": buffer.space, ".wavec_traits": buffer.traits}
        if buffer.shape:
            entry[".wavec_shape"] = list(buffer.shape)
        places = {"binding": buffer.binding, "register": buffer.register, "counter": buffer.counter}
        for key, place in places.items():
            if place is not None:
                entry[f".wavec_{key}"] = [place.space, place.index]
    return entry
