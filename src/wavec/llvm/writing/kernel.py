"""A compute shader as an `amdgpu_kernel` function, whose arguments are its buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import arguments, ops
from wavec.ir.access import accessed_type, byte_address, variable_of
from wavec.ir.arguments import Argument, kernel_arguments
from wavec.ir.layout import ArrayType
from wavec.ir.module import COMPUTE, STORAGE, Module, Variable
from wavec.ir.nodes import Op
from wavec.llvm import model
from wavec.llvm.arguments import METADATA_KIND, describe
from wavec.llvm.model import Instruction
from wavec.llvm.writing.amdgcn import AmdgcnWriter
from wavec.llvm.writing.instructions import TYPES
from wavec.passes.expand_math import trigonometry
from wavec.passes.expand_ops import (
    ExpansionTable,
    always,
    expand_ops,
    in_single_precision,
    of_double,
)
from wavec.passes.lower_typed_buffers import lower_typed_buffers
from wavec.passes.manager import run_passes
from wavec.passes.specialize import specialize
from wavec.support.diagnostics import error_at

_TRIPLE: Final = "amdgcn-amd-amdhsa"
_POINTER_SIZE: Final = 8
_WAVE_SIZES: Final = (32, 64)

# LLVM has intrinsics for these, but on a GPU there is no library for it to call.
_LIBRARY_CALLS: Final[ExpansionTable] = {
    **dict.fromkeys(
        [ops.TAN, ops.ASIN, ops.ACOS, ops.ATAN, ops.ATAN2, ops.SINH, ops.COSH, ops.TANH],
        (always, trigonometry),
    ),
    **dict.fromkeys(
        [ops.SIN, ops.COS, ops.EXP, ops.EXP2, ops.LOG, ops.LOG2, ops.POW],
        (of_double, in_single_precision),
    ),
}


def write_module(module: Module) -> model.Module:
    """The module is changed. An entry that returns values becomes an ordinary function."""
    if module.stage != COMPUTE:
        message = f"a {module.stage} shader cannot be written as LLVM IR; only a compute shader can"
        raise error_at(module.entry.body.location, message)
    specialize(module, {})
    if len(module.functions) > 1:
        run_passes(module, ["inline"], None)
    lower_typed_buffers(module)
    expand_ops(module, _LIBRARY_CALLS)
    target = model.Module()
    target.triple = _TRIPLE
    _KernelWriter(target, module).write()
    return target


class _KernelWriter(AmdgcnWriter):
    def __init__(self, target: model.Module, module: Module) -> None:
        super().__init__(target, module)
        self.float_flags = ("reassoc", "nsz", "arcp", "contract", "afn")
        self.offset_type = model.I64
        self.device_scope = self.memory.sync_scope = "agent"
        self.memory.stack_space = model.STACK_SPACE
        self.memory.constant_space = model.CONSTANT_SPACE
        self.extras: dict[tuple[str, Variable], model.Value] = {}

    def write(self) -> None:
        entry, target = self.module.entry, self.target
        meanings = kernel_arguments(self.module)
        result = self.result_type(list(entry.body.results))
        function = self.declaration(entry.name, result, [self._type_of(m) for m in meanings])
        for position, meaning in enumerate(meanings):
            self._bind(function.arguments[position], meaning, meanings)
        function.attributes.function = ("convergent", "nounwind", *self._wave_size())
        function.metadata = [(METADATA_KIND, describe(target, meanings))]
        if result is model.VOID:
            function.convention = "amdgpu_kernel"
        threads = self.group_size[0] * self.group_size[1] * self.group_size[2]
        function.attributes.function += (f'"amdgpu-flat-work-group-size"="{threads},{threads}"',)
        extents = model.MetadataNode([target.i32(extent) for extent in self.group_size])
        function.metadata.append(("reqd_work_group_size", extents))
        self.write_entry(function, False)

    def _wave_size(self) -> list[str]:
        asked = self.module.wave_sizes
        if not asked:
            return []
        most = asked[1] if len(asked) > 1 and asked[1] else asked[0]
        allowed = [size for size in _WAVE_SIZES if asked[0] <= size <= most]
        if not allowed:
            at = self.module.entry.body.location
            raise error_at(at, f"a wave size of {asked[0]} is not supported on AMDGPU")
        return [f'"target-features"="+wavefrontsize{allowed[0]}"'] if len(allowed) == 1 else []

    def _buffer_type(self, variable: Variable) -> model.Type:
        space = model.DEVICE_SPACE if variable.space == STORAGE else model.CONSTANT_SPACE
        return self.target.pointer_type(None, space)

    def _type_of(self, meaning: Argument) -> model.Type:
        if meaning.variable is not None and not meaning.variable.shape:
            return self._buffer_type(meaning.variable)
        if meaning.role == arguments.BUFFER or meaning.role == arguments.COUNTER:
            return self.target.pointer_type(None, model.DEVICE_SPACE)
        if meaning.role == arguments.PARAMETER:
            return TYPES[self.module.entry.params[meaning.number].type]
        return model.I32

    def _bind(self, argument: model.Argument, meaning: Argument, meanings: list[Argument]) -> None:
        if meaning.variable is not None:
            argument.name = meaning.variable.name
            self.addresses[meaning.variable] = argument
        elif meaning.role == arguments.GROUP_COUNT:
            argument.name = f"groups.{'xyz'[meaning.number]}"
            self.group_counts.append(argument)
        elif meaning.role == arguments.PARAMETER:
            parameter = self.module.entry.params[meaning.number]
            argument.name = parameter.name
            self.define(parameter, argument)
        else:
            buffer = meanings[meaning.number].variable
            assert buffer is not None
            if buffer.shape:
                message = f"the {meaning.role} of a buffer in an array is not supported in LLVM IR"
                raise error_at(buffer.location, message)
            argument.name = f"{buffer.name}.{meaning.role}"
            self.extras[meaning.role, buffer] = argument

    def write_special(self, op: Op) -> None:
        if op.info is ops.HANDLE:
            variable = variable_of(op)
            offset = self.scaled_sum([(op.args[1], _POINTER_SIZE)], 0)
            entry = self.offset_pointer(self.addresses[variable], offset, variable)
            self.define(op, self.emit(Instruction("load", self._buffer_type(variable), [entry])))
        elif op.info is ops.COUNTER_ADD:
            counter = self.extras[arguments.COUNTER, variable_of(op.args[0])]
            self.define(op, self.memory.read_modify_write("add", counter, self.value(op.args[1])))
        elif op.info is ops.ARRAY_LENGTH:
            self.define(op, self._length(op))
        else:
            super().write_special(op)

    def _length(self, op: Op) -> model.Value:
        length = self.extras[arguments.SIZE, variable_of(op.args[0])]
        array = accessed_type(op)
        if not isinstance(array, ArrayType):
            return length
        offset = byte_address(op).offset
        if offset:
            length = self.binary_bits("sub", length, offset)
        return self.binary_bits("udiv", length, array.stride)
