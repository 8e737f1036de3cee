"""The 64-bit address space, in which the upper half of an address names a region."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavec.run.emulator.faults import Fault

Array = NDArray[Any]

JUNK = 0xDEADBEEF  # fills registers and memory that start undefined


class Region:
    def __init__(self, name: str, contents: bytearray | bytes, base: int) -> None:
        self.name = name
        self.bytes = np.frombuffer(contents, np.uint8)
        self.base = base


class Memory:
    def __init__(self) -> None:
        self._regions: dict[int, Region] = {}

    def map(self, name: str, contents: bytearray | bytes) -> Region:
        """Give `contents` an address far from all others. `bytes` are read-only."""
        number = 16 * (len(self._regions) + 1)
        region = self._regions[number] = Region(name, contents, number << 32)
        return region

    def bytes_left(self, address: int) -> int:
        """How far `address` is from the end of its region."""
        region = self._regions.get(address >> 32)
        return 0 if region is None else region.base + len(region.bytes) - address

    def load(self, addresses: Array) -> Array:
        """The byte at each address."""
        data = np.empty(addresses.shape, np.uint8)
        for region, chosen, offsets in self._split(addresses):
            data[chosen] = region.bytes[offsets]
        return data

    def store(self, addresses: Array, data: Array) -> None:
        for region, chosen, offsets in self._split(addresses):
            if not region.bytes.flags.writeable:
                raise Fault(f"{region.name} cannot be written")
            region.bytes[offsets] = data[chosen]

    def _split(self, addresses: Array) -> Iterator[tuple[Region, Array, Array]]:
        numbers = addresses + (1 << 31) >> 32  # rounded, so that an underrun names its region
        for number in np.unique(numbers).tolist():
            chosen = numbers == number
            region = self._regions.get(number)
            if region is None:
                raise Fault(f"address {int(addresses[chosen][0]) % (1 << 64):#x} is in no buffer")
            offsets = addresses[chosen] - region.base
            outside = (offsets < 0) | (offsets >= len(region.bytes))
            if outside.any():
                where = f"{region.name}, which has {len(region.bytes)} bytes"
                raise Fault(f"byte {offsets[outside][0]} is outside {where}")
            yield region, chosen, offsets


def undefined_bytes(size: int) -> bytearray:
    return bytearray((JUNK.to_bytes(4, "little") * (size // 4 + 1))[:size])
