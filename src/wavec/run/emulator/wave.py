"""The registers of one wave."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from wavec.amdgpu.isa.layout import Layout
from wavec.amdgpu.isa.model import (
    EXEC,
    NULL,
    PRIVATE_BASE,
    SCC,
    SHARED_BASE,
    V0,
    Constant,
    Operand,
    Register,
)
from wavec.amdgpu.isa.targets import Target
from wavec.run.emulator.memory import JUNK, Array, Memory, Region

WORD = 0xFFFFFFFF
PRIVATE_APERTURE = 1  # the upper half of a flat address in a lane's private memory


@dataclass
class Wave:
    target: Target
    layout: Layout
    memory: Memory
    lds: Region
    vgpr_count: int
    mode: int  # the MODE hardware register
    jump: int | None = None  # where the last instruction sent control
    indexed: int = 0  # the operands that `s_set_gpr_idx_on` offsets by m0
    flat_scratch: int = 0  # on gfx10, where it is a hardware register

    def __post_init__(self) -> None:
        self.size = self.target.wave_size
        self.lanes = np.arange(self.size, dtype=np.int64)
        self.vectors = np.full((self.vgpr_count, self.size), JUNK, np.uint32)
        self.scalars = [JUNK] * V0
        self.scalars[SCC] = 0
        self.write(Register(EXEC, 2), 0)
        self.write(Register(SHARED_BASE, 2), self.lds.base)
        self.write(Register(PRIVATE_BASE, 2), PRIVATE_APERTURE << 32)
        self.exec_register = Register(EXEC, self.size // 32)

    def read(self, operand: Operand) -> int:
        """The unsigned value of a scalar operand. `off` and `null` are 0."""
        if isinstance(operand, Constant):
            return operand.bits
        if not isinstance(operand, Register) or operand.number == NULL:
            return 0
        if operand.count == 1:
            return self.scalars[operand.number]
        return sum(self.scalars[number] << 32 * n for n, number in enumerate(operand.numbers))

    def write(self, operand: Operand, value: int) -> None:
        assert isinstance(operand, Register)
        for number in operand.numbers:
            self.scalars[number] = value & WORD
            value >>= 32
        if self.size == 32:
            self.scalars[EXEC + 1] = 0

    def rows(self, operand: Operand) -> Array:
        """A view of vector registers, with one row for each."""
        assert isinstance(operand, Register)
        return self.vectors[operand.number - V0 :][: operand.count]

    def read_lanes(self, operand: Operand) -> Array:
        """An operand's bits in each lane, as int64."""
        if not (isinstance(operand, Register) and operand.is_vector):
            return np.full(self.size, self.read(operand), np.uint64).view(np.int64)
        rows = self.rows(operand).astype(np.int64)
        lanes: Array = rows[0] if operand.count == 1 else rows[0] | rows[1] << 32
        return lanes

    def write_lanes(self, operand: Operand, bits: Array, where: Array) -> None:
        for index, row in enumerate(self.rows(operand)):
            np.copyto(row, bits >> 32 * index, "unsafe", where)

    def read_mask(self, operand: Operand) -> Array:
        octets = np.frombuffer(self.read(operand).to_bytes(8, "little"), np.uint8)
        return np.unpackbits(octets, count=self.size, bitorder="little").view(np.bool_)

    def write_mask(self, operand: Operand, lanes: Array) -> None:
        octets = np.packbits(lanes, bitorder="little").tobytes()
        self.write(operand, int.from_bytes(octets, "little"))

    @property
    def active(self) -> Array:
        return self.read_mask(self.exec_register)
