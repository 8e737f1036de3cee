"""Writes the operations on images."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import has_levels, image_of, variable_of
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import SIGNED, SUBPASS
from wavec.ir.module import COHERENT, ORDERED
from wavec.ir.nodes import Const, Op, Value, same_value, word
from wavec.ir.types import BOOL, F32, I32, Type
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.writing.declarations import is_split_in_words, sampled_type
from wavec.spirv.writing.emitter import Emitter
from wavec.spirv.writing.memory import declared_of, device_scope, is_non_uniform, pointer_to
from wavec.support.diagnostics import error_at


def _marked(out: Emitter, result: int, non_uniform: bool) -> int:
    if non_uniform:
        out.assembler.decorate(result, e.DecorationNonUniform)
    return result


def _descriptor(out: Emitter, ref: Value) -> int:
    declared = declared_of(out, ref)
    pointer = pointer_to(out, ref, declared, [], declared.type)
    return _marked(out, out.assembler.op(o.Load, declared.type, [pointer]), is_non_uniform(ref))


def _image(out: Emitter, ref: Value) -> int:
    declared = declared_of(out, ref)
    loaded = _descriptor(out, ref)
    if declared.type == declared.image_type:
        return loaded
    image = out.assembler.op(o.Image, declared.image_type, [loaded])
    return _marked(out, image, is_non_uniform(ref))


def _sampled_image(out: Emitter, parts: ImageOperands) -> int:
    if not parts.sampler:
        return _descriptor(out, parts.image)
    asm = out.assembler
    sampler = parts.sampler[0]
    type = asm.declare(o.TypeSampledImage, 0, [declared_of(out, parts.image).image_type])
    both = asm.op(o.SampledImage, type, [_image(out, parts.image), _descriptor(out, sampler)])
    return _marked(out, both, is_non_uniform(parts.image) or is_non_uniform(sampler))


def _optional_operands(out: Emitter, op: Op, parts: ImageOperands) -> list[int]:
    """The mask, and the operands in the order of its bits."""
    asm = out.assembler
    mask = 0
    operands: list[int] = []
    if parts.bias:
        mask |= e.ImageOperandsBias
        operands.append(out.id(parts.bias[0]))
    if parts.lod:
        mask |= e.ImageOperandsLod
        operands.append(out.id(parts.lod[0]))
    if parts.ddx:
        mask |= e.ImageOperandsGrad
        operands += [out.pack(parts.ddx), out.pack(parts.ddy)]
    if parts.offset:
        fixed = [asm.constant(I32, v.bits, True) for v in parts.offset if isinstance(v, Const)]
        if len(fixed) == len(parts.offset):
            mask |= e.ImageOperandsConstOffset
            type = asm.vector(asm.scalar(I32, True), len(fixed))
            operands.append(
                asm.declare(o.ConstantComposite, type, fixed) if fixed[1:] else fixed[0]
            )
        elif op.info is ops.GATHER:
            asm.capability(e.CapabilityImageGatherExtended)
            mask |= e.ImageOperandsOffset
            operands.append(out.pack(parts.offset))
        else:
            raise error_at(op.location, "the offset of a sample must be a constant")
    if parts.sample:
        mask |= e.ImageOperandsSample
        operands.append(out.id(parts.sample[0]))
    if parts.min_lod:
        asm.capability(e.CapabilityMinLod)
        mask |= e.ImageOperandsMinLod
        operands.append(out.id(parts.min_lod[0]))
    variable = variable_of(parts.image)
    if asm.options.vulkan_memory_model and variable.is_writable():
        mask |= e.ImageOperandsNonPrivateTexel
        if variable.traits & (COHERENT | ORDERED):
            stores = op.info is ops.IMAGE_STORE
            mask |= e.ImageOperandsMakeTexelAvailable if stores else e.ImageOperandsMakeTexelVisible
            operands.append(device_scope(out))
    return [mask, *operands] if mask else []


def _texel_coordinates(out: Emitter, parts: ImageOperands) -> int:
    """Integer coordinates, which take in the offset: few instructions allow one.

    This leaves in `parts` a level and a sample exactly where the image needs them.
    """
    asm = out.assembler
    image = image_of(parts.image)
    parts.lod = (parts.lod or [word(0)]) if has_levels(parts.image) else []
    parts.sample = (parts.sample or [word(0)]) if image.multisampled else []
    if image.dimension == SUBPASS:
        return out.pack([word(0), word(0)])
    coordinates = out.pack(parts.coordinates)
    if not parts.offset:
        return coordinates
    count = len(parts.coordinates)
    offset = out.pack([*parts.offset, word(0)][:count])
    parts.offset = []
    return asm.op(o.IAdd, asm.vector(asm.scalar(I32), count), [coordinates, offset])


def emit_image_load(out: Emitter, op: Op) -> None:
    parts = image_operands(op)
    image = image_of(parts.image)
    declared = declared_of(out, parts.image)
    operands = [_image(out, parts.image), _texel_coordinates(out, parts)]
    if declared.variable.is_writable() or image.dimension == SUBPASS:
        if not declared.has_format and image.dimension != SUBPASS:
            out.assembler.capability(e.CapabilityStorageImageReadWithoutFormat)
        opcode = o.ImageSparseRead if parts.wants_status else o.ImageRead
    else:
        opcode = o.ImageSparseFetch if parts.wants_status else o.ImageFetch
    _read(out, op, parts, opcode, operands)


def emit_sample(out: Emitter, op: Op) -> None:
    parts = image_operands(op)
    operands = [_sampled_image(out, parts), out.pack(parts.coordinates)]
    operands += out.ids_of(parts.compare)
    sparse = parts.wants_status
    if op.info is not ops.GATHER:
        # Both kinds run: implicit, explicit, then those two with a comparison.
        opcode = o.ImageSparseSampleImplicitLod if sparse else o.ImageSampleImplicitLod
        opcode += int(op.info is ops.SAMPLE_LOD) + 2 * len(parts.compare)
    elif parts.compare:
        if parts.component and not same_value(parts.component[0], word(0)):
            raise error_at(op.location, "Vulkan can gather comparisons only of the red channel")
        opcode = o.ImageSparseDrefGather if sparse else o.ImageDrefGather
    else:
        opcode = o.ImageSparseGather if sparse else o.ImageGather
        operands.append(out.id(parts.component[0] if parts.component else word(0)))
    _read(out, op, parts, opcode, operands)


def _read(out: Emitter, op: Op, parts: ImageOperands, opcode: int, operands: list[int]) -> None:
    asm = out.assembler
    image = image_of(parts.image)
    sampled = sampled_type(image)
    count = len(op.results) - int(parts.wants_status)
    texel_type = asm.vector(out.declarations.scalar(sampled), count)
    operands += _optional_operands(out, op, parts)
    if parts.wants_status:
        asm.capability(e.CapabilitySparseResidency)
        status = asm.scalar(I32)
        pair = asm.op(opcode, asm.declare(o.TypeStruct, 0, [status, texel_type]), operands)
        out.ids[op.results[count]] = asm.op(o.CompositeExtract, status, [pair, 0])
        texel = asm.op(o.CompositeExtract, texel_type, [pair, 1])
    else:
        texel = asm.op(opcode, texel_type, operands)

    type = op.results[0].type
    if is_split_in_words(image):
        out.unpack(op, asm.op(o.Bitcast, asm.vector(asm.scalar(type), 2), [texel]), 2)
        for result in op.results[2:count]:
            out.ids[result] = asm.constant(type, 0)
    elif type is sampled.type:
        out.unpack(op, out.cast(texel, texel_type, asm.vector(asm.scalar(type), count)), count)
    else:
        narrow = asm.vector(asm.scalar(type), count)
        out.unpack(op, asm.op(_conversion(type, False), narrow, [texel]), count)


def _conversion(type: Type, signed: bool) -> int:
    return o.FConvert if type.is_float else o.SConvert if signed else o.UConvert


def emit_image_store(out: Emitter, op: Op) -> None:
    asm = out.assembler
    parts = image_operands(op)
    image = image_of(parts.image)
    if not declared_of(out, parts.image).has_format:
        asm.capability(e.CapabilityStorageImageWriteWithoutFormat)
    sampled = sampled_type(image)
    type = parts.texel[0].type
    # The view that is bound may have more channels than the element, and needs a value for each.
    padded = parts.texel + [parts.texel[0]] * 3
    texel_type = asm.vector(out.declarations.scalar(sampled), 4)
    if is_split_in_words(image):
        texel = asm.op(o.Bitcast, texel_type, [out.pack(padded[:2])])
    elif type is sampled.type:
        texel = out.cast(out.pack(padded[:4]), asm.vector(asm.scalar(type), 4), texel_type)
    else:
        texel = asm.op(
            _conversion(type, sampled.kind == SIGNED), texel_type, [out.pack(padded[:4])]
        )
    operands = [_image(out, parts.image), _texel_coordinates(out, parts), texel]
    asm.statement(o.ImageWrite, operands + _optional_operands(out, op, parts))


def emit_query_lod(out: Emitter, op: Op) -> None:
    asm = out.assembler
    asm.capability(e.CapabilityImageQuery)
    parts = image_operands(op)
    coordinates = parts.coordinates[: image_of(parts.image).spatial_rank()]
    operands = [_sampled_image(out, parts), out.pack(coordinates)]
    out.unpack(op, asm.op(o.ImageQueryLod, asm.vector(asm.scalar(F32), 2), operands), 2)


def emit_image_size(out: Emitter, op: Op) -> None:
    asm = out.assembler
    asm.capability(e.CapabilityImageQuery)
    ref = op.args[0]
    type = asm.vector(asm.scalar(I32), len(op.results))
    if not has_levels(ref):
        size = asm.op(o.ImageQuerySize, type, [_image(out, ref)])
    else:
        level = op.args[1] if len(op.args) > 1 else word(0)
        size = asm.op(o.ImageQuerySizeLod, type, [_image(out, ref), out.id(level)])
    out.unpack(op, size, len(op.results))


def emit_image_count(out: Emitter, op: Op) -> int:
    """`image_levels` or `image_samples`, each of which is 1 where it does not apply."""
    asm = out.assembler
    ref = op.args[0]
    if op.info is ops.IMAGE_SAMPLES:
        opcode, applies = o.ImageQuerySamples, image_of(ref).multisampled
    else:
        opcode, applies = o.ImageQueryLevels, has_levels(ref)
    if not applies:
        return asm.word(1)
    asm.capability(e.CapabilityImageQuery)
    return asm.op(opcode, asm.scalar(I32), [_image(out, ref)])


def emit_is_resident(out: Emitter, op: Op) -> int:
    asm = out.assembler
    asm.capability(e.CapabilitySparseResidency)
    return asm.op(o.ImageSparseTexelsResident, asm.scalar(BOOL), out.ids_of(op.args))
