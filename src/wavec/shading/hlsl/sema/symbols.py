"""Scopes, and what a name in one can stand for."""

from __future__ import annotations

from typing import Final

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core.types import STRING, BitRange, Field, Struct, Type
from wavec.support.diagnostics import CompileError, UnsupportedError
from wavec.support.source import Location

AUTO: Final = Type("auto", 0)  # until an initializer or a `return` gives the type


class Symbol:
    pass


class Scope:
    def __init__(self, parent: Scope | None, name: str = "") -> None:
        self.parent = parent
        self.names: dict[str, Symbol] = {}
        self.leaked: list[str] = []  # from `for` loops before HLSL 2021: they may be declared again
        self.imports: list[Scope] = []  # used namespaces, or base classes
        self.is_struct = False  # its functions hide those that it imports
        outer = "" if parent is None else parent.prefix
        self.prefix: str = f"{outer}{name}::" if name else outer

    def find_here(self, name: str) -> Symbol | None:
        if not self.imports:
            return self.names.get(name)
        found: Symbol | None = None
        scopes = [self]
        for scope in scopes:  # grows as it goes, and namespaces may use each other
            found = joined(found, scope.names.get(name))
            if found is not None and (self.is_struct or not isinstance(found, Overloads)):
                break
            scopes += [imported for imported in scope.imports if imported not in scopes]
        return found

    def find(self, name: str) -> Symbol | None:
        """The innermost. Functions of a used namespace hide none of those further out."""
        found: Symbol | None = None
        scope: Scope | None = self
        while scope is not None:
            symbol = scope.find_here(name)
            if symbol is not None:
                found = joined(found, symbol)
                if not isinstance(found, Overloads) or scope.is_struct or name in scope.names:
                    break
            scope = scope.parent
        return found


def joined(first: Symbol | None, second: Symbol | None) -> Symbol | None:
    """The functions of both, if both are functions; otherwise the first that exists."""
    if isinstance(first, Overloads) and isinstance(second, Overloads) and first is not second:
        return first.with_those_of(second)
    return second if first is None else first


class Broken(Symbol):
    """Its declaration had an error. One that was reported gives its uses no message of their
    own. What is only unsupported is no error until the entry point needs it."""

    def __init__(self, cause: CompileError) -> None:
        self.error = cause if isinstance(cause, UnsupportedError) else CompileError([])


class Object(Symbol):
    def __init__(self, var: tree.Var) -> None:
        self.var = var


class Known(Symbol):
    """An enumerator, a template's value parameter or a string."""

    def __init__(self, value: tree.Constant) -> None:
        self.value = value


class Qualified(Symbol):
    """A type, with the qualifiers that came with its name."""

    def __init__(self, type: Type, qualifiers: int = 0) -> None:
        self.type = type
        self.qualifiers = qualifiers
        self.members: Scope | None = None  # of an enum

    def keeping(self, qualifiers: int) -> Qualified:
        """The same type with only those of its qualifiers."""
        copy = Qualified(self.type, self.qualifiers & qualifiers)
        copy.members = self.members
        return copy


class Namespace(Symbol):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope


class Record(Struct):
    def __init__(self, name: str, outer: Scope) -> None:
        super().__init__(outer.prefix + name)
        self.scope = Scope(outer, name)
        self.scope.is_struct = True
        self.is_complete = False
        self.bases: list[int] = []  # the fields that are base classes or anonymous structs
        self.used_bits = 0  # of the last field, if more bit fields may share it
        self.declarations: list[syntax.Variable | None] = []  # of each field
        self.qualifiers: list[int] = []
        self.template: Template | None = None
        self.arguments: list[Symbol] = []

    def add_declared(self, field: Field, source: syntax.Variable | None, qualifiers: int) -> None:
        self.add(field)
        self.declarations.append(source)
        self.qualifiers.append(qualifiers)
        self.used_bits = 0

    def add_base(self, base: Record) -> None:
        self.bases.append(len(self.fields))
        self.add_declared(Field(base.name, base), None, 0)
        self.scope.imports.append(base.scope)


class DataMember(Symbol):
    def __init__(self, record: Record, index: int, bits: BitRange | None) -> None:
        self.record = record
        self.index = index
        self.bits = bits


class Routine(tree.Function):
    """A function with its source, which is analysed in `scope`."""

    def __init__(
        self,
        declaration: syntax.Function,
        result: Type,
        params: list[tree.Var],
        scope: Scope,
        owner: Record | None,
    ) -> None:
        super().__init__(declaration.name, result, params, declaration.location)
        self.declaration = declaration
        self.scope = scope
        self.owner = owner
        self.attributes = list(declaration.attributes)
        self.orders: list[int] = []  # of matrices: in each parameter, and last in the result
        self.is_analysed = False  # or being analysed
        self.template: Template | None = None
        self.arguments: list[Symbol] = []
        self.return_count = 0
        self.has_errors = False
        self.is_called = False


class Template(Symbol):
    """Of a function, a struct, an alias or a variable. An argument is `Qualified` or `Known`."""

    def __init__(self, source: syntax.Template, scope: Scope, owner: Record | None) -> None:
        self.source = source
        self.scope = scope
        self.owner = owner
        self.defaults = [parameter.default for parameter in source.parameters]
        self.instances: dict[tuple[object, ...], Symbol] = {}
        self.specializations: list[syntax.Template] = []
        self.outside_members: list[syntax.Template] = []  # as in `template<...> void S<T>::f()`


class Overloads(Symbol):
    def __init__(self) -> None:
        self.routines: list[Routine] = []
        self.templates: list[Template] = []

    def has_methods(self) -> bool:
        owners = [r.owner for r in self.routines] + [t.owner for t in self.templates]
        return any(owner is not None for owner in owners)

    def with_those_of(self, other: Overloads) -> Overloads:
        both = Overloads()
        both.routines = self.routines + [r for r in other.routines if r not in self.routines]
        both.templates = self.templates + [t for t in other.templates if t not in self.templates]
        return both


class Text(tree.Constant):
    """A string, which only `printf` takes."""

    def __init__(self, location: Location, text: str) -> None:
        super().__init__(STRING, location, [])
        self.text = text


class Heap(tree.Expr):
    """A descriptor of one of the two heaps. It gets its type from what it is converted to."""

    def __init__(self, type: Type, location: Location, index: tree.Expr) -> None:
        super().__init__(type, location, 0)
        self.index = index
