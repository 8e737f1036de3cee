"""The state of writing one wave's function: its values, its active lanes and its frame.

A value is a scalar if all lanes agree on it, a `Ramp` if it climbs evenly, and else a vector.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Final

from wavec.analysis.uniformity import Uniformity
from wavec.ir.folding import specialized
from wavec.ir.layout import round_up
from wavec.ir.module import PIXEL, Variable
from wavec.ir.nodes import Op, Result, Undef, Value, word
from wavec.run.interpreter.program import Step
from wavec.run.jit import workspace as fields
from wavec.run.jit.code import Code, Operand, Slot, bit_width, element_of, integers, literal
from wavec.run.jit.suspension import Suspension
from wavec.run.jit.workspace import ALIGNMENT, WORD, Layout

# The parameters of the generated functions.
LAUNCH: Final = Operand("ptr", "%launch")
WORKSPACE: Final = Operand("ptr", "%workspace")
DESCRIPTORS: Final = Operand("ptr", "%descriptors")
CONSTANTS: Final = Operand("ptr", "%constants")
HOST: Final = Operand("ptr", "%host")
GROUP_MEMORY: Final = Operand("ptr", "%group")
FRAME: Final = Operand("ptr", "%frame")
WAVE_INDEX: Final = Operand("i32", "%wave")
POINT: Final = Operand("i32", "%point")

_MOST_RUNS: Final = 4


@dataclass(frozen=True, slots=True)
class Ramp:
    """In each run of lanes, a scalar of its own plus `stride` for each lane before.

    A run is a row of the group, or the whole wave. A thread's position is a ramp, and so are most
    indices that are computed from it.
    """

    starts: tuple[Operand, ...]
    stride: int = 0
    is_aligned: bool = False  # it counts up by one, from multiples of the length of a run


Lanes = Operand | Ramp


class WaveCode:
    def __init__(self, layout: Layout, flushes_denormals: bool) -> None:
        program = self.program = layout.program
        entry = program.module.entry
        self.layout = layout
        self.flushes_denormals = flushes_denormals
        self.code = Code({})
        self.size = layout.wave_size
        self.has_helpers = program.module.stage == PIXEL
        self.uniformity = Uniformity(entry, [word(size) for size in program.group_size])
        self.suspension = Suspension(entry.body)
        self.sites: list[Step] = []  # at which native code calls the host, by number
        self.values_by_slot = list(program.slots)
        row = program.group_size[0]
        is_tiled = self.size % row == 0 and row * _MOST_RUNS >= self.size and row >= _MOST_RUNS
        self.run_length = row if is_tiled and row < program.group_threads else self.size
        self.runs = self.size // self.run_length
        self.lane_indices = integers(range(self.size))
        self.faulted = self.code.label()
        # Masks have a word a lane. The active lanes are never none, but for a lone jump.
        self.all_lanes = self.mask = self._first_mask()
        self._values: dict[Value, Lanes] = {}
        self._kept: dict[Value, list[Slot]] = {}

    def _first_mask(self) -> Operand:
        code, threads = self.code, self.program.group_threads
        if not self.layout.is_compute:
            count = code.load("i32", self.field(fields.LANE_COUNT))
        elif threads % self.size:
            count = code.binary("sub", literal("i32", threads), self.first_thread())
        else:
            return literal("i32", -1, self.size)
        return self.as_mask(code.compare("slt", self.lane_indices, count))

    def first_thread(self) -> Operand:
        return self.code.binary("mul", WAVE_INDEX, self.size)

    def field(self, index: int, base: Operand = WORKSPACE) -> Operand:
        return self.code.offset(base, index * WORD)

    # Values.

    def define(self, value: Value, lanes: Lanes) -> None:
        if isinstance(lanes, Ramp) and len(set(lanes.starts)) == 1 and not lanes.stride:
            lanes = lanes.starts[0]
        if not self.uniformity.is_divergent(value):
            lanes = self.first_of(self.operand_of(lanes), self.mask)
        self._values[value] = lanes
        if self.suspension.outlives_a_turn(value):
            parts = lanes.starts if isinstance(lanes, Ramp) else (lanes,)
            if not all(part.is_literal for part in parts):
                self._kept[value] = [self.variable(part, kept=True) for part in parts]

    def lanes(self, value: Value) -> Lanes:
        if not isinstance(value, (Op, Result)):
            is_zero = isinstance(value, (Variable, Undef))
            bits = 0 if is_zero else specialized(value, self.program.spec_constants).bits
            return literal(element_of(value.type), bits)
        lanes = self._values[value]
        if value not in self._kept:
            return lanes
        parts = tuple(self.code.get(slot) for slot in self._kept[value])
        return replace(lanes, starts=parts) if isinstance(lanes, Ramp) else parts[0]

    def operand(self, value: Value) -> Operand:
        return self.operand_of(self.lanes(value))

    def vector(self, value: Value) -> Operand:
        return self.code.splat(self.operand(value), self.size)

    def operand_of(self, lanes: Lanes) -> Operand:
        if isinstance(lanes, Operand):
            return lanes
        code, length = self.code, self.run_length
        starts = code.concatenate([code.splat(start, length) for start in lanes.starts])
        if not lanes.stride:
            return starts
        steps = [lane % length * lanes.stride for lane in range(self.size)]
        return code.binary("add", starts, integers(steps, starts.element))

    def as_ramp(self, lanes: Lanes) -> Ramp | None:
        if isinstance(lanes, Ramp):
            return lanes
        return None if lanes.lanes else Ramp((lanes,) * self.runs)

    def counting_ramp(self, first: Operand) -> Ramp:
        """`first`, a multiple of the wave size, plus the lane's index."""
        offsets = range(0, self.size, self.run_length)
        return Ramp(tuple(self.code.binary("add", first, offset) for offset in offsets), 1, True)

    def slot(self, element: str, lanes: int, kept: bool) -> Slot:
        """A variable, which is in the frame if it must be `kept` while the wave is suspended."""
        if not kept:
            return self.code.slot(element, lanes)
        layout = self.layout
        size = -(-bit_width(Slot.held_as(element, lanes)) // 8) * max(lanes, 1)
        layout.kept_size = round_up(layout.kept_size, min(size, ALIGNMENT))
        offset = len(layout.private) + layout.kept_size
        layout.kept_size += size
        return Slot(self.code.early_offset(FRAME, offset), element, lanes)

    def variable(self, first: Operand, kept: bool) -> Slot:
        slot = self.slot(first.element, first.lanes, kept)
        self.code.set(slot, first)
        return slot

    # Masks.

    def as_mask(self, flags: Operand) -> Operand:
        return self.code.splat(self.code.cast("sext", flags, "i32"), self.size)

    def flags(self, mask: Operand) -> Operand:
        if mask.bits:
            return literal("i1", 1, self.size)
        return self.code.compare("slt", mask, 0)

    def bits(self, mask: Operand) -> Operand:
        return self.code.ballot(self.flags(mask))

    def any(self, mask: Operand) -> Operand:
        return self.code.compare("ne", self.bits(mask), 0)

    def helpers(self) -> Operand:
        return self.code.load("i32", self.field(fields.HELPERS), self.size)

    def real_lanes(self) -> Operand:
        """The active lanes that are not helpers, which may be none."""
        if not self.has_helpers:
            return self.mask
        return self.code.binary("and", self.mask, self.code.invert(self.helpers()))

    def first_lane(self, mask: Operand) -> Operand:
        if mask.bits:
            return literal("i32", 0)
        zeros = self.code.count_zeros("cttz", self.bits(mask))
        return self.code.binary("and", self.code.resize(zeros, "i32"), self.size - 1)

    def first_of(self, operand: Operand, mask: Operand) -> Operand:
        return self.code.extract(operand, self.first_lane(mask)) if operand.lanes else operand

    @contextmanager
    def each_lane(
        self, mask: Operand, operands: list[Operand]
    ) -> Iterator[tuple[Operand, list[Operand]]]:
        """A loop over the lanes of `mask`, from the lowest. Gives each, and its operands."""
        code = self.code
        rows = [code.row(operand) if operand.lanes else operand for operand in operands]
        left = code.variable(code.resize(self.bits(mask), f"i{max(self.size, 32)}"))
        head, after = code.label(), code.label()
        code.fall_into(head)
        bits = code.get(left)
        code.require(code.compare("ne", bits, 0), after)
        lane = code.resize(code.count_zeros("cttz", bits), "i32")
        scalars = [
            code.load(operand.element, self.in_row(row, operand.element, lane))
            if operand.lanes
            else operand
            for operand, row in zip(operands, rows, strict=True)
        ]
        yield lane, scalars
        code.set(left, code.binary("and", bits, code.binary("sub", bits, 1)))
        code.jump(head)
        code.start(after)

    def in_row(self, row: Operand, element: str, lane: Operand) -> Operand:
        return self.code.offset(row, self.code.binary("mul", lane, size_of(element)))

    # The host.

    def site(self, step: Step) -> int:
        self.sites.append(step)
        return len(self.sites) - 1

    def call_host(self, site: int) -> None:
        """The host answers 0, or else the run is over."""
        answer = self.code.call("i32", 0, HOST.name, literal("i32", site))
        self.code.require(self.code.compare("eq", answer, 0), self.faulted, likely=True)


def size_of(element: str) -> int:
    return -(-bit_width(element) // 8)
