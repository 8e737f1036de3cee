"""Analysing a translation unit, one declaration after another."""

from __future__ import annotations

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import types as core
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Resource, Type
from wavec.shading.hlsl.interface.resources import Resources
from wavec.shading.hlsl.sema import (
    calls,
    expressions,
    functions,
    lookup,
    statements,
    structs,
    templates,
    variables,
)
from wavec.shading.hlsl.sema.attributes import refuse_inline_spirv
from wavec.shading.hlsl.sema.context import Context
from wavec.shading.hlsl.sema.conversions import integer_constant
from wavec.shading.hlsl.sema.symbols import (
    Heap,
    Known,
    Namespace,
    Overloads,
    Qualified,
    Record,
    Routine,
    Scope,
    Symbol,
    Template,
    Text,
)
from wavec.shading.options import SourceOptions
from wavec.support.diagnostics import (
    CompileError,
    Diagnostics,
    UnsupportedError,
    error_at,
    fatal_at,
)
from wavec.support.limits import MAX_LOWERING_DEPTH


class Analyzer(Context):
    def __init__(self, options: SourceOptions, diagnostics: Diagnostics) -> None:
        super().__init__(options, diagnostics)
        self.resources = Resources(self)

    def analyse(self, declarations: list[syntax.Declaration]) -> None:
        self._declare_all(declarations)
        for routine in self.routines:  # those called before their template had a body
            if routine.is_called:
                self.analyse_body(routine)
        self.resources.finish()

    def expression(self, node: syntax.Expression) -> Expr:
        self.nesting += 1
        if self.nesting > MAX_LOWERING_DEPTH:
            message = (
                f"templates and expressions nest deeper than the limit of {MAX_LOWERING_DEPTH}"
            )
            raise fatal_at(node.location, message)
        expr = expressions.analyse(self, node)
        self.nesting -= 1
        return expr

    def analyse_body(self, routine: Routine) -> None:
        statements.analyse_body(self, routine)

    def instantiate(self, template: Template, name: syntax.Name) -> Symbol:
        return templates.instantiate(self, template, name)

    def convert_by_operator(self, operand: Expr, target: Type) -> Expr | None:
        return calls.conversion_operator(self, operand, target)

    def descriptor(self, heap: Heap, type: Resource) -> Expr:
        return self.resources.descriptor(heap, type)

    def _declare_all(self, declarations: list[syntax.Declaration]) -> None:
        for declaration in declarations:
            try:
                self.declare(declaration, None)
            except CompileError as error:
                self.nesting = 0
                self.give_up(declaration, error)

    def declare(self, declaration: syntax.Declaration, owner: Record | None) -> None:
        if isinstance(declaration, syntax.Function):
            functions.declare_function(self, declaration, owner)
        elif isinstance(declaration, syntax.Variable):
            self._global(declaration)
        elif isinstance(declaration, syntax.Struct):
            structs.declare_struct(self, declaration)
        elif isinstance(declaration, syntax.BufferBlock):
            self.resources.open_block(declaration)
            self._declare_all(declaration.members)
            self.resources.close_block()
        elif isinstance(declaration, syntax.Typedef):
            self._typedef(declaration)
        elif isinstance(declaration, syntax.Enum):
            structs.declare_enum(self, declaration)
        elif isinstance(declaration, syntax.Namespace):
            self._namespace(declaration)
        elif isinstance(declaration, syntax.Template):
            self._template(declaration, owner)
        elif isinstance(declaration, syntax.Using):
            self._using(declaration)
        elif isinstance(declaration, syntax.PackMatrix):
            self.pragma_order = syntax.ROW_MAJOR if declaration.row_major else syntax.COLUMN_MAJOR
        elif isinstance(declaration, syntax.StaticAssert):
            self._assert(declaration)

    def _assert(self, source: syntax.StaticAssert) -> None:
        if not integer_constant(self, source.condition, "a static assertion"):
            message = f"static assertion failed: {source.message}"
            raise error_at(source.location, message.removesuffix(": "))

    def _global(self, source: syntax.Variable) -> None:
        refuse_inline_spirv(self, source.attributes)
        if source.scope is not None:
            variables.define_static_member(self, source, source.scope)
            return
        try:
            declared = lookup.resolve_type(self, source.type)
        except UnsupportedError:
            if not source.type.qualifiers & (syntax.STATIC | syntax.GROUPSHARED):
                self.resources.reserve(source)
            raise
        if declared.type is core.STRING:
            text = source.initializer
            if not isinstance(text, syntax.StringLiteral):
                raise error_at(source.location, "a string needs a literal as its initializer")
            lookup.define(
                self, source.location, source.name, Known(Text(text.location, text.value))
            )
            return
        if declared.qualifiers & syntax.GROUPSHARED:
            variables.declare_groupshared(self, source, declared)
        elif declared.qualifiers & syntax.STATIC or self.at.depth:  # or a template's instance
            variables.declare_static(self, source, declared)
        else:
            self.resources.declare(source, declared)

    def _typedef(self, source: syntax.Typedef) -> None:
        alias = lookup.resolve_type(self, source.type).keeping(lookup.TYPE_QUALIFIERS)
        leaf = core.innermost(alias.type)
        if isinstance(leaf, core.Numeric) and leaf.rows and not alias.qualifiers & lookup.ORDERS:
            alias.qualifiers |= self.pragma_order
        earlier = self.at.scope.names.get(source.name)
        if not isinstance(earlier, Qualified) or earlier.type is not alias.type:
            lookup.define(self, source.location, source.name, alias)

    def _namespace(self, source: syntax.Namespace) -> None:
        outer = self.at.scope
        name = source.name or syntax.ANONYMOUS_PREFIX
        namespace = outer.names.get(name)
        if not isinstance(namespace, Namespace):
            namespace = Namespace(Scope(outer, source.name))
            lookup.define(self, source.location, name, namespace)
            if not source.name:
                outer.imports.append(namespace.scope)
        self.at.scope = namespace.scope
        self._declare_all(source.members)
        self.at.scope = outer

    def _using(self, source: syntax.Using) -> None:
        target = source.target
        if source.is_namespace:
            self.at.scope.imports.append(lookup.scope_named(self, target))
            return
        scope = self.at.scope if target.scope is None else lookup.scope_named(self, target.scope)
        symbol = scope.find_here(target.text)
        if symbol is None:
            raise error_at(
                target.location, f"use of undeclared identifier '{lookup.spelled(target)}'"
            )
        names = self.at.scope.names
        if isinstance(symbol, Overloads):  # a copy, since this scope may add to it
            earlier = names.get(target.text)
            symbol = symbol.with_those_of(earlier if isinstance(earlier, Overloads) else symbol)
        names[target.text] = symbol

    def _template(self, source: syntax.Template, owner: Record | None) -> None:
        inner = source.declaration
        if isinstance(inner, syntax.Function):
            home = inner.scope
            outer = None if home is None or not source.parameters else self.at.scope.find(home.text)
            if isinstance(outer, Template):
                outer.outside_members.append(source)
            elif not source.parameters and not functions.specializes_template(self, inner):
                functions.declare_function(self, inner, owner, specializes=True)
            else:
                functions.declare_function_template(self, source, inner, owner)
            return
        if isinstance(inner, syntax.Template) or (
            isinstance(inner, syntax.Variable) and inner.scope is not None
        ):
            message = "defining this member of a template outside it is not supported"
            raise error_at(source.location, message)
        earlier = self.at.scope.names.get(source.name)
        if source.specialization() is not None:
            if not isinstance(earlier, Template):
                raise error_at(source.location, f"no template '{source.name}' to specialize")
            earlier.specializations.append(source)
            return
        if isinstance(inner, syntax.Struct) and isinstance(earlier, Template):
            first = earlier.source.declaration
            if isinstance(first, syntax.Struct) and (
                first.members is None or inner.members is None
            ):
                earlier.source = earlier.source if inner.members is None else source
                return
        lookup.define(self, source.location, source.name, Template(source, self.at.scope, owner))
