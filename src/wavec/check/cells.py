"""The scalars that a run gives, and finding those on which two runs disagree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wavec.check.exploring import Trial
from wavec.check.fields import WORD, Field, Layout, layout_of, scalar_of, texel_layout
from wavec.check.sides import Execution, Slot
from wavec.ir.layout import BOOLEAN, BUFFER, SIGNED, ImageType, ScalarType, scalar_types
from wavec.ir.module import ANONYMOUS, Module, Variable
from wavec.ir.types import BOOL
from wavec.run.dispatch import Dispatch
from wavec.run.resources import Buffer, Image
from wavec.run.trace import show_value
from wavec.run.values import Lane, Undefined, bits_of


@dataclass(frozen=True)
class Cell:
    """One scalar of what a shader gives."""

    resource: str
    element: str  # as a shader would spell it, with the resource's name
    scalar: ScalarType

    def read(self, execution: Execution) -> Lane:
        raise NotImplementedError


@dataclass(frozen=True)
class MemoryCell(Cell):
    slot: Slot
    offset: int

    def read(self, execution: Execution) -> Lane:
        return execution.buffers[self.slot].read(self.scalar.type, self.offset)


@dataclass(frozen=True)
class CounterCell(Cell):
    slot: Slot

    def read(self, execution: Execution) -> Lane:
        return execution.buffers[self.slot].counter


@dataclass(frozen=True)
class OutputCell(Cell):
    variable: Variable
    invocation: int
    position: int

    def read(self, execution: Execution) -> Lane:
        rows = execution.outputs.get(self.variable)
        if rows is None or self.position >= len(rows[self.invocation]):
            return Undefined("an output that the shader lacks", None, 0)
        if self.invocation in execution.discarded:
            return Undefined("a discarded pixel", None, 0)
        return rows[self.invocation][self.position]


@dataclass(frozen=True)
class DiscardCell(Cell):
    invocation: int

    def read(self, execution: Execution) -> Lane:
        return int(self.invocation in execution.discarded)


def show(scalar: ScalarType, value: Lane) -> str:
    if scalar.kind == SIGNED and isinstance(value, int):
        return str(scalar.type.signed(value))
    return show_value(scalar.type, value)


def refines(scalar: ScalarType, a: Lane, b: Lane) -> bool:
    """Whether `b` has every bit that `a` defines. All NaNs are alike."""
    free = a.unknown if isinstance(a, Undefined) else 0
    mask = scalar.type.mask & ~free
    if isinstance(b, Undefined) and b.unknown & mask:
        return False
    if not mask or (a != a and b != b):
        return True
    if isinstance(a, float) != isinstance(b, float) and not free:
        return a == b  # an output of another type
    return not (bits_of(scalar.type, a) ^ bits_of(scalar.type, b)) & mask


@lru_cache(maxsize=256)
def _layout(variable: Variable) -> Layout:
    return layout_of(variable)


def layout_in(case: Dispatch, slot: Slot) -> Layout:
    resource = case.resources[slot[0]][slot[1]]
    if isinstance(resource, Image):
        return texel_layout(resource.element, resource.channels)
    return _layout(slot[0])


def slot_name(slot: Slot) -> str:
    variable, index = slot
    return f"{variable.name}[{index}]" if variable.shape else variable.name


def element_name(case: Dispatch, slot: Slot, field: Field) -> str:
    variable, resource = slot[0], case.resources[slot[0]][slot[1]]
    type = variable.content
    if isinstance(resource, Image) and isinstance(type, ImageType) and type.dimension != BUFFER:
        texel = field.offset // resource.texel_size() // resource.samples
        rest, x = divmod(texel, resource.width)
        z, y = divmod(rest, resource.height)
        if z < resource.depth * resource.layers:
            place = [x, y][: type.spatial_rank()] + [z] * (resource.depth * resource.layers > 1)
            channel = field.name.rpartition("]")[2]
            return f"{slot_name(slot)}[{', '.join(map(str, place))}]{channel}"
    if variable.traits & ANONYMOUS and field.name.startswith("."):
        return field.name[1:]
    return slot_name(slot) + field.name


def differing_cells(module: Module, trial: Trial, other: Execution) -> Iterator[Cell]:
    """The cells that the trial's run defines, and that `other` does not have the same."""
    for cell in _suspects(module, trial, other):
        if not refines(cell.scalar, cell.read(trial.execution), cell.read(other)):
            yield cell


def surplus_cells(module: Module, trial: Trial, other: Execution) -> Iterator[Cell]:
    """The cells of `other` that are left over if each resource's values may change places."""

    def key(cell: Cell, execution: Execution) -> tuple[str, int | None]:
        value = cell.read(execution)
        is_number = value == value and not isinstance(value, Undefined)
        return cell.resource, bits_of(cell.scalar.type, value) if is_number else None

    cells = [cell for cell in differing_cells(module, trial, other) if isinstance(cell, MemoryCell)]
    unclaimed = Counter(key(cell, trial.execution) for cell in cells)
    for cell in cells:
        held = key(cell, other)
        unclaimed[held] -= 1
        if unclaimed[held] < 0:
            yield cell


def _suspects(module: Module, trial: Trial, other: Execution) -> Iterator[Cell]:
    own = trial.execution
    for slot, buffer in own.buffers.items():
        if slot[0].is_writable():
            yield from _memory_suspects(trial, slot, buffer, other.buffers[slot])
            name = slot_name(slot)
            yield CounterCell(name, f"the counter of {name}", WORD, slot)
    for pixel in sorted(own.discarded ^ other.discarded):
        name = f"whether pixel {pixel} is discarded"
        yield DiscardCell("discard", name, ScalarType(BOOL, BOOLEAN), pixel)
    for variable, rows in own.outputs.items():
        if rows == other.outputs.get(variable):
            continue
        scalars, names = scalar_types(variable.content), _layout(variable).head
        for invocation, row in enumerate(rows):
            for position in range(min(len(row), len(scalars))):
                name = f"{variable.name}{names[position].name} of {module.stage} {invocation}"
                yield OutputCell(
                    variable.name, name, scalars[position], variable, invocation, position
                )


def _memory_suspects(trial: Trial, slot: Slot, own: Buffer, other: Buffer) -> Iterator[Cell]:
    if own.data == other.data and not other.undefined:
        return
    changed = np.flatnonzero(np.asarray(own.data) != np.asarray(other.data)).tolist()
    layout, races, end = layout_in(trial.case, slot), trial.monitor.races, 0
    for offset in sorted({*changed, *other.undefined}):
        field = layout.field_at(offset) if offset >= end else None
        if field is None:
            continue
        # Memory of bare words holds whatever type was stored there.
        write = races.last_write(own, offset)
        if write is not None and write.access.op.args[-1].type.bits == 8 * write.access.size:
            type, start = write.access.op.args[-1].type, write.access.offset
            if layout.is_raw:
                field = Field(start, scalar_of(type), f" at byte {start}")
            elif type.is_float and not field.scalar.type.is_float:
                field = Field(start, scalar_of(type), field.name)
        end = field.end
        if end <= own.size and not races.is_contested(own, field.offset, end):
            name = element_name(trial.case, slot, field)
            yield MemoryCell(slot_name(slot), name, field.scalar, slot, field.offset)
