"""Types of memory, constants and specialization constants, as the writer declares them."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.layout import (
    BUFFER,
    CUBE,
    FLOAT,
    IMAGE_1D,
    SIGNED,
    SNORM,
    SUBPASS,
    UNORM,
    UNSIGNED,
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
)
from wavec.ir.nodes import Const, SpecConstant, SpecExpression, Undef, Value, const_bits
from wavec.ir.types import BOOL, F32, F64, I32, I64
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.vocabulary import (
    BOOLEAN_INSTRUCTIONS,
    DIMENSIONS,
    IMAGE_FORMATS,
    INSTRUCTIONS,
    UNKNOWN_FORMAT,
)
from wavec.spirv.writing.assembler import V1_3, V1_4, V1_5, Assembler, literal_words, string_words
from wavec.support.diagnostics import error_at

_ACCESS_16_BIT: Final = {
    e.StorageClassStorageBuffer: e.CapabilityStorageBuffer16BitAccess,
    e.StorageClassUniform: e.CapabilityUniformAndStorageBuffer16BitAccess,
    e.StorageClassPushConstant: e.CapabilityStoragePushConstant16,
    e.StorageClassInput: e.CapabilityStorageInputOutput16,
    e.StorageClassOutput: e.CapabilityStorageInputOutput16,
}
_ACCESS_8_BIT: Final = {
    e.StorageClassStorageBuffer: e.CapabilityStorageBuffer8BitAccess,
    e.StorageClassUniform: e.CapabilityUniformAndStorageBuffer8BitAccess,
    e.StorageClassPushConstant: e.CapabilityStoragePushConstant8,
}
_LAID_OUT: Final = (e.StorageClassStorageBuffer, e.StorageClassUniform, e.StorageClassPushConstant)
_CHANNELS: Final = {1: "r", 2: "rg", 4: "rgba"}
# The comparison that chooses the first operand.
_CHOOSERS: Final = {ops.UMIN: ops.ULT, ops.SMIN: ops.SLT, ops.UMAX: ops.ULT, ops.SMAX: ops.SLT}


def is_split_in_words(image: ImageType) -> bool:
    """Only a lone 64-bit integer has a format. Other 64-bit components are pairs of words."""
    type = image.element.type
    return type is F64 or (type is I64 and image.components > 1 and "64" not in image.format)


def sampled_type(image: ImageType) -> ScalarType:
    """What instructions move, which in Vulkan is never 16 bits wide."""
    element = image.element
    if is_split_in_words(image):
        return ScalarType(I32, UNSIGNED)
    if element.type.is_float:
        return ScalarType(F32, FLOAT)
    return ScalarType(I64 if element.type is I64 else I32, element.kind)


def image_format(image: ImageType, writable: bool) -> str:
    """The declared format or, as DXC does for buffers and storage images, the element's own."""
    element = image.element
    if image.format:
        return image.format
    if not (writable or image.dimension == BUFFER) or element.kind in (SNORM, UNORM):
        return UNKNOWN_FORMAT
    if is_split_in_words(image):
        name = f"{_CHANNELS.get(2 * image.components)}32ui"
    else:
        bits = 16 if element.min_precision else element.type.bits
        suffix = "f" if element.type.is_float else "i" if element.kind == SIGNED else "ui"
        name = f"{_CHANNELS.get(image.components)}{bits}{suffix}"
    return name if name in IMAGE_FORMATS else UNKNOWN_FORMAT


def _is_extended_format(name: str) -> bool:
    basic = ("rgba32", "rgba16f", "rgba16i", "rgba16ui", "rgba8", "r32", "r64", UNKNOWN_FORMAT)
    return not name.startswith(basic)


