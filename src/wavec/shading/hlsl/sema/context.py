"""The state of one analysis, and the steps that its parts need of each other."""

from __future__ import annotations

from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Function, Value
from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core.builder import ShaderBuilder
from wavec.shading.core.expressions import ExpressionLowering
from wavec.shading.core.flow import Recorder
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import STRAIGHT, TRANSPOSED, Resource, Type
from wavec.shading.hlsl.sema.scalars import WITH_16_BITS, WITHOUT_16_BITS
from wavec.shading.hlsl.sema.symbols import (
    Broken,
    Heap,
    Overloads,
    Record,
    Routine,
    Scope,
    Symbol,
    Template,
)
from wavec.shading.options import SourceOptions
from wavec.support.diagnostics import CompileError, Diagnostics, UnsupportedError, fatal_at
from wavec.support.limits import MAX_TEMPLATE_DEPTH
from wavec.support.source import Location


class Position:
    """Where the analysis is. A template is instantiated somewhere else, and then it returns."""

    def __init__(self, scope: Scope, footprint: tree.Footprint, routine: Routine | None) -> None:
        self.scope = scope
        self.recorder = Recorder(footprint)
        self.routine = routine
        self.depth = 0


class Context:
    """C++ makes types, expressions and declarations depend on each other. The methods that
    raise here break those cycles, and `Analyzer` supplies them."""

    def __init__(self, options: SourceOptions, diagnostics: Diagnostics) -> None:
        self.options = options
        self.diagnostics = diagnostics
        self.scalars = WITH_16_BITS if options.enable_16bit_types else WITHOUT_16_BITS
        self.builder = ShaderBuilder(Module(COMPUTE, Function("")))
        if options.for_checking:
            self.builder.keep_doubts()
        self.globals = Scope(None)
        self.at = Position(self.globals, tree.Footprint(), None)
        self.nesting = 0
        self.template_uses = 0
        self.pragma_order = 0  # the qualifier of the last `#pragma pack_matrix`
        self.statics: list[tree.Var] = []
        self.routines: list[Routine] = []
        self.resource_types: dict[tuple[str, Type], Resource] = {}
        self.coherent_types: set[Type] = set()  # of resources declared `globallycoherent`
        self._folder = ExpressionLowering(ShaderBuilder(self.builder.module))

    def expression(self, node: syntax.Expression) -> Expr:
        raise NotImplementedError

    def declare(self, declaration: syntax.Declaration, owner: Record | None) -> None:
        """Add a declaration that makes no statement to the current scope."""
        raise NotImplementedError

    def analyse_body(self, routine: Routine) -> None:
        raise NotImplementedError

    def instantiate(self, template: Template, name: syntax.Name) -> Symbol:
        """The struct, alias or variable that a name with template arguments stands for."""
        raise NotImplementedError

    def convert_by_operator(self, operand: Expr, target: Type) -> Expr | None:
        raise NotImplementedError

    def descriptor(self, heap: Heap, type: Resource) -> Expr:
        raise NotImplementedError

    def enter(self, scope: Scope, location: Location, routine: Routine | None = None) -> Position:
        """Go on in another scope. The caller sets `at` back to what this returns."""
        before = self.at
        if before.depth >= MAX_TEMPLATE_DEPTH:
            message = f"templates and structs nest deeper than the limit of {MAX_TEMPLATE_DEPTH}"
            raise fatal_at(location, message)
        footprint = tree.Footprint() if routine is None else routine.footprint
        self.at = Position(scope, footprint, routine)
        self.at.depth = before.depth + 1
        return before

    def give_up(self, declaration: syntax.Declaration, error: CompileError) -> None:
        """Go on after a declaration of the current scope has failed."""
        names, name = self.at.scope.names, declaration.name
        if isinstance(error, UnsupportedError) and name:
            if not isinstance(names.get(name), Overloads):
                names[name] = Broken(error)
            return
        names.setdefault(name, Broken(error))
        self.diagnostics.recover(error)

    def fold(self, expr: Expr) -> list[Value] | None:
        """The value of a constant expression, which has no literal type."""
        return self._folder.fold(expr)

    def folded(self, expr: Expr) -> Expr:
        values = self.fold(expr)
        return expr if values is None else tree.Constant(expr.type, expr.location, values)

    def order(self, qualifiers: int) -> int:
        """How a matrix declared with these qualifiers is stored."""
        given = qualifiers & (syntax.ROW_MAJOR | syntax.COLUMN_MAJOR) or self.pragma_order
        is_row_major = bool(given & syntax.ROW_MAJOR) if given else self.options.row_major
        return STRAIGHT if is_row_major else TRANSPOSED
