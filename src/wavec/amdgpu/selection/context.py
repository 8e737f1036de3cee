"""What all of selection shares: the words that hold each value, and facts about values.

A value is a list of 32-bit words, each a constant or part of a virtual register. Bits above a
narrow value are arbitrary. A boolean is a mask with a bit for each lane, of which only the
active lanes' bits mean anything.
"""

from __future__ import annotations

from collections import Counter
from typing import Final

from wavec.amdgpu.machine import ONES, MachineFunction, Ref, Word, is_vector
from wavec.amdgpu.selection.builder import Builder, split
from wavec.analysis.uniformity import Uniformity
from wavec.ir import ops
from wavec.ir.editing import walk
from wavec.ir.module import Module
from wavec.ir.nodes import PRECISE, Const, Op, Undef, Value
from wavec.ir.ops import OpInfo
from wavec.ir.types import BOOL, I32, Type
from wavec.support.diagnostics import CompileError, error_at

_LANE_COUNTS: Final = (
    ops.LANE_INDEX, ops.BIT_COUNT, ops.WAVE_COUNT_BITS, ops.WAVE_PREFIX_COUNT_BITS,
)  # fmt: skip


class Context(Builder):
    def __init__(self, function: MachineFunction, module: Module, divergent: list[Value]) -> None:
        super().__init__(function)
        self.module = module
        self.uniformity = Uniformity(module.entry, module.group_size, divergent)
        self.ops = walk(module.entry.body)
        self.use_counts = Counter(arg for op in self.ops for arg in op.args)
        self.values: dict[Value, list[Word]] = {}
        self.bounds: dict[Value, int] = {}

    def size_of(self, type: Type) -> int:
        return self.function.mask_size if type is BOOL else (type.bits + 31) // 32

    def words(self, value: Value) -> list[Word]:
        if isinstance(value, Const):
            return split(
                -value.bits if value.type is BOOL else value.bits, self.size_of(value.type)
            )
        if isinstance(value, Undef):
            return split(0, self.size_of(value.type))
        return self.values[value]

    def word(self, value: Value) -> Word:
        return self.words(value)[0]

    def operand(self, value: Value) -> Word:
        return self.joined(self.words(value))

    def is_scalar(self, *values: Value) -> bool:
        return not any(is_vector(word) for value in values for word in self.words(value))

    def fusable(self, value: Value, info: OpInfo) -> Op | None:
        """The value's op, if that is this one, and its one user may as well do its work."""
        if not isinstance(value, Op) or value.info is not info or self.use_counts[value] != 1:
            return None
        word = self.word(value)
        is_here = isinstance(word, Ref) and word.temp.scope is self.scope
        is_free = not (value.flags & PRECISE and value.type.is_float)
        return value if is_here and is_free and is_vector(word) else None

    def bound(self, value: Value) -> int:
        """No lane's value is above this, as an unsigned word."""
        return value.bits if isinstance(value, Const) else self.bounds.get(value, ONES)

    def note_bound(self, op: Op) -> None:
        if op.type is I32:
            bound = self._bound_of(op)
            if bound < ONES:
                self.bounds[op] = bound

    def _bound_of(self, op: Op) -> int:
        info = op.info
        if info in _LANE_COUNTS:
            return 64
        if info is ops.ZEXT:
            return op.args[0].type.mask
        if len(op.args) < 2:
            return ONES
        last = op.args[-1]
        x, y = self.bound(op.args[-2]), self.bound(last)
        if info is ops.ADD or info is ops.OR or info is ops.XOR:
            return x + y
        if info is ops.AND or info is ops.UMIN:
            return min(x, y)
        if info is ops.SELECT or info is ops.UMAX:
            return max(x, y)
        if info is ops.MUL or info is ops.UMULHI:
            return x * y >> 32 * (info is ops.UMULHI)
        if info is ops.LSHR:
            return x >> y if isinstance(last, Const) else x
        return x << y if info is ops.SHL and y < 32 else ONES

    def are_24_bits(self, *values: Value) -> bool:
        return all(self.bound(value) < 1 << 24 for value in values)


def unsupported(op: Op) -> CompileError:
    typed = next((value for value in [*op.values(), *op.args] if value.type.bits), None)
    of_type = "" if typed is None else f" of {typed.type.name}"
    return error_at(op.location, f"'{op.info.name}'{of_type} is not supported on AMDGPU")
