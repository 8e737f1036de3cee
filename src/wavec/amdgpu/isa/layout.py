"""Addresses for a program's code and data, and the bytes that depend on them."""

from __future__ import annotations

from dataclasses import dataclass

from wavec.amdgpu.isa.encoder import encode
from wavec.amdgpu.isa.model import NOP, Align, Instruction, Label, Program, Symbol
from wavec.support.diagnostics import error_at

_NOP = NOP.to_bytes(4, "little")
_FAULTY_DISTANCE = 0x3F  # gfx1010 mishandles a branch over exactly this many words


@dataclass
class Layout:
    symbols: dict[str, int]
    addresses: dict[Instruction, int]
    code: bytes = b""

    def symbol_value(self, instruction: Instruction) -> int:
        """What the instruction's `Symbol` stands for: 0 if it has none."""
        symbol = next((o for o in instruction.operands if isinstance(o, Symbol)), None)
        if symbol is None:
            return 0
        if symbol.name not in self.symbols:
            raise error_at(instruction.location, f"'{symbol.name}' is not defined")
        distance = self.symbols[symbol.name] + symbol.addend - self.addresses[instruction] - 4
        if symbol.part:
            return (distance >> 32 if symbol.part == "hi" else distance) & 0xFFFFFFFF
        if not -(1 << 17) <= distance < 1 << 17:
            raise error_at(instruction.location, f"'{symbol.name}' is too far for a branch")
        return distance // 4


def pack_data(program: Program) -> tuple[bytes, dict[str, int]]:
    """The read-only data, and the offset of each of its labels."""
    data, offsets = bytearray(), {}
    for item in program.data:
        if isinstance(item, Label):
            offsets[item.name] = len(data)
        else:
            data += bytes(-len(data) % item.size) if isinstance(item, Align) else item
    return bytes(data), offsets


def lay_out(program: Program, code_address: int = 0, data_address: int = 0) -> Layout:
    """Place and encode the code, given where it and the result of `pack_data` will lie."""
    target = program.target
    encoded = {item: encode(item, target) for item in program.code if isinstance(item, Instruction)}
    branches = [item for item in encoded if item.kinds == ("label",)]
    layout = Layout({name: data_address + at for name, at in pack_data(program)[1].items()}, {})
    padded: set[Instruction] = set()
    while True:
        code = bytearray()
        for item in program.code:
            if isinstance(item, Label):
                layout.symbols[item.name] = code_address + len(code)
            elif isinstance(item, Align):
                code += item.fill.to_bytes(4, "little") * (-len(code) % item.size // 4)
            else:
                layout.addresses[item] = code_address + len(code)
                code += encoded[item] + _NOP * (item in padded)
        faulty = {item for item in branches if layout.symbol_value(item) == _FAULTY_DISTANCE}
        if target.processor != "gfx1010" or faulty <= padded:
            break
        padded |= faulty
    for item, address in layout.addresses.items():
        if value := layout.symbol_value(item):
            start = address - code_address
            code[start : start + len(encoded[item])] = encode(item, target, value)
    layout.code = bytes(code)
    return layout
