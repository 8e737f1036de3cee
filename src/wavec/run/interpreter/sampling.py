"""Texel formats and filtering, by Vulkan's equations and at full precision."""

from __future__ import annotations

import math
from typing import Final

from wavec.ir.layout import CUBE, SIGNED, SNORM, UNORM, ImageType, ScalarType
from wavec.ir.numerics import rounded
from wavec.ir.types import Number, Type
from wavec.run.resources import (
    AVERAGE,
    CLAMP,
    COMPARISONS,
    CUBE_FACES,
    LINEAR,
    MAXIMUM,
    MIRROR,
    MIRROR_ONCE,
    REPEAT,
    Image,
    Sampler,
)
from wavec.run.values import Undefined, number_of

_FAR: Final = 1e15  # coordinates are held within this, so that they can become integers
# For each face of a cube: the axis and the sign of its s, and of its t.
_FACE_AXES: Final = (
    (2, -1, 1, -1), (2, 1, 1, -1), (0, 1, 2, 1), (0, 1, 2, -1), (0, 1, 1, -1), (0, -1, 1, -1),
)  # fmt: skip


def _clamp(value: float, low: float, high: float) -> float:
    return 0.0 if value != value else min(max(value, low), high)


def channel_value(element: ScalarType, stored: Number) -> Number:
    """The number that a stored channel stands for; a signed one may be negative."""
    if isinstance(stored, float):
        return stored
    if element.kind == UNORM:
        return stored / element.type.mask
    if element.kind == SNORM:
        return max(element.type.signed(stored) / (element.type.sign_bit - 1), -1.0)
    return element.type.signed(stored) if element.kind == SIGNED else stored


def stored_channel(element: ScalarType, type: Type, value: Number) -> Number:
    """A shader's value of `type` as a channel holds it. Narrower integers saturate."""
    stored = element.type
    if stored.is_float:
        return rounded(stored, float(value))
    if element.kind == UNORM:
        return round(_clamp(float(value), 0.0, 1.0) * stored.mask)
    if element.kind == SNORM:
        return round(_clamp(float(value), -1.0, 1.0) * (stored.sign_bit - 1)) & stored.mask
    bits = int(shader_value(type, value)) if isinstance(value, int) else 0
    if element.kind == SIGNED:
        return min(max(type.signed(bits), -stored.sign_bit), stored.sign_bit - 1) & stored.mask
    return min(bits, stored.mask)


def shader_value(type: Type, value: Number) -> Number:
    if type.is_float:
        return rounded(type, float(value))
    return (value if isinstance(value, int) else round(_clamp(value, -_FAR, _FAR))) & type.mask


def _wrap(mode: str, index: int, size: int) -> int:
    """The texel that an index means. With a border, it may stay outside."""
    if mode == REPEAT:
        return index % size
    if mode == MIRROR:
        index %= 2 * size
        return index if index < size else 2 * size - 1 - index
    if mode == MIRROR_ONCE:
        return min(index if index >= 0 else -1 - index, size - 1)
    return min(max(index, 0), size - 1) if mode == CLAMP else index


def _cube_face(direction: list[float]) -> int:
    x, y, z = abs(direction[0]), abs(direction[1]), abs(direction[2])
    axis = 2 if z >= x and z >= y else 1 if y >= x else 0
    return 2 * axis + int(direction[axis] < 0)


def _on_face(face: int, vector: list[float]) -> list[float]:
    """A vector's parts along a face's s, its t and its outward normal."""
    s_axis, s_sign, t_axis, t_sign = _FACE_AXES[face]
    outward = -vector[face >> 1] if face & 1 else vector[face >> 1]
    return [vector[s_axis] * s_sign, vector[t_axis] * t_sign, outward]


def _face_coordinates(face: int, direction: list[float]) -> list[float]:
    s, t, outward = _on_face(face, direction)
    scale = 0.5 / outward if outward else 0.0
    return [_clamp(s * scale + 0.5, 0.0, 1.0), _clamp(t * scale + 0.5, 0.0, 1.0)]


