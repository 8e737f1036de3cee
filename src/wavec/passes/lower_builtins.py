"""Turns the ids of a compute thread into arithmetic on those that the hardware gives."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_indices
from wavec.ir.layout import UNSIGNED, ScalarType, VectorType
from wavec.ir.module import INPUT, Module, Variable, Varying
from wavec.ir.nodes import FALSE, Const, Op, Value, word
from wavec.ir.types import I32
from wavec.passes.lowering import Lowering
from wavec.support.diagnostics import error_at

_GIVEN: Final = ("local_id", "group_id", "group_count")


def lower_builtins(module: Module, extents: list[int], wave_size: int) -> None:
    _Builtins(module, extents, wave_size).run(module)


class _Builtins(Lowering):
    def __init__(self, module: Module, extents: list[int], wave_size: int) -> None:
        super().__init__()
        self.extents = extents
        self.wave_size = wave_size
        self.has_square_quads = module.quad_grid and (extents[0] | extents[1]) % 2 == 0
        self.given: dict[str, Variable] = {}
        for name in _GIVEN:
            variable = Variable(name, INPUT, VectorType(ScalarType(I32, UNSIGNED), 3))
            variable.varying = Varying(name)
            self.given[name] = variable

    def applies_to(self, op: Op) -> bool:
        if op.info is ops.LOAD:
            return isinstance(op.args[0], Variable) and op.args[0].space == INPUT
        return op.info is ops.WAVE_SIZE or op.info is ops.IS_HELPER

    def lower(self, op: Op) -> list[Value]:
        if op.info is not ops.LOAD:
            return [word(self.wave_size) if op.info is ops.WAVE_SIZE else FALSE]
        b, indices = self.builder, path_indices(op)
        if not indices:
            return [self._component(op, axis) for axis in range(len(op.results))]
        if isinstance(indices[0], Const):
            return [self._component(op, min(indices[0].bits, 2))]
        value = self._component(op, 0)
        for axis in (1, 2):
            chosen = b.compare(ops.EQ, indices[0], word(axis))
            value = b.select(chosen, self._component(op, axis), value)
        return [value]

    def _component(self, load: Op, axis: int) -> Value:
        b, variable, extents = self.builder, load.args[0], self.extents
        assert isinstance(variable, Variable)
        name = variable.varying.builtin if variable.varying else ""
        if name == "group_id" or name == "group_count":
            return self._read(name, axis)
        if name == "local_id":
            return self._local_id(axis)
        if name == "thread_id":
            start = b.binary_bits(ops.MUL, self._read("group_id", axis), extents[axis])
            return b.binary(ops.ADD, start, self._local_id(axis))
        if name == "local_index":
            return self._flattened([self._local_id(axis) for axis in range(3)])
        if name == "wave_index":
            wave = b.binary_bits(ops.UDIV, self._position(), self.wave_size)
            return b.unary(ops.WAVE_READ_FIRST, wave)
        if name == "wave_count":
            return word(-(-extents[0] * extents[1] * extents[2] // self.wave_size))
        raise error_at(load.location, f"the input '{name}' is not supported in a compute shader")

    def _read(self, name: str, axis: int) -> Value:
        if name == "local_id" and self.extents[axis] == 1:
            return word(0)
        return self.builder.load(self.given[name], [word(axis)], I32)[0]

    def _flattened(self, ids: list[Value]) -> Value:
        b, index = self.builder, ids[2]
        for axis in (1, 0):
            index = b.binary(ops.ADD, b.binary_bits(ops.MUL, index, self.extents[axis]), ids[axis])
        return index

    def _position(self) -> Value:
        """The lane's place among those of the group's waves."""
        return self._flattened([self._read("local_id", axis) for axis in range(3)])

    def _local_id(self, axis: int) -> Value:
        if not self.has_square_quads:
            return self._read("local_id", axis)
        b, position = self.builder, self._position()
        quad, across = b.binary_bits(ops.LSHR, position, 2), self.extents[0] // 2
        corner = b.binary_bits(ops.AND, b.binary_bits(ops.LSHR, position, min(axis, 1)), 1)
        pair = b.binary_bits(ops.UDIV if axis else ops.UREM, quad, across)
        line = b.binary(ops.ADD, b.binary_bits(ops.SHL, pair, 1), corner)
        if axis == 0:
            return line
        return b.binary_bits(ops.UREM if axis == 1 else ops.UDIV, line, self.extents[1])
