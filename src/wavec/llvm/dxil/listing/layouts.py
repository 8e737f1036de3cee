"""The "Buffer Definitions" of a listing: each buffer's members, from the type annotations."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import round_up
from wavec.llvm import model
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.fields import Fields, entry_of, named, one_line
from wavec.llvm.model import Module, Type

_HLSL_NAMES: Final = (
    "unknown", "bool", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "half", "float",
    "double", "snorm half", "unorm half", "snorm float", "unorm float", "snorm double",
    "unorm double",
)  # fmt: skip
_OFFSET_COLUMN: Final = 52
_MAX_LINES: Final = 100_000  # structs of structs multiply


def _without_arrays(type: Type) -> tuple[Type, list[int]]:
    extents: list[int] = []
    while type.kind == model.ARRAY:
        extents.append(type.size)
        type = type.inner()
    return type, extents


class Layouts:
    def __init__(self, module: Module) -> None:
        self.resources = named(module, "dx.resources")
        self.lines: list[str] = []
        self._annotations: dict[Type, Fields] = {}
        self._measures: dict[Type, tuple[int, int]] = {}
        structs = named(module, "dx.typeAnnotations")
        for index in range(1, len(structs.operands) if structs.number(0) == 0 else 0, 2):
            sample = structs.operands[index]
            if sample is not None:
                self._annotations[sample.type] = structs.at(index + 1)

    def describe(self) -> list[str]:
        for record in self.resources.at(enums.CBV).each():
            self._buffer("cbuffer", record, False)
        for group in (enums.SRV, enums.UAV):
            for record in self.resources.at(group).each():
                if record.number(6) == enums.STRUCTURED_BUFFER:
                    self._buffer("Resource bind info for", record, True)
                elif record.number(6) == enums.TEXTURE_BUFFER:
                    self._buffer("tbuffer", record, False)
        return self.lines

    def _buffer(self, title: str, record: Fields, structured: bool) -> None:
        name, symbol = record.at(2).own_text(), record.at(1).value
        type = _without_arrays(symbol.type.element or symbol.type)[0] if symbol else model.VOID
        self.lines += [f"{title} {name}", "{", ""]
        annotation = self._annotations.get(type)
        if annotation is None or not type.members:
            size = self._measure(type)[0] if structured else record.number(6)
            self.lines += [f"  [{size} x i8] (type annotation not present)", ""]
        elif structured:
            size = record.at(len(record.operands) - 1).tag(enums.STRIDE_TAG).own_number()
            self._member(type.members[0], annotation.at(1), "$Element", 0, 1, True, size)
        else:
            self._member(type, Fields(None), name, 0, 1, False, annotation.number(0))
        self.lines += ["}", ""]

    def _member(
        self,
        type: Type,
        field: Fields,
        name: str,
        offset: int,
        depth: int,
        packed: bool,
        size: int = -1,
    ) -> None:
        indent = " " * (4 * depth - 2)
        type, extents = _without_arrays(type)
        scalar = entry_of(_HLSL_NAMES, field.tag(enums.COMPONENT_TAG).own_number())
        matrix = field.tag(enums.MATRIX_TAG)
        is_struct = type.kind == model.STRUCT and not matrix.operands
        if matrix.operands:
            order = "row_major" if matrix.number(2) == enums.ROW_MAJOR else "column_major"
            spelled = f"{order} {scalar}{matrix.number(0)}x{matrix.number(1)}"
            extents = extents[:-1] if type.kind == model.VECTOR else extents
        elif is_struct:
            self.lines += [f"{indent}struct {one_line(type.name)}", indent + "{", ""]
            self._members(type, offset, depth + 1, packed)
            self.lines.append(indent)
            spelled = "}"
        else:
            spelled = f"{scalar}{type.size}" if type.kind == model.VECTOR else scalar
        declared = f"{indent}{spelled} {name}{''.join([f'[{n}]' for n in extents])};"
        total = f" Size: {size:5}" if size >= 0 else ""
        self.lines.append(f"{declared.ljust(_OFFSET_COLUMN)}; Offset:{offset:5}{total}")
        if is_struct or total:
            self.lines.append("")

    def _members(self, struct: Type, base: int, depth: int, packed: bool) -> None:
        annotation = self._annotations.get(struct, Fields(None))
        end = 0
        for index, member in enumerate(struct.members):
            field = annotation.at(index + 1)
            size, alignment = self._measure(member)
            end = round_up(end, alignment)
            offset = end if packed else field.tag(enums.OFFSET_TAG).own_number()
            end += size
            if len(self.lines) < _MAX_LINES:
                name = field.tag(enums.NAME_TAG).own_text()
                self._member(member, field, name, base + offset, depth, packed)

    def _measure(self, type: Type) -> tuple[int, int]:
        """Size and alignment in a structured buffer."""
        if type not in self._measures:
            size = alignment = max(type.size // 8, 1)
            if type.kind in (model.ARRAY, model.VECTOR):
                size, alignment = self._measure(type.inner())
                size *= type.size
            elif type.kind == model.STRUCT:
                size = 0
                for member in type.members:
                    member_size, member_alignment = self._measure(member)
                    size = round_up(size, member_alignment) + member_size
                    alignment = max(alignment, member_alignment)
            self._measures[type] = (round_up(size, alignment), alignment)
        return self._measures[type]
