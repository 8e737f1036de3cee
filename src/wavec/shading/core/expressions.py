"""Lowering expressions to scalars and places."""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir import types as ir
from wavec.ir.images import ImageOperands
from wavec.ir.layout import BUFFER
from wavec.ir.module import GROUP, STORAGE, WRITABLE
from wavec.ir.nodes import FALSE, TRUE, Const, Value, const_bits, word
from wavec.shading.core import packing, tree
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.flattening import assemble, convert, flat_scalars, flatten
from wavec.shading.core.memory import MemoryPlace, RawPlace, TexelPlace
from wavec.shading.core.places import BitFieldPlace, Place, ValuePlace, undefined
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Numeric, Resource, Scalar
from wavec.shading.core.variables import all_constant
from wavec.support.diagnostics import error_at, fatal_at
from wavec.support.limits import MAX_LOWERING_DEPTH


class ExpressionLowering:
    """Everything but calls, which need statements: see `Lowering`."""

    def __init__(self, builder: ShaderBuilder) -> None:
        self.b = builder
        self.depth = 0
        # While arms of `?:` are evaluated in every lane: each condition, and which arm it is.
        self._guards: list[tuple[Value, bool]] = []

    def call(self, call: tree.Call) -> list[Value]:
        raise NotImplementedError

    def fold(self, expr: Expr) -> list[Value] | None:
        """The value of a constant expression. It is called on a lowering of no function."""
        if not expr.traits & tree.FOLDABLE:
            return None
        values = self.value(expr)
        return values if all_constant(values) else None

    def scalar(self, expr: Expr) -> Value:
        return self.value(expr)[0]

    def value(self, expr: Expr) -> list[Value]:
        """The scalars of an expression, in a list that the caller must not change."""
        if isinstance(expr, tree.Constant):
            return expr.values
        self.depth += 1
        if self.depth > MAX_LOWERING_DEPTH:
            message = f"calls and expressions nest deeper than the limit of {MAX_LOWERING_DEPTH}"
            raise fatal_at(expr.location, message)
        if expr.type.depth:
            self.b.location = expr.location
            self.b.count_copy(expr.type.weight)
        values = self._value(expr)
        self.depth -= 1
        return values

    def _value(self, expr: Expr) -> list[Value]:
        b = self.b
        if isinstance(expr, tree.Elementwise):
            return self._elementwise(expr)
        if isinstance(expr, tree.Convert):
            values = self.value(expr.operand)
            b.location = expr.location
            return convert(b, values, expr.operand.type, expr.type)
        if isinstance(expr, tree.Assign):
            return self._assign(expr)
        if isinstance(expr, tree.Temporary):
            return expr.values
        if isinstance(expr, tree.Builtin):
            return self._builtin(expr)
        if isinstance(expr, tree.Compose):
            return self._compose(expr)
        if isinstance(expr, tree.Call):
            return self.call(expr)
        if isinstance(expr, tree.Conditional):
            return self._conditional(expr)
        if isinstance(expr, tree.Let):
            expr.temporary.values = self.value(expr.value)
            return self.value(expr.body)
        if isinstance(expr, tree.Sequence):
            self.value(expr.first)
            return self.value(expr.second)
        if isinstance(expr, tree.Atomic):
            return [self._atomic(expr)]
        if isinstance(expr, tree.Query):
            return [self._query(expr)]
        place = self.place(expr)
        b.location = expr.location
        return place.load(b)

    def place(self, expr: Expr) -> Place:
        if isinstance(expr, tree.VarRef):
            place = expr.var.place
            if place is None:
                raise error_at(expr.location, f"'{expr.var.name}' is used before it has a value")
            return place
        if isinstance(expr, tree.Swizzle):
            return self.place(expr.base).pick(expr.positions, expr.type)
        if isinstance(expr, tree.Member):
            return self.place(expr.base).member(expr.index)
        if isinstance(expr, tree.Element):
            base = self.place(expr.base)
            index = self.scalar(expr.index)
            self.b.location = expr.location
            return base.element(self.b, index)
        if isinstance(expr, tree.Contents):
            buffer = expr.buffer.type
            assert isinstance(buffer, Resource)
            ref, writable = self._reference(expr.buffer), bool(buffer.traits & WRITABLE)
            return MemoryPlace(ref, [], buffer.memory, expr.type, buffer.space, writable)
        if isinstance(expr, tree.Texel):
            return self._texel(expr)
        if isinstance(expr, tree.RawContents):
            ref = self._reference(expr.buffer)
            memory = packing.pack(expr.type, packing.SCALAR, expr.order).memory
            return RawPlace(ref, self.scalar(expr.offset), memory, expr.type)
        if isinstance(expr, tree.BitField):
            return BitFieldPlace(self.place(expr.base), expr.bits)
        values = self.value(expr)
        if isinstance(expr, tree.Assign) and expr.is_place():
            return self.place(expr.final_target())
        if expr.type.is_specialized:
            raise error_at(expr.location, "an array of specialized size must be a variable here")
        return ValuePlace(values, expr.type)

    def store(self, target: Expr, place: Place, values: list[Value]) -> None:
        self.b.location = target.location
        place.store(self.b, values)
        while isinstance(target, tree.Part):
            if isinstance(target, tree.Member) and target.field.is_precise:
                self.b.precise += values
            target = target.base
        if isinstance(target, tree.VarRef) and target.var.is_precise:
            self.b.precise += values

    def _reference(self, resource: Expr) -> Value:
        values, type = self.value(resource), resource.type
        assert isinstance(type, Resource)
        self.b.location = resource.location
        return self.b.reference(values, type)

    def _texel(self, expr: tree.Texel) -> Place:
        resource = expr.image.type
        assert isinstance(resource, Resource)
        image = resource.image()
        operands = ImageOperands(self._reference(expr.image))
        operands.coordinates = self.value(expr.coordinates)
        level: list[Value] = [word(0)] if expr.level is None else self.value(expr.level)
        if image.multisampled:
            operands.sample = level
        elif image.dimension != BUFFER and not resource.traits & WRITABLE:
            operands.lod = level
        return TexelPlace(operands, resource)

    def _elementwise(self, expr: tree.Elementwise) -> list[Value]:
        b, info, result = self.b, expr.info, expr.type
        assert isinstance(result, Numeric)
        type = result.scalar.ir
        operands = [self.value(operand) for operand in expr.operands]
        if expr.swapped:
            operands.reverse()
        b.location = expr.location
        if self._guards and info.flags & ops.TRAPS:
            operands[1] = [self._guarded(divisor) for divisor in operands[1]]
        if info.flags & ops.HELPERS and info is not ops.IS_HELPER:
            b.require_quads("a derivative or a quad operation")
        return [
            b.op(info, type, [values[n if len(values) > 1 else 0] for values in operands])
            for n in range(result.count)
        ]

    def _guarded(self, divisor: Value) -> Value:
        """A divisor that is 1 in the lanes that did not ask for the division."""
        if isinstance(divisor, Const) and divisor.signed() > 0:
            return divisor
        one = const_bits(divisor.type, 1)
        for condition, is_true_arm in self._guards:
            if is_true_arm:
                divisor = self.b.select(condition, divisor, one)
            else:
                divisor = self.b.select(condition, one, divisor)
        return divisor

    def _assign(self, expr: tree.Assign) -> list[Value]:
        old, operand = expr.old, expr.operand
        if old is None and operand is None:
            values = self.value(expr.value)
            place = self.place(expr.target)
        else:
            place = self.place(expr.target)
            if operand is not None:
                operand[0].values = self.value(operand[1])
            if old is not None:
                self.b.location = expr.target.location
                old.values = place.load(self.b)
            values = self.value(expr.value)
        self.store(expr.target, place, values)
        if old is not None and expr.gives_old:
            return old.values
        return [place.cut(self.b, values[0])] if isinstance(place, BitFieldPlace) else values

    def _builtin(self, expr: tree.Builtin) -> list[Value]:
        args = [self.value(arg) for arg in expr.args]
        self.b.location = expr.location
        values = expr.operation.apply(self.b, expr, args)
        if not expr.outputs:
            return values
        start = expr.type.count
        for target, type in expr.outputs:
            produced = convert(self.b, values[start : start + type.count], type, target.type)
            self.store(target, self.place(target), produced)
            start += type.count
        return values[: expr.type.count]

    def _compose(self, expr: tree.Compose) -> list[Value]:
        flat: list[Value] = []
        type = expr.type
        sources: list[Scalar] = []
        for part in expr.parts:
            flat += flatten(self.b, self.value(part), part.type)
            sources += flat_scalars(part.type)
        self.b.location = expr.location
        return assemble(self.b, flat, sources, type)

    def _conditional(self, expr: tree.Conditional) -> list[Value]:
        b = self.b
        condition = self.scalar(expr.condition)
        if isinstance(condition, Const):
            return self.value(expr.if_true if condition.bits else expr.if_false)
        if expr.if_true.traits & expr.if_false.traits & tree.HARMLESS:
            chosen = self._speculate(expr.if_true, condition, True)
            other = self._speculate(expr.if_false, condition, False)
            b.location = expr.location
            return [self._select(condition, value, other[n]) for n, value in enumerate(chosen)]
        slots = [b.slot(value) for value in undefined(expr.type)]
        b.location = expr.location
        frame = b.open_if(condition)
        for n, value in enumerate(self.value(expr.if_true)):
            b.write(slots[n], value)
        b.next_arm(frame)
        for n, value in enumerate(self.value(expr.if_false)):
            b.write(slots[n], value)
        b.close(frame)
        return [slot.value for slot in slots]

    def _speculate(self, arm: Expr, condition: Value, is_true_arm: bool) -> list[Value]:
        self._guards.append((condition, is_true_arm))
        values = self.value(arm)
        self._guards.pop()
        return values

    def _select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        if if_false is FALSE:
            return self.b.binary(ops.AND, condition, if_true)
        if if_true is TRUE:
            return self.b.binary(ops.OR, condition, if_false)
        return self.b.select(condition, if_true, if_false)

    def _path(self, target: Expr, what: str) -> tuple[Value, list[Value]]:
        """The ref and the indices of a place that other threads can see."""
        place = self.place(target)
        if isinstance(place, MemoryPlace) and place.space in (GROUP, STORAGE):
            return place.ref, place.indices
        if isinstance(place, RawPlace):
            return place.ref, [place.offset]
        if isinstance(place, TexelPlace):
            return place.operands.image, place.operands.coordinates + place.operands.sample
        message = f"{what} needs groupshared memory, a buffer or a texel of one component"
        raise error_at(target.location, message)

    def _atomic(self, expr: tree.Atomic) -> Value:
        b = self.b
        ref, indices = self._path(expr.target, "an atomic operation")
        args = [self.scalar(arg) for arg in expr.args]
        b.location = expr.location
        return b.atomic(expr.info, ref, indices, args)

    def _query(self, expr: tree.Query) -> Value:
        ref, indices = self._path(expr.target, "this query")
        self.b.location = expr.location
        return self.b.emit(expr.info, ir.I32, [ref, *indices], len(indices))
