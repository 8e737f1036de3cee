"""Reading inputs and writing outputs.

DXIL cannot read an output, nor compute which column of one it writes. An output that needs
either lives in private memory, and is copied out at each return.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import module, ops, types
from wavec.ir.access import Address, path_operands, scalar_address, variable_of
from wavec.ir.layout import ArrayType, ScalarType, scalar_types
from wavec.ir.module import Variable
from wavec.ir.nodes import Op, word
from wavec.llvm import model
from wavec.llvm.dxil import enums, features, opcodes
from wavec.llvm.dxil.writing.emitter import Emitter
from wavec.llvm.dxil.writing.signatures import Cell, Signature
from wavec.llvm.model import FLOAT, I1, I32, Type, Value
from wavec.llvm.writing.instructions import TYPES

_OPERATION_FLAGS: Final = {
    "fully_covered": features.INNER_COVERAGE,
    "view_index": features.VIEW_ID,
    "base_vertex": features.COMMAND_INFO,
    "base_instance": features.COMMAND_INFO,
}


def _moves_by_rows(cells: list[Cell], address: Address) -> bool:
    """Whether each computed index only picks a row of one element."""
    element = cells[0].element
    if cells[-1].element is not element:
        return False
    for _, scale in address.terms:
        rows = scale // element.columns
        if scale >= len(cells) or (cells[scale].row, cells[scale].column) != (rows, 0):
            return False
    return True


class Varyings:
    def __init__(self, out: Emitter, inputs: Signature, outputs: Signature) -> None:
        self.out = out
        self.inputs = inputs
        self.outputs = outputs
        self.coverages: set[str] = set()  # the kinds that have been read
        self.shadows: dict[Variable, Variable] = {}
        for op in out.survey.accessed_outputs:
            variable = variable_of(op.args[0])
            if variable not in self.shadows and self._needs_shadow(op, variable):
                self._add_shadow(variable)
        for variable in outputs.cells:
            if variable.initializer and variable not in self.shadows:
                self._add_shadow(variable)

    def _needs_shadow(self, op: Op, variable: Variable) -> bool:
        cells = self.outputs.cells.get(variable)
        if op.info is not ops.STORE or cells is None:
            return op.info is not ops.STORE
        address = scalar_address(op)
        return bool(address.terms) and not _moves_by_rows(cells, address)

    def _add_shadow(self, variable: Variable) -> None:
        scalars = scalar_types(variable.content)
        if any(scalar.type is not scalars[0].type for scalar in scalars):
            raise self.out.refuse(f"reading back the output '{variable.name}', of mixed types,")
        content = ArrayType(scalars[0], len(scalars))
        shadow = self.shadows[variable] = Variable(variable.name, module.PRIVATE, content)
        shadow.initializer = variable.initializer

    def write_output_access(self, op: Op, variable: Variable) -> None:
        out, address = self.out, scalar_address(op)
        shadow = self.shadows.get(variable)
        if shadow is not None:
            index = Op(ops.ADD, types.I32, [], None)
            out.define(index, out.scaled_sum(address.terms, address.offset))
            access = Op(op.info, op.type, [shadow, index, *path_operands(op)], op.location)
            access.imm, access.results = 1, op.results
            out.memory.write(access)
        elif variable in self.outputs.cells:
            cells = self.outputs.cells[variable][address.offset :]
            for cell, value in zip(cells, out.values_of(path_operands(op)), strict=False):
                self._store(cell, address, value)
        elif _builtin(variable) != "point_size":  # Direct3D's points are always one pixel
            raise out.refuse(f"the output '{_builtin(variable)}'")

    def _coordinates(self, cell: Cell, address: Address) -> list[Value]:
        out, element = self.out, cell.element
        element.used |= 1 << cell.column
        row: Value = out.target.i32(cell.row)
        if address.terms:
            element.indexed |= 1 << cell.column
            rows = [(index, scale // element.columns) for index, scale in address.terms]
            row = out.scaled_sum(rows, cell.row)
        return [out.target.i32(element.id), row, out.byte(cell.column)]

    def _store(self, cell: Cell, address: Address, value: Value) -> None:
        stored = self.out.cast("zext", value, I32) if value.type is I1 else value
        self.out.dx("StoreOutput", stored.type, [*self._coordinates(cell, address), stored])

    def copy_shadows_out(self) -> None:
        out = self.out
        for variable, shadow in self.shadows.items():
            type = scalar_types(variable.content)[0].type
            for position, cell in enumerate(self.outputs.cells.get(variable, [])):
                load = Op(ops.LOAD, types.VOID, [shadow, word(position)], None)
                load.imm = 1
                result = load.add_result(type)
                out.survey.used.add(result)
                out.memory.write(load)
                self._store(cell, Address(), out.value(result))

    def fill_unwritten(self) -> None:
        """The validator wants every component of a system value written."""
        for variable, cells in self.outputs.cells.items():
            for position, cell in enumerate(cells):
                system = cell.element.system
                is_optional = system is enums.ARBITRARY or system is enums.TARGET
                if not is_optional and not cell.element.used >> cell.column & 1:
                    scalar: ScalarType = scalar_types(variable.content)[position]
                    self._store(cell, Address(), self.out.target.zero(TYPES[scalar.type]))

    def write_input_access(self, op: Op, variable: Variable) -> None:
        out, address = self.out, scalar_address(op)
        cells = self.inputs.cells.get(variable)
        direct = not address.terms or (cells is not None and _moves_by_rows(cells, address))
        count = variable.content.scalar_count()
        for step, result in enumerate(op.results):
            if result not in out.survey.used:
                continue
            position, type = address.offset + step, TYPES[result.type]
            value: Value = out.target.zero(type)
            if position < count and direct:
                value = self._read(op, variable, position, address, type)
            elif position < count:
                places = range(position, count)
                choices = [self._read(op, variable, each, Address(), type) for each in places]
                choices = [each if each.type is type else value for each in choices]
                value = out.choose(out.scaled_sum(address.terms, 0), choices)
            out.define(result, value)

    def _read(
        self, op: Op, variable: Variable, position: int, address: Address, type: Type
    ) -> Value:
        out, builtin = self.out, _builtin(variable)
        value: Value
        if builtin in enums.INPUT_OPERATIONS:
            name = enums.INPUT_OPERATIONS[builtin]
            out.profile.flags |= _OPERATION_FLAGS.get(builtin, 0)
            if name.endswith("Coverage"):
                self.coverages.add(name)
                if len(self.coverages) > 1:
                    raise out.refuse("reading both SV_Coverage and SV_InnerCoverage")
            takes_axis = bool(opcodes.BY_NAME[name].operands)
            value = out.dx(name, I32, [out.target.i32(position)] if takes_axis else [])
            if type is not I1:
                return out.resize(value, type)
        elif variable in self.inputs.cells:
            cell = self.inputs.cells[variable][position]
            operands = self._coordinates(cell, address)
            is_flat = cell.element.interpolation == enums.INTERPOLATIONS[module.FLAT]
            if op.info is not ops.LOAD and not is_flat:
                if builtin == "frag_coord":
                    raise out.refuse("interpolating the position elsewhere")
                return self._interpolate(op, type, operands)
            value = out.dx("LoadInput", I32 if type is I1 else type, [*operands, out.undefined])
        else:
            raise out.refuse(f"the input '{builtin}'")
        return out.compare("ne", value, out.target.i32(0)) if type is I1 else value

    def _interpolate(self, op: Op, type: Type, operands: list[Value]) -> Value:
        out = self.out
        where = out.values_of(path_operands(op))
        if op.info is ops.INTERPOLATE_OFFSET:
            return out.dx("EvalSnapped", type, operands + [self._snap(each) for each in where])
        return out.dx("EvalSampleIndex" if where else "EvalCentroid", type, operands + where)

    def _snap(self, offset: Value) -> Value:
        out = self.out
        if isinstance(offset, model.FloatConstant) and abs(offset.number()) <= 1:
            return out.target.i32(int(offset.number() * enums.SNAP_STEPS // 1))
        steps = out.binary("fmul", offset, out.target.floating(FLOAT, enums.SNAP_STEPS))
        return out.cast("fptosi", out.dx("Round_ni", FLOAT, [steps]), I32)


def _builtin(variable: Variable) -> str:
    return "" if variable.varying is None else variable.varying.builtin
