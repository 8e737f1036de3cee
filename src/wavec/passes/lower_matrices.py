"""Turns matrices in memory into arrays of vectors, keeping every scalar where it is.

SPIR-V, GLSL and MSL have matrices of floats only, and pad the last vector of those. An array
holds the vectors as they are stored, so the indices into a transposed matrix swap.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import (
    accessed_variable,
    moved_values,
    path_indices,
    path_operands,
    variable_of,
)
from wavec.ir.layout import (
    ArrayType,
    MatrixType,
    MemoryType,
    StructType,
    VectorType,
    element_type,
    with_leaves,
)
from wavec.ir.module import Module, Variable
from wavec.ir.nodes import Op, Value, word
from wavec.passes.lowering import Lowering


def has_integer_matrix(type: MemoryType) -> bool:
    if isinstance(type, ArrayType):
        return has_integer_matrix(type.element)
    if isinstance(type, StructType):
        return any(has_integer_matrix(member.type) for member in type.members)
    return isinstance(type, MatrixType) and not type.vector.element.type.is_float


def without_matrices(type: MemoryType) -> MemoryType:
    return with_leaves(type, _as_array)


def _as_array(type: MemoryType) -> MemoryType:
    if not isinstance(type, MatrixType):
        return type
    if _swaps(type):
        stored = VectorType(type.vector.element, type.count)
        return ArrayType(stored, type.vector.count, type.stride)
    return ArrayType(type.vector, type.count, type.stride)


def lower_matrices(module: Module, variables: list[Variable]) -> None:
    """Remove every matrix from these variables."""
    if variables:
        _MatrixLowering(variables).run(module)
    for variable in variables:
        variable.content = without_matrices(variable.content)


def _swaps(matrix: MatrixType) -> bool:
    return matrix.transposed and matrix.stride != 0


class _MatrixLowering(Lowering):
    def __init__(self, variables: list[Variable]) -> None:
        super().__init__()
        self.variables = set(variables)

    def applies_to(self, op: Op) -> bool:
        if not op.imm or op.info is ops.LOAD_STATUS:
            return False
        return accessed_variable(op) in self.variables and _swapped_at(op) >= 0

    def lower(self, op: Op) -> list[Value]:
        builder = self.builder
        ref, indices, operands = op.args[0], path_indices(op), path_operands(op)
        at = _swapped_at(op)
        components = indices[at + 1 :]
        if not components:
            components = [word(index) for index in range(len(moved_values(op)))]
        values: list[Value] = []
        for position, component in enumerate(components):
            path = [*indices[:at], component, indices[at]]
            if op.info is ops.LOAD:
                values += builder.load(ref, path, op.results[0].type)
            elif op.info is ops.STORE:
                builder.store(ref, path, [operands[position]])
            else:
                values.append(builder.atomic(op.info, ref, path, operands))
        return values


def _swapped_at(op: Op) -> int:
    """The position of the path's first index into a transposed matrix, or -1."""
    type = variable_of(op.args[0]).content
    for position, index in enumerate(path_indices(op)):
        if isinstance(type, MatrixType):
            return position if _swaps(type) else -1
        type = element_type(type, index)
    return -1
