"""The layout of the memory that native code and Python share.

Each worker has a workspace: the fields below, the exchange rows, each wave's resume point, the
group's memory, and then a frame for each wave. A frame starts with the private memory of its lanes.
"""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import path_operands
from wavec.ir.layout import RawType, round_up
from wavec.ir.module import COMPUTE, CONSTANT, GROUP, INPUT, OUTPUT, PRIVATE, Variable
from wavec.ir.nodes import Const
from wavec.ir.types import Type
from wavec.run.dispatch import WAVE_SIZES
from wavec.run.interface import bindable_variables
from wavec.run.interpreter.program import Program, Step
from wavec.run.values import Lane, byte_size, decode, encode
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

WORD: Final = 8  # bytes in a field, and in a lane's place in an exchange row
ALIGNMENT: Final = 64
_MOST_BYTES: Final = 1 << 30  # of a workspace

# The fields that all workers share.
NEXT_GROUP: Final = 0
END_GROUP: Final = 8  # on a cache line of its own; setting it to 0 stops every worker
BATCH: Final = 9  # groups that a worker takes at a time
FIRST_FUEL: Final = 10
GROUP_COUNT: Final = 11  # x, y, z
LAUNCH_FIELDS: Final = 14

# The fields of a workspace.
FUEL: Final = 0  # iterations until the host is asked for more
GROUP_NUMBER: Final = 1
GROUP_ID: Final = 2  # x, y, z
LANE_COUNT: Final = 5  # of a wave of vertices or pixels
SINK: Final = 6  # what an access out of bounds is aimed at
HELPERS: Final = 8  # a 32-bit mask for each lane
EXCHANGE: Final = HELPERS + WAVE_SIZES[-1] * 4 // WORD

# The fields of a descriptor. That of an array of resources has its table and its length.
ADDRESS: Final = 0
MAPPED: Final = 1
SIZE: Final = 2
COUNTER: Final = 3  # its address
DESCRIPTOR_FIELDS: Final = 4


def aligned(size: int) -> int:
    return round_up(size, ALIGNMENT)


class Place:
    """Where a variable is in its block. The lanes' copies of a private cell lie side by side."""

    def __init__(self, offset: int, size: int, scale: int, lane_stride: int) -> None:
        self.offset = offset
        self.size = size  # of all copies
        self.scale = scale  # bytes in a unit of a path's offset
        self.lane_stride = lane_stride


class Layout:
    """Places the variables, and holds the first bytes of the constant, group and private blocks."""

    def __init__(self, program: Program, wave_size: int) -> None:
        module = program.module
        self.program = program
        self.wave_size = wave_size
        self.is_compute = module.stage == COMPUTE
        self.waves = -(-program.group_threads // wave_size) if self.is_compute else 1
        self.descriptors = {v: row for row, v in enumerate(bindable_variables(module))}
        self.places: dict[Variable, Place] = {}
        self.constant, self.group, self.private = bytearray(), bytearray(), bytearray()
        self.exchange_rows = 0  # these two grow as code is written
        self.kept_size = 0  # of what a suspended wave keeps in its frame
        outputs = [variable for variable in module.variables if variable.space == OUTPUT]
        for variable in dict.fromkeys([*program.used, *outputs]):
            is_computed = self.is_compute and variable.space == INPUT
            if variable not in self.descriptors and not is_computed:
                self._place(variable)

    def exchange_row(self, row: int) -> int:
        return (EXCHANGE + row * self.wave_size) * WORD

    def points_offset(self) -> int:
        return self.exchange_row(self.exchange_rows)

    def group_offset(self) -> int:
        return aligned(self.points_offset() + self.waves * 4)

    def frames_offset(self) -> int:
        return self.group_offset() + len(self.group)

    def frame_size(self) -> int:
        return aligned(len(self.private) + self.kept_size)

    def size(self, suspends: bool) -> int:
        """Waves that run to their end one after another share a frame."""
        return self.frames_offset() + (self.waves if suspends else 1) * self.frame_size()

    def absorb(self, step: Step) -> bool:
        """If it stores constants in private memory, let that start with them instead."""
        path, op = step.path, step.op
        if op.info is not ops.STORE or path is None or path.variable.space != PRIVATE:
            return False
        values = [value for value in path_operands(op) if isinstance(value, Const)]
        if path.indices or not path.in_cells or len(values) < len(path_operands(op)):
            return False
        place = self.places[path.variable]
        if (path.offset + len(values)) * place.scale > place.size:  # as in an array of no length
            return False
        for cell, value in enumerate(values, path.offset):
            start = place.offset + cell * place.scale
            one = value.bits.to_bytes(place.lane_stride, "little")
            self.private[start : start + place.scale] = one * self.wave_size
        return True

    def write_cells(self, block: memoryview, variable: Variable, cells: list[Lane]) -> None:
        """`cells` has one copy after another, as the interpreter's waves do."""
        for (type, offset), value in zip(self._cells(variable), cells, strict=False):
            encode(type, block, offset, value)

    def read_cells(self, block: memoryview, variable: Variable, lanes: int) -> list[Lane]:
        count = lanes * len(self.program.scalars(variable.content))
        return [decode(type, block, offset) for type, offset in self._cells(variable)[:count]]

    def _cells(self, variable: Variable) -> list[tuple[Type, int]]:
        place = self.places[variable]
        return [
            (scalar.type, place.offset + cell * place.scale + lane * place.lane_stride)
            for lane in range(self.wave_size if place.lane_stride else 1)
            for cell, scalar in enumerate(self.program.scalars(variable.content))
        ]

    def _place(self, variable: Variable) -> None:
        block = {CONSTANT: self.constant, GROUP: self.group}.get(variable.space, self.private)
        is_private = block is self.private
        copies = self.wave_size if is_private else 1
        if isinstance(variable.content, RawType):
            size = variable.content.size()
            place = Place(len(block), size * copies, 1, size * is_private)
        else:
            scalars = self.program.scalars(variable.content)
            cell = max((byte_size(scalar.type) for scalar in scalars), default=1)
            row = cell * copies
            place = Place(len(block), len(scalars) * row, row, cell * is_private)
        self.places[variable] = place
        check_size(place.offset + place.size, variable.location)
        if variable.initializer and isinstance(variable.content, RawType):
            block += bytes(self.program.first_bytes(variable).data) * copies
        elif variable.initializer:
            for scalar, value in zip(scalars, self.program.first_cells[variable], strict=True):
                one = bytearray(cell)
                encode(scalar.type, memoryview(one), 0, value)
                block += one * copies
        block += bytes(aligned(place.offset + place.size) - len(block))


def check_size(size: int, at: Location | None) -> None:
    if size > _MOST_BYTES:
        raise error_at(at, f"the variables of a group exceed the JIT's {_MOST_BYTES} bytes")
