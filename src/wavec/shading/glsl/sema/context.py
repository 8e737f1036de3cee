"""The state of one analysis: scopes, constants, and the types that declarations name."""

from __future__ import annotations

from wavec.ir.module import PIXEL, Module
from wavec.ir.nodes import Const, Function, Value
from wavec.shading import syntax_tree as ast
from wavec.shading.core import tree
from wavec.shading.core import types as core
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.expressions import ExpressionLowering
from wavec.shading.core.flow import Recorder
from wavec.shading.core.specialization import SpecializedArrays
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Array, Numeric, Struct, Type
from wavec.shading.glsl import syntax
from wavec.shading.glsl.dialect import Dialect
from wavec.shading.glsl.sema.symbols import (
    Broken,
    Combined,
    Object,
    Record,
    Routine,
    Symbol,
    Text,
    qualifiers_of,
)
from wavec.shading.glsl.type_names import TYPES, spell
from wavec.shading.options import SourceOptions
from wavec.support.diagnostics import CompileError, Diagnostics, error_at, fatal_at
from wavec.support.limits import MAX_NESTING, MAX_VALUE_SCALARS
from wavec.support.source import Location


class Context:
    """Types and expressions depend on each other. `Analyzer` supplies the methods that raise."""

    def __init__(
        self, stage: str, dialect: Dialect, options: SourceOptions, diagnostics: Diagnostics
    ) -> None:
        self.stage = stage
        self.dialect = dialect
        self.options = options
        self.diagnostics = diagnostics
        self.module = Module(stage, Function("main"))
        self.builder = ShaderBuilder(self.module)
        if options.for_checking:
            self.builder.keep_doubts()
        self.scopes: list[dict[str, Symbol]] = [{}]
        self.recorder = Recorder(tree.Footprint())
        self.routine: Routine | None = None
        self.statics: list[tree.Var] = []
        self.has_derivatives = stage == PIXEL
        self.is_interlocked = False
        self.has_float_precision = stage != PIXEL or not dialect.is_es
        self.non_uniform_uses = 0  # of variables that are declared `nonuniformEXT`
        self._folder = ExpressionLowering(ShaderBuilder(self.module))
        self._arrays = SpecializedArrays()

    def expression(self, node: ast.Expression) -> Expr:
        """A value or a place."""
        raise NotImplementedError

    def builtin_variable(self, location: Location, name: str) -> Expr | None:
        raise NotImplementedError

    def value(self, node: ast.Expression) -> Expr:
        return readable(self.expression(node))

    # Names

    def find(self, name: str) -> Symbol | None:
        for depth in range(len(self.scopes) - 1, -1, -1):
            symbol = self.scopes[depth].get(name)
            if symbol is not None:
                if isinstance(symbol, Broken):
                    raise CompileError([])
                return symbol
        return None

    def define(self, location: Location, name: str, symbol: Symbol) -> None:
        if name.startswith("gl_"):
            raise error_at(location, f"'{name}' is reserved, since it starts with 'gl_'")
        if name in self.scopes[-1]:
            raise error_at(location, f"redefinition of '{name}'")
        self.scopes[-1][name] = symbol

    def declare(self, var: Object) -> Object:
        self.define(var.location, var.name, var)
        return var

    # Constants

    def symbolic(self, expr: Expr) -> list[Value]:
        """The scalars of a SPECIALIZED expression: constants, or ops that no function holds."""
        return self._folder.value(expr)

    def fold(self, expr: Expr) -> list[Value] | None:
        return self._folder.fold(expr)

    def known_integer(self, expr: Expr) -> int | None:
        values = self.fold(expr) if is_integer(expr.type) else None
        value = None if values is None else values[0]
        if not isinstance(value, Const):
            return None
        return value.signed() if expr.type.scalars()[0].is_signed else value.bits

    def integer(self, expr: Expr, what: str) -> int:
        number = self.known_integer(expr)
        if number is None:
            raise error_at(expr.location, f"{what} must be a constant integer")
        return number

    # Types

    def find_type(self, location: Location, name: str) -> Type | None:
        symbol = self.find(name)
        if symbol is not None:
            return symbol if isinstance(symbol, Record) else None
        row = TYPES.get(name)
        if row is None:
            return None
        if row.feature:
            self.dialect.require(row.feature, location, f"'{name}'")
        return row.type

    def resolve(self, source: ast.TypeName) -> Type:
        type = self.find_type(source.location, source.name.text)
        if type is None:
            name = source.name.text
            raise self.dialect.unknown(source.location, name, f"unknown type '{name}'")
        if source.dimensions and type is core.VOID:
            raise error_at(source.location, "there are no arrays of 'void'")
        return self.with_dimensions(type, source.dimensions)

    def declared_type(self, source: ast.TypeName) -> Type:
        """The type of a variable or a member."""
        type = self.resolve(source)
        if type is core.VOID:
            raise error_at(source.location, "only a function can have the type 'void'")
        if source.qualifiers & syntax.NON_UNIFORM:
            self.dialect.require("nonuniform", source.location, "'nonuniformEXT'")
        element = core.innermost(type)
        is_float = isinstance(element, Numeric) and element.scalar is core.FLOAT32
        if is_float and not self.has_float_precision and not source.qualifiers & syntax.PRECISION:
            message = "a fragment shader of GLSL ES needs a precision for 'float'"
            raise error_at(source.location, message)
        return type

    def with_dimensions(self, type: Type, dimensions: list[ast.Expression | None]) -> Type:
        for node in reversed(dimensions):
            type = type.array(0) if node is None else self._array(type, self.value(node))
        return type

    def _array(self, element: Type, size: Expr) -> Type:
        location = size.location
        if element.depth >= MAX_NESTING:
            raise fatal_at(location, f"types nest deeper than the limit of {MAX_NESTING}")
        if size.traits & (tree.SPECIALIZED | tree.FOLDABLE) == tree.SPECIALIZED:
            if not is_integer(size.type):
                raise error_at(location, "an array's size must be an integer")
            length = self.symbolic(tree.Convert(core.UINT.type, location, size))[0]
            if not isinstance(length, Const):
                return self._arrays.array(location, element, length)
            size = tree.Constant(core.INT.type, location, [length])
        count = self.integer(size, "an array's size")
        if not 0 < count < 1 << 31:
            raise error_at(location, f"an array's size must be from 1 to 2147483647, not {count}")
        return element.array(count)


