"""What every part of the writer needs: the ids of values, and vectors of them."""

from __future__ import annotations

from wavec.ir.module import Module
from wavec.ir.nodes import Const, Op, Value
from wavec.spirv import opcodes as o
from wavec.spirv.writing.assembler import Assembler
from wavec.spirv.writing.declarations import Declarations
from wavec.spirv.writing.interface import Interface
from wavec.spirv.writing.legalize import Usage


class Emitter:
    def __init__(self, module: Module, assembler: Assembler, usage: Usage) -> None:
        self.module = module
        self.assembler = assembler
        self.usage = usage
        self.declarations = Declarations(assembler)
        self.interface = Interface(module, self.declarations, usage)
        self.ids: dict[Value, int] = {}

    def id(self, value: Value) -> int:
        if isinstance(value, Const):
            return self.assembler.constant(value.type, value.bits)
        return self.ids.get(value, 0) or self.declarations.constant(value)

    def ids_of(self, values: list[Value]) -> list[int]:
        return [self.id(value) for value in values]

    def pack(self, values: list[Value]) -> int:
        """The values as one scalar or vector."""
        if len(values) == 1:
            return self.id(values[0])
        asm = self.assembler
        type = asm.vector(asm.scalar(values[0].type), len(values))
        for value in values:
            if not isinstance(value, Const):
                return asm.op(o.CompositeConstruct, type, self.ids_of(values))
        return asm.declare(o.ConstantComposite, type, self.ids_of(values))

    def unpack(self, op: Op, source: int, count: int) -> None:
        """Give an op's first `count` results the scalar or the components of `source`."""
        if count == 1:
            self.ids[op.results[0]] = source
            return
        asm = self.assembler
        type = asm.scalar(op.results[0].type)
        for index in range(count):
            result = op.results[index]
            if result in self.usage.values:
                self.ids[result] = asm.op(o.CompositeExtract, type, [source, index])

    def cast(self, source: int, source_type: int, type: int) -> int:
        """Change the sign of a type, if it differs."""
        return source if source_type == type else self.assembler.op(o.Bitcast, type, [source])
