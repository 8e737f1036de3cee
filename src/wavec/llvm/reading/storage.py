"""Variables for allocas and globals, with cells that suit every access to them."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import ArrayType, MemoryType
from wavec.ir.module import Variable
from wavec.ir.nodes import Value, const_bits
from wavec.ir.types import BOOL, I32, INTEGERS, Type
from wavec.llvm import model
from wavec.llvm.model import Instruction
from wavec.llvm.reading.intrinsics import stem_of
from wavec.llvm.reading.layout import Layout, element_of
from wavec.llvm.reading.memory import plain_scalar, size_of
from wavec.support.diagnostics import error_at
from wavec.support.limits import MAX_VALUE_SCALARS
from wavec.support.source import Location

_FORWARDS_POINTER: Final = ("getelementptr", "bitcast", "addrspacecast", "freeze")
_BLOCK_MOVES: Final = ("memcpy", "memmove", "memset")
_WIDEST_CELL: Final = 8  # in bytes


def is_block_move(call: Instruction) -> bool:
    name = "" if call.callee is None else call.callee.name
    return name.startswith("llvm.mem") and stem_of(name) in _BLOCK_MOVES and len(call.operands) > 2


def block_grain(move: Instruction, position: int) -> int:
    """The widest access, in bytes, that both the length and this pointer's alignment allow."""
    alignment = 1
    for attribute in move.detail.attributes.parameters.get(position, ()):
        words = attribute.split()
        if len(words) == 2 and words[0] == "align" and words[1].isdecimal():
            alignment = int(words[1][:10])
    length = move.operands[2]
    bits = alignment | _WIDEST_CELL | (length.value if isinstance(length, model.IntConstant) else 1)
    return bits & -bits


def _sources(pointer: model.Value) -> list[model.Value]:
    """The pointers that this one is made from."""
    if isinstance(pointer, model.ConstantExpression):
        pointer = pointer.instruction
    if not isinstance(pointer, Instruction):
        return []
    if pointer.opcode in _FORWARDS_POINTER:
        return pointer.operands[:1]
    if pointer.opcode == "select":
        return pointer.operands[1:]
    return pointer.operands if pointer.opcode == "phi" else []


def roots_of(pointer: model.Value) -> list[model.Value]:
    """The globals, arguments and allocas that a pointer may be made from."""
    seen = {pointer: None}
    pending = [pointer]
    while pending:
        for source in _sources(pending.pop()):
            if source not in seen:
                seen[source] = None
                pending.append(source)
    return [value for value in seen if not _sources(value)]


