"""The built-in functions on samplers, textures, images and subpass inputs."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.layout import BUFFER, CUBE, IMAGE_2D, SUBPASS, ImageType, SamplerType
from wavec.ir.ops import OpInfo
from wavec.shading.core import operators, tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.library import Vector
from wavec.shading.core.operators import splat
from wavec.shading.core.sampling import ImageQuery, ImageRead, resource_type
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Resource, Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema.context import Context, readable
from wavec.shading.glsl.sema.symbols import Combined, qualifiers_of
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

_FLOAT: Final = core.FLOAT32.type
_INT: Final = core.INT.type

_READS: Final = [
    *[
        f"texture{projection}{level}{offset}"
        for projection in ("", "Proj")
        for level in ("", "Lod", "Grad")
        for offset in ("", "Offset")
    ],
    *["textureGather", "textureGatherOffset", "textureGatherOffsets"],
    *["texelFetch", "texelFetchOffset", "imageLoad"],
]
_CLAMPED: Final = [f"texture{part}Clamp" for part in ("", "Offset", "Grad", "GradOffset")]
_OTHERS: Final = [
    "textureSize", "textureQueryLod", "textureQueryLevels", "textureSamples", "imageSize",
    "imageSamples", "imageStore", "subpassLoad",
]  # fmt: skip
# Each function, and the plain one whose parameters it starts with.
_NAMES: Final = {
    **{name: name for name in _READS + _OTHERS},
    **{f"{name}ARB": name for name in _CLAMPED},
    **{f"sparse{n[0].upper()}{n[1:]}ARB": n for n in _READS + _CLAMPED if "Proj" not in n},
}


class _Read(ImageRead):
    """A sparse read gives the status, and has the texel as its output."""

    def __init__(self, info: OpInfo, parts: list[str], texel: tree.Builtin) -> None:
        super().__init__(info, parts)
        self.texel = texel  # the call as `ImageRead` knows it, whose output is the status

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[Vector]) -> Vector:
        if "compare" in self.parts and "sampler" in self.parts:
            sampler = b.reference(args[1], resource_type(call.args[1]))
            content = variable_of(sampler).content if sampler not in b.choices else None
            if isinstance(content, SamplerType):
                content.comparison = True  # which Direct3D and Metal must be told
        at = self.parts.index("offset") + 1 if "offset" in self.parts else 0
        if len(args[at]) < 8:
            values = super().apply(b, self.texel, args)
        else:  # four offsets: each gather gives the texel at its footprint's origin
            values = []
            for start in range(0, 8, 2):
                one = [*args[:at], args[at][start : start + 2], *args[at + 1 :]]
                values += super().apply(b, self.texel, one)[3:]
        return values[-1:] + values[:-1] if call.outputs else values


class _Use:
    """The arguments of one call, which are taken in order. It `fits` until one does not."""

    def __init__(self, ctx: Context, location: Location, subject: Expr, rest: list[Expr]) -> None:
        self.ctx = ctx
        self.location = location
        self.subject = subject
        self.resource = resource_type(subject)
        self.image = self.resource.image()
        self.rank = self.image.spatial_rank()
        self.rest = rest
        self.fits = True
        self.parts: list[str] = []
        self.args = [subject.image if isinstance(subject, Combined) else subject]
        self.held: tuple[tree.Temporary, Expr] | None = None  # coordinates that are taken apart
        self.output: Expr | None = None

    def take(self, type: Type) -> Expr:
        if not self.rest or convert.cost(self.ctx, self.rest[0].type, type) == convert.IMPOSSIBLE:
            self.fits = False
            return tree.Temporary(type, self.location)
        return convert.implicit(self.ctx, readable(self.rest.pop(0)), type)

    def add(self, part: str, value: Expr) -> None:
        self.parts.append(part)
        self.args.append(value)

    def add_sampler(self) -> None:
        self.fits &= self.image.combined and not self.image.multisampled
        self.fits &= self.image.dimension != BUFFER
        if isinstance(self.subject, Combined):
            self.add("sampler", self.subject.sampler)

    def add_offset(self, type: Type, must_be_constant: bool) -> None:
        offset = self.take(type)
        self.fits &= self.image.dimension not in (CUBE, BUFFER) and not self.image.multisampled
        if self.fits and must_be_constant and not offset.traits & tree.SPECIALIZED:
            raise error_at(offset.location, "a texel offset must be a constant expression")
        self.add("offset", offset)

    def texel_coordinates(self) -> Expr:
        has_layer = self.image.arrayed and self.image.dimension != CUBE
        return self.take(core.INT.vector(self.rank + int(has_layer)))

    def take_output(self, name: str, texel: Type) -> None:
        if name.startswith("sparse"):
            self.ctx.dialect.require("sparse", self.location, f"'{name}'")
            self.fits &= bool(self.rest) and self.rest[0].type is texel
            self.output = convert.written(self.ctx, self.rest.pop(0)) if self.fits else None

    def read(self, info: OpInfo, texel: Type) -> Expr:
        location, output = self.location, self.output
        inner = tree.Builtin(texel, location, tree.Operation(), self.args, False)
        operation = _Read(info, self.parts, inner)
        call = tree.Builtin(
            texel if output is None else _INT, location, operation, self.args, False
        )
        if output is not None:
            inner.outputs = call.outputs = [(output, texel)]
        return call if self.held is None else tree.Let(self.held[0], self.held[1], call)


def exists(name: str) -> bool:
    return name in _NAMES


def _is_image(expr: Expr) -> bool:
    return isinstance(expr.type, Resource) and isinstance(expr.type.memory, ImageType)


def call(ctx: Context, location: Location, name: str, args: list[Expr]) -> Expr | None:
    if not args or not _is_image(args[0]):
        return None
    use, plain = _Use(ctx, location, args[0], args[1:]), _NAMES[name]
    kind = (
        "image" if use.resource.traits else "subpass" if use.image.dimension == SUBPASS else "tex"
    )
    if not plain.startswith(kind):
        return None
    if plain.endswith(("Size", "Samples", "Levels")):
        result = _query(use, plain)
    elif plain == "textureQueryLod":
        result = _level_of_detail(use)
    elif plain == "imageStore":
        result = _store(use)
    elif plain.startswith("textureGather"):
        result = _gather(use, name)
    elif plain.startswith("texture"):
        result = _sample(use, name)
    else:
        result = _fetch(use, name)
    if not use.fits or use.rest:
        return None
    if kind == "tex" and not use.image.combined and use.image.dimension != BUFFER:
        ctx.dialect.require("samplerless", location, f"'{name}' with no sampler")
    return result


def _has_levels(use: _Use) -> bool:
    image = use.image
    return not (use.resource.traits or image.multisampled or image.dimension in (BUFFER, SUBPASS))


def _query(use: _Use, name: str) -> Expr:
    if name.endswith("Size"):
        args = [*use.args, use.take(_INT)] if _has_levels(use) else use.args
        type = core.INT.vector(use.image.size_rank())
        return tree.Builtin(type, use.location, ImageQuery(True), args, False)
    of_levels = name.endswith("Levels")
    use.fits &= _has_levels(use) if of_levels else use.image.multisampled
    query = ImageQuery(False, ops.IMAGE_LEVELS if of_levels else ops.IMAGE_SAMPLES)
    return tree.Builtin(_INT, use.location, query, use.args, False)


def _level_of_detail(use: _Use) -> Expr:
    if not use.ctx.has_derivatives:
        raise error_at(use.location, f"a {use.ctx.stage} shader has no level of detail to query")
    use.add_sampler()
    use.add("coordinates", use.take(core.FLOAT32.vector(use.rank)))
    return use.read(ops.QUERY_LOD, core.FLOAT32.vector(2))


def _fetch(use: _Use, name: str) -> Expr:
    image = use.image
    if qualifiers_of(use.subject) & syntax.WRITE_ONLY:
        raise error_at(use.location, "cannot read from an image that is 'writeonly'")
    use.fits &= not image.depth and (image.dimension != CUBE or bool(use.resource.traits))
    is_subpass = image.dimension == SUBPASS
    origin = splat(core.INT.vector(2), use.location, 0)
    use.add("coordinates", origin if is_subpass else use.texel_coordinates())
    if image.multisampled or _has_levels(use):
        use.add("sample" if image.multisampled else "lod", use.take(_INT))
    if "Offset" in name:
        use.add_offset(core.INT.vector(use.rank), True)
    use.take_output(name, use.resource.element)
    return use.read(ops.IMAGE_LOAD, use.resource.element)


def _texel(use: _Use, type: Type) -> Expr:
    coordinates = use.texel_coordinates()
    sample = use.take(_INT) if use.image.multisampled else None
    return tree.Texel(type, use.location, use.subject, coordinates, sample)


def _store(use: _Use) -> Expr:
    if qualifiers_of(use.subject) & syntax.READ_ONLY:
        raise error_at(use.location, "cannot write to an image that is 'readonly'")
    target = _texel(use, use.resource.element)
    store = convert.assignment(use.location, target, use.take(target.type))
    return tree.Sequence(use.location, store, tree.nothing(use.location))


def atomic_texel(ctx: Context, image: Expr, rest: list[Expr]) -> Expr | None:
    """The texel that an atomic's first arguments name. They are removed from `rest`."""
    if not _is_image(image) or not resource_type(image).traits:
        return None
    use = _Use(ctx, image.location, image, rest)
    texel = _texel(use, use.resource.element.scalars()[0].type)
    return texel if use.fits else None


