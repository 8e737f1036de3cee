"""Textures and typed buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, ops
from wavec.ir.access import path_indices
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import ImageType
from wavec.ir.nodes import Op
from wavec.llvm import model
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.writing.buffers import write_atomic
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.dxil.writing.resources import Resource
from wavec.llvm.model import FLOAT, I32, VOID, Type, Value
from wavec.llvm.writing.instructions import TYPES
from wavec.support.diagnostics import error_at

_ALL_CHANNELS: Final = 15
_LEAST_BIAS: Final = -16.0
_MOST_BIAS: Final = 15.99


def write_image_access(out: Emitter, op: Op, resource: Resource) -> None:
    image, info = resource.variable.content, op.info
    assert isinstance(image, ImageType)
    if info.flags & ops.READS and info.flags & ops.WRITES:
        write_atomic(out, op, resource, out.values_of(path_indices(op)))
        return
    access = _Access(out, op, resource, image)
    if info is ops.IMAGE_SIZE:
        out.define_members(op, access.dimensions())
    elif info is ops.IMAGE_LEVELS or info is ops.IMAGE_SAMPLES:
        out.define(op, out.extract(access.dimensions(), enums.LEVELS_OR_SAMPLES))
    elif info is ops.IMAGE_STORE:
        access.store(image_operands(op))
    elif info is ops.QUERY_LOD:
        access.query_level(image_operands(op))
    else:
        access.read(image_operands(op))


class _Access:
    def __init__(self, out: Emitter, op: Op, resource: Resource, image: ImageType) -> None:
        self.out = out
        self.op = op
        self.resource = resource
        self.image = image
        self.handle = out.handle(op.args[0], resource)
        self.is_buffer = image.dimension == layout.BUFFER

    def dimensions(self) -> Value:
        out, level = self.out, self.out.undefined
        if not self.is_buffer and not self.image.multisampled:
            level = out.value(self.op.args[1]) if len(self.op.args) > 1 else out.target.i32(0)
        key = (self.handle, level)
        return out.reuse(key) or out.keep(key, out.dx("GetDimensions", VOID, [self.handle, level]))

    def store(self, given: ImageOperands) -> None:
        out = self.out
        texel = out.values_of(given.texel)
        if texel[0].type.size == 64:
            texel = out.split_words(texel[:2])
        type = texel[0].type
        place = out.padded(out.values_of(given.coordinates), 2 if self.is_buffer else 3, I32)
        operands = [self.handle, *place, *(texel * 4)[:4], out.byte(_ALL_CHANNELS)]
        if given.sample:
            out.profile.flags |= features.ADVANCED_TEXTURES | features.WRITABLE_MSAA
            out.dx("TextureStoreSample", type, [*operands, out.value(given.sample[0])])
        else:
            out.dx("BufferStore" if self.is_buffer else "TextureStore", type, operands)

    def query_level(self, given: ImageOperands) -> None:
        out = self.out
        coordinates = out.values_of(given.coordinates[: self.image.spatial_rank()])
        head = [self.handle, self._sampler(given), *out.padded(coordinates, 3, FLOAT)]
        for index, result in enumerate(self.op.results):
            if result in out.survey.used:
                out.define(result, out.dx("CalculateLOD", FLOAT, [*head, out.flag(index == 0)]))

    def read(self, given: ImageOperands) -> None:
        out, op = self.out, self.op
        type = TYPES[op.results[0].type]
        moved = I32 if type.size == 64 else type
        if op.info is ops.IMAGE_LOAD:
            texel = self._load(given, moved)
        else:
            head = [self.handle, self._sampler(given)]
            head += out.padded(out.values_of(given.coordinates), 4, FLOAT)
            if op.info is ops.GATHER:
                texel = self._gather(given, moved, head)
            else:
                texel = self._sample(given, type, head)
        for index, result in enumerate(op.results):
            if result not in out.survey.used:
                continue
            if given.wants_status and result is op.results[-1]:
                out.define(result, out.status(texel))
            elif moved is type:
                out.define(result, out.extract(texel, index))
            elif index < 2:
                low, high = out.extract(texel, 2 * index), out.extract(texel, 2 * index + 1)
                out.define(result, out.join_words(low, high, type))
            else:
                out.define(result, out.target.zero(type))

    def _sampler(self, given: ImageOperands) -> Value:
        out = self.out
        ref = given.sampler[0] if given.sampler else given.image
        carried = out.resources.carried_samplers
        sampler = out.resource(ref) if given.sampler else carried[self.resource.variable]
        if self.op.info is ops.QUERY_LOD:
            if sampler.compares:
                out.require(8, "finding a level with a comparison sampler")
        elif sampler.compares != bool(given.compare):
            raise out.refuse(f"using the comparison sampler '{sampler.name}' without a comparison")
        return out.handle(ref, sampler)

    def _offsets(self, given: ImageOperands, count: int) -> list[Value]:
        out = self.out
        offsets = out.values_of(given.offset)
        if (
            not offsets
            and self.image.dimension != layout.CUBE
            and self.op.info is not ops.IMAGE_LOAD
        ):
            offsets += [out.target.i32(0)] * self.image.spatial_rank()
        return out.padded(offsets, count, I32)

    def _small_offsets(self, given: ImageOperands) -> list[Value]:
        out = self.out
        offsets = self._offsets(given, 3)
        for offset in offsets[: len(given.offset)]:
            if not isinstance(offset, model.IntConstant):
                out.require(7, "a texel offset that is not constant")
                out.profile.flags |= features.ADVANCED_TEXTURES
            elif not -8 <= offset.signed() <= 7:
                raise error_at(self.op.location, "a texel offset must be from -8 to 7")
        return offsets

    def _load(self, given: ImageOperands, type: Type) -> Value:
        out = self.out
        is_writable = self.resource.group == enums.UAV
        if is_writable and self.image.components > 1:
            out.profile.flags |= features.TYPED_UAV_LOADS
        coordinates = out.values_of(given.coordinates)
        if self.is_buffer:
            return out.dx("BufferLoad", type, [self.handle, coordinates[0], out.undefined])
        level = out.undefined if is_writable else out.target.i32(0)
        if given.sample or (given.lod and not is_writable):
            level = out.value((given.sample or given.lod)[0])
        operands = [self.handle, level, *out.padded(coordinates, 3, I32)]
        return out.dx("TextureLoad", type, operands + self._small_offsets(given))

    def _gather(self, given: ImageOperands, type: Type, operands: list[Value]) -> Value:
        out = self.out
        if given.lod or given.bias or len(given.offset) > 2:
            raise out.refuse("a gather with a level, a bias or several offsets")
        operands += self._offsets(given, 2)
        operands.append(out.value(given.component[0]) if given.component else out.target.i32(0))
        operands += out.values_of(given.compare)
        return out.dx("TextureGatherCmp" if given.compare else "TextureGather", type, operands)

    def _sample(self, given: ImageOperands, type: Type, operands: list[Value]) -> Value:
        out = self.out
        if type.kind != model.FLOATING:
            out.require(7, "sampling a texture of integers")
        if given.compare and self.image.dimension == layout.IMAGE_3D:
            raise out.refuse("a comparison with a 3D texture")
        operands += self._small_offsets(given) + out.values_of(given.compare)
        name = "SampleCmp" if given.compare else "Sample"
        if given.lod:
            level = out.value(given.lod[0])
            if given.min_lod:
                level = out.dx("FMax", FLOAT, [level, out.value(given.min_lod[0])])
            if not given.compare:
                return out.dx("SampleLevel", type, [*operands, level])
            if level is out.target.zero(FLOAT):
                return out.dx("SampleCmpLevelZero", type, operands)
            out.profile.flags |= features.ADVANCED_TEXTURES
            return out.dx("SampleCmpLevel", type, [*operands, level])
        if given.ddx:
            name += "Grad"
            operands += out.padded(out.values_of(given.ddx), 3, FLOAT)
            operands += out.padded(out.values_of(given.ddy), 3, FLOAT)
        elif given.bias:
            name += "Bias"
            operands.append(self._bias(out.value(given.bias[0])))
        # The validator wants the flag exactly when the last of these calls is one that needs it.
        out.profile.flags &= ~features.COMPARE_WITH_GRADIENT
        if given.compare and (given.ddx or given.bias):
            out.profile.flags |= features.COMPARE_WITH_GRADIENT
        clamp = out.padded(out.values_of(given.min_lod), 1, FLOAT)[0]
        is_zero = isinstance(clamp, model.FloatConstant) and clamp.number() == 0
        if given.min_lod and not is_zero and out.profile.validator >= 8:
            out.profile.flags |= features.TILED_RESOURCES
        return out.dx(name, type, [*operands, clamp])

    def _bias(self, bias: Value) -> Value:
        """Devices clamp it to this range, and the validator refuses a constant outside."""
        if not isinstance(bias, model.FloatConstant):
            return bias
        return self.out.target.floating(FLOAT, min(max(bias.number(), _LEAST_BIAS), _MOST_BIAS))