class Lookup:
    """One lane's use of a sampler at some coordinates."""

    def __init__(
        self, image: Image, type: ImageType, sampler: Sampler, coordinates: list[float]
    ) -> None:
        self.image = image
        self.sampler = sampler
        self.is_cube = type.dimension == CUBE
        rank = type.spatial_rank()
        self.direction = [_clamp(value, -_FAR, _FAR) for value in coordinates[:rank]]
        self.point = self.direction
        self.face = 0
        self.layer = 0  # for a cube, that of its first face
        faces = CUBE_FACES if self.is_cube else 1
        if len(coordinates) > rank:
            last = float(max(image.layers // faces - 1, 0))
            self.layer = round(_clamp(coordinates[rank], 0.0, last)) * faces
        if self.is_cube:
            self.face = _cube_face(self.direction)
            self.point = _face_coordinates(self.face, self.direction)
        self.offset = [0, 0, 0]
        self.reference: float | None = None
        # What the texels read so far were.
        self.resident = True
        self.doubt: Undefined | None = None

    def lod_of_gradients(self, ddx: list[float], ddy: list[float]) -> float:
        longest = max(self._length_in_texels(ddx), self._length_in_texels(ddy))
        return math.log2(longest) if longest > 0 else -math.inf

    def clamped_lod(self, lod: float) -> float:
        """A biased level of detail, within the sampler's limits."""
        return max(min(0.0 if lod != lod else lod, self.sampler.max_lod), self.sampler.min_lod)

    def sample(self, lod: float) -> list[Number]:
        sampler = self.sampler
        linear = (sampler.mag_filter if lod <= 0 else sampler.min_filter) == LINEAR
        level = _clamp(lod, 0.0, float(self.image.levels - 1))
        weights: list[float] = []
        texels: list[list[Number]] = []
        if sampler.mip_filter == LINEAR:
            finer = math.floor(level)
            self._add_taps(finer, linear, 1.0 - (level - finer), weights, texels)
            self._add_taps(finer + 1, linear, level - finer, weights, texels)
        else:
            self._add_taps(math.ceil(level + 0.5) - 1, linear, 1.0, weights, texels)
        if len(texels) == 1:
            return texels[0]
        return [self._blend(weights, [float(texel[i]) for texel in texels]) for i in range(4)]

    def gather(self, channel: int) -> list[Number]:
        extent = self.image.extent(0)
        x, y = [math.floor(self.point[i] * extent[i] - 0.5) + self.offset[i] for i in (0, 1)]
        corners = [[x, y + 1, 0], [x + 1, y + 1, 0], [x + 1, y, 0], [x, y, 0]]
        return [self._texel(0, corner)[channel] for corner in corners]

    def _length_in_texels(self, gradient: list[float]) -> float:
        if self.is_cube:
            s, t, outward = _on_face(self.face, self.direction)
            ds, dt, growth = _on_face(self.face, gradient)
            scale = 0.5 / (outward * outward) if outward * outward else 0.0
            gradient = [(ds * outward - s * growth) * scale, (dt * outward - t * growth) * scale]
        extent = self.image.extent(0)
        return math.hypot(*[change * extent[axis] for axis, change in enumerate(gradient)])

    def _blend(self, weights: list[float], values: list[float]) -> float:
        reduction = self.sampler.reduction
        if reduction == AVERAGE:
            return sum([weights[i] * values[i] for i in range(len(values))], 0.0)
        return max(values) if reduction == MAXIMUM else min(values)

    def _add_taps(
        self,
        level: int,
        linear: bool,
        weight: float,
        weights: list[float],
        texels: list[list[Number]],
    ) -> None:
        """Add the texels of one level that have any weight."""
        extent = self.image.extent(level)
        rank = len(self.point)
        for corner in range(1 << rank if linear else 1):
            share, at = weight, [0, 0, 0]
            for axis in range(rank):
                position = self.point[axis] * extent[axis] - (0.5 if linear else 0.0)
                whole, far = math.floor(position), corner >> axis & 1
                at[axis] = whole + far + self.offset[axis]
                if linear:
                    share *= position - whole if far else 1.0 - (position - whole)
                elif self.is_cube:
                    at[axis] = min(at[axis], extent[axis] - 1)
            if share > 0:
                weights.append(share)
                texels.append(self._texel(level, at))

    def _texel(self, level: int, at: list[int]) -> list[Number]:
        extent = self.image.extent(level)
        if self.is_cube:
            return self._cube_texel(level, at[0], at[1], max(extent[0], 1))
        for axis in range(len(self.point)):
            at[axis] = _wrap(self.sampler.address[axis], at[axis], max(extent[axis], 1))
        return self._fetch(level, self.layer, at)

    def _cube_texel(self, level: int, x: int, y: int, size: int) -> list[Number]:
        """Past an edge lies the next face, and past a corner the mean of the three there."""
        near_x, near_y = _wrap(CLAMP, x, size), _wrap(CLAMP, y, size)
        if x != near_x and y != near_y:
            own = self._cube_texel(level, near_x, near_y, size)
            beside = self._cube_texel(level, x, near_y, size)
            below = self._cube_texel(level, near_x, y, size)
            return [(float(own[i]) + float(beside[i]) + float(below[i])) / 3 for i in range(4)]
        face = self.face
        if x != near_x or y != near_y:
            s_axis, s_sign, t_axis, t_sign = _FACE_AXES[face]
            direction = [-1.0 if face & 1 else 1.0] * 3
            direction[s_axis] = ((2 * x + 1) / size - 1) * s_sign
            direction[t_axis] = ((2 * y + 1) / size - 1) * t_sign
            face = _cube_face(direction)
            x, y = [min(int(part * size), size - 1) for part in _face_coordinates(face, direction)]
        return self._fetch(level, self.layer + face, [x, y, 0])

    def _fetch(self, level: int, layer: int, at: list[int]) -> list[Number]:
        image = self.image
        offset = image.texel_offset(level, layer, at)
        texel: list[Number] = [0, 0, 0, 1]
        if offset + image.texel_size() > image.buffer.mapped and offset >= 0:
            self.resident = False
        else:
            for channel in range(image.channels):
                if offset < 0:
                    texel[channel] = self.sampler.border[channel]
                    continue
                element = image.element
                stored = image.buffer.read(element.type, offset + channel * element.size())
                if isinstance(stored, Undefined):
                    self.doubt = stored
                texel[channel] = channel_value(element, number_of(stored))
        if self.reference is not None:
            depth = float(texel[0])
            outcome = 1 if self.reference < depth else 2 if self.reference == depth else 4
            passes = 1.0 if COMPARISONS.index(self.sampler.comparison) & outcome else 0.0
            return [passes, passes, passes, passes]
        return texel
