"""Finds a declaration for each buffer that puts every scalar where the module has it.

A declaration must be right under each of a list of rules, as one HLSL text is compiled both for
Direct3D and for Vulkan. Padding is tried first, then matrices as arrays, then vectors as arrays.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir.layout import (
    UNSIGNED,
    ArrayType,
    MatrixType,
    Member,
    MemoryType,
    ScalarType,
    StructType,
    VectorType,
    round_up,
    scalar_types,
)
from wavec.ir.module import Module, Variable
from wavec.ir.types import I8, I16, I32
from wavec.passes.lower_matrices import has_integer_matrix, lower_matrices, without_matrices
from wavec.shading.core.packing import Packed, Rule, next_offset, repeat
from wavec.shading.printing.memory import lower_vectors, without_vectors

METAL: Final = Rule(aligns_vectors=True)  # where three components also take the room of four
_REGISTER: Final = 16
_PADDING: Final = "_pad"


class Wrapper(StructType):
    """A struct that the IR's paths do not know of: its first member stands for it."""

    def __init__(self, name: str, member: str, type: MemoryType) -> None:
        super().__init__(name, [Member(member, type)])


class PackedVector(VectorType):
    """MSL's vector that is aligned as its scalars are."""


class Layout:
    """A buffer's type with its padding. If `explicit`, the members' offsets must be written."""

    def __init__(self, type: MemoryType, rules: list[Rule], explicit: bool = False) -> None:
        self.type = type
        self.rules = rules
        self.explicit = explicit


Fitter = Callable[[Variable, MemoryType], Layout | None]


def fit_buffers(
    module: Module, variables: list[Variable], fitter: Fitter, layouts: dict[Variable, Layout]
) -> list[Variable]:
    """Add to `layouts`, and return the variables that can only be untyped."""
    as_arrays: list[Variable] = []
    as_scalars: list[Variable] = []
    untyped: list[Variable] = []
    for variable in variables:
        content = variable.content
        layout = None if has_integer_matrix(content) else fitter(variable, content)
        if layout is None:
            content = without_matrices(content)
            layout = fitter(variable, content)
            if layout is None:
                layout = fitter(variable, without_vectors(content))
                if layout is None:
                    untyped.append(variable)
                    continue
                as_scalars.append(variable)
            as_arrays.append(variable)
        layouts[variable] = layout
    lower_matrices(module, as_arrays)
    lower_vectors(module, as_scalars)
    return untyped


def in_memory_order(struct: StructType) -> list[Member]:
    """The members that hold anything."""
    return sorted([x for x in struct.members if not _is_empty(x.type)], key=lambda x: x.offset)


def _is_empty(type: MemoryType) -> bool:
    if isinstance(type, ArrayType):
        return _is_empty(type.element)
    return isinstance(type, StructType) and all(_is_empty(x.type) for x in type.members)


def matrices_in(type: MemoryType) -> list[MatrixType]:
    if isinstance(type, ArrayType):
        return matrices_in(type.element)
    if isinstance(type, StructType):
        return [matrix for member in type.members for matrix in matrices_in(member.type)]
    return [type] if isinstance(type, MatrixType) else []


def has_padding(type: MemoryType) -> bool:
    if isinstance(type, ArrayType):
        return has_padding(type.element)
    members = type.members if isinstance(type, StructType) else []
    return any(x.name.startswith(_PADDING) or has_padding(x.type) for x in members)


def scalar_widths(type: MemoryType) -> set[int]:
    if isinstance(type, ArrayType):
        return scalar_widths(type.element)
    if isinstance(type, StructType):
        return {bits for member in type.members for bits in scalar_widths(member.type)}
    return {scalar.type.bits for scalar in scalar_types(type)}


def has_straddling_vector(type: MemoryType, starts: set[int]) -> bool:
    """Whether a vector crosses a register, if the type lies at any of these offsets into one."""
    if isinstance(type, ArrayType):
        steps = range(min(type.length or _REGISTER, _REGISTER))
        inner = {(start + step * type.stride) % _REGISTER for start in starts for step in steps}
        return has_straddling_vector(type.element, inner)
    if isinstance(type, StructType):
        return any(
            has_straddling_vector(x.type, {(start + x.offset) % _REGISTER for start in starts})
            for x in type.members
        )
    return isinstance(type, VectorType) and 0 < max(starts) > _REGISTER - type.size()


def as_block(variable: Variable, content: MemoryType) -> StructType:
    """For a language in which every buffer is a struct."""
    if isinstance(content, StructType):
        return content
    return Wrapper(f"{variable.name}_block", "data", content)


def fit(type: MemoryType, rules: list[Rule]) -> Layout | None:
    padded = _padded(type, rules)
    return None if padded is None else Layout(padded, rules)


def fit_with_offsets(block: StructType, rules: list[Rule]) -> Layout | None:
    """For a block whose own members can be given offsets."""
    fitted = _with_padded_members(block, rules)
    if fitted is None:
        return None
    explicit = False
    for rule in rules:
        end = 0
        for member in in_memory_order(fitted):
            packed = _measure(member.type, rule)
            if member.offset < end or next_offset(member.offset, packed, rule) != member.offset:
                return None
            explicit = explicit or next_offset(end, packed, rule) != member.offset
            end = member.offset + packed.size
    return Layout(fitted, rules, explicit)


