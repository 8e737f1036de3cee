"""Writes loads, stores, atomics and barriers."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import accessed_type, path_indices, path_operands, variable_of
from wavec.ir.layout import ArrayType, ImageType, ScalarType, VectorType
from wavec.ir.module import COHERENT, COMPUTE, GROUP, IMAGE, ORDERED, STORAGE, Variable
from wavec.ir.nodes import NON_UNIFORM, Const, Op, Result, Value, word
from wavec.ir.types import F32, I32, I64
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import ATOMICS, INTERPOLATIONS
from wavec.spirv.writing.declarations import sampled_type
from wavec.spirv.writing.emitter import Emitter
from wavec.spirv.writing.interface import Declared
from wavec.spirv.writing.narrow_types import pack_narrow, unpack_narrow
from wavec.spirv.writing.waves import require_waves
from wavec.support.diagnostics import error_at

_FLOAT_ADD: Final = {
    16: e.CapabilityAtomicFloat16AddEXT,
    32: e.CapabilityAtomicFloat32AddEXT,
    64: e.CapabilityAtomicFloat64AddEXT,
}
_FLOAT_MIN_MAX: Final = {
    16: e.CapabilityAtomicFloat16MinMaxEXT,
    32: e.CapabilityAtomicFloat32MinMaxEXT,
    64: e.CapabilityAtomicFloat64MinMaxEXT,
}


def declared_of(out: Emitter, ref: Value) -> Declared:
    return out.interface.variables[variable_of(ref)]


def is_non_uniform(ref: Value) -> bool:
    if not isinstance(ref, Op):
        return False
    return bool(ref.flags & NON_UNIFORM) and not isinstance(ref.args[1], Const)


def emit_handle(out: Emitter, op: Op) -> int:
    """A handle's id is its index: each access starts from the variable again."""
    asm = out.assembler
    index = out.id(op.args[1])
    if is_non_uniform(op):
        out.interface.require_non_uniform(variable_of(op))
        index = asm.op(o.CopyObject, asm.scalar(I32), [index])
        asm.decorate(index, e.DecorationNonUniform)
    return index


def pointer_to(out: Emitter, ref: Value, declared: Declared, path: list[Value], type: int) -> int:
    """`path` starts at `declared.type`, and leads to `type`."""
    asm = out.assembler
    operands = [declared.id]
    if isinstance(ref, Op):
        operands.append(out.id(ref))
    for index in path:
        operands.append(out.id(index))
    if len(operands) == 1:
        return declared.id
    pointer = asm.op(o.AccessChain, asm.pointer(declared.storage, type), operands)
    if is_non_uniform(ref):
        asm.decorate(pointer, e.DecorationNonUniform)
    return pointer


def _path(declared: Declared, op: Op) -> list[Value]:
    return [word(0), *path_indices(op)] if declared.wrapped else path_indices(op)


def _stored_type(out: Emitter, op: Op) -> int:
    type = accessed_type(op)
    if isinstance(type, VectorType):
        return out.assembler.vector(out.declarations.scalar(type.element), type.count)
    assert isinstance(type, ScalarType), "a path ends at a scalar or a vector"
    return out.declarations.scalar(type)


def device_scope(out: Emitter) -> int:
    asm = out.assembler
    return asm.word(e.ScopeQueueFamily if asm.options.vulkan_memory_model else e.ScopeDevice)


def _access_operands(out: Emitter, variable: Variable, coherence: int) -> list[int]:
    """The Vulkan memory model marks accesses where the older one marks variables."""
    if not out.assembler.options.vulkan_memory_model:
        return []
    if variable.traits & (COHERENT | ORDERED):
        return [e.MemoryAccessNonPrivatePointer | coherence, device_scope(out)]
    shared = variable.space in (GROUP, STORAGE) and variable.is_writable()
    return [e.MemoryAccessNonPrivatePointer] if shared else []


def emit_load(out: Emitter, op: Op) -> None:
    asm = out.assembler
    declared = declared_of(out, op.args[0])
    stored_type = _stored_type(out, op)
    pointer = pointer_to(out, op.args[0], declared, _path(declared, op), stored_type)
    access = _access_operands(out, declared.variable, e.MemoryAccessMakePointerVisible)
    loaded = asm.op(o.Load, stored_type, [pointer, *access])
    count = len(op.results)
    type = asm.vector(asm.scalar(op.results[0].type), count)
    if op.results[0].type in asm.only_stored and (count > 1 or stored_type != type):
        unpack_narrow(out, op, loaded)
    else:
        out.unpack(op, out.cast(loaded, stored_type, type), count)


def emit_store(out: Emitter, op: Op) -> None:
    asm = out.assembler
    declared = declared_of(out, op.args[0])
    stored_type = _stored_type(out, op)
    values = path_operands(op)
    type = asm.vector(asm.scalar(values[0].type), len(values))
    is_direct = len(values) == 1 and stored_type == type and isinstance(values[0], (Op, Result))
    if values[0].type in asm.only_stored and not is_direct:
        stored = pack_narrow(out, values, stored_type)
    else:
        stored = out.cast(out.pack(values), type, stored_type)
    pointer = pointer_to(out, op.args[0], declared, _path(declared, op), stored_type)
    access = _access_operands(out, declared.variable, e.MemoryAccessMakePointerAvailable)
    asm.statement(o.Store, [pointer, stored, *access])