class Storage:
    """What one survey of a module finds, for all of its functions."""

    def __init__(self, module: model.Module) -> None:
        self.module = module
        self.layout = Layout(module)
        self._accessed: dict[model.Value, list[model.Type]] = {}
        self._atomic: dict[model.Value, list[model.Type]] = {}
        self._grains: dict[model.Value, list[model.Type]] = {}  # integers as wide as alignments
        self._passed: dict[model.Value, list[model.Value]] = {}  # to each argument, by callers
        instructions = [
            instruction
            for function in module.functions
            for block in function.blocks
            for instruction in block.instructions
        ]
        for call in instructions:
            callee = call.callee
            if isinstance(callee, model.Function) and callee.blocks:
                for argument, operand in zip(callee.arguments, call.operands, strict=False):
                    self._passed.setdefault(argument, []).append(operand)
        for access in instructions:
            opcode, operands = access.opcode, access.operands
            if opcode == "load":
                self._note(self._accessed, operands[0], access.type)
                self._note_grain(operands[0], access.detail.align)
            elif opcode == "store":
                self._note(self._accessed, operands[1], operands[0].type)
                self._note_grain(operands[1], access.detail.align)
            elif is_block_move(access):
                self._note_grain(operands[0], block_grain(access, 0))
                self._note_grain(operands[1], block_grain(access, 1))
            elif opcode == "atomicrmw" or opcode == "cmpxchg":
                self._note(self._accessed, operands[0], operands[1].type)
                if access.predicate != "xchg":
                    self._note(self._atomic, operands[0], operands[1].type)

    def _note_grain(self, pointer: model.Value, alignment: int) -> None:
        """An access may start at any multiple of its alignment, so no cell can be wider. DXIL's
        alignments say nothing: it only indexes arrays."""
        if alignment in (1, 2, 4) and not self.module.is_dxil():
            self._note(self._grains, pointer, self.module.integer_type(8 * alignment))

    def _note(
        self, table: dict[model.Value, list[model.Type]], pointer: model.Value, type: model.Type
    ) -> None:
        pending = [pointer]
        while pending:
            pointer = pending.pop()
            noted = table.setdefault(pointer, [])
            if type not in noted:
                noted.append(type)
                pending += self._passed.get(pointer) or _sources(pointer)

    def declare(
        self, base: model.Value, type: model.Type, count: int, space: str, at: Location | None
    ) -> Variable:
        """The variable for `count` values of `type` at `base`."""
        size = self.layout.shape(type, at).size * count
        cell = self._cell(base, type, size, at)
        for grain in self._grains.get(base, []):
            if grain.size < cell.bits:
                cell = INTEGERS[grain.size]
        length = max(1, -(-size // size_of(cell)))
        if length > MAX_VALUE_SCALARS:
            raise error_at(at, f"'{base.name}' exceeds the limit of {MAX_VALUE_SCALARS} scalars")
        content: MemoryType = plain_scalar(cell)
        if length > 1 or type.kind == model.ARRAY:
            content = ArrayType(content, length, size_of(cell))
        variable = Variable(base.name, space, content, at)
        if isinstance(base, model.GlobalVariable) and base.initializer is not None:
            initializer = base.initializer
            undefined = isinstance(initializer, model.KeywordConstant) and (
                initializer.keyword in ("undef", "poison")
            )
            if base.constant or not undefined:
                image = bytearray(length * size_of(cell))
                self._paint(image, 0, initializer, at)
                variable.initializer = _cells(image, cell)
        return variable

    def _cell(self, base: model.Value, type: model.Type, size: int, at: Location | None) -> Type:
        seen: list[Type] = []
        for accessed in [*self._atomic.get(base, []), *self._accessed.get(base, [])]:
            seen += self.layout.scalar_types(accessed, at)
        if not seen:
            while type.kind == model.ARRAY:
                type = type.inner()
            if type.kind == model.STRUCT:
                return INTEGERS[8] if size % 4 else I32
            return self.layout.scalar_types(element_of(type), at)[0]
        narrowest = min([size_of(scalar) for scalar in seen])
        if seen[0] is not BOOL and all(scalar is seen[0] for scalar in seen):
            return seen[0]
        if base in self._atomic and size_of(seen[0]) == narrowest:
            return seen[0]
        return INTEGERS[narrowest * 8]

    def _paint(self, image: bytearray, at: int, value: model.Value, where: Location | None) -> None:
        if isinstance(value, model.AggregateConstant):
            for index, element in enumerate(value.elements):
                offset = self.layout.offset_of(value.type, index, where)
                self._paint(image, at + offset, element, where)
        elif isinstance(value, (model.IntConstant, model.FloatConstant)):
            bits = value.value if isinstance(value, model.IntConstant) else value.bits
            size = (value.type.size + 7) // 8
            image[at : at + size] = bits.to_bytes(size, "little")
        elif not isinstance(value, model.KeywordConstant):
            raise error_at(where, "an initializer that holds an address is not supported")


def _cells(image: bytearray, cell: Type) -> list[Value]:
    size = size_of(cell)
    starts = range(0, len(image), size)
    return [const_bits(cell, int.from_bytes(image[at : at + size], "little")) for at in starts]
