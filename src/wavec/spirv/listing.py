"""A module as text for people, in the syntax of `spirv-dis`."""

from __future__ import annotations

import re
from typing import Final

from wavec.ir.numerics import float_from_bits
from wavec.ir.types import FLOATS
from wavec.spirv import opcodes as o
from wavec.spirv.binary import Binary, Instruction
from wavec.spirv.grammar import entries, name_of, opcode_name

_MASKS: Final = (
    "ImageOperands", "MemoryAccess", "LoopControl", "SelectionControl", "FunctionControl",
)  # fmt: skip
_FLOAT_NAMES: Final = {16: "half", 32: "float", 64: "double"}
_INTEGER_NAMES: Final = {8: "char", 16: "short", 32: "int", 64: "long"}


def disassemble(data: bytes, path: str = "<spirv>") -> str:
    binary = Binary(data, path)
    lister = _Lister()
    for instruction in binary.instructions:
        lister.learn(instruction)
    major, minor = binary.version
    lines = ["; SPIR-V", f"; Version: {major}.{minor}", f"; Bound: {binary.bound}"]
    lines += [lister.line(instruction) for instruction in binary.instructions]
    return "\n".join(lines) + "\n"


class _Lister:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.taken: set[str] = set()
        self.numeric_types: dict[int, Instruction] = {}
        self.types: dict[int, int] = {}
        self.glsl_set = 0

    def learn(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        entry = entries("Op").get(opcode)
        if entry is not None and entry.operands[:1] == ["t"]:
            self.types[instruction.operand(1)] = instruction.operand(0)
        if opcode == o.ExtInstImport and instruction.string(1)[0] == "GLSL.std.450":
            self.glsl_set = instruction.operand(0)
        elif opcode == o.Constant:
            number = self._number(instruction.operand(0), instruction.operands[2:])
            name = f"{self._name(instruction.operand(0))}_{number.replace('-', 'n')}"
            self._suggest(instruction.operand(1), name)
        elif name := self._own_name(instruction):
            self._suggest(instruction.operand(0), name)

    def _own_name(self, instruction: Instruction) -> str:
        """The name that an instruction gives to its first operand, if any."""
        opcode = instruction.opcode
        if opcode == o.Name:
            return instruction.string(1)[0]
        if opcode in (o.TypeVoid, o.TypeBool):
            return "void" if opcode == o.TypeVoid else "bool"
        if opcode in (o.TypeInt, o.TypeFloat):
            self.numeric_types[instruction.operand(0)] = instruction
            if opcode == o.TypeFloat:
                return _FLOAT_NAMES.get(instruction.operand(1), "")
            sign = "" if instruction.operand(2) else "u"
            return sign + _INTEGER_NAMES.get(instruction.operand(1), "")
        if opcode in (o.TypeVector, o.TypeMatrix):
            prefix = "v" if opcode == o.TypeVector else "mat"
            return f"{prefix}{instruction.operand(2)}{self._name(instruction.operand(1))}"
        if opcode == o.TypePointer:
            storage = name_of("StorageClass", instruction.operand(1))
            return f"_ptr_{storage}_{self._name(instruction.operand(2))}"[:80]
        return ""

    def _suggest(self, id: int, name: str) -> None:
        if id not in self.names:
            name = re.sub(r"\W|^(?=\d)", "_", name, flags=re.ASCII)
            while name in self.taken:
                name = f"{name}_{id}"
            self.names[id] = name
            self.taken.add(name)

    def _name(self, id: int) -> str:
        return self.names.get(id) or str(id)

    def _width(self, type: int) -> int:
        return self.numeric_types[type].operand(1) if type in self.numeric_types else 32

    def _number(self, type: int, words: list[int]) -> str:
        bits = sum([word << 32 * index for index, word in enumerate(words[:2])])
        declaration = self.numeric_types.get(type)
        width = self._width(type)
        if declaration is None or width not in _INTEGER_NAMES:
            return str(bits)
        bits &= (1 << width) - 1
        if declaration.opcode == o.TypeFloat and width in FLOATS:
            return format(float_from_bits(FLOATS[width], bits), ".17g" if width == 64 else ".9g")
        return str(bits - (bits >> width - 1 << width) if declaration.operands[-1] else bits)

    def line(self, instruction: Instruction) -> str:
        words = instruction.operands
        entry = entries("Op").get(instruction.opcode)
        kinds = list(entry.operands) if entry is not None and entry.operands else ["n"]
        if instruction.opcode == o.ExtInst and instruction.operand(2) == self.glsl_set:
            kinds[3] = "GLSLstd450"
        selector_type = self.types.get(words[0], 0) if words else 0
        result = ""
        parts = [opcode_name(instruction.opcode)]
        at = 0
        while at < len(words):
            kind = kinds.pop(0) if len(kinds) > 1 else kinds[0]
            word, start = words[at], at
            at += 1
            if instruction.opcode == o.Switch and start >= 2:
                at += int(self._width(selector_type) == 64)
                parts.append(self._number(selector_type, words[start:at]))
                parts.append(f"%{self._name(instruction.operand(at))}")
                at += 1
            elif kind == "r":
                result = f"%{self._name(word)} ="
            elif kind in ("t", "i"):
                parts.append(f"%{self._name(word)}")
            elif kind == "n":
                parts.append(str(word))
            elif kind == "c":
                parts.append(self._number(words[0], words[start:]))
                at = len(words)
            elif kind == "s":
                text, at = instruction.string(start)
                parts.append('"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"')
            else:
                chosen = [word]
                if kind in _MASKS and word:
                    chosen = [1 << bit for bit in range(32) if word >> bit & 1]
                parts.append("|".join([name_of(kind, number) for number in chosen]))
                table = entries(kind)
                kinds = [k for n in chosen if n in table for k in table[n].operands] + kinds
        return f"{result:>14} {' '.join(parts)}"