def _measure(type: MemoryType, rule: Rule) -> Packed:
    """The size and alignment that a compiler gives a declaration."""
    if isinstance(type, ArrayType):
        return repeat(_measure(type.element, rule), type.length, rule)
    if isinstance(type, MatrixType):
        count, length = type.vector.count, type.count
        if type.transposed:
            count, length = length, count
        return repeat(_measure(VectorType(type.vector.element, count), rule), length, rule)
    if isinstance(type, StructType):
        end, alignment = 0, _REGISTER if rule.aligns_to_registers else 1
        for member in in_memory_order(type):
            packed = _measure(member.type, rule)
            end, alignment = member.offset + packed.size, max(alignment, packed.alignment)
        return Packed(type, round_up(end, alignment) if rule.pads_tails else end, alignment)
    if not isinstance(type, VectorType):
        return Packed(type, type.size(), max(type.size(), 1))
    alignment = type.element.size() * ((type.count + type.count % 2) if rule.aligns_vectors else 1)
    return Packed(type, alignment if rule is METAL else type.size(), alignment)


def _has_stride(type: MemoryType, stride: int, rules: list[Rule]) -> bool:
    for rule in rules:
        natural = _measure(type, rule).memory
        if not isinstance(natural, ArrayType) or natural.stride != stride:
            return False
    return True


def _padded(type: MemoryType, rules: list[Rule], size: int = 0) -> MemoryType | None:
    """With `size`, no rule may put a later member into the type's first `size` bytes."""
    if isinstance(type, StructType):
        return _padded_struct(type, rules, size)
    if isinstance(type, MatrixType):
        return type if _has_stride(type, type.stride, rules) else None
    if not isinstance(type, ArrayType):
        return type
    element = None if size else _padded(type.element, rules)
    if element is None or not _has_stride(ArrayType(element, 1), type.stride, rules):
        inner = type.element
        struct = inner if isinstance(inner, StructType) else Wrapper("Padded", "value", inner)
        element = _padded_struct(struct, rules, type.stride)
    if element is None:
        return None
    array = ArrayType(element, type.length, type.stride)
    array.spec_length = type.spec_length
    return array if _has_stride(array, type.stride, rules) else None


def _with_padded_members(struct: StructType, rules: list[Rule]) -> StructType | None:
    members: list[Member] = []
    for member in struct.members:
        type = member.type if _is_empty(member.type) else _padded(member.type, rules)
        if type is None:
            return None
        members.append(Member(member.name, type, member.offset))
    copy = Wrapper(struct.name, "", struct) if isinstance(struct, Wrapper) else StructType("", [])
    copy.name, copy.members = struct.name, members
    return copy


def _padded_struct(struct: StructType, rules: list[Rule], size: int) -> StructType | None:
    """Padding comes after the members in the list, so that their indices stay."""
    fitted = _with_padded_members(struct, rules)
    if fitted is None:
        return None
    ends = [0] * len(rules)
    previous: Member | None = None
    for member in in_memory_order(fitted):
        if not _follows(member, ends, rules):
            if not _fill(fitted, previous, ends, member.offset, rules):
                return None
            if not _follows(member, [member.offset] * len(rules), rules):
                return None
        ends = [member.offset + _measure(member.type, rule).size for rule in rules]
        previous = member
    return fitted if not size or _fill(fitted, previous, ends, size, rules) else None


def _follows(member: Member, ends: list[int], rules: list[Rule]) -> bool:
    return all(
        next_offset(ends[index], _measure(member.type, rule), rule) == member.offset
        for index, rule in enumerate(rules)
    )


def _fill(
    struct: StructType, previous: Member | None, ends: list[int], stop: int, rules: list[Rule]
) -> bool:
    """Pad from the end of the previous member up to `stop`."""
    start = max(ends)
    if start > stop:
        return False
    if previous is not None and min(ends) != start:  # the rules disagree on its own padding
        size = start - previous.offset
        filled = _padded(previous.type, rules, size)
        if filled is None or any(_measure(filled, rule).size != size for rule in rules):
            return False
        previous.type = filled
    in_registers = any(rule.aligns_to_registers for rule in rules)
    while start < stop:
        type = _padding(start, stop - start, in_registers)
        struct.members.append(Member(f"{_PADDING}{start}", type, start))
        start += type.size()
    return True


def _padding(start: int, room: int, in_registers: bool) -> MemoryType:
    if start % 2 or room < 2:
        return ScalarType(I8, UNSIGNED)
    if start % 4 or room < 4:
        return ScalarType(I16, UNSIGNED)
    word = ScalarType(I32, UNSIGNED)
    if not in_registers:
        return ArrayType(word, room // 4, 4) if room >= 8 else word
    if start % _REGISTER or room < _REGISTER:
        return word
    return ArrayType(VectorType(word, 4), room // _REGISTER, _REGISTER)
