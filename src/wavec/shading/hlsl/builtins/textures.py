"""The methods of textures and typed buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, ops
from wavec.ir.layout import ImageType, SamplerType
from wavec.ir.module import WRITABLE
from wavec.ir.nodes import Value, constant, word
from wavec.ir.types import F32
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import splat
from wavec.shading.core.sampling import ImageQuery, ImageRead
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Resource, Type
from wavec.shading.hlsl.sema import conversions as convert
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.resource_types import resource_type
from wavec.support.diagnostics import unsupported_at
from wavec.support.source import Location

# The operation, and the parameters after the sampler and the coordinates. Those after `|` are
# optional, and a cube has no offset.
_SAMPLES: Final = {
    "Sample": (ops.SAMPLE, "| offset min_lod status"),
    "SampleBias": (ops.SAMPLE, "bias | offset min_lod status"),
    "SampleLevel": (ops.SAMPLE_LOD, "lod | offset status"),
    "SampleGrad": (ops.SAMPLE_LOD, "ddx ddy | offset min_lod status"),
    "SampleCmp": (ops.SAMPLE, "compare | offset min_lod status"),
    "SampleCmpBias": (ops.SAMPLE, "compare bias | offset min_lod status"),
    "SampleCmpLevel": (ops.SAMPLE_LOD, "compare lod | offset status"),
    "SampleCmpLevelZero": (ops.SAMPLE_LOD, "compare | offset status"),
    "SampleCmpGrad": (ops.SAMPLE_LOD, "compare ddx ddy | offset min_lod status"),
    "CalculateLevelOfDetail": (ops.QUERY_LOD, "|"),
    "CalculateLevelOfDetailUnclamped": (ops.QUERY_LOD, "|"),
}
_CHANNELS: Final = {"": 0, "Red": 0, "Green": 1, "Blue": 2, "Alpha": 3}

# Direct3D's standard sample patterns for 1, 2, 4, 8 and 16 samples, one after another, in
# sixteenths of a pixel from its centre.
_SAMPLE_POSITIONS: Final = (
    (0, 0),
    (4, 4), (-4, -4),
    (-2, -6), (6, -2), (-6, 2), (2, 6),
    (1, -3), (-1, 3), (5, 1), (-3, -5), (-5, 5), (-7, -1), (3, 7), (7, -7),
    (1, 1), (-1, -3), (-3, 2), (4, -1), (-5, -2), (2, 5), (5, 3), (3, -5),
    (-2, 6), (0, -7), (-4, -6), (-6, 4), (-8, 0), (7, -4), (6, 7), (-7, -8),
)  # fmt: skip


class _SamplePosition(tree.Operation):
    """Given the number of samples, and which one."""

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        count, index = args[0][0], args[1][0]
        entry = b.select(b.compare(ops.ULT, index, count), b.binary(ops.ADD, count, index), word(1))
        position: list[Value] = [constant(F32, 0), constant(F32, 0)]
        for number in range(1, len(_SAMPLE_POSITIONS)):
            is_this = b.compare(ops.EQ, entry, word(number + 1))
            for axis, sixteenths in enumerate(_SAMPLE_POSITIONS[number]):
                position[axis] = b.select(is_this, constant(F32, sixteenths / 16), position[axis])
        return position


def call(
    ctx: Context, base: Expr, type: Resource, name: syntax.Name, args: list[Expr]
) -> Expr | None:
    text, location, image = name.text, name.location, type.image()
    if image.dimension == layout.SUBPASS:
        origin = splat(core.INT.vector(2), location, 0)
        parts = ["coordinates", "sample"][: 1 + image.multisampled]
        if text != "SubpassLoad" or len(args) != len(parts) - 1:
            return None
        return _read(ctx, location, ops.IMAGE_LOAD, base, type.element, parts, [origin, *args])
    if text == "Load":
        return _load(ctx, location, base, type, args)
    if text == "GetDimensions":
        return _dimensions(ctx, location, base, type, args)
    if text == "GetSamplePosition" and image.multisampled and len(args) == 1:
        query = ImageQuery(False, ops.IMAGE_SAMPLES)
        count = tree.Builtin(core.UINT.type, location, query, [base], False)
        operands = [count, convert.implicit(ctx, args[0], core.UINT.type)]
        return tree.Builtin(core.FLOAT32.vector(2), location, _SamplePosition(), operands, False)
    if text == "GatherRaw":
        raise unsupported_at(location, "the method 'GatherRaw'")
    if not _has_levels(type):
        return None
    if text.startswith("Gather"):
        return _gather(ctx, location, base, type, text, args)
    return _sample(ctx, location, base, type, text, args) if text in _SAMPLES else None


def _has_levels(type: Resource) -> bool:
    image = type.image()
    return not (type.traits & WRITABLE or image.multisampled or image.dimension == layout.BUFFER)


def _parts(image: ImageType, pattern: str, count: int) -> list[str] | None:
    """The names of `count` arguments of a sampling method, if it takes that many."""
    required, _, optional = pattern.partition("|")
    parts = ["sampler", "coordinates", *required.split()][image.combined :]
    least = len(parts)
    parts += [p for p in optional.split() if p != "offset" or image.dimension != layout.CUBE]
    return parts[:count] if least <= count <= len(parts) else None


def _sample(
    ctx: Context, location: Location, base: Expr, type: Resource, name: str, args: list[Expr]
) -> Expr | None:
    info, pattern = _SAMPLES[name]
    parts = _parts(type.image(), pattern, len(args))
    if parts is None:
        return None
    if info is ops.QUERY_LOD:
        levels = _read(ctx, location, info, base, core.FLOAT32.vector(2), parts, args)
        return tree.Swizzle(core.FLOAT32.type, location, levels, [int(name.endswith("Unclamped"))])
    if name == "SampleCmpLevelZero":
        parts, args = ["lod", *parts], [splat(core.FLOAT32.type, location, 0), *args]
    result = core.FLOAT32.type if "compare" in parts else type.element
    return _read(ctx, location, info, base, result, parts, args)


def _gather(
    ctx: Context, location: Location, base: Expr, type: Resource, name: str, args: list[Expr]
) -> Expr | None:
    image, compares = type.image(), name.startswith("GatherCmp")
    channel = name.removeprefix("Gather").removeprefix("Cmp")
    if channel not in _CHANNELS or image.dimension not in (layout.IMAGE_2D, layout.CUBE):
        return None
    first = "compare |" if compares else "|"
    parts = _parts(image, f"{first} offset status", len(args))
    if parts is None and channel:
        parts = _parts(image, f"{first} offset offset offset offset status", len(args))
    if parts is None or parts.count("offset") in (2, 3):
        return None
    element = type.element
    assert isinstance(element, Numeric)
    result = (core.FLOAT32 if compares else element.scalar).vector(4)
    component = splat(core.UINT.type, location, _CHANNELS[channel])
    read = _read(ctx, location, ops.GATHER, base, result, ["component", *parts], [component, *args])
    return convert.reshape(read, element.scalar.vector(4))


def _load(
    ctx: Context, location: Location, base: Expr, type: Resource, args: list[Expr]
) -> Expr | None:
    image = type.image()
    parts = ["coordinates", "sample"][: 1 + image.multisampled]
    least = len(parts)
    takes_offset = image.dimension != layout.BUFFER and not type.traits & WRITABLE
    parts += ["offset", "status"] if takes_offset else ["status"]
    if image.dimension == layout.CUBE or not least <= len(args) <= len(parts):
        return None
    parts = parts[: len(args)]
    if not _has_levels(type):
        return _read(ctx, location, ops.IMAGE_LOAD, base, type.element, parts, args)
    rank = image.size_rank()  # the level follows the coordinates
    at = tree.Temporary(core.INT.vector(rank + 1), location)
    level = tree.Swizzle(core.INT.type, location, at, [rank])
    coordinates = tree.Swizzle(core.INT.vector(rank), location, at, list(range(rank)))
    operands = [level, coordinates, *args[1:]]
    load = _read(ctx, location, ops.IMAGE_LOAD, base, type.element, ["lod", *parts], operands)
    return tree.Let(at, convert.implicit(ctx, args[0], at.type), load)


def _read(
    ctx: Context,
    location: Location,
    info: ops.OpInfo,
    base: Expr,
    result: Type,
    parts: list[str],
    args: list[Expr],
) -> Expr:
    type = base.type
    assert isinstance(type, Resource)
    named = [part for part in parts if part != "status"]
    operands = [base]
    for position, part in enumerate(named):
        arg = args[position]
        if part == "sampler":
            operands.append(_sampler(ctx, arg, "compare" in parts, info is ops.QUERY_LOD))
        else:
            operands.append(convert.implicit(ctx, arg, _part_type(type.image(), info, part)))
    read = tree.Builtin(result, location, ImageRead(info, named), operands, False)
    if len(named) < len(parts):
        read.outputs = [convert.output(ctx, args[-1], core.UINT.type)]
    return read


def _sampler(ctx: Context, arg: Expr, compares: bool, takes_either: bool) -> Expr:
    type = arg.type
    if takes_either and isinstance(type, Resource) and isinstance(type.memory, SamplerType):
        return arg
    name = "SamplerComparisonState" if compares else "SamplerState"
    return convert.implicit(ctx, arg, resource_type(ctx, arg.location, name, None))


def _part_type(image: ImageType, info: ops.OpInfo, part: str) -> Type:
    scalar = core.INT if info is ops.IMAGE_LOAD else core.FLOAT32
    rank = image.spatial_rank()
    if part == "coordinates":
        return scalar.vector(rank + int(image.arrayed and info is not ops.QUERY_LOD))
    if part in ("ddx", "ddy"):
        return scalar.vector(rank)
    if part == "offset":
        return core.INT.vector(rank)
    return core.UINT.type if part == "component" else scalar.type


def _dimensions(
    ctx: Context, location: Location, base: Expr, type: Resource, args: list[Expr]
) -> Expr | None:
    image = type.image()
    rank, operands = image.size_rank(), [base]
    extra = ops.IMAGE_SAMPLES if image.multisampled else None
    if _has_levels(type):
        level: Expr = splat(core.UINT.type, location, 0)
        if len(args) == rank + 2:
            level, args, extra = args[0], args[1:], ops.IMAGE_LEVELS
        operands.append(convert.implicit(ctx, level, core.UINT.type))
    if len(args) != rank + int(extra is not None):
        return None
    query = tree.Builtin(core.VOID, location, ImageQuery(True, extra), operands, False)
    query.outputs = [convert.output(ctx, arg, core.UINT.type) for arg in args]
    return query
