"""Keeps floats as their bits in memory that is compared and exchanged as floats.

Vulkan and GLSL have that atomic only for integers. Layouts and names stay as they are.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import moved_values, path_indices, path_operands, variable_of
from wavec.ir.layout import UNSIGNED, MemoryType, ScalarType, VectorType, with_leaves
from wavec.ir.module import IMAGE, Module, Variable
from wavec.ir.nodes import Const, Op, Undef, Value, const_bits
from wavec.ir.types import INTEGERS, REF
from wavec.passes.lower_matrices import lower_matrices
from wavec.passes.lowering import Lowering
from wavec.support.diagnostics import error_at


def lower_float_compare_exchange(module: Module, exchanges: list[Op]) -> None:
    """`exchanges` are the module's compare-exchanges of floats."""
    variables: dict[Variable, None] = {}
    for op in exchanges:
        variable = variable_of(op.args[0])
        if variable.space == IMAGE or not all(
            isinstance(v, (Const, Undef)) for v in variable.initializer
        ):
            raise error_at(
                op.location, f"the target cannot compare and exchange floats in '{variable.name}'"
            )
        variables[variable] = None
    lower_matrices(module, list(variables))
    _AsBits(set(variables)).run(module)
    for variable in variables:
        variable.content = with_leaves(variable.content, _as_integers)
        variable.initializer = [
            const_bits(INTEGERS[value.type.bits], value.bits if isinstance(value, Const) else 0)
            for value in variable.initializer
        ]


def _as_integers(type: MemoryType) -> MemoryType:
    if isinstance(type, VectorType) and type.element.type.is_float:
        return VectorType(ScalarType(INTEGERS[type.element.type.bits], UNSIGNED), type.count)
    if isinstance(type, ScalarType) and type.type.is_float:
        return ScalarType(INTEGERS[type.type.bits], UNSIGNED)
    return type


class _AsBits(Lowering):
    def __init__(self, variables: set[Variable]) -> None:
        super().__init__()
        self.variables = variables

    def applies_to(self, op: Op) -> bool:
        if not op.args or op.args[0].type is not REF:
            return False
        return variable_of(op.args[0]) in self.variables and moved_values(op)[0].type.is_float

    def lower(self, op: Op) -> list[Value]:
        builder = self.builder
        if op.info.combiner is not None:
            message = "the target cannot mix float arithmetic and compare-exchange in one variable"
            raise error_at(op.location, message)
        ref, indices = op.args[0], path_indices(op)
        type = moved_values(op)[0].type
        integer = INTEGERS[type.bits]
        operands = [builder.convert(ops.BITCAST, integer, value) for value in path_operands(op)]
        results: list[Value] = []
        if op.info is ops.LOAD:
            results = builder.load(ref, indices, integer, len(op.results))
        elif op.info is ops.STORE:
            builder.store(ref, indices, operands)
        else:
            results.append(builder.atomic(op.info, ref, indices, operands))
        return [builder.convert(ops.BITCAST, type, value) for value in results]
