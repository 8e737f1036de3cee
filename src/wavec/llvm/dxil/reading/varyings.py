"""Inputs and outputs: one variable for each element of a signature."""

from __future__ import annotations

from typing import Final

from wavec.ir import module, ops
from wavec.ir.layout import ArrayType, MemoryType, VectorType, scalar_types
from wavec.ir.module import Variable, Varying
from wavec.ir.nodes import Value, constant, word
from wavec.ir.types import BOOL, F32, I32
from wavec.llvm.dxil import enums
from wavec.llvm.dxil.fields import Fields
from wavec.llvm.dxil.reading.calls import DxCall, converted
from wavec.llvm.dxil.reading.resources import component_scalar
from wavec.llvm.reading.memory import plain_scalar
from wavec.llvm.reading.program import Program
from wavec.support.diagnostics import error_at

_BUILTINS: Final = {value.kind: name for name, value in enums.SYSTEM_VALUES.items()}
_BY_OPERATION: Final = {operation: name for name, operation in enums.INPUT_OPERATIONS.items()}
_QUALIFIERS: Final = {mode: qualifiers for qualifiers, mode in enums.INTERPOLATIONS.items()}


class _Element:
    def __init__(self, variable: Variable, rows: int, columns: int) -> None:
        self.variable = variable
        self.rows = rows
        self.columns = columns

    def path(self, call: DxCall) -> list[Value]:
        b, row, column = call.b, call.arg(1), call.number(2, self.columns)
        varying = self.variable.varying
        if varying is not None and varying.builtin in enums.DISTANCES:
            if self.rows == 1:
                return [word(column)]
            return [b.binary_bits(ops.ADD, b.binary_bits(ops.MUL, row, self.columns), column)]
        path = [row] if self.rows > 1 else []
        return [*path, word(column)] if self.columns > 1 else path


class Varyings:
    def __init__(self, program: Program, signatures: Fields) -> None:
        self.program = program
        self.inputs = {e.number(0): self._element(e, module.INPUT) for e in signatures.at(0).each()}
        self.outputs = {
            e.number(0): self._element(e, module.OUTPUT) for e in signatures.at(1).each()
        }

    def _element(self, record: Fields, space: str) -> _Element:
        program, at = self.program, self.program.entry.location
        kind, rows, columns = record.number(3), record.number(6), record.number(7)
        is_pixel = program.module.stage == module.PIXEL
        varying = Varying(_BUILTINS.get(kind, ""))
        varying.semantic = record.at(1).own_text()
        varying.semantic_index = record.at(4).number(0)
        name = f"{varying.semantic}{varying.semantic_index or ''}"
        if not (0 < rows <= enums.SIGNATURE_ROWS and 0 < columns <= 4):
            raise error_at(at, f"'{name}' has {rows} rows of {columns}, which no signature holds")
        if kind == enums.POSITION.kind:
            varying.builtin = "frag_coord" if is_pixel else "position"
        elif kind == enums.TARGET.kind:
            varying.location = varying.semantic_index
        elif kind == enums.ARBITRARY.kind:
            varying.location, varying.component = record.number(8), record.number(9)
        elif not varying.builtin:
            raise error_at(at, f"the system value '{name}' is not supported")
        if is_pixel == (space == module.INPUT):
            varying.qualifiers = _QUALIFIERS.get(record.number(5), 0)
        if varying.builtin:  # whose interpolation is implied, but for where it is sampled
            varying.qualifiers &= ~(
                module.FLAT | module.NO_PERSPECTIVE * (kind == enums.POSITION.kind)
            )
        scalar = component_scalar(record.number(2))
        if module.BUILTINS.get(varying.builtin) == "bool":
            scalar = plain_scalar(BOOL)
        content: MemoryType = VectorType(scalar, columns) if columns > 1 else scalar
        if varying.builtin in enums.DISTANCES:
            content = ArrayType(scalar, rows * columns)
        elif rows > 1:
            content = ArrayType(content, rows)
        variable = program.add(Variable(name, space, content, at))
        variable.varying = varying
        if varying.builtin and space == module.INPUT:
            program.builtins.setdefault(varying.builtin, variable)
        return _Element(variable, rows, columns)

    def read(self, call: DxCall) -> list[Value] | None:
        """None if the call is of another kind."""
        b, name = call.b, call.name
        if name in _BY_OPERATION:
            variable = self.program.builtin(_BY_OPERATION[name])
            axis: list[Value] = [word(call.number(0, 3))] if call.operands else []
            loaded = b.load(variable, axis, scalar_types(variable.content)[0].type)
            return [converted(b, loaded[0], I32)]
        if name not in ("LoadInput", "StoreOutput") and not name.startswith("Eval"):
            return None
        element = (self.outputs if name == "StoreOutput" else self.inputs).get(call.number(0))
        if element is None:
            raise error_at(b.location, f"{name} names an element that the signature lacks")
        variable, path = element.variable, element.path(call)
        type = scalar_types(variable.content)[0].type
        if name == "StoreOutput":
            b.store(variable, path, [converted(b, call.arg(3), type)])
            return []
        info = ops.LOAD
        where: list[Value] = []
        if name == "EvalSnapped":
            info, where = ops.INTERPOLATE_OFFSET, [_offset(call, steps) for steps in call.args(3)]
        elif name != "LoadInput":
            where = call.args(3)
            info = ops.INTERPOLATE_SAMPLE if where else ops.INTERPOLATE_CENTROID
        value = b.multi(info, type, 1, [variable, *path, *where], len(path))[0]
        return [converted(b, value, call.types[0])]


def _offset(call: DxCall, steps: Value) -> Value:
    """Only the low four bits count, as a signed number."""
    b = call.b
    steps = b.binary_bits(ops.ASHR, b.binary_bits(ops.SHL, steps, 28), 28)
    return b.binary(ops.FMUL, b.convert(ops.S2F, F32, steps), constant(F32, 1 / enums.SNAP_STEPS))