def is_integer(type: Type) -> bool:
    return isinstance(type, Numeric) and type.count == 1 and type.scalar.is_integer


def is_unsized(type: Type) -> bool:
    if isinstance(type, Array):
        return not type.length or is_unsized(type.element)
    return isinstance(type, Struct) and is_unsized(type.fields[-1].type)


def require_data(location: Location, type: Type, what: str) -> None:
    """Refuse a type that cannot be copied."""
    if isinstance(type, Numeric):
        return
    if is_unsized(type):
        raise error_at(location, f"{what} needs a size, which {spell(type)} leaves out")
    if type.has_resources or not type.count:
        raise error_at(location, f"{what} cannot have the type {spell(type)}")
    if type.count > MAX_VALUE_SCALARS:
        raise fatal_at(location, f"{what} has more than the limit of {MAX_VALUE_SCALARS} scalars")


def readable(expr: Expr) -> Expr:
    is_place = isinstance(expr, (tree.Part, tree.VarRef))
    if is_place and qualifiers_of(expr) & syntax.WRITE_ONLY and not expr.type.has_resources:
        raise error_at(expr.location, "cannot read from memory that is 'writeonly'")
    return expr


def computable(expr: Expr) -> Expr:
    if isinstance(expr, (Text, Combined)):
        raise error_at(expr.location, f"only a built-in function takes this {spell(expr.type)}")
    return expr


def allow_qualifiers(location: Location, qualifiers: int, allowed: int, what: str) -> None:
    stray = qualifiers & ~(allowed | syntax.ANYWHERE)
    if stray:
        raise error_at(location, f"{what} cannot be '{syntax.spell_qualifier(stray)}'")
