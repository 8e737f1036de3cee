"""Operands, instructions and programs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from wavec.amdgpu.isa.targets import Opcode, Target
from wavec.support.source import Location

# Registers share one numbering, that of a VALU source field.
FLAT_SCRATCH = 102  # on gfx9; these are ordinary registers on gfx10
VCC = 106
M0 = 124
NULL = 125
EXEC = 126
SHARED_BASE = 235
PRIVATE_BASE = 237
SCC = 253
V0 = 256

NOP = 0xBF800000  # the word of `s_nop 0`
CODE_END = 0xBF9F0000  # and of `s_code_end`
KERNEL_ALIGNMENT = 256


@dataclass(frozen=True)
class Register:
    """`count` consecutive 32-bit registers."""

    number: int
    count: int = 1

    @property
    def is_vector(self) -> bool:
        return self.number >= V0

    @property
    def numbers(self) -> range:
        return range(self.number, self.number + self.count)


@dataclass(frozen=True)
class Constant:
    """The unsigned bits that the instruction reads, at the width of its operand."""

    bits: int


@dataclass(frozen=True)
class Symbol:
    """A branch target, or with `part` "lo" or "hi", half of the distance from here to a label."""

    name: str
    part: str = ""
    addend: int = 0


Operand = Register | Constant | Symbol | None  # None is `off`


@dataclass(eq=False)
class Instruction:
    """One instruction, with its results before its sources. `rules.make` builds a checked one.

    `form` is "e32", "e64", "dpp" or "sdwa" for the VALU format, and otherwise empty.
    `modifiers` holds fields by their names in assembly. Besides those, `neg`, `abs` and `sext` have
    one bit for each source, `omod` is the output multiplier, and `dpp_ctrl` the lane pattern.
    """

    opcode: Opcode
    operands: tuple[Operand, ...]
    modifiers: dict[str, int] = field(default_factory=dict)
    form: str = ""
    location: Location | None = None

    @property
    def result_kinds(self) -> tuple[str, ...]:
        opcode = self.opcode
        if opcode.format == "FLAT" and "_atomic_" in opcode.name and not self.modifier("glc"):
            return ()
        return opcode.results

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.result_kinds + self.opcode.sources

    @property
    def results(self) -> tuple[Operand, ...]:
        return self.operands[: len(self.result_kinds)]

    @property
    def sources(self) -> tuple[Operand, ...]:
        return self.operands[len(self.result_kinds) :]

    def modifier(self, name: str) -> int:
        """A modifier's value, or the one it has when it is not written."""
        if name == "op_sel_hi" and name not in self.modifiers:
            return 7 if self.opcode.name.startswith(("v_pk_", "v_dot")) else 0
        return self.modifiers.get(name, _DEFAULTS.get(name, 0))


_DEFAULTS = {
    "row_mask": 15,
    "bank_mask": 15,
    "dst_sel": 6,
    "src0_sel": 6,
    "src1_sel": 6,
    "dst_unused": 2,
}


@dataclass(frozen=True)
class Label:
    name: str


@dataclass(frozen=True)
class Align:
    """Padding up to a multiple of `size` bytes. Code is padded with the word `fill`."""

    size: int
    fill: int = NOP


@dataclass
class Program:
    """Code, read-only data and kernels for one target."""

    target: Target
    code: list[Instruction | Label | Align] = field(default_factory=list)
    data: list[bytes | Label | Align] = field(default_factory=list)
    # For each kernel, named as its label is, the `.amdhsa_` directives without that prefix.
    kernels: dict[str, dict[str, int]] = field(default_factory=dict)
    shaders: list[str] = field(default_factory=list)  # exported labels that have no descriptor
    metadata: dict[str, Any] = field(default_factory=dict)
    code_object_version: int = 6

    def kernel_metadata(self, name: str) -> dict[str, Any]:
        """The kernel's entry in `amdhsa.kernels`, or an empty one."""
        entries = self.metadata.get("amdhsa.kernels", [])
        return next((entry for entry in entries if entry.get(".symbol") == f"{name}.kd"), {})
