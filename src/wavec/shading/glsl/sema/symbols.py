"""What a GLSL name can stand for."""

from __future__ import annotations

from wavec.ir.module import Variable
from wavec.shading.core import tree
from wavec.shading.core.tree import Expr
from wavec.shading.core.types import Field, Resource, Struct, Type, innermost
from wavec.shading.glsl import syntax
from wavec.shading.syntax_tree import Attribute
from wavec.support.source import Location


class Object(tree.Var):
    """A variable, a parameter, or a member of a block that has no instance name."""

    def __init__(
        self, name: str, type: Type, location: Location, qualifiers: int, storage: int
    ) -> None:
        super().__init__(name, type, location, storage)
        self.qualifiers = qualifiers
        self.is_const = bool(qualifiers & syntax.CONST)
        self.is_precise = bool(qualifiers & syntax.PRECISE)
        self.is_indexed = type.is_specialized  # so that it lives in memory
        self.variables: list[Variable] = []  # of an input, an output or a resource
        # An array declared with `[]` is as long as its constant indices need.
        self.is_implicitly_sized = False
        self.needed_length = 0
        self.has_variable_index = False


class Member(Field):
    """A member of a struct or a block."""

    def __init__(
        self, name: str, type: Type, location: Location, qualifiers: int, layout: list[Attribute]
    ) -> None:
        super().__init__(name, type)
        self.location = location
        self.qualifiers = qualifiers
        self.layout = layout
        self.is_precise = bool(qualifiers & syntax.PRECISE)


class Record(Struct):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.members: list[Member] = []
        self.positions: dict[str, int] = {}
        self.written_out = 0  # its members, theirs and so on; those of an array count once

    def add_member(self, member: Member) -> None:
        self.positions[member.name] = len(self.members)
        self.members.append(member)
        self.add(member)
        element = innermost(member.type)
        self.written_out += 1 + (element.written_out if isinstance(element, Record) else 0)


class Routine(tree.Function):
    def __init__(self, name: str, result: Type, params: list[tree.Var], location: Location) -> None:
        super().__init__(name, result, params, location)
        self.attributes: list[Attribute] = []
        self.return_count = 0


class Overloads:
    def __init__(self) -> None:
        self.routines: list[Routine] = []


class Broken:
    """A name whose declaration had an error, so that its uses report no more."""


Symbol = Object | Record | Overloads | Broken


class Text(Expr):
    """A string literal, which only `debugPrintfEXT` takes."""

    def __init__(self, type: Type, location: Location, text: str) -> None:
        super().__init__(type, location, 0)
        self.text = text


class Combined(Expr):
    """`sampler2D(texture, sampler)`, which only a built-in function takes."""

    def __init__(self, type: Resource, location: Location, image: Expr, sampler: Expr) -> None:
        super().__init__(type, location, 0)
        self.image = image
        self.sampler = sampler


def owner_of(expr: Expr) -> Object | None:
    """The variable that a place is a part of."""
    root = tree.root_of(expr)
    if isinstance(root, tree.Contents):
        root = tree.root_of(root.buffer)
    var = root.var if isinstance(root, tree.VarRef) else None
    return var if isinstance(var, Object) else None


def qualifiers_of(expr: Expr) -> int:
    """Those of a place's variable, and of the members on the way to it."""
    owner = owner_of(expr)
    qualifiers = 0 if owner is None else owner.qualifiers
    while isinstance(expr, tree.Part):
        field = expr.field if isinstance(expr, tree.Member) else None
        if isinstance(field, Member):
            qualifiers |= field.qualifiers
        expr = expr.base
    return qualifiers
