"""Reads the instructions on images."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.images import ImageOperands
from wavec.ir.layout import CUBE, ImageType, SamplerType
from wavec.ir.module import COHERENT, Variable
from wavec.ir.nodes import Value, const_bits
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, F32, I32
from wavec.spirv import enums as e
from wavec.spirv import opcodes as o
from wavec.spirv.reading.context import Context, Expression, Statement
from wavec.spirv.reading.memory import access, define_pointer

# Eight opcodes from each of these, whose offsets have a bit for each variation.
_SAMPLES: Final = [o.ImageSampleImplicitLod, o.ImageSparseSampleImplicitLod]
_EXPLICIT: Final = 1
_COMPARES: Final = 2
_PROJECTS: Final = 4
_SPARSE_READS: Final = [
    o.ImageSparseFetch, o.ImageSparseRead, o.ImageSparseGather, o.ImageSparseDrefGather,
]  # fmt: skip
_COHERENT_TEXEL: Final = (
    e.ImageOperandsMakeTexelAvailable
    | e.ImageOperandsMakeTexelVisible
    | e.ImageOperandsVolatileTexel
)


class _Use:
    """One instruction's use of an image."""

    def __init__(self, c: Context, operand: int, filtered: bool = False) -> None:
        self.context = c
        self.pointer = c.pointer(operand)
        at = access(c, self.pointer)
        self.variable: Variable = at.variable
        content = at.variable.content
        if not isinstance(content, ImageType) or at.indices:
            raise c.error("an image is needed")
        self.image: ImageType = content
        self.filtered = filtered
        self.parts = ImageOperands(at.ref)
        self.sampler: Variable | None = None
        self.gather_offsets: list[Value] = []
        if filtered and self.pointer.sampler is not None:
            at = access(c, self.pointer.sampler)
            self.sampler = at.variable
            self.parts.sampler.append(at.ref)

    def numbers(self, operand: int, count: int, as_floats: bool) -> list[Value]:
        """The first components of an operand, at 32 bits."""
        c = self.context
        scalars = c.scalars(operand)[:count]
        c.require(len(scalars) == count, f"an operand has fewer than {count} components")
        if as_floats:
            return [c.builder.convert(ops.FCONVERT, F32, x) for x in scalars]
        return [c.as_word(x) for x in scalars]

    def coordinates(self, operand: int, extra: int = 0) -> list[Value]:
        image = self.image
        has_layer = image.arrayed and (self.filtered or image.dimension != CUBE)
        return self.numbers(operand, image.spatial_rank() + int(has_layer) + extra, self.filtered)

    def compare_with(self, operand: int) -> None:
        self.parts.compare = self.numbers(operand, 1, True)
        if self.sampler is None:
            self.image.depth = True
        elif isinstance(self.sampler.content, SamplerType):
            self.sampler.content.comparison = True

    def read_optional(self, at: int) -> None:
        c, parts, rank = self.context, self.parts, self.image.spatial_rank()
        mask = c.literal(at) if c.operand_count() > at else 0
        if mask & e.ImageOperandsBias:
            at += 1
            parts.bias = self.numbers(at, 1, True)
        if mask & e.ImageOperandsLod:
            at += 1
            parts.lod = self.numbers(at, 1, self.filtered)
        if mask & e.ImageOperandsGrad:
            at += 2
            parts.ddx, parts.ddy = self.numbers(at - 1, rank, True), self.numbers(at, rank, True)
        if mask & (e.ImageOperandsConstOffset | e.ImageOperandsOffset):
            at += 1
            parts.offset = self.numbers(at, rank, False)
        if mask & e.ImageOperandsConstOffsets:
            at += 1
            self.gather_offsets = self.numbers(at, 8, False)
        if mask & e.ImageOperandsSample:
            at += 1
            parts.sample = self.numbers(at, 1, False)
        if mask & e.ImageOperandsMinLod:
            at += 1
            parts.min_lod = self.numbers(at, 1, True)
        if mask & _COHERENT_TEXEL:
            self.variable.traits |= COHERENT
        if mask & e.ImageOperandsOffsets:
            self.gather_offsets = self.numbers(c.operand_count() - 1, 8, False)

    def read(self, info: OpInfo) -> list[Value]:
        """The instruction's result, in which a status comes first."""
        c, parts = self.context, self.parts
        count = 1 if parts.compare and info is not ops.GATHER else 4
        types = [self.image.element.type] * count + [I32] * int(parts.wants_status)
        values = c.builder.image(info, parts, types)
        wanted = c.value_type().count - int(parts.wants_status)
        return values[count:] + values[: min(wanted, count)]


def _sample(c: Context) -> list[Value]:
    opcode = c.instruction.opcode
    use = _Use(c, 2, True)
    parts = use.parts
    parts.wants_status = opcode >= o.ImageSparseSampleImplicitLod
    variation = opcode - _SAMPLES[int(parts.wants_status)]
    parts.coordinates = use.coordinates(3, int(bool(variation & _PROJECTS)))
    if variation & _COMPARES:
        use.compare_with(4)
    if variation & _PROJECTS:
        divisor = parts.coordinates.pop()
        parts.coordinates = [c.builder.binary(ops.FDIV, x, divisor) for x in parts.coordinates]
        parts.compare = [c.builder.binary(ops.FDIV, x, divisor) for x in parts.compare]
    use.read_optional(4 + len(parts.compare))
    return use.read(ops.SAMPLE_LOD if variation & _EXPLICIT else ops.SAMPLE)


