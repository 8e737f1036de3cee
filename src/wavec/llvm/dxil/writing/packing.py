"""Packs the elements between a vertex and a pixel shader into rows of four, as DXC does.

Each element takes the first place that fits. So it depends only on those before it, and a pixel
shader that declares a prefix of a vertex shader's outputs finds them where they were put.
"""

from __future__ import annotations

from typing import Final

from wavec.ir.module import Variable
from wavec.llvm.dxil.enums import SIGNATURE_ROWS, SystemValue
from wavec.support.diagnostics import error_at

_DISTANCE_ROWS: Final = 2


class Element:
    def __init__(
        self, variable: Variable, id: int, name: str, system: SystemValue, rows: int, columns: int
    ) -> None:
        self.variable = variable
        self.id = id
        self.name = name
        self.system = system
        self.rows = rows
        self.columns = columns
        self.first_index = 0  # the semantic index of its first row
        self.component_type = 0
        self.bits = 32
        self.interpolation = 0
        # Within a row, ranks never fall: arbitrary values, system values, generated values.
        self.rank = 0
        self.is_distance = False
        self.row = -1  # until it is placed; some never are
        self.column = -1
        self.used = 0  # a bit for each of its columns that is read or written
        self.indexed = 0  # and for each whose row is computed

    def variable_builtin(self) -> str:
        return "" if self.variable.varying is None else self.variable.varying.builtin

    def indices(self) -> list[int]:
        return list(range(self.first_index, self.first_index + self.rows))

    def place(self, row: int, column: int, limit: int) -> None:
        if not 0 <= row <= limit - self.rows:
            message = (
                f"{self.name}{self.first_index} does not fit in the {limit} rows that DXIL has"
            )
            raise error_at(self.variable.location, message)
        self.row = row
        self.column = column

    def may_share_row(self, other: Element) -> bool:
        if self.interpolation != other.interpolation or self.bits != other.bits:
            return False
        return not (self.rows > 1 and other.rank) and not (other.rows > 1 and self.rank)


def _fits(grid: list[list[Element]], element: Element, row: int, column: int) -> bool:
    for occupants in grid[row : row + element.rows]:
        for other in occupants:
            if other.column + other.columns <= column:
                in_order = other.rank <= element.rank
            else:
                in_order = column + element.columns <= other.column and element.rank <= other.rank
            if not in_order or element.is_distance != other.is_distance:
                return False
            if not element.may_share_row(other):
                return False
    return True


def _place_first(grid: list[list[Element]], element: Element) -> None:
    for row in range(SIGNATURE_ROWS + 1):
        for column in range(5 - element.columns):
            if _fits(grid, element, row, column):
                element.place(row, column, SIGNATURE_ROWS)
                return


def pack(elements: list[Element]) -> None:
    """Clip and cull distances have rows of their own, and at most two."""
    grid: list[list[Element]] = [[] for _ in range(SIGNATURE_ROWS)]
    distance_rows: set[int] = set()
    for element in elements:
        _place_first(grid, element)
        for row in range(element.row, element.row + element.rows):
            grid[row].append(element)
            if element.is_distance:
                distance_rows.add(row)
        if len(distance_rows) > _DISTANCE_ROWS:
            message = f"clip and cull distances must fit in {_DISTANCE_ROWS} rows of four"
            raise error_at(element.variable.location, message)
