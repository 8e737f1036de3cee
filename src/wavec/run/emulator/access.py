"""Loads, stores and atomics.

An access is a matrix of addresses, with a row for each lane and a column for each byte.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

import numpy as np

from wavec.amdgpu.isa.constants import signed
from wavec.amdgpu.isa.model import FLAT_SCRATCH, Constant, Instruction, Operand, Register
from wavec.amdgpu.isa.rules import has_two_addresses
from wavec.run.emulator import floats
from wavec.run.emulator.arithmetic import extend
from wavec.run.emulator.faults import Unsupported
from wavec.run.emulator.memory import Array
from wavec.run.emulator.wave import PRIVATE_APERTURE, WORD, Wave

SWIZZLED = 1 << 63  # in a buffer resource
ADD_LANE = 1 << 119

_NARROW = re.compile(r"_(?:([us]?)(byte|short)|([uib])(8|16))(?:_|$)")
_ATOMIC = re.compile(r"(?:_atomic|^ds)_([a-z]+)(?:_rtn)?(?:_([iuf])\d\d)?")
_UPDATES: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(("swap", "wrxchg"), lambda _, new: new),
    "add": operator.add,
    "sub": operator.sub,
    "rsub": lambda old, new: new - old,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
}
_FLOAT_UPDATES: dict[str, Callable[[Array, Array], Array]] = {
    "add": operator.add,
    "min": floats.minimum,
    "max": floats.maximum,
}


def scalar_load(wave: Wave, instruction: Instruction) -> None:
    result, base, operand = instruction.operands
    assert isinstance(result, Register)
    offset = signed(operand.bits, 32) if isinstance(operand, Constant) else wave.read(operand)
    offset += instruction.modifier("offset")
    source, size = wave.read(base), 4 * result.count
    address = source % (1 << 48) + offset & ~3
    if "buffer" in instruction.opcode.name:
        size = min(size, (source >> 64 & WORD) - offset)
    elif wave.memory.bytes_left(address) > 0:
        size = min(size, wave.memory.bytes_left(address))  # llc widens aligned scalar loads
    data = wave.memory.load(address + np.arange(size))
    wave.write(result, int.from_bytes(data.tobytes(), "little"))


def _interleaved(wave: Wave, base: Array | int, offsets: Array, lanes: Array) -> Array:
    """Private memory holds each lane's first word, then each lane's second word, and so on."""
    addresses: Array = base + (offsets & WORD & ~3) * wave.size + 4 * lanes[:, None] + (offsets & 3)
    return addresses


def _private(wave: Wave, offsets: Array) -> Array:
    base = wave.read(Register(FLAT_SCRATCH, 2)) if wave.target.is_gfx9 else wave.flat_scratch
    return _interleaved(wave, signed(base, 64), offsets, wave.lanes)


class AccessStep:
    """A DS, FLAT or MUBUF instruction, ready to run."""

    def __init__(self, instruction: Instruction) -> None:
        self.instruction = instruction
        self.name = name = instruction.opcode.name
        self.space = name.partition("_")[0]
        self.is_load = "_load" in name or "_read" in name
        self.is_atomic = not (self.is_load or "_store" in name or "_write" in name)
        self.result = instruction.results[0] if instruction.results else None
        sources = list(instruction.sources)
        if self.is_load:
            self.data: list[Operand] = []
        elif self.space == "ds":
            self.data = sources[1:]
        else:
            self.data = [sources.pop(0 if self.space == "buffer" else 1)]
        self.address, *self.bases = sources
        moved = [self.result] if self.is_load else self.data
        self.size = sum(4 * operand.count for operand in moved if isinstance(operand, Register))
        if "_cmp" in name:
            self.size //= 2
        if self.is_atomic and self.space == "buffer" and instruction.modifier("glc"):
            assert isinstance(self.data[0], Register)
            self.result = Register(self.data[0].number, self.size // 4)
        self.is_signed = False
        if narrow := _NARROW.search(name):
            self.size = 1 if narrow[2] == "byte" or narrow[4] == "8" else 2
            self.is_signed = narrow[1] == "s" or narrow[3] == "i"

    def __call__(self, wave: Wave) -> None:
        active = wave.active
        addresses, present = self._locate(wave)
        present = present & active[:, None]
        loaded = np.zeros(addresses.shape, np.uint8)
        if self.is_load:
            loaded[present] = wave.memory.load(addresses[present])
        else:
            rows = np.concatenate([wave.rows(operand) for operand in self.data])
            data = np.ascontiguousarray(rows.T).view(np.uint8)
            if self.is_atomic:
                for lane in np.flatnonzero(present.all(axis=1)):
                    loaded[lane] = old = wave.memory.load(addresses[lane])
                    wave.memory.store(addresses[lane], self._update(old, data[lane]))
            else:
                data = data[:, 2 * self.name.endswith("_hi") :][:, : self.size]
                wave.memory.store(addresses[present], data[present])
        if self.result is not None:
            self._deliver(wave, loaded, active)

    def _locate(self, wave: Wave) -> tuple[Array, Array]:
        """The address of each byte, and whether the access reaches it."""
        get = self.instruction.modifier
        offsets: Array = get("offset") + np.arange(self.size)
        if has_two_addresses(self.instruction.opcode):
            half = self.size // 2
            stride = half * (64 if "st64" in self.name else 1)
            offsets = np.concatenate([get(f"offset{n}") * stride + np.arange(half) for n in (0, 1)])
        if self.space == "buffer":
            return self._locate_in_buffer(wave, offsets)
        addresses = wave.read_lanes(self.address)[:, None] + offsets
        if self.space == "ds":
            addresses = wave.lds.base + extend(addresses, 32, True)
        elif self.space == "flat":
            is_private = addresses >> 32 == PRIVATE_APERTURE
            addresses = np.where(is_private, _private(wave, addresses), addresses)
        else:
            addresses += signed(wave.read(self.bases[0]), 64)
            if self.space == "scratch":
                addresses = _private(wave, addresses)
        return addresses, np.ones(addresses.shape, np.bool_)

    def _locate_in_buffer(self, wave: Wave, offsets: Array) -> tuple[Array, Array]:
        resource, extra = (wave.read(operand) for operand in self.bases)
        base, stride, records = resource % (1 << 48), resource >> 48 & 0x3FFF, resource >> 64 & WORD
        parts = [] if self.address is None else list(wave.rows(self.address).astype(np.int64))
        zero = np.zeros(wave.size, np.int64)
        index = parts.pop(0) if self.instruction.modifier("idxen") else zero
        offsets = (parts[0] if parts else zero)[:, None] + offsets & WORD
        if resource & SWIZZLED:
            if stride or not resource & ADD_LANE:
                raise Unsupported("only the private segment's swizzled buffer is supported")
            return _interleaved(wave, base + extra, offsets, wave.lanes), offsets >= 0
        in_range = index[:, None] < records if stride else offsets + extra < records
        return base + extra + index[:, None] * stride + offsets, in_range & (offsets >= 0)

    def _update(self, old_bytes: Array, data: Array) -> Array:
        old, first, second = (
            int.from_bytes(part.tobytes(), "little")
            for part in (old_bytes, data[: self.size], data[self.size :])
        )
        match = _ATOMIC.search(self.name)
        assert match is not None
        action, sign, width = match[1], match[2], 8 * self.size
        if action[1:] in ("min", "max"):
            action, sign = action[1:], action[0]
        if action == "cmpswap":
            new = first if old == second else old
        elif action == "cmpst":
            new = second if old == first else old
        elif sign == "f":
            values = (floats.from_bits(np.array([n], np.uint64), width) for n in (old, first))
            new = int(floats.to_bits(_FLOAT_UPDATES[action](*values), width)[0])
        elif sign in ("i", "s"):
            new = _UPDATES[action](signed(old, width), signed(first, width))
        else:
            new = _UPDATES[action](old, first)
        return np.frombuffer((new % (1 << width)).to_bytes(self.size, "little"), np.uint8)

    def _deliver(self, wave: Wave, loaded: Array, active: Array) -> None:
        if self.size >= 4:
            np.copyto(wave.rows(self.result), loaded.view(np.uint32).T, where=active)
            return
        bits = loaded.view(f"{'i' if self.is_signed else 'u'}{self.size}")[:, 0].astype(np.int64)
        if "_d16" in self.name:
            shift = 16 * self.name.endswith("_hi")
            bits = (bits & 0xFFFF) << shift | wave.read_lanes(self.result) & ~(0xFFFF << shift)
        wave.write_lanes(self.result, bits, active)