def _gather(c: Context) -> list[Value]:
    opcode = c.instruction.opcode
    use = _Use(c, 2, True)
    parts = use.parts
    parts.wants_status = opcode in _SPARSE_READS
    parts.coordinates = use.coordinates(3)
    if opcode in (o.ImageDrefGather, o.ImageSparseDrefGather):
        use.compare_with(4)
    else:
        c.require(c.constant(4) < 4, "its component is out of range")
        parts.component = use.numbers(4, 1, False)
    use.read_optional(5)
    c.require(c.value_type().count == 4 + int(parts.wants_status), "its type is wrong")
    if not use.gather_offsets:
        return use.read(ops.GATHER)
    gathers: list[list[Value]] = []
    for start in range(0, 8, 2):
        parts.offset = use.gather_offsets[start : start + 2]
        gathers.append(use.read(ops.GATHER))
    texels = [gather[-1] for gather in gathers]  # each is at its footprint's origin
    if not parts.wants_status:
        return texels
    b, status = c.builder, gathers[0][0]
    for gather in gathers[1:]:
        status = b.select(b.op(ops.IS_RESIDENT, BOOL, [status]), gather[0], status)
    return [status, *texels]


def _fetch(c: Context) -> list[Value]:
    use = _Use(c, 2)
    use.parts.wants_status = c.instruction.opcode in _SPARSE_READS
    use.parts.coordinates = use.coordinates(3)
    use.read_optional(4)
    return use.read(ops.IMAGE_LOAD)


def _write(c: Context) -> None:
    use = _Use(c, 0)
    use.parts.coordinates = use.coordinates(1)
    padding: list[Value] = [const_bits(use.image.element.type, 0)] * 4
    use.parts.texel = (c.scalars(2) + padding)[: use.image.components]
    use.read_optional(3)
    c.builder.image(ops.IMAGE_STORE, use.parts, [])


def _query_lod(c: Context) -> list[Value]:
    use = _Use(c, 2, True)
    use.parts.coordinates = use.numbers(3, use.image.spatial_rank(), True)
    return c.builder.image(ops.QUERY_LOD, use.parts, [F32, F32])


def _query_size(c: Context) -> list[Value]:
    use = _Use(c, 2)
    level = use.numbers(3, 1, False) if c.instruction.opcode == o.ImageQuerySizeLod else []
    return c.builder.multi(ops.IMAGE_SIZE, I32, use.image.size_rank(), [use.parts.image, *level])


def _query_count(c: Context) -> list[Value]:
    info = ops.IMAGE_LEVELS if c.instruction.opcode == o.ImageQueryLevels else ops.IMAGE_SAMPLES
    return [c.builder.op(info, I32, [_Use(c, 2).parts.image])]


def _is_resident(c: Context) -> list[Value]:
    return [c.builder.op(ops.IS_RESIDENT, BOOL, [c.scalar(2)])]


def _with_sampler(c: Context) -> None:
    """OpSampledImage gives an image a sampler, and OpImage takes it away."""
    image = c.pointer(2).step(c.pointer(2).type, [])
    image.sampler = None
    if c.instruction.opcode == o.SampledImage:
        sampler = image.sampler = c.pointer(3).step(c.pointer(3).type, [])
        sampler.non_uniform = sampler.non_uniform or c.is_non_uniform(1)
    define_pointer(c, image)


def _texel_pointer(c: Context) -> None:
    use = _Use(c, 2)
    indices = use.coordinates(3) + (use.numbers(4, 1, False) if use.image.multisampled else [])
    type = c.type(0)
    c.require(type.opcode == o.TypePointer and type.parts[0].count == 1, "its type is wrong")
    define_pointer(c, use.pointer.step(type.parts[0], indices))


EXPRESSIONS: Final[dict[int, Expression]] = {
    **dict.fromkeys([first + variation for first in _SAMPLES for variation in range(8)], _sample),
    o.ImageGather: _gather,
    o.ImageDrefGather: _gather,
    o.ImageSparseGather: _gather,
    o.ImageSparseDrefGather: _gather,
    o.ImageFetch: _fetch,
    o.ImageRead: _fetch,
    o.ImageSparseFetch: _fetch,
    o.ImageSparseRead: _fetch,
    o.ImageQueryLod: _query_lod,
    o.ImageQuerySize: _query_size,
    o.ImageQuerySizeLod: _query_size,
    o.ImageQueryLevels: _query_count,
    o.ImageQuerySamples: _query_count,
    o.ImageSparseTexelsResident: _is_resident,
}
STATEMENTS: Final[dict[int, Statement]] = {
    o.ImageWrite: _write,
    o.SampledImage: _with_sampler,
    o.Image: _with_sampler,
    o.ImageTexelPointer: _texel_pointer,
}