def _gather(use: _Use, name: str) -> Expr:
    image, location = use.image, use.location
    use.add_sampler()
    use.fits &= image.dimension in (IMAGE_2D, CUBE)
    use.add("coordinates", use.take(core.FLOAT32.vector(use.rank + int(image.arrayed))))
    if image.depth:
        use.add("compare", use.take(_FLOAT))
    if "Offsets" in name:
        if name.startswith("sparse"):
            raise error_at(location, f"'{name}' is not supported")
        use.add_offset(core.INT.vector(2).array(4), True)
    elif "Offset" in name:
        use.add_offset(core.INT.vector(2), False)
    use.take_output(name, use.resource.element)
    if not image.depth and use.fits:
        channel = use.ctx.integer(use.rest.pop(0), "a gather's component") if use.rest else 0
        if not 0 <= channel <= 3:
            raise error_at(location, "a gather's component must be from 0 to 3")
        use.add("component", splat(_INT, location, channel))
    return use.read(ops.GATHER, use.resource.element)


def _sample(use: _Use, name: str) -> Expr:
    use.add_sampler()
    _sample_coordinates(use, "Proj" in name)
    is_explicit = "Lod" in name or "Grad" in name
    if "Lod" in name:
        use.add("lod", use.take(_FLOAT))
    for part in ["ddx", "ddy"] if "Grad" in name else []:
        use.add(part, use.take(core.FLOAT32.vector(use.rank)))
    if "Offset" in name:
        use.add_offset(core.INT.vector(use.rank), True)
    if "Clamp" in name:
        use.ctx.dialect.require("lod_clamp", use.location, f"'{name}'")
        use.add("min_lod", use.take(_FLOAT))
    texel = _FLOAT if use.image.depth else use.resource.element
    use.take_output(name, texel)
    if is_explicit:
        return use.read(ops.SAMPLE_LOD, texel)
    if not use.ctx.has_derivatives:
        use.fits &= "Clamp" not in name
        use.add("lod", splat(_FLOAT, use.location, 0))
        return use.read(ops.SAMPLE_LOD, texel)
    if use.rest:
        use.add("bias", use.take(_FLOAT))
    return use.read(ops.SAMPLE, texel)


def _sample_coordinates(use: _Use, projects: bool) -> None:
    """One vector holds the coordinates, then any reference value, then any divisor."""
    image, location = use.image, use.location
    count = use.rank + int(image.arrayed)
    if not projects and (not image.depth or count == 4):
        use.add("coordinates", use.take(core.FLOAT32.vector(count)))
        if image.depth:
            use.add("compare", use.take(_FLOAT))
        return
    reference = max(count, 2)
    size = reference + 1
    if projects:
        use.fits &= not image.arrayed and image.dimension != CUBE
        is_full = image.depth or (bool(use.rest) and use.rest[0].type.count == 4)
        size = 4 if is_full else min(count + 1, 4)
    whole = tree.Temporary(core.FLOAT32.vector(size), location)
    use.held = whole, use.take(whole.type)
    for part, positions in (("coordinates", list(range(count))), ("compare", [reference])):
        if part == "coordinates" or image.depth:
            type: Numeric = core.FLOAT32.vector(len(positions))
            value: Expr = tree.Swizzle(type, location, whole, positions)
            if projects:
                divisor = tree.Swizzle(_FLOAT, location, whole, [size - 1])
                value = operators.binary(location, "/", type, value, divisor)
            use.add(part, value)
