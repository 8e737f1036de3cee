"""One call of a `dx.op` function, with checked access to its operands."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.builder import Builder
from wavec.ir.nodes import Const, Undef, Value
from wavec.ir.types import BOOL, F16, F32, F64, I8, I32, Type
from wavec.llvm import model
from wavec.llvm.dxil import opcodes
from wavec.llvm.dxil.opcodes import DxOp
from wavec.llvm.model import Instruction
from wavec.llvm.reading.arithmetic import reinterpret
from wavec.llvm.reading.instructions import InstructionReader
from wavec.support.diagnostics import CompileError, error_at

_OPERAND_TYPES: Final = {"b": BOOL, "c": I8, "i": I32, "h": F16, "f": F32, "d": F64}


def operation_of(value: model.Value) -> DxOp | None:
    """The row of a well-formed call of a known operation."""
    if not isinstance(value, Instruction) or value.callee is None or not value.operands:
        return None
    code = value.operands[0]
    if not value.callee.name.startswith("dx.op.") or not isinstance(code, model.IntConstant):
        return None
    op = opcodes.BY_CODE.get(code.value)
    return op if op is not None and len(op.operands) == len(value.operands) - 1 else None


def converted(b: Builder, value: Value, type: Type, signed: bool = False) -> Value:
    """The number at another width, or the same bits as another type."""
    if value.type is BOOL or type is BOOL or value.type.is_float != type.is_float:
        return reinterpret(b, value, type)
    if type.is_float:
        return b.convert(ops.FCONVERT, type, value)
    return b.resize(value, type, signed)


class DxCall:
    """Operands count from the one after the opcode."""

    def __init__(self, reader: InstructionReader, call: Instruction, op: DxOp) -> None:
        self.reader = reader
        self.b = reader.b
        self.name = op.name
        self.letters = op.operands
        self.operands = call.operands[1:]
        self.types = (
            [] if op.result == "H" else reader.layout.scalar_types(call.type, self.b.location)
        )
        self.wanted = (1 << len(self.types)) - 1  # a bit for each result that is used
        if op.result not in ("v", "H") and not self.types:
            raise self.malformed()

    def arg(self, index: int) -> Value:
        value = self.reader.scalar(self.operands[index])
        if _OPERAND_TYPES.get(self.letters[index], value.type) is not value.type:
            raise self.malformed()
        return value

    def args(self, start: int = 0, count: int = -1) -> list[Value]:
        end = len(self.operands) if count < 0 else start + count
        return [self.arg(index) for index in range(start, end)]

    def number(self, index: int, limit: int = 1 << 32) -> int:
        """An operand that must be a constant below `limit`."""
        value = self.arg(index)
        if not isinstance(value, Const) or value.bits >= limit:
            raise self.malformed()
        return value.bits

    def optional(self, start: int, count: int = 1) -> list[Value]:
        """Operands for which zero is the same as none."""
        values = self.args(start, count)
        for value in values:
            if not isinstance(value, Undef) and not (isinstance(value, Const) and value.bits == 0):
                return values
        return []

    def unused(self) -> list[Value]:
        """A stand-in for each result."""
        return [Undef(type) for type in self.types]

    def wants(self, index: int) -> bool:
        return bool(self.wanted >> index & 1)

    def malformed(self) -> CompileError:
        return error_at(self.b.location, f"a call of {self.name} has operands that DXIL forbids")

    def unsupported(self) -> CompileError:
        return error_at(self.b.location, f"the DXIL operation {self.name} is not supported")
