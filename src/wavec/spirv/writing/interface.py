"""Declares a module's variables, with DXC's names and block structure, for reflection."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.layout import (
    BUFFER,
    SIGNED,
    SUBPASS,
    ImageType,
    Member,
    SamplerType,
    ScalarType,
    StructType,
)
from wavec.ir.module import Binding, Module, Variable
from wavec.ir.nodes import Const
from wavec.ir.types import BOOL, I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import ACCESS_PROMISES, BUILTINS, COUNTER_PREFIX, UNKNOWN_FORMAT
from wavec.spirv.writing.assembler import (
    HLSL_FUNCTIONALITY,
    V1_3,
    V1_4,
    V1_5,
    V1_6,
    Assembler,
)
from wavec.spirv.writing.declarations import Declarations, image_format, sampled_type
from wavec.spirv.writing.hlsl_names import block_type, resource_kind
from wavec.spirv.writing.legalize import Usage
from wavec.spirv.writing.varyings import decorate_varying
from wavec.support.diagnostics import error_at

_DESCRIPTOR_INDEXING: Final = "SPV_EXT_descriptor_indexing"
_STORAGE_CLASSES: Final = {
    m.PRIVATE: e.StorageClassFunction,
    m.CONSTANT: e.StorageClassPrivate,
    m.GROUP: e.StorageClassWorkgroup,
    m.INPUT: e.StorageClassInput,
    m.OUTPUT: e.StorageClassOutput,
    m.PUSH: e.StorageClassPushConstant,
    m.UNIFORM: e.StorageClassUniform,
    m.STORAGE: e.StorageClassStorageBuffer,
    m.IMAGE: e.StorageClassUniformConstant,
    m.SAMPLER: e.StorageClassUniformConstant,
}


class Declared:
    """A variable as SPIR-V has it."""

    def __init__(self, variable: Variable, storage: int) -> None:
        self.variable = variable
        self.storage = storage
        self.id = 0
        self.type = 0  # of one resource, if it is an array of them
        self.wrapped = False  # its content is element or member 0 of `type`
        self.image_type = 0
        self.has_format = False
        self.counter: Declared | None = None


class Interface:
    def __init__(self, module: Module, declarations: Declarations, usage: Usage) -> None:
        self.module = module
        self.declarations = declarations
        self.assembler: Assembler = declarations.assembler
        self.usage = usage
        self.variables: dict[Variable, Declared] = {}
        self.listed: list[int] = []  # the operands of OpEntryPoint
        self.locals: list[int] = []  # the instructions that start the function
        self._builtins: dict[int, int] = {}

    def declare_variables(self) -> None:
        for variable in self.module.variables:
            if variable in self.usage.values or self._is_kept_unused(variable):
                self.assembler.location = variable.location
                self.variables[variable] = self._declare(variable)

    def _is_kept_unused(self, variable: Variable) -> bool:
        options = self.assembler.options
        varying = variable.varying
        if varying is None:
            return options.preserve_bindings and variable.is_resource()
        per_sample = bool(varying.qualifiers & m.PER_SAMPLE) or varying.builtin == "sample_index"
        return variable.space == m.OUTPUT or per_sample or options.preserve_interface

    def builtin_input(self, builtin: int) -> int:
        """The variable behind an operation that reads a builtin."""
        asm = self.assembler
        if builtin not in self._builtins:
            is_helper = builtin == e.BuiltInHelperInvocation
            result = self._define(e.StorageClassInput, asm.scalar(BOOL if is_helper else I32), [])
            asm.decorate(result, e.DecorationBuiltIn, builtin)
            if not is_helper and self.module.stage == m.PIXEL:
                asm.decorate(result, e.DecorationFlat)
            elif is_helper and asm.version >= V1_6 and not asm.options.vulkan_memory_model:
                asm.decorate(result, e.DecorationVolatile)
            self._builtins[builtin] = result
        return self._builtins[builtin]

    def require_non_uniform(self, variable: Variable) -> None:
        content = variable.content
        writable = variable.is_writable()
        if variable.space == m.UNIFORM:
            capability = e.CapabilityUniformBufferArrayNonUniformIndexing
        elif variable.space == m.STORAGE:
            capability = e.CapabilityStorageBufferArrayNonUniformIndexing
        elif isinstance(content, ImageType) and content.dimension == SUBPASS:
            capability = e.CapabilityInputAttachmentArrayNonUniformIndexing
        elif isinstance(content, ImageType) and content.dimension == BUFFER and writable:
            capability = e.CapabilityStorageTexelBufferArrayNonUniformIndexing
        elif isinstance(content, ImageType) and content.dimension == BUFFER:
            capability = e.CapabilityUniformTexelBufferArrayNonUniformIndexing
        elif writable:
            capability = e.CapabilityStorageImageArrayNonUniformIndexing
        else:
            capability = e.CapabilitySampledImageArrayNonUniformIndexing
        self.assembler.feature(e.CapabilityShaderNonUniform, _DESCRIPTOR_INDEXING, V1_5)
        self.assembler.capability(capability)

    def _define(self, storage: int, type: int, initializer: list[int]) -> int:
        asm = self.assembler
        pointer = asm.pointer(storage, type)
        if storage == e.StorageClassFunction:
            result = asm.new_id()
            asm.put(self.locals, o.Variable, [pointer, result, storage, *initializer])
            return result
        result = asm.define(o.Variable, pointer, [storage, *initializer])
        if asm.version >= V1_4 or storage in (e.StorageClassInput, e.StorageClassOutput):
            self.listed.append(result)
        return result

    def _declare(self, variable: Variable) -> Declared:
        asm = self.assembler
        declared = Declared(variable, _STORAGE_CLASSES[variable.space])
        if variable.space == m.PUSH or variable.is_resource():
            self._resource(declared)
            return declared
        varying = variable.varying
        declared.type = self.declarations.memory_type(variable.content, declared.storage)
        if varying is not None and BUILTINS.get(varying.builtin) == e.BuiltInSampleMask:
            declared.type = self.declarations.array(declared.type, asm.word(1))
            declared.wrapped = True
        declared.id = self._define(declared.storage, declared.type, self._initializer(variable))
        if varying is None:
            asm.name(declared.id, variable.name)
        else:
            decorate_varying(asm, self.module.stage, declared.id, variable, varying)
        return declared

    def _initializer(self, variable: Variable) -> list[int]:
        scalars = variable.initializer
        if not scalars:
            return []
        if variable.space == m.GROUP and any(not isinstance(v, Const) or v.bits for v in scalars):
            raise error_at(variable.location, "Vulkan can initialize group memory only to zero")
        return [self.declarations.initializer(variable.content, scalars)]

    def _resource(self, declared: Declared) -> None:
        asm = self.assembler
        variable = declared.variable
        content = variable.content
        was_raw = variable in self.usage.byte_addressed
        if variable in self.usage.counted or (
            variable.counter is not None and asm.options.preserve_bindings
        ):
            declared.counter = self._counter(variable)
        if isinstance(content, SamplerType):
            declared.type = self._opaque(asm.bound, asm.declare(o.TypeSampler, 0, []), "sampler")
        elif isinstance(content, ImageType):
            self._image(declared, content)
        else:
            self._block(declared, block_type(variable, was_raw, asm.options.hlsl_names))
            declared.wrapped = not isinstance(content, StructType)
        self._bind(declared, variable.name, variable.binding)
        if variable.attachment >= 0:
            asm.decorate(declared.id, e.DecorationInputAttachmentIndex, variable.attachment)
        self._decorate_access(declared.id, variable)
        if asm.options.reflect and variable.space not in (m.PUSH, m.SAMPLER):
            asm.extension("SPV_GOOGLE_user_type")
            kind = resource_kind(variable, was_raw).lower()
            asm.decorate_string(declared.id, e.DecorationUserTypeGOOGLE, kind)
        if asm.options.reflect and declared.counter is not None:
            asm.extension(HLSL_FUNCTIONALITY, V1_4)
            operands = [declared.id, e.DecorationCounterBuffer, declared.counter.id]
            asm.put(asm.decorations, o.DecorateId, operands)

    def _decorate_access(self, target: int, variable: Variable) -> None:
        asm, traits = self.assembler, variable.traits
        if traits & (m.COHERENT | m.ORDERED) and not asm.options.vulkan_memory_model:
            asm.decorate(target, e.DecorationCoherent)
        if variable in self.usage.aliased:
            asm.decorate(target, e.DecorationAliased)
            traits &= ~m.RESTRICT
        if variable in self.usage.atomic_targets:  # a lowering may have made them
            traits &= ~(m.READ_ONLY | m.WRITE_ONLY)
        for trait, decoration in ACCESS_PROMISES.items():
            if traits & trait:
                asm.decorate(target, decoration)

    def _opaque(self, first_new_id: int, type: int, name: str) -> int:
        """Name an image or sampler type, if it has only now been declared."""
        if type >= first_new_id and self.assembler.options.hlsl_names:
            self.assembler.name(type, f"type.{name}")
        return type

    def _image(self, declared: Declared, content: ImageType) -> None:
        asm = self.assembler
        variable = declared.variable
        format = image_format(content, variable.is_writable())
        if variable in self.usage.atomic_targets and format == UNKNOWN_FORMAT:
            format = image_format(ImageType(content.dimension, sampled_type(content), 1), True)
        declared.has_format = format != UNKNOWN_FORMAT
        name = f"{content.dimension}.image{'.array' if content.arrayed else ''}"
        declared.type = declared.image_type = self._opaque(
            asm.bound, self.declarations.image(content, variable.is_writable(), format), name
        )
        if content.combined and content.dimension != BUFFER:
            declared.type = asm.declare(o.TypeSampledImage, 0, [declared.image_type])

    def _block(self, declared: Declared, type: StructType) -> None:
        variable = declared.variable
        block = e.DecorationBlock
        if variable.space == m.STORAGE and self.assembler.version < V1_3:
            declared.storage, block = e.StorageClassUniform, e.DecorationBufferBlock
        read_only = variable.space == m.STORAGE and not variable.is_writable()
        declared.type = self.declarations.struct(type, declared.storage, block, read_only)

    def _bind(self, declared: Declared, name: str, binding: Binding | None) -> None:
        asm = self.assembler
        variable = declared.variable
        type = declared.type
        if variable.shape:
            count = variable.resource_count()
            type = self.declarations.array(type, asm.word(count) if count else 0)
            if not count:
                asm.feature(e.CapabilityRuntimeDescriptorArray, _DESCRIPTOR_INDEXING, V1_5)
        declared.id = self._define(declared.storage, type, [])
        asm.name(declared.id, name)
        if variable.space == m.PUSH:
            return
        if binding is None:
            raise error_at(variable.location, f"'{name}' has no Vulkan binding")
        asm.decorate(declared.id, e.DecorationDescriptorSet, binding.space)
        asm.decorate(declared.id, e.DecorationBinding, binding.index)

    def _counter(self, variable: Variable) -> Declared:
        counter = Declared(variable, e.StorageClassStorageBuffer)
        members = [Member("counter", ScalarType(I32, SIGNED))]
        self._block(counter, StructType("type.ACSBuffer.counter", members))
        self._bind(counter, COUNTER_PREFIX + variable.name, variable.counter)
        return counter
