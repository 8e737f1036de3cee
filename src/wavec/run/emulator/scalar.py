"""Scalar arithmetic, branches and hardware registers."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from wavec.amdgpu.isa import fields
from wavec.amdgpu.isa.constants import signed
from wavec.amdgpu.isa.model import EXEC, M0, SCC, VCC, Instruction, Register, Symbol
from wavec.amdgpu.isa.targets import bit_width
from wavec.run.emulator.faults import Fault, Unsupported
from wavec.run.emulator.wave import WORD, Wave

Step = Callable[[Wave], None]

_NAME = re.compile(r"s_(.*?)(?:_[biu]\d+)*?_([biu])(\d+)")
_BITWISE: dict[str, Callable[..., int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn1": lambda a, b: ~a & b,
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}
_RELATIONS = {name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")}
_RELATIONS["lg"] = operator.ne


def _lowest_bit(value: int) -> int:
    return (value & -value).bit_length() - 1


def _bit_field(width: int, is_signed: bool, value: int, field: int) -> int:
    size = field >> 16 & 127
    bits = value >> field % width & (1 << size) - 1
    return signed(bits, size) if is_signed and size else bits


def _testing(width: int, is_signed: bool) -> dict[str, Callable[..., int]]:
    """The operations that set SCC when their result is not zero."""
    return {
        **_BITWISE,
        "not": operator.invert,
        "lshl": lambda a, b: a << b % width,
        "lshr": lambda a, b: a >> b % width,
        "ashr": lambda a, b: a >> b % width,
        "bfe": lambda a, b: _bit_field(width, is_signed, a, b),
        "abs": abs,
        "absdiff": lambda a, b: abs(signed(a - b, 32)),
        "bcnt0": lambda a: width - a.bit_count(),
        "bcnt1": int.bit_count,
        "wqm": lambda a: sum(15 << n for n in range(0, width, 4) if a >> n & 15),
    }


def _plain(width: int) -> dict[str, Callable[..., int]]:
    """The operations that leave SCC alone."""
    return {
        **dict.fromkeys(("mov", "movk", "movrels", "movreld", "sext"), lambda a: a),
        "mul": operator.mul,
        "mulk": operator.mul,
        "mul_hi": lambda a, b: a * b >> 32,
        "bfm": lambda a, b: (1 << a % width) - 1 << b % width,
        "brev": lambda a: int(f"{a:0{width}b}"[::-1], 2),
        "ff0": lambda a: _lowest_bit(~a % (1 << width)),
        "ff1": _lowest_bit,
        "flbit": lambda a: width - max(a, ~a).bit_length() if max(a, ~a) else -1,
        "bitset0": lambda old, a: old & ~(1 << a % width),
        "bitset1": lambda old, a: old | 1 << a % width,
        "pack_ll": lambda a, b: a & 0xFFFF | b << 16,
        "pack_lh": lambda a, b: a & 0xFFFF | b & 0xFFFF0000,
        "pack_hh": lambda a, b: a >> 16 | b & 0xFFFF0000,
    }


def _carrying(width: int, is_signed: bool) -> dict[str, Callable[..., tuple[int, int]]]:
    """The operations that take SCC first, and give a result and a new SCC."""

    def fit(value: int) -> tuple[int, int]:
        return value, value != (signed(value, 32) if is_signed else value & WORD)

    return {
        **dict.fromkeys(("add", "addk"), lambda _, a, b: fit(a + b)),
        "sub": lambda _, a, b: fit(a - b),
        "addc": lambda scc, a, b: fit(a + b + scc),
        "subb": lambda scc, a, b: fit(a - b - scc),
        **{f"lshl{n}_add": lambda _, a, b, n=n: fit((a << n) + b) for n in range(1, 5)},
        "min": lambda _, a, b: (min(a, b), a < b),
        "max": lambda _, a, b: (max(a, b), a > b),
        "cselect": lambda scc, a, b: (a if scc else b, scc),
        **dict.fromkeys(("cmov", "cmovk"), lambda scc, old, a: (a if scc else old, scc)),
        "bitcmp0": lambda _, a, b: (0, ~a >> b % width & 1),
        "bitcmp1": lambda _, a, b: (0, a >> b % width & 1),
        **{
            f"{prefix}_{name}": lambda _, a, b, test=test: (0, test(a, b))
            for prefix in ("cmp", "cmpk")
            for name, test in _RELATIONS.items()
        },
    }


def reads_its_result(name: str) -> bool:
    return name.startswith(("s_addk", "s_mulk", "s_cmov", "s_bitset"))


def prepare(instruction: Instruction) -> Step:
    """A function that runs the instruction."""
    name = instruction.opcode.name
    match = _NAME.fullmatch(name)
    if match is None or name.startswith(("s_getreg", "s_setreg")) or "pc_" in name:
        return lambda wave: _control(wave, instruction)
    stem, is_signed, width = match[1], match[2] == "i", int(match[3])
    if stem.endswith("_saveexec"):
        return _save_exec(instruction, _BITWISE[stem.removesuffix("_saveexec")], width)
    result = instruction.results[0] if instruction.results else None
    first = 0 if reads_its_result(name) else len(instruction.results)
    inputs = [
        (operand, 16 if kind == "imm" else min(width, bit_width(kind)))
        for operand, kind in zip(
            instruction.operands[first:], instruction.kinds[first:], strict=True
        )
    ]
    testing, plain = _testing(width, is_signed).get(stem), _plain(width).get(stem)
    carrying = None if testing or plain else _carrying(width, is_signed)[stem]

    def step(wave: Wave) -> None:
        values = []
        for operand, bits in inputs:
            is_symbol = isinstance(operand, Symbol)
            value = wave.layout.symbol_value(instruction) if is_symbol else wave.read(operand)
            values.append(signed(value, bits) if is_signed else value)
        scc = wave.scalars[SCC]
        if carrying:
            value, scc = carrying(scc, *values)
        elif testing:
            value = testing(*values)
            scc = value % (1 << width) != 0
        elif plain:
            value = plain(*values)
        wave.scalars[SCC] = int(scc)
        if result is not None:
            wave.write(result, value)

    return step


def _save_exec(instruction: Instruction, combine: Callable[..., int], width: int) -> Step:
    mask = Register(EXEC, width // 32)
    result, source = instruction.operands

    def step(wave: Wave) -> None:
        old = wave.read(mask)
        new = combine(wave.read(source), old)
        wave.write(result, old)
        wave.write(mask, new)
        wave.scalars[SCC] = int(wave.read(mask) != 0)

    return step


def _is_taken(wave: Wave, name: str) -> bool:
    if name == "s_branch":
        return True
    words = wave.size // 32
    tested = {"scc": Register(SCC), "vcc": Register(VCC, words), "exe": Register(EXEC, words)}
    is_set = wave.read(tested[name.removeprefix("s_cbranch_")[:3]]) != 0
    return is_set == name.endswith(("nz", "1"))


def _control(wave: Wave, instruction: Instruction) -> None:
    """Waits, hints and cache controls end here, having no effect on values."""
    name, sources = instruction.opcode.name, instruction.sources
    if sources and isinstance(sources[0], Symbol):
        if _is_taken(wave, name):
            wave.jump = wave.layout.symbols[sources[0].name]
    elif name.endswith("pc_b64"):
        wave.jump = wave.read(sources[0]) if sources else None
        for result in instruction.results:
            wave.write(result, wave.layout.addresses[instruction] + 4)
    elif name.startswith("s_setreg"):
        _set_hardware_register(wave, wave.read(sources[0]), wave.read(sources[1]))
    elif name == "s_getreg_b32":
        register, offset, size = fields.unpack_hardware_register(wave.read(sources[0]))
        if register != fields.MODE:
            raise Unsupported(f"reading hardware register {register} is not supported")
        wave.write(instruction.operands[0], wave.mode >> offset & (1 << size) - 1)
    elif name in ("s_round_mode", "s_denorm_mode"):
        field = fields.pack_hardware_register(fields.MODE, 4 * (name == "s_denorm_mode"), 4)
        _set_hardware_register(wave, field, wave.read(sources[0]))
    elif name == "s_set_gpr_idx_on":
        wave.indexed = wave.read(sources[1])
        kept = wave.scalars[M0] & ~0xF0FF
        wave.scalars[M0] = kept | wave.indexed << 12 | wave.read(sources[0]) & 255
    elif name == "s_set_gpr_idx_off":
        wave.indexed = 0
    elif name in ("s_trap", "s_code_end"):
        raise Fault("the kernel trapped")


def _set_hardware_register(wave: Wave, field: int, value: int) -> None:
    register, offset, size = fields.unpack_hardware_register(field)
    offset += 32 * (register == fields.FLAT_SCRATCH_HI)
    mask = (1 << size) - 1 << offset
    if register == fields.MODE:
        wave.mode = wave.mode & ~mask | value << offset & mask
    elif register in (fields.FLAT_SCRATCH_LO, fields.FLAT_SCRATCH_HI):
        wave.flat_scratch = wave.flat_scratch & ~mask | value << offset & mask
    else:
        raise Unsupported(f"writing hardware register {register} is not supported")
