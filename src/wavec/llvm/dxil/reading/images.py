"""Operations on textures and typed buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, ops
from wavec.ir.images import ImageOperands
from wavec.ir.layout import ImageType
from wavec.ir.nodes import Undef, Value, constant, word
from wavec.ir.types import F32, I32
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.reading.calls import DxCall, converted
from wavec.llvm.reading.arithmetic import join, split

_FIRST_OFFSET: Final = 6  # of a sample or a gather


def read_image_call(
    call: DxCall, image: ImageType, ref: Value, sampler: list[Value], writable: bool
) -> list[Value]:
    name = call.name
    given = ImageOperands(ref)
    given.sampler = sampler
    rank = image.spatial_rank()
    count = rank + int(image.arrayed)
    if name == "GetDimensions":
        return _dimensions(call, image, ref, writable)
    if name == "CalculateLOD":
        given.coordinates = call.args(2, rank)
        return [call.b.image(ops.QUERY_LOD, given, [F32, F32])[0 if call.number(5) else 1]]
    if name == "BufferStore" or name.startswith("TextureStore"):
        given.coordinates = call.args(1, min(count, 3))
        given.sample = call.args(9) if name == "TextureStoreSample" else []
        _store(call, image, given, call.args(3 if name == "BufferStore" else 4, 4))
        return []
    if name == "BufferLoad":
        given.coordinates = call.args(1, 1)
        return _read(call, ops.IMAGE_LOAD, image, given)
    if name == "TextureLoad":
        given.coordinates = call.args(2, min(count, 3))
        given.offset = call.optional(5, rank)
        if image.multisampled:
            given.sample = call.args(1, 1)
        elif not writable:
            given.lod = call.optional(1) or [word(0)]
        return _read(call, ops.IMAGE_LOAD, image, given)
    if name == "TextureGatherRaw":
        raise call.unsupported()
    if not sampler:
        raise call.malformed()
    given.coordinates = call.args(2, count)
    if name.startswith("TextureGather"):
        given.offset = call.optional(_FIRST_OFFSET, min(rank, 2))
        given.compare = call.args(_FIRST_OFFSET + 3)
        given.component = [word(call.number(_FIRST_OFFSET + 2, 4))]
        return _read(call, ops.GATHER, image, given)
    given.offset = call.optional(_FIRST_OFFSET, rank)
    return _sample(call, image, given)


def _sample(call: DxCall, image: ImageType, given: ImageOperands) -> list[Value]:
    name, position = call.name, _FIRST_OFFSET + 3
    if "Cmp" in name:
        given.compare = call.args(position, 1)
        position += 1
    if name.endswith("LevelZero"):
        given.lod = [constant(F32, 0.0)]
    elif name.endswith("Level"):
        given.lod = call.args(position, 1)
    else:
        if name.endswith("Bias"):
            given.bias = call.args(position, 1)
        elif name.endswith("Grad"):
            given.ddx = call.args(position, image.spatial_rank())
            given.ddy = call.args(position + 3, image.spatial_rank())
        given.min_lod = call.optional(len(call.operands) - 1)
    return _read(call, ops.SAMPLE_LOD if given.lod or given.ddx else ops.SAMPLE, image, given)


def _read(call: DxCall, info: ops.OpInfo, image: ImageType, given: ImageOperands) -> list[Value]:
    b, type = call.b, call.types[0]
    given.wants_status = call.wants(enums.STATUS)
    count = 1 if given.compare and info is not ops.GATHER else 4
    types = [F32 if given.compare else image.element.type] * count
    values = b.image(info, given, [*types, I32] if given.wants_status else types)
    status = values.pop() if given.wants_status else Undef(I32)
    if types[0].bits == 64 and type.bits == 32:
        values = [part for value in values[:2] for part in split(b, value, type, 2)]
    signed = image.element.kind == layout.SIGNED
    results = [converted(b, value, type, signed) for value in values]
    return [*(results * 4)[:4], status]


def _store(call: DxCall, image: ImageType, given: ImageOperands, texel: list[Value]) -> None:
    b, type = call.b, image.element.type
    if type.bits == 64 and texel[0].type.bits == 32:
        texel = [join(b, texel[:2], type)]
    signed = image.element.kind == layout.SIGNED
    given.texel = [converted(b, value, type, signed) for value in texel[: image.components]]
    b.image(ops.IMAGE_STORE, given, [])


def _dimensions(call: DxCall, image: ImageType, ref: Value, writable: bool) -> list[Value]:
    b = call.b
    results = call.unused()
    has_levels = not (writable or image.multisampled or image.dimension == layout.BUFFER)
    level = (call.optional(1) or [word(0)]) if has_levels else []
    rank = image.size_rank()
    if call.wanted & (1 << rank) - 1:
        results[:rank] = b.multi(ops.IMAGE_SIZE, I32, rank, [ref, *level])
    if call.wants(enums.LEVELS_OR_SAMPLES):
        info = ops.IMAGE_SAMPLES if image.multisampled else ops.IMAGE_LEVELS
        results[enums.LEVELS_OR_SAMPLES] = b.emit(info, I32, [ref])
    return results
