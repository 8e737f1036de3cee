"""Declares a module's variables, with DXC's names and block structure, for reflection."""

from __future__ import annotations

from typing import Final

from wavec.ir import module as m
from wavec.ir.layout import (
    BOOLEAN,
    BUFFER,
    SIGNED,
    SUBPASS,
    UNSIGNED,
    ArrayType,
    ImageType,
    MatrixType,
    Member,
    MemoryType,
    SamplerType,
    ScalarType,
    StructType,
    VectorType,
    scalar_types,
)
from wavec.ir.module import Binding, Module, Variable, Varying
from wavec.ir.nodes import Const
from wavec.ir.types import BOOL, F16, F32, F64, I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import BUILTINS, QUALIFIERS, UNKNOWN_FORMAT
from wavec.spirv.writing.assembler import V1_3, V1_4, V1_5, V1_6, Assembler, string_words
from wavec.spirv.writing.declarations import Declarations, image_format, sampled_type
from wavec.spirv.writing.legalize import Usage
from wavec.support.diagnostics import error_at

_DESCRIPTOR_INDEXING: Final = "SPV_EXT_descriptor_indexing"
_HLSL_FUNCTIONALITY: Final = "SPV_GOOGLE_hlsl_functionality1"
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
_BUILTIN_CAPABILITIES: Final = {
    "wave_index": e.CapabilityGroupNonUniform,
    "wave_count": e.CapabilityGroupNonUniform,
    "clip_distance": e.CapabilityClipDistance,
    "cull_distance": e.CapabilityCullDistance,
    "layer": e.CapabilityGeometry,
    "primitive_id": e.CapabilityGeometry,
    "viewport_index": e.CapabilityMultiViewport,
    "sample_index": e.CapabilitySampleRateShading,
    "sample_position": e.CapabilitySampleRateShading,
}
# Builtins whose extensions SPIR-V 1.3 took in, and then those that it did not.
_BUILTINS_OF_1_3: Final = {
    "base_vertex": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "base_instance": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "draw_index": (e.CapabilityDrawParameters, "SPV_KHR_shader_draw_parameters"),
    "device_index": (e.CapabilityDeviceGroup, "SPV_KHR_device_group"),
    "view_index": (e.CapabilityMultiView, "SPV_KHR_multiview"),
}
_EXTENSION_BUILTINS: Final = {
    "shading_rate": (e.CapabilityFragmentShadingRateKHR, "SPV_KHR_fragment_shading_rate"),
    "fully_covered": (e.CapabilityFragmentFullyCoveredEXT, "SPV_EXT_fragment_fully_covered"),
    "barycentrics": (e.CapabilityFragmentBarycentricKHR, "SPV_KHR_fragment_shader_barycentric"),
    "stencil_ref": (e.CapabilityStencilExportEXT, "SPV_EXT_shader_stencil_export"),
}
_FLOAT_NAMES: Final = {F16: "half", F32: "float", F64: "double"}
_INTEGER_NAMES: Final = {8: "char", 16: "short", 32: "int", 64: "long"}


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
        if varying is not None and varying.builtin == "sample_mask":
            declared.type = self.declarations.array(declared.type, asm.word(1))
            declared.wrapped = True
        declared.id = self._define(declared.storage, declared.type, self._initializer(variable))
        if varying is None:
            asm.name(declared.id, variable.name)
        else:
            self._decorate_varying(declared.id, variable, varying)
        return declared

    def _initializer(self, variable: Variable) -> list[int]:
        scalars = variable.initializer
        if not scalars:
            return []
        if variable.space == m.GROUP and any(not isinstance(v, Const) or v.bits for v in scalars):
            raise error_at(variable.location, "Vulkan can initialize group memory only to zero")
        return [self.declarations.initializer(variable.content, scalars)]

    def _decorate_varying(self, target: int, variable: Variable, varying: Varying) -> None:
        asm = self.assembler
        is_input = variable.space == m.INPUT
        semantic = _spelled_semantic(variable, varying)
        if semantic and asm.options.hlsl_names:
            if not varying.builtin:
                asm.name(target, f"{'in' if is_input else 'out'}.var.{semantic}")
        else:
            asm.name(target, variable.name)
        if semantic and asm.options.reflect:
            self._decorate_string(target, e.DecorationUserSemantic, semantic)

        qualifiers = varying.qualifiers
        if varying.builtin:
            asm.decorate(target, e.DecorationBuiltIn, self._builtin(varying, is_input))
            qualifiers &= m.INVARIANT | m.CENTROID | m.PER_SAMPLE
        elif varying.location < 0:
            raise error_at(variable.location, f"'{variable.name}' has no location")
        else:
            asm.decorate(target, e.DecorationLocation, varying.location)
            if varying.component:
                asm.decorate(target, e.DecorationComponent, varying.component)
            if varying.blend_index:
                asm.decorate(target, e.DecorationIndex, varying.blend_index)
        if is_input != (self.module.stage == m.PIXEL) or self.module.stage == m.COMPUTE:
            qualifiers &= m.INVARIANT  # nothing is interpolated here
        elif is_input and _is_never_interpolated(variable.content):
            qualifiers = m.FLAT
        if qualifiers & m.PER_SAMPLE:
            asm.capability(e.CapabilitySampleRateShading)
        for qualifier, decoration in QUALIFIERS.items():
            if qualifiers & qualifier:
                asm.decorate(target, decoration)

    def _builtin(self, varying: Varying, is_input: bool) -> int:
        asm = self.assembler
        name = varying.builtin
        if name in ("layer", "viewport_index") and not is_input:
            extension = "SPV_EXT_shader_viewport_index_layer"
            asm.feature(e.CapabilityShaderViewportIndexLayerEXT, extension)
        elif name in _BUILTIN_CAPABILITIES:
            asm.capability(_BUILTIN_CAPABILITIES[name])
        elif name in _BUILTINS_OF_1_3:
            asm.feature(_BUILTINS_OF_1_3[name][0], _BUILTINS_OF_1_3[name][1], V1_3)
        elif name in _EXTENSION_BUILTINS:
            asm.feature(_EXTENSION_BUILTINS[name][0], _EXTENSION_BUILTINS[name][1])
        if name == "shading_rate" and not is_input:
            return e.BuiltInPrimitiveShadingRateKHR
        if name == "barycentrics" and varying.qualifiers & m.NO_PERSPECTIVE:
            return e.BuiltInBaryCoordNoPerspKHR
        return BUILTINS[name]

    def _decorate_string(self, target: int, decoration: int, text: str) -> None:
        asm = self.assembler
        asm.extension(_HLSL_FUNCTIONALITY, V1_4)
        asm.put(asm.decorations, o.DecorateString, [target, decoration, *string_words(text)])

    def _resource(self, declared: Declared) -> None:
        asm = self.assembler
        variable = declared.variable
        content = variable.content
        if variable in self.usage.counted or (
            variable.counter is not None and asm.options.preserve_bindings
        ):
            declared.counter = self._counter(variable)
        if isinstance(content, SamplerType):
            declared.type = self._opaque(asm.bound, asm.declare(o.TypeSampler, 0, []), "sampler")
        elif isinstance(content, ImageType):
            self._image(declared, content)
        else:
            self._block(declared, self._block_type(variable))
            declared.wrapped = not isinstance(content, StructType)
        self._bind(declared, variable.name, variable.binding)
        if variable.attachment >= 0:
            asm.decorate(declared.id, e.DecorationInputAttachmentIndex, variable.attachment)
        if variable.traits & (m.COHERENT | m.ORDERED) and not asm.options.vulkan_memory_model:
            asm.decorate(declared.id, e.DecorationCoherent)
        if variable in self.usage.aliased:
            asm.decorate(declared.id, e.DecorationAliased)
        if asm.options.reflect and variable.space not in (m.PUSH, m.SAMPLER):
            asm.extension("SPV_GOOGLE_user_type")
            self._decorate_string(
                declared.id, e.DecorationUserTypeGOOGLE, self._kind(variable).lower()
            )
        if asm.options.reflect and declared.counter is not None:
            asm.extension(_HLSL_FUNCTIONALITY, V1_4)
            operands = [declared.id, e.DecorationCounterBuffer, declared.counter.id]
            asm.put(asm.decorations, o.DecorateId, operands)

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

    def _kind(self, variable: Variable) -> str:
        """HLSL's name for the type of a resource."""
        content = variable.content
        access = "RasterizerOrdered" if variable.traits & m.ORDERED else ""
        access = access or ("RW" if variable.is_writable() else "")
        if isinstance(content, ImageType):
            samples = "MS" if content.multisampled else ""
            if content.dimension in (BUFFER, SUBPASS):
                return (
                    access + "Buffer" if content.dimension == BUFFER else "SubpassInput" + samples
                )
            layers = "Array" if content.arrayed else ""
            return f"{access}Texture{content.dimension}{samples}{layers}"
        if variable.space == m.PUSH:
            return "PushConstant"
        if variable.space == m.UNIFORM:
            return "cbuffer" if variable.traits & m.ANONYMOUS else "ConstantBuffer"
        if variable in self.usage.byte_addressed:
            return access + "ByteAddressBuffer"
        if isinstance(content, StructType):
            return "tbuffer" if variable.traits & m.ANONYMOUS else "TextureBuffer"
        if variable.traits & (m.APPEND | m.CONSUME):
            access = "Append" if variable.traits & m.APPEND else "Consume"
        return access + "StructuredBuffer"

    def _block_type(self, variable: Variable) -> StructType:
        content = variable.content
        if isinstance(content, StructType):
            if not self.assembler.options.hlsl_names or content.name.startswith("type."):
                return content
            if variable.traits & m.ANONYMOUS:
                return StructType(f"type.{variable.name}", content.members)
            return StructType(f"type.{self._kind(variable)}.{content.name}", content.members)
        name = f"type.{self._kind(variable)}"
        if isinstance(content, ArrayType) and variable not in self.usage.byte_addressed:
            name += "." + _type_name(content.element)
        return StructType(name, [Member("", content)])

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
        self._bind(counter, f"counter.var.{variable.name}", variable.counter)
        return counter


def _spelled_semantic(variable: Variable, varying: Varying) -> str:
    """`COLOR` and `COLOR0` mean the same, so prefer the spelling in the variable's name."""
    numbered = f"{varying.semantic}{varying.semantic_index}"
    if varying.semantic and (varying.semantic_index or variable.name.endswith(numbered)):
        return numbered
    return varying.semantic


def _is_never_interpolated(type: MemoryType) -> bool:
    types = [scalar.type for scalar in scalar_types(type)]
    return any(inner is F64 or not (inner.is_float or inner is BOOL) for inner in types)


def _type_name(type: MemoryType) -> str:
    if isinstance(type, ScalarType):
        if type.kind == BOOLEAN:
            return "bool"
        if type.type.is_float:
            return _FLOAT_NAMES[type.type]
        return ("u" if type.kind == UNSIGNED else "") + _INTEGER_NAMES[type.type.bits]
    if isinstance(type, VectorType):
        return f"v{type.count}{_type_name(type.element)}"
    if isinstance(type, MatrixType):
        return f"mat{type.count}{_type_name(type.vector)}"
    if isinstance(type, ArrayType):
        return _type_name(type.element)
    return type.name if isinstance(type, StructType) else ""
