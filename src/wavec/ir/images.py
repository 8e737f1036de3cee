"""The operands of an image operation, by name.

They lie in `op.args` in the order of the attributes below, and `op.imm` says how many there are
of each.
"""

from __future__ import annotations

from typing import Final

from wavec.ir.nodes import Op, Value

# The attributes after `image`, in the order of `ImageOperands.parts`.
PART_NAMES: Final = (
    "sampler", "coordinates", "compare", "bias", "lod", "ddx", "ddy", "offset", "min_lod",
    "sample", "component", "texel",
)  # fmt: skip

_COUNT_BITS: Final = 3
_WANTS_STATUS: Final = 1 << _COUNT_BITS * len(PART_NAMES)


class ImageOperands:
    """Each part is a list, and is empty where the operation does not have it."""

    def __init__(self, image: Value) -> None:
        self.image = image
        self.sampler: list[Value] = []  # none if the image carries its own
        self.coordinates: list[Value] = []  # the layer last; f32 with a sampler, otherwise i32
        self.compare: list[Value] = []
        self.bias: list[Value] = []
        self.lod: list[Value] = []  # f32 to sample, i32 to load
        self.ddx: list[Value] = []
        self.ddy: list[Value] = []
        self.offset: list[Value] = []  # in texels
        self.min_lod: list[Value] = []
        self.sample: list[Value] = []  # of a multisampled image
        self.component: list[Value] = []  # the constant channel of a gather
        self.texel: list[Value] = []  # to store: as many values as the image has components
        self.wants_status = False

    def parts(self) -> list[list[Value]]:
        return [
            self.sampler, self.coordinates, self.compare, self.bias, self.lod, self.ddx, self.ddy,
            self.offset, self.min_lod, self.sample, self.component, self.texel,
        ]  # fmt: skip

    def args(self) -> list[Value]:
        args = [self.image]
        for part in self.parts():
            args += part
        return args

    def imm(self) -> int:
        imm = _WANTS_STATUS if self.wants_status else 0
        for position, part in enumerate(self.parts()):
            imm |= len(part) << _COUNT_BITS * position
        return imm


def image_operands(op: Op) -> ImageOperands:
    operands = ImageOperands(op.args[0])
    operands.wants_status = bool(op.imm & _WANTS_STATUS)
    start = 1
    for position, part in enumerate(operands.parts()):
        count = op.imm >> _COUNT_BITS * position & (1 << _COUNT_BITS) - 1
        if count:
            part += op.args[start : start + count]
            start += count
    return operands
