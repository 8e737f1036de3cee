"""Reads one instruction's text."""

from __future__ import annotations

import re

from wavec.amdgpu.isa import fields
from wavec.amdgpu.isa.constants import LITERAL, constant_width, float_bits, float_width, source_code
from wavec.amdgpu.isa.model import V0, Constant, Instruction, Operand, Register, Symbol
from wavec.amdgpu.isa.printer import select_positions
from wavec.amdgpu.isa.rules import find_opcode, settle
from wavec.amdgpu.isa.targets import Target
from wavec.support.diagnostics import error_at
from wavec.support.source import Location

NAME = r'(?:[A-Za-z_.$][\w.$]*|"[^"]+")'

_WORD = re.compile(r'(?:"[^"]*"|\[[^\[\]]*\]|\([^()]*\)|[^\s,])+')
_MNEMONIC = re.compile(r"(.*?)(?:_(e32|e64|dpp|sdwa))?")
_REGISTER = re.compile(r"([sv])(?:(\d{1,3})|\[(\d{1,3})(?::(\d{1,3}))?\])")
_FLOAT = re.compile(r"-?\d+\.\d*(?:e[-+]?\d+)?")
_SYMBOL = re.compile(rf"({NAME})(?:@rel32@(lo|hi)([-+]\d+)?)?")
_CALL = re.compile(r"(\w+)\((.*)\)")


class _SyntaxError(Exception):
    """A fault in the word being read."""


def parse_instruction(text: str, target: Target, location: Location | None = None) -> Instruction:
    """The checked instruction that `text`, which starts at `location`, spells."""
    mnemonic, *words = [word.group() for word in _WORD.finditer(text)] or [text]
    match = _MNEMONIC.fullmatch(mnemonic)
    assert match is not None
    opcode = find_opcode(target, match[1], location)
    instruction = Instruction(opcode, (), {}, match[2] or "", location)
    if "glc" in words:  # it decides whether an atomic has a result
        instruction.modifiers["glc"] = 1
    kinds = instruction.kinds
    if kinds in (("counters",), ("depctr",)):
        words = [" ".join(words)]
    operands: list[Operand] = []
    for index, word in enumerate(words):
        try:
            if index < len(kinds):
                source = 1 << index >> len(instruction.result_kinds)
                bare = _strip_source_modifiers(word, instruction, source)
                operands.append(_operand(bare, instruction, kinds[index], target))
            else:
                _read_modifier(word.replace(" ", ""), instruction, target)
        except (_SyntaxError, ValueError, LookupError, TypeError):
            if location is not None:
                column = max(text.find(word, len(mnemonic)), 0)
                location = Location(location.source, location.offset + column)
            what = "operand" if index < len(kinds) else "modifier"
            raise error_at(location, f"invalid or unsupported {what} '{word}'") from None
    instruction.operands = tuple(operands)
    settle(instruction, target)
    return instruction


def _strip_source_modifiers(word: str, instruction: Instruction, source: int) -> str:
    for name, pattern in (
        ("sext", r"sext\((.*)\)"),
        ("neg", r"neg\((.*)\)|-([^\d].*)"),
        ("abs", r"abs\((.*)\)|\|(.*)\|"),
    ):
        if match := re.fullmatch(pattern, word):
            if not source:
                raise _SyntaxError
            instruction.modifiers[name] = instruction.modifier(name) | source
            word = match[match.lastindex or 1]
    return word


def _operand(word: str, instruction: Instruction, kind: str, target: Target) -> Operand:
    if kind != "label":
        if word == "off":
            return None
        if word in fields.named_registers(target):
            return fields.named_registers(target)[word]
        if match := _REGISTER.fullmatch(word):
            first = int(match[2] or match[3])
            last = int(match[4] or first)
            if not first <= last < (256 if match[1] == "v" else target.sgpr_count):
                raise _SyntaxError
            return Register(first + (V0 if match[1] == "v" else 0), last - first + 1)
    if match := _SYMBOL.fullmatch(word):
        return Symbol(match[1].strip('"'), match[2] or "", int(match[3] or 0))
    if "(" in word:
        return Constant(_packed_field(word, kind, target))
    width = constant_width(instruction, kind, target)
    if _FLOAT.fullmatch(word):
        return Constant(float_bits(float(word), float_width(kind, width)))
    value = int(word, 0)
    if not -(1 << width - 1) <= value < 1 << width:
        raise _SyntaxError
    bits = value & (1 << width) - 1
    if kind == "f64" and bits < 1 << 32 and source_code(bits, kind, width) == LITERAL:
        bits <<= 32  # a literal is the upper half of a double
    return Constant(bits)


