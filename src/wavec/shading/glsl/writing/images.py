"""Writes GLSL's image and sampler types, and the functions on them."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import has_levels, image_of, variable_of
from wavec.ir.images import ImageOperands, image_operands
from wavec.ir.layout import BUFFER, CUBE, IMAGE_1D, SUBPASS, ImageType
from wavec.ir.nodes import NON_UNIFORM, Const, Op, Value, constant, word
from wavec.ir.types import F32, F64, I32, I64
from wavec.shading.glsl.writing.target import Target
from wavec.shading.glsl.writing.vocabulary import NEVER
from wavec.shading.printing.signs import stored_sign
from wavec.shading.printing.syntax import SIGNED, UNSIGNED, Expr, call


def image_type_name(p: Target, image: ImageType, kind: str, shadow: bool = False) -> str:
    """`kind` is "image", "texture" or "sampler"."""
    type = image.element.type
    prefix = "" if type.is_float else "i" if stored_sign(image) == SIGNED else "u"
    if type is F64 or (type is I64 and image.components > 1 and "64" not in image.format):
        raise p.unsupported("an image of doubles or of 64-bit vectors")
    if type is I64:
        p.extensions.add("GL_EXT_shader_image_int64")
        p.type_name(I64, UNSIGNED)
        prefix += "64"
    samples = "MS" if image.multisampled else ""
    if image.dimension == SUBPASS:
        p.require_vulkan("a subpass input")
        return f"{prefix}subpassInput{samples}"
    if image.dimension == IMAGE_1D:
        p.require_version(330, NEVER, "an image of one dimension")
    elif image.dimension == BUFFER:
        p.require_version(330, 320, "a texel buffer")
    elif image.dimension == CUBE and image.arrayed:
        p.require_version(400, 320, "an array of cubes")
    elif image.multisampled:
        p.require_version(330, 320 if image.arrayed else 310, "a multisampled image")
    shape = image.dimension.title() if image.dimension.isalpha() else image.dimension.upper()
    suffix = ("Array" if image.arrayed else "") + ("Shadow" if shadow else "")
    return f"{prefix}{kind}{shape}{samples}{suffix}"


def _sampled(p: Target, parts: ImageOperands) -> str:
    if not parts.sampler:
        return p.resource(parts.image)
    name = image_type_name(p, image_of(parts.image), "sampler", bool(parts.compare))
    refs = [parts.image, parts.sampler[0]]
    text = call(name, [p.resource(ref) for ref in refs])
    varies = any(isinstance(ref, Op) and ref.flags & NON_UNIFORM for ref in refs)
    return f"{p.non_uniform}({text})" if varies else text


def _unsampled(p: Target, ref: Value) -> str:
    image = image_of(ref)
    if not (image.combined or variable_of(ref).is_writable() or image.dimension == SUBPASS):
        p.extensions.add("GL_EXT_samplerless_texture_functions")
    return p.resource(ref)


def texel_arguments(p: Target, ref: Value, parts: ImageOperands) -> list[str]:
    """The image, and which texel of it. Few functions take an offset, so it is added here."""
    coordinates = p.text(parts.coordinates, SIGNED)
    if any(not isinstance(value, Const) or value.bits for value in parts.offset):
        offset = [*parts.offset, word(0)][: len(parts.coordinates)]
        coordinates = f"({coordinates}) + ({p.text(offset, SIGNED)})"
    last = (parts.lod or [word(0)]) if has_levels(ref) else parts.sample
    return [_unsampled(p, ref), coordinates, *[p.text([value], SIGNED) for value in last]]


def read_image(p: Target, op: Op) -> Expr:
    parts = image_operands(op)
    image = image_of(parts.image)
    later: list[str] = []
    if op.info is ops.QUERY_LOD:
        coordinates = p.text(parts.coordinates[: image.spatial_rank()])
        return Expr(f"textureQueryLod({_sampled(p, parts)}, {coordinates})", F32, UNSIGNED, 2)
    if image.dimension == SUBPASS:
        name = "subpassLoad"
        arguments = [p.resource(parts.image), *[p.text([x], SIGNED) for x in parts.sample]]
    elif op.info is ops.IMAGE_LOAD:
        name = "imageLoad" if variable_of(parts.image).is_writable() else "texelFetch"
        arguments = texel_arguments(p, parts.image, parts)
    elif op.info is ops.GATHER:
        name = "textureGather"
        arguments = [_sampled(p, parts), p.text(parts.coordinates)]
        arguments += [p.text([value]) for value in parts.compare]
        later = [p.index(x) for x in parts.component if not parts.compare and p.index(x) != "0"]
        if parts.compare and any(p.index(value) != "0" for value in parts.component):
            raise p.unsupported("a comparison of any channel but the first")
    else:
        name, arguments = _sample(p, parts, image)
        later = [p.text([value]) for value in parts.bias]
    if op.info is not ops.IMAGE_LOAD and parts.offset:
        if op.info is not ops.GATHER and not all(isinstance(x, Const) for x in parts.offset):
            raise p.unsupported("a sample whose offset is not a constant")
        name += "Offset"
        arguments.append(p.text(parts.offset, SIGNED))
    if parts.min_lod:
        p.extensions.add("GL_ARB_sparse_texture_clamp")
        name += "Clamp"
        arguments.append(p.text(parts.min_lod))
    count = len(op.results) - int(parts.wants_status)
    if not parts.wants_status:
        text = call(name + ("ARB" if parts.min_lod else ""), arguments + later)
        return Expr(text, op.results[0].type, stored_sign(image), count)
    if image.dimension in (BUFFER, IMAGE_1D):
        raise p.unsupported("the status of a load from a buffer or a one-dimensional image")
    p.extensions.add("GL_ARB_sparse_texture2")
    texel = p.output(op, op.results[0].type, stored_sign(image), count)
    text = call(f"sparse{name[0].upper()}{name[1:]}ARB", [*arguments, texel.text, *later])
    p.statuses[op.results[-1]] = p.temporary("status", Expr(text, I32, SIGNED))
    return texel


def _sample(p: Target, parts: ImageOperands, image: ImageType) -> tuple[str, list[str]]:
    """The value to compare with is one more coordinate, and never before the third."""
    zero: Value = constant(F32, 0)
    coordinates = list(parts.coordinates)
    if parts.compare:
        coordinates += [zero] * (2 - len(coordinates)) + parts.compare
    arguments = [_sampled(p, parts), *[p.text(x) for x in (coordinates[:4], coordinates[4:]) if x]]
    if len(coordinates) > 3 and parts.compare and (parts.lod or parts.bias):
        level = parts.lod[0] if parts.lod else None
        if isinstance(level, Const) and not level.number() and len(coordinates) == 4:
            parts.lod, parts.ddx = [], [zero] * image.spatial_rank()
            parts.ddy = parts.ddx
        else:
            p.extensions.add("GL_EXT_texture_shadow_lod")
    arguments += [p.text(part) for part in (parts.lod, parts.ddx, parts.ddy) if part]
    return "texture" + ("Lod" if parts.lod else "Grad" if parts.ddx else ""), arguments


def query_image(p: Target, op: Op) -> Expr:
    ref = op.args[0]
    kind = "image" if variable_of(ref).is_writable() else "texture"
    if op.info is ops.IMAGE_SIZE:
        levels = [p.text(op.args[1:] or [word(0)], SIGNED)] if has_levels(ref) else []
        text = call(f"{kind}Size", [_unsampled(p, ref), *levels])
        return Expr(text, I32, SIGNED, len(op.results))
    if op.info is ops.IMAGE_LEVELS and has_levels(ref):
        return Expr(f"textureQueryLevels({_unsampled(p, ref)})", I32, SIGNED)
    if op.info is ops.IMAGE_SAMPLES and image_of(ref).multisampled:
        return Expr(f"{kind}Samples({_unsampled(p, ref)})", I32, SIGNED)
    return p.number(I32, 1, SIGNED)
