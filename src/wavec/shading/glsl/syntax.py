"""What GLSL adds to the shared syntax tree.

The bits below fill `TypeName.qualifiers`, and each item of a `layout(...)` is an `Attribute`.
"""

from __future__ import annotations

from typing import Final

from wavec.shading.syntax_tree import Attribute, Declaration, Expression, Variable
from wavec.support.source import Location

CONST: Final = 1 << 0
IN: Final = 1 << 1
OUT: Final = 1 << 2
UNIFORM: Final = 1 << 3
BUFFER: Final = 1 << 4
SHARED: Final = 1 << 5
FLAT: Final = 1 << 6
SMOOTH: Final = 1 << 7
NO_PERSPECTIVE: Final = 1 << 8
CENTROID: Final = 1 << 9
SAMPLE: Final = 1 << 10
INVARIANT: Final = 1 << 11
PRECISE: Final = 1 << 12
PRECISION: Final = 1 << 13
COHERENT: Final = 1 << 14
VOLATILE: Final = 1 << 15
RESTRICT: Final = 1 << 16
READ_ONLY: Final = 1 << 17
WRITE_ONLY: Final = 1 << 18
NON_PRIVATE: Final = 1 << 19
NON_UNIFORM: Final = 1 << 20

STORAGE: Final = CONST | IN | OUT | UNIFORM | BUFFER | SHARED
INTERPOLATION: Final = FLAT | SMOOTH | NO_PERSPECTIVE | CENTROID | SAMPLE
MEMORY: Final = COHERENT | VOLATILE | RESTRICT | READ_ONLY | WRITE_ONLY | NON_PRIVATE
ANYWHERE: Final = PRECISE | PRECISION | NON_UNIFORM

INSTRUCTION: Final = "spirv_instruction"  # an attribute of a prototype, with the id as its argument

QUALIFIERS: Final = {
    "const": CONST, "in": IN, "out": OUT, "inout": IN | OUT, "uniform": UNIFORM, "buffer": BUFFER,
    "shared": SHARED, "flat": FLAT, "smooth": SMOOTH, "noperspective": NO_PERSPECTIVE,
    "centroid": CENTROID, "sample": SAMPLE, "invariant": INVARIANT, "precise": PRECISE,
    "highp": PRECISION, "mediump": PRECISION, "lowp": PRECISION, "coherent": COHERENT,
    "devicecoherent": COHERENT, "queuefamilycoherent": COHERENT, "workgroupcoherent": COHERENT,
    "subgroupcoherent": COHERENT, "volatile": VOLATILE, "restrict": RESTRICT,
    "readonly": READ_ONLY, "writeonly": WRITE_ONLY, "nonprivate": NON_PRIVATE,
    "nonuniformEXT": NON_UNIFORM,
}  # fmt: skip


def spell_qualifier(bits: int) -> str:
    """The word for one of these bits."""
    return next(word for word, bit in QUALIFIERS.items() if bit & bits)


class InterfaceBlock(Declaration):
    """`uniform Name { ... } instance[2];`, and likewise `buffer`, `in` and `out`."""

    def __init__(
        self,
        location: Location,
        name: str,
        qualifiers: int,
        layout: list[Attribute],
        members: list[Variable],
    ) -> None:
        self.location = location
        self.name = name
        self.qualifiers = qualifiers
        self.layout = layout
        self.members = members
        self.instance = ""
        self.dimensions: list[Expression | None] = []


class Qualification(Declaration):
    """`invariant name;`, or with no name `layout(local_size_x = 8) in;`."""

    def __init__(
        self, location: Location, name: str, qualifiers: int, layout: list[Attribute]
    ) -> None:
        self.location = location
        self.name = name
        self.qualifiers = qualifiers
        self.layout = layout


class DefaultPrecision(Declaration):
    """`precision highp name;`"""
