"""NumPy arrays and plain values as buffers, images and samplers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final

import numpy as np

from wavec.ir import layout
from wavec.ir.layout import (
    ArrayType,
    ImageType,
    MatrixType,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
    scalar_types,
)
from wavec.ir.module import STORAGE, Variable
from wavec.ir.nodes import constant
from wavec.ir.types import BOOL, FLOATS, INTEGERS, Number
from wavec.run import resources
from wavec.run.resources import CUBE_FACES, Buffer, Image, Sampler
from wavec.support.diagnostics import UsageError

Array = np.ndarray[Any, Any]

_SAMPLER_CHOICES: Final = {
    "filter": resources.FILTERS,
    "min_filter": resources.FILTERS,
    "mag_filter": resources.FILTERS,
    "mip_filter": resources.FILTERS,
    "address": resources.ADDRESS_MODES,
    "comparison": resources.COMPARISONS,
}
_SAMPLER_NUMBERS: Final = ("lod_bias", "min_lod", "max_lod")
_AXES: Final = {1: ["width"], 2: ["height", "width"], 3: ["depth", "height", "width"]}


def dtype_of(scalar: ScalarType) -> np.dtype[Any]:
    if scalar.type is BOOL:
        return np.dtype(bool)
    letter = "f" if scalar.type.is_float else "i" if scalar.kind == layout.SIGNED else "u"
    return np.dtype(f"<{letter}{scalar.size()}")


def checked_array(name: str, value: object, is_written: bool) -> Array:
    """`value`, if a shader can use it in place."""
    if not isinstance(value, np.ndarray):
        raise UsageError(f"'{name}' must be a NumPy array, not {type(value).__name__}")
    if value.dtype.hasobject or value.dtype.kind in "SUMm" or value.dtype.byteorder == ">":
        raise UsageError(f"'{name}' must hold little-endian numbers, not {value.dtype}")
    if not value.flags.c_contiguous:
        raise UsageError(f"'{name}' is not contiguous; pass np.ascontiguousarray of it")
    if is_written and not value.flags.writeable:
        raise UsageError(f"'{name}' is read-only, but the shader may write to it")
    return value


class Buffers:
    """Gives the same memory the same buffer, so that its bindings are known to alias."""

    def __init__(self) -> None:
        self._by_extent: dict[tuple[int, int, bool], Buffer] = {}

    def of(self, array: Array) -> Buffer:
        extent = (array.ctypes.data, array.nbytes, bool(array.flags.writeable))
        if extent not in self._by_extent:
            self._by_extent[extent] = Buffer(np.asarray(array).reshape(-1).view(np.uint8).data)
        return self._by_extent[extent]


def buffer_from(name: str, variable: Variable, value: object, buffers: Buffers) -> Buffer:
    type = variable.content
    if isinstance(value, Mapping) and isinstance(type, StructType) and not variable.is_writable():
        buffer = Buffer(bytearray(type.size()))
        _pack(name, type, value, buffer, 0)
        return buffer
    array = checked_array(name, value, variable.is_writable())
    scalars = scalar_types(type.element if isinstance(type, ArrayType) else type)
    is_default = array.dtype.kind in "if" and array.itemsize == 8  # what NumPy picks unasked
    is_other_size = scalars and all(scalar.size() != array.itemsize for scalar in scalars)
    if is_other_size and (is_default or array.dtype.kind == "b"):
        raise UsageError(f"'{name}' is {array.dtype}, but the shader has {dtype_of(scalars[0])}")
    if variable.space != STORAGE and array.nbytes < type.size():
        raise UsageError(f"'{name}' has {array.nbytes} bytes, but needs {type.size()}")
    return buffers.of(array)


def numbers_from(name: str, value: object, scalars: list[ScalarType]) -> list[Number]:
    """The numbers in `value` as lanes hold them, taking the types in turn."""
    try:
        given = np.asarray(value, dtype=object).ravel().tolist()
        numbers = []
        for position, number in enumerate(given):
            type = scalars[position % len(scalars)].type
            fits = type.is_float or (
                number == int(number) and -type.sign_bit <= number <= type.mask
            )
            if isinstance(number, (str, bytes)) or not fits:
                raise UsageError(f"'{name}' cannot hold {number!r}")
            numbers.append(constant(type, number).number())
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"'{name}' must be numbers that fit its type") from None
    return numbers


def _pack(name: str, type: MemoryType, value: object, buffer: Buffer, offset: int) -> None:
    """Lay a value out as the shader reads it. Members that are left out stay zero."""
    if isinstance(type, StructType) and isinstance(value, Mapping):
        members = {member.name: member for member in type.members}
        for key, inner in value.items():
            if key not in members:
                raise UsageError(f"'{name}' has no member '{key}'; it has {', '.join(members)}")
            _pack(f"{name}.{key}", members[key].type, inner, buffer, offset + members[key].offset)
    elif isinstance(type, ArrayType) and isinstance(value, (list, tuple)) and _has_mapping(value):
        if len(value) != type.length:
            raise UsageError(f"'{name}' takes {type.length} elements, not {len(value)}")
        for index, inner in enumerate(value):
            _pack(f"{name}[{index}]", type.element, inner, buffer, offset + index * type.stride)
    elif scalars := scalar_types(type):
        numbers = numbers_from(name, value, scalars)
        if len(numbers) != len(scalars):
            raise UsageError(f"'{name}' takes {len(scalars)} numbers, not {len(numbers)}")
        for scalar, at, number in zip(scalars, _offsets(type, offset), numbers, strict=True):
            buffer.write(scalar.type, at, number)


def _has_mapping(value: object) -> bool:
    if isinstance(value, (list, tuple)):
        return any(_has_mapping(inner) for inner in value)
    return isinstance(value, Mapping)


def _offsets(type: MemoryType, start: int) -> list[int]:
    """Where each of `scalar_types` lies."""
    if isinstance(type, StructType):
        return [
            at for member in type.members for at in _offsets(member.type, start + member.offset)
        ]
    if isinstance(type, ArrayType):
        inner = _offsets(type.element, start)
        return [at + index * type.stride for index in range(type.length) for at in inner]
    if isinstance(type, MatrixType):
        return [
            start + row * type.vector_stride() + column * type.component_stride()
            for row in range(type.count)
            for column in range(type.vector.count)
        ]
    if isinstance(type, VectorType):
        return [start + index * type.element.size() for index in range(type.count)]
    return [start]


def sampler_from(name: str, settings: object) -> Sampler:
    if not isinstance(settings, Mapping):
        raise UsageError(f"the sampler '{name}' must be a dict, such as {{'filter': 'nearest'}}")
    sampler = Sampler()
    real = [ScalarType(FLOATS[32], layout.FLOAT)]
    for key in sorted(settings, key=lambda key: key != "filter"):
        value = settings[key]
        if key in _SAMPLER_NUMBERS or key == "border":
            numbers = numbers_from(f"{name}.{key}", value, real)
            if len(numbers) != (4 if key == "border" else 1):
                raise UsageError(f"'{name}.{key}' cannot be {value!r}")
            setattr(sampler, key, numbers if key == "border" else numbers[0])
        elif key not in _SAMPLER_CHOICES:
            known = ", ".join([*_SAMPLER_CHOICES, *_SAMPLER_NUMBERS, "border"])
            raise UsageError(f"the sampler '{name}' has no setting '{key}'; they are {known}")
        elif not isinstance(value, str) or value not in _SAMPLER_CHOICES[key]:
            choices = ", ".join(_SAMPLER_CHOICES[key])
            raise UsageError(f"'{name}.{key}' takes one of {choices}; not {value!r}")
        elif key == "filter":
            sampler.min_filter = sampler.mag_filter = sampler.mip_filter = value
        else:
            setattr(sampler, key, [value] * 3 if key == "address" else value)
    return sampler


def image_from(name: str, variable: Variable, value: object, buffers: Buffers) -> Image:
    """From an array, a list of them for mip levels, or either one paired with a sampler."""
    type = variable.content
    assert isinstance(type, ImageType)
    if type.combined and isinstance(value, tuple) and len(value) == 2:
        image = image_from(name, variable, value[0], buffers)
        image.sampler = sampler_from(name, value[1])
        return image
    has_levels = isinstance(value, list) and not variable.is_writable()
    given = value if isinstance(value, list) and value and has_levels else [value]
    levels = [checked_array(name, level, variable.is_writable()) for level in given]
    image = _level_from(name, type, levels[0], buffers.of(levels[0]))
    if len(levels) > 1:
        image.buffer = Buffer(b"".join(level.tobytes() for level in levels))
        image.levels = len(levels)
    for number, level in enumerate(levels[1:], 1):
        size = image.level_offset(number + 1) - image.level_offset(number)
        if level.dtype != levels[0].dtype or level.nbytes != size:
            raise UsageError(f"level {number} of '{name}' must be half the size of the one before")
    return image


def _level_from(name: str, type: ImageType, array: Array, buffer: Buffer) -> Image:
    element = _element_from(name, type, array.dtype)
    if type.dimension == layout.BUFFER:
        is_shaped = array.ndim == 2 and 1 <= array.shape[1] <= 4
        channels = array.shape[1] if is_shaped else type.components
        return Image(buffer, element, channels, array.size // channels)
    is_cube = type.dimension == layout.CUBE
    axes = ["layers"] * type.arrayed + ["faces"] * is_cube
    axes += _AXES[2 if is_cube else type.spatial_rank()] + ["samples"] * type.multisampled
    sizes = dict(zip([*axes, "channels"], array.shape, strict=False))
    fits = array.ndim - len(axes) in (0, 1) and array.size and sizes.get("channels", 1) <= 4
    if not fits or (is_cube and (sizes["faces"], sizes["height"]) != (CUBE_FACES, sizes["width"])):
        shape = ", ".join(axes).replace("faces, height, width", "6, size, size")
        raise UsageError(f"'{name}' has the shape {array.shape}, not ({shape}[, 1 to 4 channels])")
    image = Image(buffer, element, sizes.get("channels", 1), sizes["width"], sizes.get("height", 1))
    image.depth, image.samples = sizes.get("depth", 1), sizes.get("samples", 1)
    image.layers = sizes.get("layers", 1) * sizes.get("faces", 1)
    return image


def _element_from(name: str, type: ImageType, dtype: np.dtype[Any]) -> ScalarType:
    """Narrow integers are normalized where the shader reads floats."""
    wanted, bits = type.element.type, dtype.itemsize * 8
    if wanted.is_float and dtype.kind == "f" and bits in FLOATS:
        return ScalarType(FLOATS[bits], layout.FLOAT)
    if wanted.is_float and dtype.kind in "iu" and bits <= 16:
        return ScalarType(INTEGERS[bits], layout.SNORM if dtype.kind == "i" else layout.UNORM)
    if not wanted.is_float and dtype.kind in "iu" and bits <= max(wanted.bits, 32):
        return ScalarType(INTEGERS[bits], layout.SIGNED if dtype.kind == "i" else layout.UNSIGNED)
    raise UsageError(f"'{name}' is {dtype}, but the shader has {dtype_of(type.element)}")