def _call(text: str) -> tuple[str, list[str]]:
    match = _CALL.fullmatch(text)
    if match is None:
        raise _SyntaxError
    return match[1], [argument.strip() for argument in match[2].split(",")]


def _packed_field(text: str, kind: str, target: Target) -> int:
    if kind in ("counters", "depctr"):
        calls = map(_call, text.replace("&", " ").split())
        counts = {name: int(count, 0) for name, (count,) in calls}
        if kind == "counters":
            if any(not 0 <= n <= fields.counter_limits(target)[name] for name, n in counts.items()):
                raise _SyntaxError
            return fields.pack_counters(target, **counts)
        bits = 0xFF9F if target.processor == "gfx1030" else 0xFF1F
        for name, count in counts.items():
            first, width = fields.DEPENDENCY_COUNTERS[name]
            bits = bits & ~((1 << width) - 1 << first) | count << first
        return bits
    name, arguments = _call(text)
    if (kind, name) == ("hwreg", "hwreg"):
        register = fields.HARDWARE_REGISTERS.get(arguments[0]) or int(arguments[0], 0)
        return fields.pack_hardware_register(register, *(int(n, 0) for n in arguments[1:]))
    if (kind, name) == ("indexing", "gpr_idx"):
        return sum(1 << fields.INDEXED_OPERANDS.index(operand) for operand in arguments)
    raise _SyntaxError


def _swizzle(text: str) -> int:
    """The offset field of `ds_swizzle_b32`."""
    _, (mode, *arguments) = _call(text)
    if mode == "BITMASK_PERM":
        letters = arguments[0].strip('"')[::-1]
        keep, put, flip = (
            sum((letter in chosen) << bit for bit, letter in enumerate(letters))
            for chosen in ("pi", "1", "i")
        )
        return keep | put << 5 | flip << 10
    numbers = [int(argument, 0) for argument in arguments]
    if mode == "QUAD_PERM":
        return 0x8000 | sum(lane << 2 * index for index, lane in enumerate(numbers))
    if mode == "BROADCAST":
        return 32 - numbers[0] | numbers[1] << 5
    return 31 | {"SWAP": numbers[0], "REVERSE": numbers[0] - 1}[mode] << 10


def _read_modifier(word: str, instruction: Instruction, target: Target) -> None:
    modifiers = instruction.modifiers
    name, _, value = word.partition(":")
    if word in fields.FLAGS:
        modifiers[word] = 1
    elif word in fields.OUTPUT_MULTIPLIERS:
        modifiers["omod"] = fields.OUTPUT_MULTIPLIERS.index(word)
    elif word in fields.dpp_patterns(target):
        modifiers["dpp_ctrl"] = fields.dpp_patterns(target)[word]
    elif name in fields.NAMED_VALUES:
        modifiers[name] = fields.NAMED_VALUES[name].index(value)
    elif name in fields.BIT_LISTS:
        bits = [("0", "1").index(bit) for bit in value.strip("[]").split(",")]
        positions = select_positions(instruction, name)
        modifiers[name] = sum(bit << at for bit, at in zip(bits, positions, strict=False))
    elif name == "dpp8":
        lanes = zip(value.strip("[]").split(","), range(0, 24, 3), strict=True)
        modifiers[name] = sum(int(lane, 8) << shift for lane, shift in lanes)
    elif name == "bound_ctrl":
        modifiers[name] = 1  # `bound_ctrl:0` is an old spelling of the same thing
    else:
        modifiers[name] = _swizzle(value) if value.startswith("swizzle") else int(value, 0)
