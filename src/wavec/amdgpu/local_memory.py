"""Places for the variables that the application never sees: LDS, private memory and constants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    Member,
    MemoryType,
    RawType,
    StructType,
    round_up,
    scalar_types,
)
from wavec.ir.module import CONSTANT, GROUP, PRIVATE, Module, Variable
from wavec.ir.nodes import Const
from wavec.support.diagnostics import error_at

_LIMITS: Final = {GROUP: 1 << 16, PRIVATE: (1 << 17) - 1024, CONSTANT: 1 << 24}


@dataclass
class LocalMemory:
    offsets: dict[Variable, int]  # of each variable, in the memory of its space
    lds_size: int
    private_size: int  # for each lane
    constants: bytes


def place_variables(module: Module) -> LocalMemory:
    """This gives each variable a packed layout."""
    constants = bytearray()
    ends = dict.fromkeys(_LIMITS, 0)
    offsets: dict[Variable, int] = {}
    for variable in module.variables:
        space = variable.space
        if space not in ends:
            continue
        if space == GROUP and variable.initializer:
            message = f"an initializer of the group's variable '{variable.name}' is not supported"
            raise error_at(variable.location, message)
        variable.content, size, alignment = _packed(variable.content)
        offsets[variable] = round_up(ends[space], max(alignment, 4))
        ends[space] = offsets[variable] + round_up(size, 4)
        if ends[space] > _LIMITS[space]:
            message = f"'{variable.name}' exceeds the {_LIMITS[space]} bytes of {space} memory"
            raise error_at(variable.location, message)
        if space == CONSTANT:
            constants += bytes(offsets[variable] - len(constants))
            constants += first_bytes(variable)
    return LocalMemory(offsets, ends[GROUP], ends[PRIVATE], bytes(constants))


def _packed(type: MemoryType) -> tuple[MemoryType, int, int]:
    """The type with a layout, its size and its alignment."""
    if isinstance(type, ArrayType):
        element, stride, alignment = _packed(type.element)
        return ArrayType(element, type.length, stride), stride * type.length, alignment
    if isinstance(type, MatrixType):
        _, stride, alignment = _packed(type.vector)
        return MatrixType(type.vector, type.count, stride), stride * type.count, alignment
    if isinstance(type, StructType):
        members, end, most = [], 0, 1
        for member in type.members:
            inner, size, alignment = _packed(member.type)
            members.append(Member(member.name, inner, round_up(end, alignment)))
            end, most = members[-1].offset + size, max(most, alignment)
        return StructType(type.name, members), round_up(end, most), most
    return type, type.size(), 8 if isinstance(type, RawType) else scalar_types(type)[0].size()


def first_bytes(variable: Variable) -> bytes:
    """A placed variable's initializer, in whole words."""
    data = bytearray(round_up(variable.content.size(), 4))
    for offset, value in zip(_offsets(variable.content, 0), variable.initializer, strict=False):
        if isinstance(value, Const):
            size = (value.type.bits + 7) // 8
            data[offset : offset + size] = value.bits.to_bytes(size, "little")
    return bytes(data)


def _offsets(type: MemoryType, start: int) -> list[int]:
    if isinstance(type, ArrayType):
        inner = _offsets(type.element, start)
        return [offset + i * type.stride for i in range(type.length) for offset in inner]
    if isinstance(type, StructType):
        return [offset for m in type.members for offset in _offsets(m.type, start + m.offset)]
    step = 4 if isinstance(type, RawType) else scalar_types(type)[0].size()
    return list(range(start, start + type.size(), step))
