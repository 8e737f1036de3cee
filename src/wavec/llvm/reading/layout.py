"""The scalars of LLVM's types, and where a module's data layout puts them."""

from __future__ import annotations

from typing import Final

from wavec.ir import types
from wavec.ir.layout import round_up
from wavec.llvm import model
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_LLVM_SCALARS
from wavec.support.source import Location

_KIND_NAMES: Final = {
    model.POINTER: "a pointer in an aggregate or in memory",
    model.FUNCTION: "a function as a value",
}


def scalar_type(type: model.Type, at: Location | None) -> types.Type:
    """An integer of an odd width is held in a wider one, whose upper bits are zero."""
    if type.kind == model.INTEGER and type.size <= 64:
        return types.INTEGERS.get(type.size, types.I32 if type.size < 32 else types.I64)
    if type.kind == model.FLOATING and type is not model.BFLOAT and type.size in types.FLOATS:
        return types.FLOATS[type.size]
    raise error_at(at, f"{_KIND_NAMES.get(type.kind, f'the type {type.name}')} is not supported")


def has_odd_width(type: model.Type) -> bool:
    """Whether it is an integer, or a vector of them, that is held in a wider one."""
    scalar = element_of(type)
    return scalar.kind == model.INTEGER and scalar.size not in types.INTEGERS


def element_of(type: model.Type) -> model.Type:
    return type.inner() if type.kind == model.VECTOR else type


class Shape:
    """What one type is made of. Sizes are in bytes."""

    def __init__(self, size: int, alignment: int, count: int) -> None:
        self.size = size  # from one element of an array to the next
        self.alignment = alignment
        self.count = count  # of scalars
        self.offsets: list[int] = []  # of a struct's members


class Layout:
    def __init__(self, module: model.Module) -> None:
        self._shapes: dict[model.Type, Shape] = {}
        self._open: list[model.Type] = []
        self._alignments: dict[str, int] = {}
        if not (module.triple or module.data_layout):
            self._alignments["i64"] = 4
        if not module.is_dxil():  # DXIL never computes with bytes, so its padding is moot
            for entry in module.data_layout.split("-"):
                fields = entry.split(":")
                if len(fields) > 1 and fields[1].isdecimal() and len(fields[1]) < 6:
                    self._alignments[fields[0]] = max(1, int(fields[1]) // 8)

    def shape(self, type: model.Type, at: Location | None) -> Shape:
        shape = self._shapes.get(type)
        if shape is None:
            if type in self._open or len(self._open) > 256:
                raise error_at(at, "a type contains itself, or nests too deeply")
            self._open.append(type)
            shape = self._shapes[type] = self._measure(type, at)
            self._open.pop()
        return shape

    def _measure(self, type: model.Type, at: Location | None) -> Shape:
        if type.kind == model.ARRAY:
            element = self.shape(type.inner(), at)
            return Shape(element.size * type.size, element.alignment, element.count * type.size)
        if type.kind == model.STRUCT:
            shape = Shape(0, 1, 0)
            for member_type in type.members:
                member = self.shape(member_type, at)
                alignment = 1 if type.packed else member.alignment
                shape.offsets.append(round_up(shape.size, alignment))
                shape.size = shape.offsets[-1] + member.size
                shape.alignment = max(shape.alignment, alignment)
                shape.count += member.count
            shape.size = round_up(shape.size, shape.alignment)
            return shape
        scalar = element_of(type)
        scalar_type(scalar, at)
        count = type.size if type.kind == model.VECTOR else 1
        bits = scalar.size * count
        letter = "v" if type.kind == model.VECTOR else "i" if type.kind == model.INTEGER else "f"
        size = (bits + 7) // 8
        alignment = self._alignments.get(f"{letter}{bits}", 1 << max(0, size - 1).bit_length())
        return Shape(round_up(size, alignment), alignment, count)

    def offset_of(self, type: model.Type, index: int, at: Location | None) -> int:
        """The byte offset of a member or an element."""
        if type.kind == model.STRUCT:
            return self.shape(type, at).offsets[index]
        if type.kind == model.VECTOR:
            if type.inner().size % 8:
                raise error_at(at, f"a vector of {type.inner().name} in memory is not supported")
            return index * type.inner().size // 8
        return index * self.shape(type.inner(), at).size

    def leaves(self, type: model.Type, at: Location | None) -> list[model.Type]:
        """The type of each scalar of a value."""
        if type.kind == model.INTEGER or type.kind == model.FLOATING:
            return [type]
        if type is model.VOID or not self._count(type, at):
            return []
        if type.kind == model.STRUCT:
            return [leaf for member in type.members for leaf in self.leaves(member, at)]
        return self.leaves(type.inner(), at) * type.size

    def leaf_offsets(self, type: model.Type, at: Location | None) -> list[int]:
        if type.kind == model.INTEGER or type.kind == model.FLOATING:
            return [0]
        offsets: list[int] = []
        if self._count(type, at):
            for index in range(len(type.members) if type.kind == model.STRUCT else type.size):
                start = self.offset_of(type, index, at)
                member = type.members[index] if type.kind == model.STRUCT else type.inner()
                offsets += [start + offset for offset in self.leaf_offsets(member, at)]
        return offsets

    def _count(self, type: model.Type, at: Location | None) -> int:
        count = self.shape(type, at).count
        if count > MAX_LLVM_SCALARS:
            raise error_at(at, f"a value exceeds the limit of {MAX_LLVM_SCALARS} scalars")
        return count

    def scalar_types(self, type: model.Type, at: Location | None) -> list[types.Type]:
        return [scalar_type(leaf, at) for leaf in self.leaves(type, at)]

    def first_leaf(self, type: model.Type, path: tuple[int, ...], at: Location | None) -> int:
        """Where the member that `extractvalue` names starts, among the aggregate's scalars."""
        start = 0
        for index in path:
            member = type.member(index)
            if member is None:
                raise error_at(at, "the index does not fit the aggregate")
            if type.kind == model.STRUCT:
                start += sum([self.shape(before, at).count for before in type.members[:index]])
            else:
                start += index * self.shape(member, at).count
            type = member
        return start