class Declarations:
    def __init__(self, assembler: Assembler) -> None:
        self.assembler = assembler
        self._arrays: dict[tuple[int, int, int], int] = {}
        self._structs: dict[str, int] = {}
        self._specialized: dict[Value, int] = {}

    def scalar(self, type: ScalarType) -> int:
        return self.assembler.scalar(type.type, type.kind == SIGNED and type.type is not BOOL)

    def memory_type(self, type: MemoryType, storage: int) -> int:
        asm = self.assembler
        if isinstance(type, ScalarType):
            if type.type.bits == 16 and storage in _ACCESS_16_BIT:
                asm.feature(_ACCESS_16_BIT[storage], "SPV_KHR_16bit_storage", V1_3)
            elif type.type.bits == 8 and storage in _ACCESS_8_BIT:
                asm.feature(_ACCESS_8_BIT[storage], "SPV_KHR_8bit_storage", V1_5)
            return self.scalar(type)
        if isinstance(type, VectorType):
            return asm.vector(self.memory_type(type.element, storage), type.count)
        if isinstance(type, MatrixType):
            column = self.memory_type(type.vector, storage)
            return asm.declare(o.TypeMatrix, 0, [column, type.count])
        if isinstance(type, ArrayType):
            element = self.memory_type(type.element, storage)
            length = asm.word(type.length) if type.length else 0
            if type.spec_length is not None:
                length = self.constant(type.spec_length)
            return self.array(element, length, type.stride if storage in _LAID_OUT else 0)
        assert isinstance(type, StructType), "raw memory is lowered, and images are not memory"
        return self.struct(type, storage)

    def array(self, element: int, length: int, stride: int = 0) -> int:
        """`length` is a constant's id, or 0 for a runtime array."""
        asm = self.assembler
        result = self._arrays.get((element, length, stride), 0)
        if not result:
            if length:
                result = asm.define(o.TypeArray, 0, [element, length])
            else:
                result = asm.define(o.TypeRuntimeArray, 0, [element])
            if stride:
                asm.decorate(result, e.DecorationArrayStride, stride)
            self._arrays[element, length, stride] = result
        return result

    def struct(
        self, type: StructType, storage: int, block: int = 0, read_only: bool = False
    ) -> int:
        """`block` is the decoration of a variable's outermost struct."""
        asm = self.assembler
        members = [self.memory_type(member.type, storage) for member in type.members]
        decorations: list[list[int]] = []
        if storage in _LAID_OUT:
            for index, member in enumerate(type.members):
                decorations.append([index, e.DecorationOffset, member.offset])
                inner = member.type
                while isinstance(inner, ArrayType):
                    inner = inner.element
                if isinstance(inner, MatrixType):
                    order = e.DecorationRowMajor if inner.transposed else e.DecorationColMajor
                    decorations += [[index, e.DecorationMatrixStride, inner.stride], [index, order]]
                if read_only:
                    decorations.append([index, e.DecorationNonWritable])
        names = [member.name for member in type.members]
        key = str([type.name, block, members, names, decorations])
        result = self._structs.get(key, 0)
        if not result:
            result = self._structs[key] = asm.define(o.TypeStruct, 0, members)
            asm.name(result, type.name)
            for index, name in enumerate(names):
                if name:
                    asm.put(asm.names, o.MemberName, [result, index, *string_words(name)])
            for decoration in decorations:
                asm.put(asm.decorations, o.MemberDecorate, [result, *decoration])
            if block:
                asm.decorate(result, block)
        return result

    def image(self, type: ImageType, writable: bool, format: str) -> int:
        asm = self.assembler
        element = sampled_type(type)
        if format not in IMAGE_FORMATS:
            raise error_at(asm.location, f"SPIR-V has no image format '{format}'")
        if _is_extended_format(format):
            asm.capability(e.CapabilityStorageImageExtendedFormats)
        if element.type is I64:
            asm.feature(e.CapabilityInt64ImageEXT, "SPV_EXT_shader_image_int64")
        self._require_dimension(type, writable)
        depth = 1 if type.depth else 2 if asm.options.hlsl_names else 0  # 2 is "not known"
        shape = [DIMENSIONS[type.dimension], depth, int(type.arrayed), int(type.multisampled)]
        sampled = 2 if writable or type.dimension == SUBPASS else 1
        operands = [self.scalar(element), *shape, sampled, IMAGE_FORMATS.index(format)]
        return asm.declare(o.TypeImage, 0, operands)

    def _require_dimension(self, type: ImageType, writable: bool) -> None:
        asm = self.assembler
        if type.dimension == BUFFER:
            asm.capability(e.CapabilityImageBuffer if writable else e.CapabilitySampledBuffer)
        elif type.dimension == IMAGE_1D:
            asm.capability(e.CapabilityImage1D if writable else e.CapabilitySampled1D)
        elif type.dimension == SUBPASS:
            asm.capability(e.CapabilityInputAttachment)
        elif type.dimension == CUBE and type.arrayed:
            asm.capability(e.CapabilityImageCubeArray if writable else e.CapabilitySampledCubeArray)
        elif type.multisampled and writable:
            asm.capability(e.CapabilityStorageImageMultisample)
            if type.arrayed:
                asm.capability(e.CapabilityImageMSArray)

    def constant(self, value: Value) -> int:
        """Any value that exists outside functions. An integer is unsigned."""
        asm = self.assembler
        if isinstance(value, Const):
            return asm.constant(value.type, value.bits)
        if isinstance(value, Undef):
            return asm.declare(o.Undef, asm.scalar(value.type), [])
        result = self._specialized.get(value, 0)
        if not result:
            if isinstance(value, SpecConstant):
                result = self._spec_constant(value)
            else:
                assert isinstance(value, SpecExpression), "a value is defined before its uses"
                result = self._spec_expression(value)
            self._specialized[value] = result
        return result

    def _spec_constant(self, value: SpecConstant) -> int:
        asm = self.assembler
        type, bits = value.type, value.default.bits
        signed = value.signed and type is not BOOL and not type.is_float
        if type is BOOL:
            opcode = o.SpecConstantTrue if bits else o.SpecConstantFalse
            result = asm.define(opcode, asm.scalar(BOOL), [])
        else:
            literal = literal_words(type, bits, signed)
            result = asm.define(o.SpecConstant, asm.scalar(type, signed), literal)
        asm.name(result, value.name)
        asm.decorate(result, e.DecorationSpecId, value.spec_id)
        return self._with_sign(result, value, False) if signed else result

    def _with_sign(self, constant: int, value: Value, signed: bool) -> int:
        """A shader's OpSpecConstantOp has no bitcast, but may add zero."""
        asm = self.assembler
        operands = [o.IAdd, constant, asm.constant(value.type, 0)]
        return asm.declare(o.SpecConstantOp, asm.scalar(value.type, signed), operands)

    def _spec_expression(self, value: SpecExpression) -> int:
        asm = self.assembler
        info, type, args = value.info, value.type, value.args
        if info in _CHOOSERS:
            less = SpecExpression(_CHOOSERS[info], BOOL, args)
            choices = args if info is ops.UMIN or info is ops.SMIN else args[::-1]
            info, args = ops.SELECT, [less, *choices]
        elif args[0].type is BOOL and (info is ops.ZEXT or info is ops.SEXT):
            one = const_bits(type, 1 if info is ops.ZEXT else -1)
            info, args = ops.SELECT, [args[0], one, const_bits(type, 0)]
        opcode = INSTRUCTIONS.get(info, 0)
        if args[0].type is BOOL:
            opcode = BOOLEAN_INSTRUCTIONS.get(info, opcode)
        on_floats = type.is_float or args[0].type.is_float
        if (
            opcode in (0, o.BitCount, o.BitReverse)
            or (on_floats and opcode not in (o.Select, o.FConvert))
            or (opcode == o.UConvert and asm.version < V1_4)
        ):
            message = f"SPIR-V cannot compute '{info.name}' of specialization constants here"
            raise error_at(asm.location, message)
        operands = [self.constant(arg) for arg in args]
        return asm.declare(o.SpecConstantOp, asm.scalar(type), [opcode, *operands])

    def initializer(self, type: MemoryType, scalars: list[Value]) -> int:
        if all(isinstance(value, Const) and not value.bits for value in scalars):
            return self.assembler.declare(o.ConstantNull, self._private_type(type), [])
        fixed = all(isinstance(value, (Const, Undef)) for value in scalars)
        opcode = o.ConstantComposite if fixed else o.SpecConstantComposite
        return self._composite(opcode, type, scalars[::-1])

    def _private_type(self, type: MemoryType) -> int:
        return self.memory_type(type, e.StorageClassPrivate)

    def _composite(self, opcode: int, type: MemoryType, stack: list[Value]) -> int:
        asm = self.assembler
        if isinstance(type, ScalarType):
            value = stack.pop()
            signed = type.kind == SIGNED and type.type is not BOOL
            if isinstance(value, (Const, Undef)):
                return asm.constant(
                    type.type, value.bits if isinstance(value, Const) else 0, signed
                )
            constant = self.constant(value)
            return self._with_sign(constant, value, True) if signed else constant
        parts: list[MemoryType]
        if isinstance(type, StructType):
            parts = [member.type for member in type.members]
        elif isinstance(type, MatrixType):
            parts = [type.vector] * type.count
        elif isinstance(type, VectorType):
            parts = [type.element] * type.count
        else:
            assert isinstance(type, ArrayType)
            if type.spec_length is not None:
                message = "an array whose length is specialized can be initialized only to zero"
                raise error_at(asm.location, message)
            parts = [type.element] * type.length
        operands = [self._composite(opcode, part, stack) for part in parts]
        return asm.declare(opcode, self._private_type(type), operands)
