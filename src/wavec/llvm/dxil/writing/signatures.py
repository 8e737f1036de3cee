"""Input and output signatures: the rows and columns that a shader's varyings occupy."""

from __future__ import annotations

from typing import Final

from wavec.ir import layout, module
from wavec.ir.layout import ArrayType, MatrixType, MemoryType, ScalarType, StructType, VectorType
from wavec.ir.module import Module, Variable, Varying
from wavec.llvm.dxil import enums, features
from wavec.llvm.dxil.enums import SystemValue
from wavec.llvm.dxil.writing.packing import Element, pack
from wavec.llvm.dxil.writing.profile import Profile
from wavec.llvm.dxil.writing.resources import component_type
from wavec.support.diagnostics import error_at

_UNPACKED: Final = (
    "sample_index", "sample_mask", "depth", "depth_less", "depth_greater", "stencil_ref",
    "barycentrics",
)  # fmt: skip
_GENERATED: Final = ("primitive_id", "front_facing")
_MAX_TARGETS: Final = 8


class Cell:
    """Where one scalar of a variable lies."""

    def __init__(self, element: Element, row: int, column: int) -> None:
        self.element = element
        self.row = row
        self.column = column


class Signature:
    def __init__(self, shader: Module, space: str, profile: Profile) -> None:
        self.profile = profile
        self.is_input = space == module.INPUT
        # Whether it lies between the vertex shader and the pixel shader.
        self.is_rasterized = self.is_input == (shader.stage == module.PIXEL)
        self.elements: list[Element] = []
        self.cells: dict[Variable, list[Cell]] = {}
        self._next_index = 0  # the semantic index of the current variable's next row
        variables = [variable for variable in shader.variables if variable.space == space]
        if not any(v.varying is not None and v.varying.semantic for v in variables):
            variables.sort(key=_link_order)
        for variable in variables:
            self._add(variable, variable.varying or Varying())
        self._check_semantics()
        if self.is_rasterized:
            pack([each for each in self.elements if each.variable_builtin() not in _UNPACKED])
        else:
            self._place_in_own_rows()

    def repeats_a_name(self) -> bool:
        names = [each.name for each in self.elements if each.system is enums.ARBITRARY]
        return len(set(names)) < len(names)

    def rows(self) -> int:
        return max([0, *[each.row + each.rows for each in self.elements if each.row >= 0]])

    def scalars(self) -> int:
        placed = [each for each in self.elements if each.row >= 0]
        return max([0, *[4 * (e.row + e.rows - 1) + e.column + e.columns for e in placed]])

    def _add(self, variable: Variable, varying: Varying) -> None:
        builtin = varying.builtin
        if not builtin or (builtin == "point_size" and varying.semantic):
            is_target = not self.is_input and not self.is_rasterized
            system = enums.TARGET if is_target else enums.ARBITRARY
        elif builtin in enums.SYSTEM_VALUES and not (self.is_input and builtin == "sample_mask"):
            system = enums.SYSTEM_VALUES[builtin]
            self._note_features(variable, builtin)
        else:
            return
        self._next_index = varying.semantic_index
        if system is enums.TARGET:
            self._next_index = varying.location + varying.blend_index
        elif system is enums.ARBITRARY and not varying.semantic:
            self._next_index = varying.location
        if variable.content.scalar_count() > 4 * enums.SIGNATURE_ROWS:
            raise error_at(variable.location, f"'{variable.name}' does not fit in a signature")
        self.cells[variable] = self._split(variable, varying, system, variable.content)

    def _note_features(self, variable: Variable, builtin: str) -> None:
        profile = self.profile
        if builtin == "barycentrics":
            profile.require(1, "SV_Barycentrics", variable.location)
            profile.flags |= features.BARYCENTRICS
        elif builtin == "shading_rate":
            profile.require(4, "SV_ShadingRate", variable.location)
            profile.flags |= features.SHADING_RATE
        elif builtin == "stencil_ref":
            profile.flags |= features.STENCIL_REF
        elif builtin in ("layer", "viewport_index") and not self.is_input:
            profile.flags |= features.LAYER_OR_VIEWPORT

    def _split(
        self, variable: Variable, varying: Varying, system: SystemValue, type: MemoryType
    ) -> list[Cell]:
        """Make the elements of a type. The result has a cell for each of its scalars."""
        cells: list[Cell] = []
        leaf, copies = type, 1
        while isinstance(leaf, ArrayType):
            copies *= leaf.length
            leaf = leaf.element
        if isinstance(leaf, StructType):
            for member in leaf.members * copies:
                cells += self._split(variable, varying, system, member.type)
            return cells
        if varying.builtin in enums.DISTANCES and isinstance(leaf, ScalarType):
            for first in range(0, copies, 4):
                element = self._element(variable, varying, system, leaf, 1, min(4, copies - first))
                cells += [Cell(element, 0, column) for column in range(element.columns)]
            return cells
        if system is enums.TARGET and copies > 1:
            for _ in range(copies):
                cells += self._split(variable, varying, system, leaf)
            return cells
        vectors, transposed = 1, False
        if isinstance(leaf, MatrixType):
            vectors, transposed = leaf.count, leaf.transposed
            leaf = leaf.vector
        width = leaf.scalar_count()
        scalar = leaf.element if isinstance(leaf, VectorType) else leaf
        assert isinstance(scalar, ScalarType)
        rows, columns = (width, vectors) if transposed else (vectors, width)
        element = self._element(variable, varying, system, scalar, copies * rows, columns)
        for copy in range(copies):
            for i in range(vectors):
                for j in range(width):
                    row, column = (j, i) if transposed else (i, j)
                    cells.append(Cell(element, copy * rows + row, column))
        return cells

    def _element(
        self,
        variable: Variable,
        varying: Varying,
        system: SystemValue,
        scalar: ScalarType,
        rows: int,
        columns: int,
    ) -> Element:
        if scalar.type.bits in (8, 64):
            message = f"'{variable.name}' has {scalar.type.bits}-bit components"
            raise error_at(variable.location, f"{message}, which a DXIL signature cannot hold")
        name = system.name or varying.semantic or "TEXCOORD"
        if varying.component and not varying.semantic:
            name = f"COMPONENT{varying.component}_OF_TEXCOORD"
        element = Element(variable, len(self.elements), name, system, rows, columns)
        element.first_index = self._next_index
        self._next_index += rows
        element.bits = max(scalar.type.bits, 16) if scalar.kind != layout.BOOLEAN else 32
        element.component_type = component_type(scalar)
        if varying.builtin and not scalar.type.is_float and element.bits == 32:
            element.component_type = enums.COMPONENT_U32
        element.is_distance = varying.builtin in enums.DISTANCES
        element.rank = 2 if varying.builtin in _GENERATED else int(system is not enums.ARBITRARY)
        if self.is_rasterized:
            element.interpolation = _interpolation(varying, system, scalar)
        self.elements.append(element)
        return element

    def _check_semantics(self) -> None:
        seen: set[tuple[str, int]] = set()
        for element in self.elements:
            for index in element.indices():
                if (element.name.upper(), index) in seen:
                    message = f"the semantic {element.name}{index} is used twice"
                    raise error_at(element.variable.location, message)
                seen.add((element.name.upper(), index))

    def _place_in_own_rows(self) -> None:
        row = 0
        for element in self.elements:
            if element.system is enums.TARGET:
                element.place(element.first_index, 0, _MAX_TARGETS)
            elif self.is_input:
                element.place(row, 0, enums.SIGNATURE_ROWS)
                row += element.rows


def _link_order(variable: Variable) -> int:
    """Without semantics, stages agree on locations and not on the order of declarations."""
    varying = variable.varying or Varying()
    return 1 << 20 if varying.builtin else 4 * varying.location + varying.component


def _interpolation(varying: Varying, system: SystemValue, scalar: ScalarType) -> int:
    qualifiers = varying.qualifiers & ~module.INVARIANT
    if qualifiers & module.FLAT or not scalar.type.is_float:
        return enums.INTERPOLATIONS[module.FLAT]
    if system is enums.POSITION:
        qualifiers |= module.NO_PERSPECTIVE
    if qualifiers & module.PER_SAMPLE:
        qualifiers &= ~module.CENTROID
    return enums.INTERPOLATIONS[qualifiers]
