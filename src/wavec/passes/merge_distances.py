"""Joins clip distances into one array of floats, and cull distances into another.

Direct3D has a scalar, vector or array for each semantic index. Other targets have one array.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.access import moved_values, path_operands, scalar_address
from wavec.ir.layout import FLOAT, ArrayType, ScalarType
from wavec.ir.module import Module, Variable, Varying
from wavec.ir.nodes import Op, Value
from wavec.ir.types import F32
from wavec.passes.lower_to_words import offset_of
from wavec.passes.lowering import Lowering


def merge_distances(module: Module) -> None:
    groups: dict[tuple[str, str], list[Variable]] = {}
    for variable in module.variables:
        varying = variable.varying
        if varying is not None and varying.builtin in ("clip_distance", "cull_distance"):
            groups.setdefault((variable.space, varying.builtin), []).append(variable)
    for (space, builtin), parts in groups.items():
        content = parts[0].content
        if parts[1:] or not (
            isinstance(content, ArrayType) and isinstance(content.element, ScalarType)
        ):
            length = sum([part.content.scalar_count() for part in parts])
            merged = Variable(builtin, space, ArrayType(ScalarType(F32, FLOAT), length))
            merged.location = parts[0].location
            merged.varying = Varying(builtin)
            _Merger(merged, sorted(parts, key=_semantic_index)).run(module)
            module.variables = [v for v in module.variables if v not in parts] + [merged]


def _semantic_index(variable: Variable) -> int:
    return 0 if variable.varying is None else variable.varying.semantic_index


class _Merger(Lowering):
    def __init__(self, merged: Variable, parts: list[Variable]) -> None:
        super().__init__()
        self.merged = merged
        self.starts: dict[Value, int] = {}
        start = 0
        for part in parts:
            self.starts[part] = start
            start += part.content.scalar_count()

    def applies_to(self, op: Op) -> bool:
        return bool(op.args) and op.args[0] in self.starts

    def lower(self, op: Op) -> list[Value]:
        builder, address, operands = self.builder, scalar_address(op), path_operands(op)
        address.offset += self.starts[op.args[0]]
        first = offset_of(builder, address)
        values: list[Value] = []
        for position in range(len(moved_values(op))):
            at = builder.binary_bits(ops.ADD, first, position)
            if op.info is ops.STORE:
                builder.store(
                    self.merged, [at], [builder.convert(ops.FCONVERT, F32, operands[position])]
                )
            else:
                (value,) = builder.multi(op.info, F32, 1, [self.merged, at, *operands], 1)
                values.append(builder.convert(ops.FCONVERT, op.results[0].type, value))
        return values
