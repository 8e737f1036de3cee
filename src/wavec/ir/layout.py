"""The types of memory, with the names and byte offsets that a source declared.

Memory that the application never sees may have no layout: its strides and offsets are 0.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir.nodes import Const, Value
from wavec.ir.types import Type

# `ScalarType.kind`. A boolean in a buffer is a 32-bit word of kind BOOLEAN.
BOOLEAN: Final = "bool"
SIGNED: Final = "int"
UNSIGNED: Final = "uint"
FLOAT: Final = "float"
SNORM: Final = "snorm"
UNORM: Final = "unorm"

# `ImageType.dimension`.
BUFFER: Final = "buffer"
IMAGE_1D: Final = "1d"
IMAGE_2D: Final = "2d"
IMAGE_3D: Final = "3d"
CUBE: Final = "cube"
SUBPASS: Final = "subpass"


class MemoryType:
    def size(self) -> int:
        """Bytes from the start to the end of the last scalar; a runtime array counts none."""
        return 0

    def scalar_count(self) -> int:
        return 0


class ScalarType(MemoryType):
    def __init__(self, type: Type, kind: str, min_precision: bool = False) -> None:
        self.type = type
        self.kind = kind
        self.min_precision = min_precision  # computed in 32 bits all the same

    def size(self) -> int:
        return (self.type.bits + 7) // 8

    def scalar_count(self) -> int:
        return 1


class VectorType(MemoryType):
    """Two to four adjacent scalars."""

    def __init__(self, element: ScalarType, count: int) -> None:
        self.element = element
        self.count = count

    def size(self) -> int:
        return self.count * self.element.size()

    def scalar_count(self) -> int:
        return self.count


class MatrixType(MemoryType):
    """`count` vectors, indexed as `m[i][j]` is in HLSL, GLSL and SPIR-V alike.

    The vectors are `stride` bytes apart, unless the matrix is stored `transposed` (HLSL's
    column_major, and GLSL's and SPIR-V's row major): then their components are.
    """

    def __init__(
        self, vector: VectorType, count: int, stride: int = 0, transposed: bool = False
    ) -> None:
        self.vector = vector
        self.count = count
        self.stride = stride
        self.transposed = transposed

    def vector_stride(self) -> int:
        return self.vector.element.size() if self.transposed else self.stride

    def component_stride(self) -> int:
        return self.stride if self.transposed else self.vector.element.size()

    def size(self) -> int:
        last = (self.count - 1) * self.vector_stride()
        return last + (self.vector.count - 1) * self.component_stride() + self.vector.element.size()

    def scalar_count(self) -> int:
        return self.count * self.vector.count


class ArrayType(MemoryType):
    """A `length` of 0 is known only at run time."""

    def __init__(self, element: MemoryType, length: int, stride: int = 0) -> None:
        self.element = element
        self.length = length
        self.stride = stride
        self.spec_length: Value | None = None  # if set, `length` is its default

    def size(self) -> int:
        return (self.length - 1) * self.stride + self.element.size() if self.length else 0

    def scalar_count(self) -> int:
        return self.length * self.element.scalar_count()


class Member:
    def __init__(self, name: str, type: MemoryType, offset: int = 0) -> None:
        self.name = name
        self.type = type
        self.offset = offset


class StructType(MemoryType):
    def __init__(self, name: str, members: list[Member]) -> None:
        self.name = name
        self.members = members

    def size(self) -> int:
        return max([member.offset + member.type.size() for member in self.members], default=0)

    def scalar_count(self) -> int:
        return sum([member.type.scalar_count() for member in self.members])


class RawType(MemoryType):
    """Untyped bytes. Its one index is a byte offset, aligned to the scalars accessed."""

    def __init__(self, length: int = 0) -> None:
        self.length = length  # in bytes; 0 is known only at run time

    def size(self) -> int:
        return self.length


class ImageType(MemoryType):
    """A texture or a typed buffer. It is a storage image if its variable is writable."""

    def __init__(self, dimension: str, element: ScalarType, components: int = 4) -> None:
        self.dimension = dimension
        self.element = element
        self.components = components
        self.arrayed = False
        self.multisampled = False
        self.combined = False  # it carries its own sampler
        self.depth = False  # declared for comparisons, as GLSL's shadow samplers are
        self.format = ""  # as GLSL spells it, such as "rgba8", where the source gave one

    def copy(self) -> ImageType:
        copy = ImageType(self.dimension, self.element, self.components)
        copy.arrayed, copy.multisampled = self.arrayed, self.multisampled
        copy.combined, copy.depth, copy.format = self.combined, self.depth, self.format
        return copy

    def channels(self) -> int:
        """The components that a texel holds. A format such as `r32i` has fewer than its type."""
        return min(len(set(self.format) & set("rgba")) or self.components, self.components)

    def spatial_rank(self) -> int:
        """The number of coordinates of a sample, a gradient or an offset, without the layer."""
        if self.dimension in (BUFFER, IMAGE_1D):
            return 1
        return 3 if self.dimension in (IMAGE_3D, CUBE) else 2

    def size_rank(self) -> int:
        """The number of values that `image_size` gives."""
        return (2 if self.dimension == CUBE else self.spatial_rank()) + int(self.arrayed)


class SamplerType(MemoryType):
    def __init__(self, comparison: bool = False) -> None:
        self.comparison = comparison


def element_type(type: MemoryType, index: Value) -> MemoryType:
    """One step along a path. Raw memory and images stay what they are."""
    if isinstance(type, ArrayType):
        return type.element
    if isinstance(type, StructType):
        assert isinstance(index, Const), "a member's index is constant"
        return type.members[index.bits].type
    if isinstance(type, VectorType):
        return type.element
    return type.vector if isinstance(type, MatrixType) else type


def scalar_types(type: MemoryType) -> list[ScalarType]:
    """Every scalar of a type, in the order of its indices."""
    if isinstance(type, ScalarType):
        return [type]
    if isinstance(type, VectorType):
        return [type.element] * type.count
    if isinstance(type, MatrixType):
        return [type.vector.element] * type.scalar_count()
    if isinstance(type, ArrayType):
        return scalar_types(type.element) * type.length
    if isinstance(type, StructType):
        return [scalar for member in type.members for scalar in scalar_types(member.type)]
    return []


def with_leaves(type: MemoryType, change: Callable[[MemoryType], MemoryType]) -> MemoryType:
    """A copy in which `change` has replaced all that is neither an array nor a struct."""
    if isinstance(type, ArrayType):
        array = ArrayType(with_leaves(type.element, change), type.length, type.stride)
        array.spec_length = type.spec_length
        return array
    if isinstance(type, StructType):
        members = [Member(m.name, with_leaves(m.type, change), m.offset) for m in type.members]
        return StructType(type.name, members)
    return change(type)


def round_up(size: int, alignment: int) -> int:
    return size + -size % alignment
