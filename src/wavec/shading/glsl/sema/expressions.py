"""Analysing expressions."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.nodes import Value
from wavec.shading import syntax_tree as ast
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.operators import splat
from wavec.shading.core.specialization import computed
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Array, Numeric, Resource
from wavec.shading.glsl import syntax
from wavec.shading.glsl.builtins.expansions import non_uniform
from wavec.shading.glsl.sema import arithmetic, calls
from wavec.shading.glsl.sema import conversions as convert
from wavec.shading.glsl.sema.constructors import construct
from wavec.shading.glsl.sema.context import Context, computable, is_integer, require_data
from wavec.shading.glsl.sema.symbols import Object, Record, Text, owner_of, qualifiers_of
from wavec.shading.glsl.type_names import spell
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

# By suffix: the type, and the feature that it needs.
_INTEGERS: Final = {
    "": (core.INT, ""), "u": (core.UINT, ""), "l": (core.INT64, "int64"),
    "ul": (core.UINT64, "int64"), "s": (core.INT16, "int16"), "us": (core.UINT16, "int16"),
}  # fmt: skip
_FLOATS: Final = {
    "": (core.FLOAT32, ""), "f": (core.FLOAT32, ""), "h": (core.FLOAT16, "float16"),
    "l": (core.FLOAT64, "float64 double"),
}  # fmt: skip
_SWIZZLES: Final = ("xyzw", "rgba", "stpq")


def analyse(ctx: Context, node: ast.Expression) -> Expr:
    location = node.location
    if isinstance(node, ast.Name):
        return _name(ctx, node)
    if isinstance(node, ast.Binary):
        if node.operator == ",":
            return tree.Sequence(
                location, computable(ctx.value(node.left)), computable(ctx.value(node.right))
            )
        left = ctx.value(node.left)
        return arithmetic.binary(ctx, location, node.operator, left, ctx.value(node.right))
    if isinstance(node, ast.Member):
        return _member(ctx, node)
    if isinstance(node, ast.IntegerLiteral):
        return _integer(ctx, node)
    if isinstance(node, ast.FloatLiteral):
        scalar, feature = _FLOATS[node.suffix]
        ctx.dialect.require(feature, location, "this suffix")
        return splat(scalar.type, location, node.value)
    if isinstance(node, ast.Call):
        return _call(ctx, node)
    if isinstance(node, ast.Index):
        return _index(ctx, node)
    if isinstance(node, ast.Assignment):
        target = convert.written(ctx, ctx.expression(node.target))
        return _assignment(ctx, location, node.operator, target, ctx.value(node.value))
    if isinstance(node, ast.Unary):
        return arithmetic.unary(location, node.operator, ctx.value(node.operand))
    if isinstance(node, ast.Increment):
        return _increment(ctx, node)
    if isinstance(node, ast.Conditional):
        return _conditional(ctx, node)
    if isinstance(node, ast.BoolLiteral):
        return splat(core.BOOL.type, location, int(node.value))
    if isinstance(node, ast.Construct):
        type = ctx.resolve(node.type)
        return construct(ctx, location, type, [ctx.value(arg) for arg in node.arguments])
    if isinstance(node, ast.StringLiteral):
        return Text(core.STRING, location, node.value)
    raise error_at(location, "GLSL has no such expression")


def _name(ctx: Context, node: ast.Name) -> Expr:
    symbol = ctx.find(node.text)
    if isinstance(symbol, Object):
        if symbol.qualifiers & syntax.NON_UNIFORM:
            ctx.non_uniform_uses += 1
        return ctx.recorder.use(symbol, node.location)
    if symbol is not None:
        raise error_at(node.location, f"'{node.text}' is not a variable")
    builtin = ctx.builtin_variable(node.location, node.text)
    if builtin is None:
        message = f"use of undeclared identifier '{node.text}'"
        raise ctx.dialect.unknown(node.location, node.text, message)
    return builtin


def _integer(ctx: Context, node: ast.IntegerLiteral) -> Expr:
    if node.suffix not in _INTEGERS or node.base == 2:
        raise error_at(node.location, "GLSL has no such integer literal")
    scalar, feature = _INTEGERS[node.suffix]
    ctx.dialect.require(feature, node.location, "this suffix")
    if node.value > scalar.ir.mask:
        raise error_at(node.location, f"this number does not fit in {spell(scalar.type)}")
    return splat(scalar.type, node.location, node.value)


def _member(ctx: Context, node: ast.Member) -> Expr:
    base, name, location = ctx.expression(node.base), node.name.text, node.location
    type = base.type
    if isinstance(type, Record) and name in type.positions:
        return tree.Member(location, base, type.positions[name])
    if isinstance(type, Numeric) and not type.rows and len(name) <= 4:
        for letters in _SWIZZLES:
            positions = [letters.find(letter, 0, type.count) for letter in name]
            if -1 not in positions:
                return tree.Swizzle(type.scalar.vector(len(name)), location, base, positions)
    raise error_at(location, f"{spell(type)} has no member '{name}'")


def _index(ctx: Context, node: ast.Index) -> Expr:
    base, location = ctx.expression(node.base), node.location
    type, marked = base.type, ctx.non_uniform_uses
    index = ctx.value(node.index)
    if not isinstance(type, Array) and not (isinstance(type, Numeric) and type.count > 1):
        raise error_at(location, f"{spell(type)} cannot be indexed")
    if not is_integer(index.type):
        raise error_at(index.location, f"an index must be an integer, not {spell(index.type)}")
    known = ctx.known_integer(index)
    bound = _length(base) if not isinstance(type, Array) or type.spec_length is None else 0
    if known is not None and not 0 <= known < (bound or 1 << 31):
        raise error_at(index.location, f"the index {known} is out of range for {spell(type)}")
    owner = owner_of(base) if isinstance(base, tree.VarRef) else None
    if owner is not None and owner.is_implicitly_sized:
        owner.has_variable_index |= known is None
        owner.needed_length = max(owner.needed_length, (known or 0) + 1)
    if index.type is not core.INT.type and index.type is not core.UINT.type:
        index = convert.with_scalar(index, core.INT)
    if type.has_resources and marked != ctx.non_uniform_uses:
        index = non_uniform(location, index)
    element = ctx.recorder.element(location, base, index)
    block = element.type
    if isinstance(block, Resource) and isinstance(block.element, Record):
        return tree.Contents(block.element, location, element)
    return element


def _length(expr: Expr) -> int:
    type = expr.type
    if isinstance(type, Array):
        return type.length
    return (type.rows or type.columns) if isinstance(type, Numeric) else 0


class _SpecializedLength(tree.Operation):
    def __init__(self, length: Value) -> None:
        self.length = length

    def apply(self, b: ShaderBuilder, call: tree.Builtin, args: list[list[Value]]) -> list[Value]:
        return [computed(b, self.length)]


def _call(ctx: Context, node: ast.Call) -> Expr:
    callee, location = node.callee, node.location
    if isinstance(callee, ast.Name):
        return calls.call(ctx, callee, [ctx.expression(arg) for arg in node.arguments])
    if not isinstance(callee, ast.Member) or callee.name.text != "length" or node.arguments:
        raise error_at(location, "only a function, a constructor or '.length()' can be called")
    base = ctx.expression(callee.base)
    type, owner = base.type, owner_of(base)
    if isinstance(type, Array) and type.spec_length is not None:
        length = tree.Builtin(
            core.INT.type, location, _SpecializedLength(type.spec_length), [], True
        )
        length.traits = tree.HARMLESS | tree.SPECIALIZED
        return length
    is_implicit = isinstance(base, tree.VarRef) and owner is not None and owner.is_implicitly_sized
    if _length(base) and not is_implicit:
        return splat(core.INT.type, location, _length(base))
    if isinstance(type, Array) and not is_implicit and qualifiers_of(base) & syntax.BUFFER:
        return tree.Query(core.INT.type, location, ops.ARRAY_LENGTH, base)
    raise error_at(location, f"the length of this {spell(type)} is not known")


def _assignment(
    ctx: Context, location: Location, operator: str, target: Expr, value: Expr
) -> tree.Assign:
    if not operator:
        return convert.assignment(location, target, convert.implicit(ctx, value, target.type))
    old, operand = tree.Temporary(target.type, location), tree.Temporary(value.type, location)
    result = arithmetic.binary(ctx, location, operator, old, operand)
    if result.type is not target.type:
        message = f"invalid operands to '{operator}=': {spell(target.type)} and {spell(value.type)}"
        raise error_at(location, message)
    assign = tree.Assign(location, target, result)
    assign.old, assign.operand = old, (operand, value)
    return assign


def _increment(ctx: Context, node: ast.Increment) -> Expr:
    target = convert.written(ctx, ctx.expression(node.operand))
    type = target.type
    if not isinstance(type, Numeric) or type.scalar is core.BOOL:
        raise error_at(node.location, f"invalid operand to '{node.operator * 2}': {spell(type)}")
    one = splat(type.scalar.type, node.location, 1)
    assign = _assignment(ctx, node.location, node.operator, target, one)
    assign.gives_old = node.is_postfix
    return assign


def _conditional(ctx: Context, node: ast.Conditional) -> Expr:
    condition = convert.condition(ctx, node.condition)
    left, right = ctx.value(node.if_true), ctx.value(node.if_false)
    arms = arithmetic.balanced(ctx, left, right)
    if arms is None:
        message = f"the arms of '?:' differ: {spell(left.type)} and {spell(right.type)}"
        raise error_at(node.location, message)
    if left.type is not core.VOID:
        require_data(node.location, left.type, "an arm of '?:'")
    return tree.Conditional(node.location, condition, arms[0], arms[1])
