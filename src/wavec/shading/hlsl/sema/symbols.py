"""Scopes, and what a name in one can stand for."""

from __future__ import annotations

from wavec.shading import syntax_tree as syntax
from wavec.shading.core import tree
from wavec.shading.core.types import STRING, BitRange, Field, Struct, Type
from wavec.support.diagnostics import CompileError, UnsupportedError
from wavec.support.source import Location


class Symbol:
    pass


class Scope:
    def __init__(self, parent: Scope | None, name: str = "") -> None:
        self.parent = parent
        self.names: dict[str, Symbol] = {}
        self.leaked: list[str] = []  # from `for` loops before HLSL 2021: they may be declared again
        self.imports: list[Scope] = []  # used namespaces, or base classes
        self.prefix: str = (parent.prefix if parent is not None else "") + (
            f"{name}::" if name else ""
        )

    def find_here(self, name: str) -> Symbol | None:
        symbol = self.names.get(name)
        if symbol is not None or not self.imports:
            return symbol
        scopes = [self]
        for scope in scopes:  # grows as it goes, and namespaces may use each other
            if name in scope.names:
                return scope.names[name]
            scopes += [imported for imported in scope.imports if imported not in scopes]
        return None

    def find(self, name: str) -> Symbol | None:
        scope: Scope | None = self
        while scope is not None:
            symbol = scope.find_here(name)
            if symbol is not None:
                return symbol
            scope = scope.parent
        return None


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
        self.is_complete = False
        self.base_count = 0  # its first fields are its base classes
        self.declarations: list[syntax.Variable | None] = []  # of each field
        self.qualifiers: list[int] = []
        self.template: Template | None = None
        self.arguments: list[Symbol] = []

    def add_declared(self, field: Field, source: syntax.Variable | None, qualifiers: int) -> None:
        self.add(field)
        self.declarations.append(source)
        self.qualifiers.append(qualifiers)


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
