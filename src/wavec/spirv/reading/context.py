"""The state of the reader, and checked access to the operands of the instruction in hand.

Operands are numbered as in the instruction, so where it has a result the first is number 2.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from wavec.ir.builder import Builder
from wavec.ir.module import Module
from wavec.ir.nodes import Const, Op, Result, SpecExpression, Value, word
from wavec.ir.signatures import check_signature
from wavec.ir.types import I32
from wavec.spirv import enums as e
from wavec.spirv.binary import Instruction
from wavec.spirv.reading.entities import Data, Entity, Pointer, SpirvType, Text
from wavec.support.diagnostics import CompileError
from wavec.support.limits import MAX_OPS, MAX_REGION_DEPTH

WHOLE: Final = -1  # in place of a member's number
_MAX_WORK: Final = 4 * MAX_OPS  # instructions read and scalars copied, after inlining


class Context:
    def __init__(self, module: Module, first: Instruction) -> None:
        self.module = module
        self.instruction = first
        self.builder = Builder([], folds=False)
        self.flags = 0  # for every op
        self.in_function = False
        self.depth = 0  # of the open constructs
        self.prologue = Builder([], folds=False)  # runs before the entry point
        self.entities: dict[int, Entity] = {}
        self.holders: dict[int, Pointer] = {}  # see `specialized`
        self.names: dict[tuple[int, int], str] = {}  # by id and member
        # By id, member and decoration: the instruction, and where the decoration's operands start.
        self.decorations: dict[tuple[int, int, int], tuple[Instruction, int]] = {}
        self._computed: dict[Value, Value] = {}
        self._work = 0

    def error(self, message: str) -> CompileError:
        return self.instruction.error(message)

    def restated(self, error: CompileError) -> CompileError:
        """An error of the IR's own checks, as one of the instruction in hand."""
        return self.error(error.diagnostics[0].message.removeprefix("invalid IR: "))

    def require(self, holds: bool, message: str) -> None:
        if not holds:
            raise self.error(message)

    def charge(self, work: int) -> None:
        self._work += work
        if self._work > _MAX_WORK or self.builder.op_count > MAX_OPS:
            raise self.error(f"the shader exceeds the limit of {MAX_OPS} operations")

    def name(self, id: int, member: int = WHOLE) -> str:
        return self.names.get((id, member), "")

    def has(self, decoration: int, id: int, member: int = WHOLE) -> bool:
        return (id, member, decoration) in self.decorations

    def decoration(self, decoration: int, id: int, member: int = WHOLE, absent: int = -1) -> int:
        found = self.decorations.get((id, member, decoration))
        return absent if found is None else found[0].operand(found[1])

    def literal(self, index: int) -> int:
        return self.instruction.operand(index)

    def operand_count(self) -> int:
        return len(self.instruction.operands)

    def entity(self, index: int) -> Entity:
        entity = self.entities.get(self.literal(index))
        if entity is None:
            raise self.error(f"%{self.literal(index)} is not defined")
        return entity

    def _mistaken(self, index: int, expected: str) -> CompileError:
        return self.error(f"%{self.literal(index)} is not {expected}")

    def type(self, index: int) -> SpirvType:
        entity = self.entity(index)
        if not isinstance(entity, SpirvType):
            raise self._mistaken(index, "a type")
        return entity

    def value_type(self, index: int = 0) -> SpirvType:
        """A type that values can have; by default, the result's."""
        type = self.type(index)
        self.check_value_type(type)
        return type

    def check_value_type(self, type: SpirvType) -> None:
        if not type.is_value:
            raise self.error(
                "a value that holds a pointer, a resource, or an array that is too long or whose "
                "length is not fixed is not supported here"
            )
        self.charge(type.weight)

    def text(self, index: int) -> str:
        entity = self.entity(index)
        if not isinstance(entity, Text):
            raise self._mistaken(index, "a string")
        return entity.text

    def pointer(self, index: int) -> Pointer:
        entity = self.entity(index)
        if not isinstance(entity, Pointer):
            raise self._mistaken(index, "a pointer or a resource")
        return entity

    def data(self, index: int) -> Data:
        entity = self.entity(index)
        if not isinstance(entity, Data):
            raise self._mistaken(index, "a value")
        return entity

    def scalars(self, index: int) -> list[Value]:
        scalars = self.data(index).scalars
        self.charge(len(scalars))
        return [self.usable(scalar) for scalar in scalars]

    def usable(self, value: Value) -> Value:
        """In a function, arithmetic on specialization constants is done by ordinary ops."""
        if not self.in_function or not isinstance(value, SpecExpression):
            return value
        if value not in self._computed:
            args = [self.usable(arg) for arg in value.args]
            computed = self._computed[value] = self.prologue.emit(value.info, value.type, args)
            computed.name = value.name
        return self._computed[value]

    def exactly(self, index: int, count: int) -> list[Value]:
        scalars = self.scalars(index)
        if len(scalars) != count:
            raise self._mistaken(index, "a scalar" if count == 1 else f"of {count} components")
        return scalars

    def scalar(self, index: int) -> Value:
        return self.exactly(index, 1)[0]

    def like_result(self, index: int) -> list[Value]:
        """An operand with as many components as the result."""
        return self.exactly(index, self.value_type().count)

    def constant(self, index: int) -> int:
        value = self.scalar(index)
        if not isinstance(value, Const):
            raise self._mistaken(index, "a constant")
        return value.bits

    def as_word(self, value: Value) -> Value:
        """An index or a count, which may have any width, at 32 bits."""
        self.require(not value.type.is_float and value.type.bits > 1, "an integer is needed")
        if isinstance(value, Const):
            return word(value.signed())
        return self.builder.resize(value, I32, True)

    def is_non_uniform(self, index: int) -> bool:
        return self.has(e.DecorationNonUniform, self.literal(index))

    def check_types(self, type: SpirvType, scalars: list[Value]) -> None:
        matches = [scalar.type for scalar in scalars] == type.scalars()
        self.require(matches, "the types of the operands and the result do not agree")

    def check_ops(self, built: list[Op]) -> None:
        try:
            for op in built:
                check_signature(op)
        except CompileError as error:
            raise self.restated(error) from None

    def check_depth(self, added: int) -> None:
        if self.depth + added >= MAX_REGION_DEPTH:
            raise self.error(f"control flow nests deeper than the limit of {MAX_REGION_DEPTH}")

    def define(self, scalars: list[Value]) -> None:
        """Give the instruction's result its value."""
        type, id = self.value_type(), self.literal(1)
        self.check_types(type, scalars)
        self.entities[id] = Data(type, scalars)
        name = self.name(id)
        if name:
            for index, scalar in enumerate(scalars):
                if isinstance(scalar, (Op, Result, SpecExpression)) and not scalar.name:
                    scalar.name = name if len(scalars) == 1 else f"{name}.{index}"


# Reads an instruction whose result is a value; and one that has no result or defines its own.
Expression = Callable[[Context], list[Value]]
Statement = Callable[[Context], None]
