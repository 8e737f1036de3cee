"""The kernels of an LLVM module as the AMDGPU back end takes them, with their own arguments."""

from __future__ import annotations

from typing import Final

from wavec.amdgpu.abi import POINTER_SIZE, RESOURCE_SIZE, Signature, Slot
from wavec.amdgpu.backend import Kernel
from wavec.ir import arguments as roles
from wavec.ir.arguments import Argument
from wavec.ir.layout import round_up
from wavec.ir.module import PUSH, STORAGE, UNIFORM
from wavec.ir.nodes import Const, word
from wavec.llvm import model
from wavec.llvm.arguments import recorded_arguments
from wavec.llvm.reading.buffers import RESOURCE_SPACE, resources_of
from wavec.llvm.reading.module import KERNEL_CONVENTIONS, read_program
from wavec.llvm.reading.program import Program
from wavec.llvm.reading.storage import Storage
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_GROUP_THREADS
from wavec.support.source import RecordedLocation

# clang exports a copy of each OpenCL kernel, for other kernels to call.
_OPENCL_COPY: Final = "__clang_ocl_kern_imp_"
_BUFFER_SPACES: Final = (0, 1, 4)  # generic, global and constant


def kernels_of(source: model.Module, path: str) -> list[Kernel]:
    return [_kernel(source, entry) for entry in _entries(source, path)]


def _entries(source: model.Module, path: str) -> list[model.Function]:
    """Other functions are inlined into these, so there must be no other use for them."""
    defined = [function for function in source.functions if function.blocks]
    called = {i.callee for f in defined for block in f.blocks for i in block.instructions}
    for function in defined:
        is_helper = function in called or function.linkage in ("internal", "private")
        is_helper = is_helper or function.name.startswith(_OPENCL_COPY)
        if function.convention not in KERNEL_CONVENTIONS and not is_helper:
            convention = function.convention or "ccc"
            message = (
                f"the calling convention '{convention}' of '@{function.name}' is not supported"
            )
            raise error_at(function.location, f"{message}; use amdgpu_kernel or amdgpu_cs")
    entries = [function for function in defined if function.convention in KERNEL_CONVENTIONS]
    if not entries:
        raise error_at(RecordedLocation(path), "there is no amdgpu_kernel or amdgpu_cs function")
    return entries


def _kernel(source: model.Module, entry: model.Function) -> Kernel:
    program = read_program(Storage(source), entry)
    kernel = Kernel(program.module, _signature(program, entry))
    if not any(kind == "reqd_work_group_size" for kind, _ in entry.metadata):
        stated = program.module.group_size[0]
        assert isinstance(stated, Const)
        is_stated = entry.attributes.string("amdgpu-flat-work-group-size") is not None
        kernel.most_threads = stated.bits if is_stated else MAX_GROUP_THREADS
        program.module.group_size = [word(kernel.most_threads)] * 3
    return kernel


def _signature(program: Program, entry: model.Function) -> Signature:
    """The function's own arguments, in its order."""
    signature = Signature(is_shader=entry.convention == "amdgpu_cs")
    layout, at = program.layout, entry.location
    recorded = recorded_arguments(entry)
    buffers = (v for v in program.module.variables if v.space in (STORAGE, UNIFORM, PUSH))
    resources, parameters = resources_of(entry), 0
    for position, argument in enumerate(entry.arguments):
        attributes = entry.attributes.parameters.get(position, ())
        per_lane = signature.is_shader and "inreg" not in attributes
        name, type = argument.name, argument.type
        meaning = None if recorded is None else recorded[position]
        if argument in resources or (type.kind, type.size) == (model.POINTER, RESOURCE_SPACE):
            if per_lane:
                raise error_at(at, f"the buffer resource '%{name}' must be inreg")
            meaning = Argument(roles.BUFFER, 0, next(buffers))
            signature.add(Slot(meaning, name, RESOURCE_SIZE, False))
        elif type.kind == model.POINTER:
            if type.size not in _BUFFER_SPACES or any(a.startswith("by") for a in attributes):
                raise error_at(at, f"the argument '%{name}' must be a plain pointer to a buffer")
            if meaning is None or meaning.role == roles.BUFFER:
                meaning = Argument(roles.BUFFER, 0, next(buffers))
            signature.add(Slot(meaning, name, POINTER_SIZE, True, per_lane=per_lane))
        elif meaning is not None and meaning.role != roles.PARAMETER:
            signature.add(Slot(meaning, name, 4, False))
        else:
            shape = layout.shape(type, at)
            start = round_up(signature.size, shape.alignment)
            scalars = layout.scalar_types(type, at)
            if signature.is_shader and len(scalars) > 1 and any(s.bits < 32 for s in scalars):
                raise error_at(at, f"the packed argument '%{name}' is not supported in amdgpu_cs")
            for scalar, offset in zip(scalars, layout.leaf_offsets(type, at), strict=True):
                meaning, size = Argument(roles.PARAMETER, parameters), (scalar.bits + 7) // 8
                spans = 0 if offset else shape.size
                slot = Slot(meaning, name, size, False, start + offset, per_lane, spans)
                signature.slots.append(slot)
                parameters += 1
            signature.size = start + shape.size
    return signature
