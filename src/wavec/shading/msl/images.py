"""Writes MSL's texture types and their methods."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import has_levels, image_of
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import BUFFER, CUBE, IMAGE_1D, SUBPASS, ImageType
from wavec.ir.nodes import Const, Op, Value, word
from wavec.ir.types import F32, I32
from wavec.shading.printing.expressions import Printer
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.syntax import SIGNED, UNSIGNED, Expr, binary, call


def image_type_name(p: Printer, image: ImageType, access: str) -> str:
    if image.dimension == SUBPASS:
        raise p.unsupported("a subpass input")
    if image.element.type.bits > 32:
        raise p.unsupported("an image of 64-bit numbers")
    shape = "_buffer" if image.dimension == BUFFER else image.dimension
    shape += ("_ms" if image.multisampled else "") + ("_array" if image.arrayed else "")
    texel = p.type_name(image.element.type, stored_sign(image))
    mode = f", access::{access}" if access else ""
    return f"{'depth' if image.depth else 'texture'}{shape}<{texel}{mode}>"


def texel_arguments(p: Printer, ref: Value, parts: ImageOperands) -> list[str]:
    """The coordinates, and apart from them the face, the layer and the sample."""
    image = image_of(ref)
    rank = 2 if image.dimension == CUBE else image.spatial_rank()
    position = p.vector(parts.coordinates[:rank], UNSIGNED)
    if any(not isinstance(value, Const) or value.bits for value in parts.offset):
        position = binary("+", position, p.vector(parts.offset, UNSIGNED))
    rest = [p.value(value, UNSIGNED) for value in parts.coordinates[rank:] + parts.sample]
    if image.dimension == CUBE and image.arrayed:
        rest = [binary(operator, rest[0], Expr("6", I32)) for operator in "%/"]
    return [position.text, *[value.text for value in rest]]


def read_image(p: Printer, op: Op) -> Expr:
    parts = image_operands(op)
    ref = parts.image
    image, texture = image_of(ref), p.resource(ref)
    if parts.wants_status:
        raise p.unsupported("the status of a read")
    if op.info is ops.IMAGE_LOAD:
        levels = parts.lod if has_levels(ref) and image.dimension != IMAGE_1D else []
        method, arguments = "read", texel_arguments(p, ref, parts) + [p.index(x) for x in levels]
    else:
        rank = image.spatial_rank()
        arguments = [p.sampler(parts), p.text(parts.coordinates[:rank])]
        if op.info is ops.QUERY_LOD:
            kinds = [call(f"{texture}.calculate_{x}clamped_lod", arguments) for x in ("", "un")]
            return Expr(call("float2", kinds), F32, UNSIGNED, 2)
        arguments += [f"uint(max(rint({p.text([x])}), 0.0f))" for x in parts.coordinates[rank:]]
        arguments += [p.text([value]) for value in parts.compare]
        method = "gather" if op.info is ops.GATHER else "sample"
        arguments += _gather(p, parts, image) if op.info is ops.GATHER else _sample(p, parts, image)
        method += "_compare" if parts.compare else ""
    text = call(f"{texture}.{method}", arguments)
    if image.depth and op.info is not ops.GATHER and not parts.compare:
        text = f"float4({text}, 0.0f, 0.0f, 1.0f)"
    return Expr(text, op.results[0].type, stored_sign(image), len(op.results))


def _sample(p: Printer, parts: ImageOperands, image: ImageType) -> list[str]:
    if image.dimension == IMAGE_1D:  # which has one level in Metal
        if parts.offset or parts.compare:
            raise p.unsupported("an offset or a comparison in one dimension")
        return []
    named = [("bias", parts.bias), ("level", parts.lod)]
    options = [call(name, [p.text(part)]) for name, part in named if part]
    if parts.ddx:
        options.append(call(f"gradient{image.dimension}", [p.text(parts.ddx), p.text(parts.ddy)]))
    options += [f"min_lod_clamp({p.text([value])})" for value in parts.min_lod]
    return options + ([p.text(parts.offset, SIGNED)] if parts.offset else [])


def _gather(p: Printer, parts: ImageOperands, image: ImageType) -> list[str]:
    channel = parts.component[0] if parts.component else word(0)
    if not isinstance(channel, Const) or channel.bits > (0 if image.depth else 3):
        raise p.unsupported("a gather of this channel")
    offset = [] if image.dimension == CUBE else [p.text(parts.offset or [word(0)] * 2, SIGNED)]
    return offset if image.depth else [*offset, f"component::{'xyzw'[channel.bits]}"]


def query_image(p: Printer, op: Op) -> Expr:
    ref = op.args[0]
    image, texture = image_of(ref), p.resource(ref)
    if op.info is ops.IMAGE_LEVELS and has_levels(ref):
        return Expr(f"{texture}.get_num_mip_levels()", I32)
    if op.info is ops.IMAGE_SAMPLES and image.multisampled:
        return Expr(f"{texture}.get_num_samples()", I32)
    if op.info is not ops.IMAGE_SIZE:
        return p.number(I32, 1, UNSIGNED)
    takes_level = len(op.args) > 1 and has_levels(ref) and image.dimension != IMAGE_1D
    level = p.index(op.args[1]) if takes_level else ""
    axes = ["width", "height", "depth"][: len(op.results) - int(image.arrayed)]
    sizes = [f"{texture}.get_{axis}({level})" for axis in axes]
    sizes += [f"{texture}.get_array_size()"] if image.arrayed else []
    text = call(f"uint{len(sizes)}", sizes) if len(sizes) > 1 else sizes[0]
    return Expr(text, I32, UNSIGNED, len(sizes))
