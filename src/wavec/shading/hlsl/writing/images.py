"""Writes HLSL's texture types and their methods."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import has_levels, image_of, variable_of
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import BUFFER, CUBE, FLOAT, SNORM, SUBPASS, UNORM, ImageType
from wavec.ir.nodes import Const, Op, Value, word
from wavec.ir.types import F32, I32
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.syntax import SIGNED, UNSIGNED, Expr, call

_CHANNELS: Final = ("Red", "Green", "Blue", "Alpha")


def image_type_name(p: Printer, image: ImageType, access: str) -> str:
    element = image.element
    texel = p.type_name(element.type, stored_sign(image), image.components)
    kind = element.kind
    if kind == FLOAT and image.format[-1:] not in ("", "f", "n"):
        kind = SNORM if image.format.endswith("snorm") else UNORM
    if access and kind in (SNORM, UNORM):
        texel = f"{kind} {texel}"
    samples = "MS" if image.multisampled else ""
    if image.dimension == BUFFER:
        return f"{access}Buffer<{texel}>"
    if image.dimension == SUBPASS:
        return f"SubpassInput{samples}<{texel}>"
    if image.dimension == CUBE and access:
        raise p.unsupported("a cube that is a storage image")
    shape = "Cube" if image.dimension == CUBE else image.dimension.upper()
    return f"{access}Texture{shape}{samples}{'Array' if image.arrayed else ''}<{texel}>"


def texel_place(p: Printer, ref: Value, coordinates: list[Value]) -> Expr:
    image = image_of(ref)
    index = p.index(coordinates[0]) if len(coordinates) == 1 else p.text(coordinates)
    text = f"{p.resource(ref)}[{index}]"
    return Expr(text, image.element.type, stored_sign(image), image.components)


def read_image(p: Printer, op: Op) -> Expr:
    parts = image_operands(op)
    image = image_of(parts.image)
    if op.info is ops.IMAGE_LOAD:
        is_plain = not (parts.wants_status or parts.offset or parts.sample)
        if is_plain and image.dimension != SUBPASS and is_zero(parts.lod):
            return texel_place(p, parts.image, parts.coordinates)
        method, arguments = _load(p, parts, image)
    else:
        sampler = p.sampler(parts)
        if op.info is ops.QUERY_LOD:
            return _query_lod(p, parts, sampler)
        method, arguments = _gather(p, parts) if op.info is ops.GATHER else _sample(p, parts)
        arguments[:0] = [sampler, p.text(parts.coordinates)]
    has_later = parts.min_lod or parts.wants_status
    is_fixed = image.dimension in (CUBE, BUFFER) or variable_of(parts.image).is_writable()
    if (parts.offset or has_later) and not is_fixed:
        arguments.append(p.text(parts.offset or [word(0)], SIGNED))
    if parts.min_lod or (parts.wants_status and _takes_clamp(op, parts)):
        arguments.append(p.text(parts.min_lod) if parts.min_lod else "0.0f")
    if parts.wants_status:
        status = p.statuses[op.results[-1]] = p.temporary("status", Expr("", I32))
        arguments.append(status.text)
    count = 4 if op.info is ops.GATHER else 1 if parts.compare else image.components
    text = call(f"{p.resource(parts.image)}.{method}", arguments)
    return Expr(text, op.results[0].type, stored_sign(image), count)


def is_zero(lod: list[Value]) -> bool:
    return all(isinstance(value, Const) and not value.bits for value in lod)


def _takes_clamp(op: Op, parts: ImageOperands) -> bool:
    return op.info is ops.SAMPLE or bool(parts.ddx)


def _load(p: Printer, parts: ImageOperands, image: ImageType) -> tuple[str, list[str]]:
    sample = [p.index(value) for value in parts.sample]
    if image.dimension == SUBPASS:
        return "SubpassLoad", sample
    level = (parts.lod or [word(0)]) if has_levels(parts.image) else []
    return "Load", [p.text(parts.coordinates + level, SIGNED), *sample]


def _sample(p: Printer, parts: ImageOperands) -> tuple[str, list[str]]:
    if parts.compare and parts.lod and is_zero(parts.lod):
        return "SampleCmpLevelZero", [p.text(parts.compare)]
    kind = "Bias" if parts.bias else "Level" if parts.lod else "Grad" if parts.ddx else ""
    given = [parts.compare, parts.bias, parts.lod, parts.ddx, parts.ddy]
    return f"Sample{'Cmp' if parts.compare else ''}{kind}", [p.text(x) for x in given if x]


def _gather(p: Printer, parts: ImageOperands) -> tuple[str, list[str]]:
    channel = parts.component[0] if parts.component else word(0)
    if not isinstance(channel, Const) or channel.bits >= len(_CHANNELS):
        raise p.unsupported("a gather whose channel is not a constant")
    method = f"Gather{'Cmp' if parts.compare else ''}{_CHANNELS[channel.bits]}"
    return method, [p.text([value]) for value in parts.compare]


def _query_lod(p: Printer, parts: ImageOperands, sampler: str) -> Expr:
    coordinates = p.text(parts.coordinates[: image_of(parts.image).spatial_rank()])
    method = f"{p.resource(parts.image)}.CalculateLevelOfDetail"
    levels = [call(method + kind, [sampler, coordinates]) for kind in ("", "Unclamped")]
    return Expr(call("float2", levels), F32, UNSIGNED, 2)


def query_image(p: Printer, op: Op) -> Expr:
    """`GetDimensions` gives the size and then one count, whichever of them is wanted."""
    ref = op.args[0]
    image = image_of(ref)
    rank = image.size_rank()
    if op.info is not ops.IMAGE_SIZE and not (
        has_levels(ref) if op.info is ops.IMAGE_LEVELS else image.multisampled
    ):
        return p.number(I32, 1, UNSIGNED)
    arguments: list[str] = []
    if has_levels(ref) and (op.info is ops.IMAGE_LEVELS or not is_zero(op.args[1:])):
        arguments.append(p.text(op.args[1:] or [word(0)], UNSIGNED))
    wants_size = op.info is ops.IMAGE_SIZE
    unused = Expr("", I32, UNSIGNED, 1 if wants_size else rank)
    result = p.output(op, I32, UNSIGNED, rank if wants_size else 1)
    size = result if wants_size else p.temporary("unused", unused)
    counts = []
    if arguments or image.multisampled:
        counts.append((p.temporary("unused", unused) if wants_size else result).text)
    arguments += [f"{size.text}.{x}" for x in "xyz"[:rank]] if rank > 1 else [size.text]
    p.line(call(f"{p.resource(ref)}.GetDimensions", arguments + counts) + ";")
    return result
