"""Analysing a translation unit, one declaration after another."""

from __future__ import annotations

from wavec.shading import syntax_tree as ast
from wavec.shading.core.tree import Expr
from wavec.shading.glsl import syntax
from wavec.shading.glsl.builtins import instructions
from wavec.shading.glsl.builtins import variables as builtin_variables
from wavec.shading.glsl.dialect import Dialect
from wavec.shading.glsl.interface.modes import Modes
from wavec.shading.glsl.interface.resources import Resources
from wavec.shading.glsl.interface.varyings import Varyings
from wavec.shading.glsl.sema import declarations, expressions, statements
from wavec.shading.glsl.sema.context import Context, allow_qualifiers
from wavec.shading.options import SourceOptions
from wavec.support.diagnostics import CompileError, Diagnostics, error_at
from wavec.support.source import Location


class Analyzer(Context):
    def __init__(
        self, stage: str, dialect: Dialect, options: SourceOptions, diagnostics: Diagnostics
    ) -> None:
        super().__init__(stage, dialect, options, diagnostics)
        self.resources = Resources(self)
        self.varyings = Varyings(self)
        self.modes = Modes(self)
        self._constant_ids: set[int] = set()

    def analyse(self, sources: list[ast.Declaration]) -> None:
        for source in sources:
            try:
                self._declare(source)
            except CompileError as error:
                statements.recover(self, source, error, 1)

    def expression(self, node: ast.Expression) -> Expr:
        return expressions.analyse(self, node)

    def builtin_variable(self, location: Location, name: str) -> Expr | None:
        if name == "gl_WorkGroupSize":
            return self.modes.group_size(location)
        var = self.varyings.builtin(location, builtin_variables.ALIASES.get(name, name))
        if var is not None:
            return self.recorder.use(var, location)
        return builtin_variables.computed(self, location, name)

    def _declare(self, source: ast.Declaration) -> None:
        if isinstance(source, ast.Function):
            routine = declarations.declare_function(self, source)
            if source.body is not None:
                statements.analyse_body(self, routine, source.body)
            elif source.attributes and source.attributes[0].name == syntax.INSTRUCTION:
                instructions.define(self, routine, source.attributes[0])
        elif isinstance(source, ast.Variable):
            self._variable(source)
        elif isinstance(source, ast.Struct):
            declarations.declare_struct(self, source)
        elif isinstance(source, syntax.InterfaceBlock):
            self._block(source)
        elif isinstance(source, syntax.Qualification):
            self._qualification(source)
        else:
            assert isinstance(source, syntax.DefaultPrecision)
            declarations.declare_precision(self, source)

    def _variable(self, source: ast.Variable) -> None:
        qualifiers = source.type.qualifiers
        if qualifiers & syntax.SHARED:
            declarations.declare_shared(self, source)
        elif not qualifiers & (syntax.IN | syntax.OUT | syntax.UNIFORM | syntax.BUFFER):
            if source.attributes:
                declarations.declare_specialization(self, source, self._constant_ids)
            else:
                declarations.declare_static(self, source)
        elif source.initializer is not None:
            word = syntax.spell_qualifier(qualifiers & syntax.STORAGE)
            raise error_at(source.location, f"a variable that is '{word}' cannot be initialized")
        elif qualifiers & (syntax.IN | syntax.OUT):
            self.varyings.declare(source)
        else:
            self.resources.declare_opaque(source)

    def _block(self, source: syntax.InterfaceBlock) -> None:
        storage = source.qualifiers & syntax.STORAGE
        if storage in (syntax.UNIFORM, syntax.BUFFER):
            self.resources.declare_block(source)
        elif storage in (syntax.IN, syntax.OUT):
            self.varyings.declare_block(source)
        elif storage == syntax.SHARED:
            raise error_at(source.location, "shared blocks are not supported")
        else:
            raise error_at(source.location, "a block is 'uniform', 'buffer', 'in' or 'out'")

    def _qualification(self, source: syntax.Qualification) -> None:
        location, qualifiers = source.location, source.qualifiers
        if source.name:
            var = declarations.requalified(self, source)
            allowed = syntax.INVARIANT if var.qualifiers & (syntax.IN | syntax.OUT) else 0
            allow_qualifiers(location, qualifiers, allowed, f"the existing '{source.name}'")
            var.qualifiers |= qualifiers
            var.is_precise |= bool(qualifiers & syntax.PRECISE)
        elif qualifiers in (syntax.UNIFORM, syntax.BUFFER):
            self.resources.set_defaults(source)
        elif qualifiers in (syntax.IN, syntax.OUT):
            self.modes.declare(source)
        else:
            raise error_at(location, "these qualifiers declare nothing")