def emit_interpolation(out: Emitter, op: Op) -> None:
    asm = out.assembler
    if op.results[0].type is not F32:
        raise error_at(op.location, "SPIR-V can interpolate only 32-bit floats on request")
    asm.capability(e.CapabilityInterpolationFunction)
    type = _stored_type(out, op)
    operands = [pointer_to(out, op.args[0], declared_of(out, op.args[0]), path_indices(op), type)]
    if path_operands(op):
        operands.append(out.pack(path_operands(op)))
    out.unpack(op, asm.glsl(INTERPOLATIONS[op.info], type, operands), len(op.results))


def emit_array_length(out: Emitter, op: Op) -> int:
    asm = out.assembler
    array = accessed_type(op)
    assert isinstance(array, ArrayType)
    if array.length:
        return out.id(word(array.length) if array.spec_length is None else array.spec_length)
    declared = declared_of(out, op.args[0])
    member = _path(declared, op)[0]
    assert isinstance(member, Const), "a runtime array is the last member of a block"
    block = pointer_to(out, op.args[0], declared, [], declared.type)
    return asm.op(o.ArrayLength, asm.scalar(I32), [block, member.bits])


def emit_atomic(out: Emitter, op: Op) -> int:
    asm = out.assembler
    ref = op.args[0]
    declared = declared_of(out, ref)
    if op.info is ops.COUNTER_ADD:
        counter = declared.counter
        assert counter is not None
        stored_type = asm.scalar(I32, True)
        pointer = pointer_to(out, ref, counter, [word(0)], stored_type)
    elif declared.variable.space == IMAGE:
        image = declared.variable.content
        assert isinstance(image, ImageType)
        stored_type = out.declarations.scalar(sampled_type(image))
        pointer = _texel_pointer(out, op, declared, image, stored_type)
    else:
        stored_type = _stored_type(out, op)
        pointer = pointer_to(out, ref, declared, _path(declared, op), stored_type)

    type = asm.scalar(op.type)
    scope = asm.word(e.ScopeWorkgroup) if declared.variable.space == GROUP else device_scope(out)
    operands = [pointer, scope, asm.word(e.MemorySemanticsRelaxed)]
    values = [out.cast(out.id(value), type, stored_type) for value in path_operands(op)]
    if op.info is ops.ATOMIC_COMPARE_EXCHANGE:
        operands.append(asm.word(e.MemorySemanticsRelaxed))
        values.reverse()
    old = asm.op(_atomic_opcode(out, op), stored_type, operands + values)
    return out.cast(old, stored_type, type)


def _texel_pointer(out: Emitter, op: Op, declared: Declared, image: ImageType, type: int) -> int:
    asm = out.assembler
    if sampled_type(image).type is not op.type:
        message = (
            f"Vulkan has no {op.type.name} atomics on the texels of '{declared.variable.name}'"
        )
        raise error_at(op.location, message)
    ref, coordinates = op.args[0], path_indices(op)
    has_sample = image.multisampled and len(coordinates) > image.size_rank()
    sample = coordinates.pop() if has_sample else word(0)
    operands = [pointer_to(out, ref, declared, [], declared.type), out.pack(coordinates)]
    pointer_type = asm.pointer(e.StorageClassImage, type)
    pointer = asm.op(o.ImageTexelPointer, pointer_type, [*operands, out.id(sample)])
    if is_non_uniform(ref):
        asm.decorate(pointer, e.DecorationNonUniform)
    return pointer


def _atomic_opcode(out: Emitter, op: Op) -> int:
    asm = out.assembler
    combiner, bits = op.info.combiner, op.type.bits
    if op.type is I64:
        asm.capability(e.CapabilityInt64Atomics)
    elif bits < 32 and not op.type.is_float:
        raise error_at(op.location, f"Vulkan has no atomics on {bits}-bit integers")
    if combiner is ops.FADD:
        asm.feature(_FLOAT_ADD[bits], "SPV_EXT_shader_atomic_float_add")
        if bits == 16:
            asm.extension("SPV_EXT_shader_atomic_float16_add")
    elif combiner is ops.FMIN or combiner is ops.FMAX:
        asm.feature(_FLOAT_MIN_MAX[bits], "SPV_EXT_shader_atomic_float_min_max")
    if combiner is not None:
        return ATOMICS[combiner]
    if op.info is ops.COUNTER_ADD:
        return o.AtomicIAdd
    return o.AtomicExchange if op.info is ops.ATOMIC_EXCHANGE else o.AtomicCompareExchange


def emit_barrier(out: Emitter, op: Op) -> None:
    asm = out.assembler
    has_groups = out.module.stage == COMPUTE
    semantics = e.MemorySemanticsWorkgroupMemory if op.imm & ops.GROUP_MEMORY and has_groups else 0
    if op.imm & (ops.DEVICE_MEMORY | ops.DEVICE_MEMORY_IN_GROUP):
        semantics |= e.MemorySemanticsUniformMemory | e.MemorySemanticsImageMemory
    if semantics:
        semantics |= e.MemorySemanticsAcquireRelease
        if asm.options.vulkan_memory_model:
            semantics |= e.MemorySemanticsMakeAvailable | e.MemorySemanticsMakeVisible
    whole_group = has_groups and op.info is not ops.WAVE_BARRIER
    threads = asm.word(e.ScopeWorkgroup if whole_group else e.ScopeSubgroup)
    is_wide = op.imm & ops.DEVICE_MEMORY or not has_groups
    ordering = [device_scope(out) if is_wide else threads, asm.word(semantics)]
    if op.info is not ops.FENCE:
        if not whole_group:
            require_waves(out, e.CapabilityGroupNonUniform)
        asm.statement(o.ControlBarrier, [threads, *ordering])
    elif semantics:
        asm.statement(o.MemoryBarrier, ordering)
