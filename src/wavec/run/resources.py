"""Buffers, images and samplers, as every engine sees them."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir.layout import ScalarType
from wavec.ir.types import Type
from wavec.run.values import Lane, Undefined, byte_size, decode, encode

# Filters.
NEAREST: Final = "nearest"
LINEAR: Final = "linear"
FILTERS: Final = (NEAREST, LINEAR)

# Address modes.
CLAMP: Final = "clamp"
REPEAT: Final = "repeat"
MIRROR: Final = "mirror"
BORDER: Final = "border"
MIRROR_ONCE: Final = "mirror_once"
ADDRESS_MODES: Final = (CLAMP, REPEAT, MIRROR, BORDER, MIRROR_ONCE)

# A comparison's position here is a set of bits: 1 less, 2 equal, 4 greater.
COMPARISONS: Final = (
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always",
)  # fmt: skip

# How a filter combines texels.
AVERAGE: Final = "average"
MINIMUM: Final = "minimum"
MAXIMUM: Final = "maximum"

CUBE_FACES: Final = 6


class Resource:
    """What one descriptor refers to. Bind one object twice, and the two bindings alias."""


class Buffer(Resource):
    """Bytes, used in place. `undefined` has the offset of each byte that holds only a guess."""

    def __init__(self, data: bytes | bytearray | memoryview) -> None:
        view = memoryview(data)
        self.data = view.cast("B") if view.nbytes else memoryview(bytearray())
        self.size = view.nbytes
        self.mapped = self.size  # of a partly resident resource; the rest reads zero
        self.counter = 0
        self.undefined: dict[int, Undefined] = {}

    def read(self, type: Type, offset: int) -> Lane:
        value = decode(type, self.data, offset)
        if not self.undefined:
            return value
        first: Undefined | None = None
        unknown = 0
        for byte in range(byte_size(type)):
            mark = self.undefined.get(offset + byte)
            if mark is not None:
                first = first or mark
                unknown |= (mark.unknown & 0xFF) << 8 * byte
        if first is None:
            return value
        return Undefined(first.reason, first.op, value, -1 if type.is_float else unknown)

    def write(self, type: Type, offset: int, value: Lane) -> None:
        encode(type, self.data, offset, value)
        if self.undefined:
            for byte in range(byte_size(type)):
                self.undefined.pop(offset + byte, None)
        if isinstance(value, Undefined):
            for byte in range(byte_size(type)):
                unknown = value.unknown >> 8 * byte & 0xFF
                if unknown:
                    self.undefined[offset + byte] = Undefined(value.reason, value.op, 0, unknown)


class Sampler(Resource):
    def __init__(self) -> None:
        self.min_filter = LINEAR
        self.mag_filter = LINEAR
        self.mip_filter = NEAREST
        self.address = [CLAMP, CLAMP, CLAMP]  # for each axis
        self.border = [0.0, 0.0, 0.0, 0.0]
        self.lod_bias = 0.0
        self.min_lod = 0.0
        self.max_lod = math.inf
        self.comparison = COMPARISONS[0]  # of the reference, on the left, with the texel
        self.reduction = AVERAGE


class Image(Resource):
    """A texture or a typed buffer, whose texels are `channels` scalars of type `element`.

    Nothing is padded. From slowest to fastest the order is: level, layer, z, y, x, sample,
    channel. A cube is six layers: +x, -x, +y, -y, +z, -z.
    """

    def __init__(
        self, buffer: Buffer, element: ScalarType, channels: int, width: int, height: int = 1
    ) -> None:
        self.buffer = buffer
        self.element = element
        self.channels = channels
        self.width = width
        self.height = height
        self.depth = 1
        self.layers = 1
        self.levels = 1
        self.samples = 1
        self.sampler = Sampler()  # used where the shader declares a combined image and sampler

    def texel_size(self) -> int:
        return self.channels * self.element.size()

    def extent(self, level: int) -> list[int]:
        """The width, height and depth of a level."""
        if level == 0:
            return [self.width, self.height, self.depth]
        return [max(size >> level, 1) for size in (self.width, self.height, self.depth)]

    def level_offset(self, level: int) -> int:
        """Where a level starts; for `levels`, where the image ends."""
        texels = 0
        for earlier in range(level):
            extent = self.extent(earlier)
            texels += extent[0] * extent[1] * extent[2]
        return texels * self.layers * self.samples * self.texel_size()

    def texel_offset(self, level: int, layer: int, at: list[int], sample: int = 0) -> int:
        """The offset of the texel at x, y, z, or -1 if there is none."""
        if not (0 <= level < self.levels and 0 <= layer < self.layers):
            return -1
        extent = self.extent(level)
        index = layer
        for axis in (2, 1, 0):
            if not 0 <= at[axis] < extent[axis]:
                return -1
            index = index * extent[axis] + at[axis]
        if not 0 <= sample < self.samples:
            return -1
        return self.level_offset(level) + (index * self.samples + sample) * self.texel_size()
