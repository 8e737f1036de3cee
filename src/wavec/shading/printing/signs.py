"""Chooses `int` or `uint` for each value, so that few casts are needed.

Some ops fix the sign of their operands or results. Values that are joined by ops that do not care
form a class, which takes the sign that most of its neighbours have.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, ops
from wavec.ir.access import accessed_type, path_operands, variable_of
from wavec.ir.editing import walk
from wavec.ir.images import image_operands
from wavec.ir.layout import ImageType, MemoryType, ScalarType, VectorType
from wavec.ir.nodes import Const, Construct, Function, Jump, Op, SpecConstant, Undef, Value
from wavec.ir.ops import OpInfo
from wavec.ir.types import REF
from wavec.shading.printing.operands import is_image_access, operand_packs, source_of
from wavec.shading.printing.syntax import EITHER, SIGNED, UNSIGNED, is_integer

_OF_SIGNED: Final = frozenset([
    ops.SDIV, ops.SREM, ops.SMIN, ops.SMAX, ops.ASHR, ops.SLT, ops.SLE, ops.S2F, ops.SEXT,
    ops.FIND_SMSB, ops.SMULHI,
])  # fmt: skip
_OF_UNSIGNED: Final = frozenset([
    ops.UDIV, ops.UREM, ops.UMIN, ops.UMAX, ops.LSHR, ops.ULT, ops.ULE, ops.U2F, ops.ZEXT,
    ops.FIND_UMSB, ops.UMULHI, ops.UNPACK_HALF, ops.MAKE_DOUBLE, ops.BIT_REVERSE, ops.BIT_COUNT,
    ops.FIND_LSB, ops.IS_RESIDENT,
])  # fmt: skip
_OVERFLOWING: Final = frozenset([ops.ADD, ops.SUB, ops.MUL, ops.SHL])
_TO_EITHER: Final = frozenset([ops.TRUNC, ops.ZEXT, ops.BITCAST])
SHIFTS: Final = frozenset([ops.SHL, ops.LSHR, ops.ASHR])


def operand_sign(info: OpInfo) -> int:
    info = info.combiner or info
    return SIGNED if info in _OF_SIGNED else UNSIGNED if info in _OF_UNSIGNED else EITHER


def stored_sign(type: MemoryType) -> int:
    """Of a scalar, a vector or an image's texel. Raw memory is unsigned."""
    if isinstance(type, (VectorType, ImageType)):
        type = type.element
    return SIGNED if isinstance(type, ScalarType) and type.kind == layout.SIGNED else UNSIGNED


class SignRules:
    """What differs between the languages."""

    def __init__(self, wraps: bool, coordinates: int, signed_results: list[OpInfo]) -> None:
        self.wraps = wraps  # signed overflow is defined
        self.coordinates = coordinates  # of a texel
        self.signed_results = signed_results  # counts and sizes that the language gives as `int`


class Signs:
    def __init__(self, function: Function, rules: SignRules) -> None:
        self.rules = rules
        self._fixed: dict[Value, int] = {}
        self._parents: dict[Value, Value] = {}
        self._votes: dict[Value, int] = {}
        for op in walk(function.body):
            self._visit(op)

    def of(self, value: Value) -> int:
        source = source_of(value)
        fixed = self._fixed_sign(source)
        return fixed or (SIGNED if self._votes.get(self._root(source), 0) > 0 else UNSIGNED)

    def _fixed_sign(self, source: Value) -> int:
        if isinstance(source, SpecConstant):
            return SIGNED if source.signed else UNSIGNED
        return self._fixed.get(source, EITHER)

    def _visit(self, op: Op) -> None:
        info, args = op.info, op.args
        if isinstance(op, Jump):
            targets = op.target.params if info is ops.CONTINUE else op.target.results
            for index, arg in enumerate(args):
                self._join(targets[index], arg)
        elif isinstance(op, Construct):
            for index, param in enumerate(op.params):
                self._join(param, args[index])
        elif args and args[0].type is REF:
            self._access(op)
        elif info is ops.EQ or info is ops.NE:
            self._join(args[0], args[1])
        elif args:
            self._arithmetic(op)
        else:
            self._fixed[op] = UNSIGNED

    def _access(self, op: Op) -> None:
        sign = SIGNED if op.info in self.rules.signed_results else UNSIGNED
        if is_image_access(op):
            parts = image_operands(op)
            sign = stored_sign(variable_of(parts.image).content)
            self._vote(parts.texel, sign)
            self._vote(parts.coordinates, self.rules.coordinates)
        elif op.info.flags & (ops.READS | ops.WRITES) and "path" in op.info.signature:
            sign = stored_sign(accessed_type(op))
            self._vote(path_operands(op), sign)
        self._fixed[op] = sign

    def _arithmetic(self, op: Op) -> None:
        info = op.info
        packs = operand_packs(op)
        operands = packs[1] + packs[2] if info is ops.SELECT else packs[0]
        keeps_type = info.signature.endswith("-> T")
        if keeps_type and info.evaluate is not None and info not in SHIFTS:
            operands = op.args
        sign = operand_sign(info)
        if not self.rules.wraps and (info.combiner or info) in _OVERFLOWING:
            sign = UNSIGNED
        self._vote(operands, sign)
        if keeps_type and sign == EITHER:
            for operand in operands:
                self._join(op, operand)
        elif keeps_type:
            self._fixed[op] = sign
        elif info not in _TO_EITHER:
            signed = info is ops.F2S or info is ops.SEXT or info in self.rules.signed_results
            self._fixed[op] = SIGNED if signed else UNSIGNED

    def _vote(self, values: list[Value], sign: int) -> None:
        for value in values:
            if is_integer(value.type) and not isinstance(value, Const):
                root = self._root(source_of(value))
                self._votes[root] = self._votes.get(root, 0) + sign

    def _join(self, a: Value, b: Value) -> None:
        if not is_integer(b.type) or isinstance(a, (Const, Undef)) or isinstance(b, (Const, Undef)):
            return
        first, second = self._root(source_of(a)), self._root(source_of(b))
        if self._fixed_sign(first):
            first, second = second, first
        pull = self._fixed_sign(second)
        if not pull and first is not second:
            self._parents[second] = first
            pull = self._votes.get(second, 0)
        self._votes[first] = self._votes.get(first, 0) + pull

    def _root(self, value: Value) -> Value:
        parents = self._parents
        while value in parents:
            parent = parents[value]
            parents[value] = parents.get(parent, parent)
            value = parent
        return value
