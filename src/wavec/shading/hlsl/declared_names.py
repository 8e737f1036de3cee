"""Which names are types and templates, as far as a parser must know.

`(a) - b` and `a<b>(c)` parse one way if `a` is a type or a template, and another way if not.
"""

from __future__ import annotations

from typing import Final

from wavec.shading.hlsl.type_names import NUMERIC_TYPES, OBJECT_TYPES, TEMPLATE_TYPES, VULKAN_TYPES
from wavec.shading.syntax_tree import Name


class Symbol:
    """A declared name, or a scope with none. A type's or a namespace's holds its members."""

    def __init__(self, is_type: bool, is_template: bool) -> None:
        self.is_type = is_type
        self.is_template = is_template
        self.members: dict[str, Symbol] = {}
        self.inherited: list[Symbol] = []  # bases, used namespaces, or what an alias stands for

    def member(self, name: str) -> Symbol | None:
        found = self.members.get(name)
        if found is not None or not self.inherited:
            return found
        reached = [self]
        for symbol in reached:
            if name in symbol.members:
                return symbol.members[name]
            reached.extend([other for other in symbol.inherited if other not in reached])
        return None


def _built_in_symbols() -> dict[str, Symbol]:
    template = Symbol(True, True)
    vulkan = Symbol(False, False)
    vulkan.members = dict.fromkeys(VULKAN_TYPES, template)
    symbols = dict.fromkeys(["void", *NUMERIC_TYPES, *OBJECT_TYPES], Symbol(True, False))
    return symbols | dict.fromkeys(TEMPLATE_TYPES, template) | {"vk": vulkan}


_BUILT_IN: Final = _built_in_symbols()
_VALUE: Final = Symbol(False, False)


class DeclaredNames:
    """The open scopes. A plain value is recorded only if it hides something else."""

    def __init__(self) -> None:
        self.globals = Symbol(False, False)
        # Innermost last. A block has None until it declares something, which few do.
        self._scopes: list[Symbol | None] = [self.globals]
        self._spellings: set[str] = set()  # of everything recorded, in any scope
        self._parameter_scopes: set[Symbol] = set()
        self.member_templates: set[str] = set()

    def open(self, scope: Symbol | None) -> int:
        """Open a scope, and give what `close` needs."""
        self._scopes.append(scope)
        return len(self._scopes) - 1

    def open_template_parameters(self) -> int:
        scope = Symbol(False, False)
        self._parameter_scopes.add(scope)
        return self.open(scope)

    def close(self, level: int) -> None:
        """Close a scope, and any in it that a syntax error left open."""
        while len(self._scopes) > level:
            self._scopes.pop()

    def level(self) -> int:
        return len(self._scopes)

    def in_template_head(self) -> bool:
        """Whether what is declared next is a template."""
        return len(self._parameter_scopes) > 0 and self._scopes[-1] in self._parameter_scopes

    def is_template_parameter(self, name: str) -> bool:
        for scope in self._scopes:
            if scope is not None and scope in self._parameter_scopes and name in scope.members:
                return True
        return False

    def lookup(self, name: str) -> Symbol | None:
        if name in self._spellings:
            for index in range(len(self._scopes) - 1, -1, -1):
                scope = self._scopes[index]
                found = None if scope is None else scope.member(name)
                if found is not None:
                    return found
        return _BUILT_IN.get(name)

    def lookup_in(self, scope: Symbol | None, name: str) -> Symbol | None:
        found = None if scope is None else scope.member(name)
        return _BUILT_IN.get(name) if found is None and scope is self.globals else found

    def resolve(self, name: Name) -> Symbol | None:
        if name.scope is not None:
            return self.lookup_in(self.resolve(name.scope), name.text)
        return self.lookup(name.text) if name.text else self.globals

    def declare_value(self, name: str) -> None:
        if self.in_template_head():
            self.declare(name, False)
        elif name in self._spellings or name in _BUILT_IN:
            self._spellings.add(name)
            members = self.innermost().members
            hidden = members.get(name)
            if hidden is None:
                members[name] = _VALUE
            elif hidden.is_type:  # as in `ConstantBuffer<View> View;`, after which `View::n` works
                members[name] = Symbol(False, False)
                members[name].inherited.append(hidden)

    def declare_template_parameter(self, name: str, is_type: bool) -> None:
        self._spellings.add(name)
        self.innermost().members[name] = Symbol(is_type, False)

    def declare(self, name: str, is_type: bool) -> Symbol:
        """Declare a type, a namespace or a template, or find its earlier declaration."""
        is_template = self.in_template_head()
        self._spellings.add(name)
        index = len(self._scopes) - 1
        while self._scopes[index] in self._parameter_scopes:
            index -= 1
        scope = self._scope_at(index)
        if is_template and scope.is_type:
            self.member_templates.add(name)
        members = scope.members
        symbol = members.get(name)
        if symbol is None or symbol is _VALUE:
            symbol = members[name] = Symbol(is_type, is_template)
            if not is_type and name in _BUILT_IN:
                symbol.inherited.append(_BUILT_IN[name])
        return symbol

    def declare_alias(self, name: str, symbol: Symbol) -> None:
        alias = self.declare(name, symbol.is_type)
        alias.is_template = symbol.is_template
        alias.inherited.append(symbol)

    def inherit(self, scope: Symbol, name: Name) -> None:
        """Make the members of what `name` means visible in `scope`."""
        symbol = self.resolve(name)
        if symbol is not None:
            scope.inherited.append(symbol)
            self._spellings.update(symbol.members)

    def innermost(self) -> Symbol:
        return self._scope_at(len(self._scopes) - 1)

    def _scope_at(self, index: int) -> Symbol:
        scope = self._scopes[index]
        if scope is None:
            scope = self._scopes[index] = Symbol(False, False)
        return scope
