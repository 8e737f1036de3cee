"""Machine IR: instructions on virtual registers, in blocks that have two sets of edges.

The *wave* follows branches, and scalar registers live along its path. A *lane* waits while the
wave runs other lanes' code, so vector registers live along the edges in `Block.lanes_to`.

An instruction whose result depends on which lanes are active names `exec` among its operands,
and so does one that changes it. `masks.py` lists the pseudo-instructions for control flow. The
others are:

    p_start   defines the registers that the kernel starts with
    p_copy    makes its result from one source for each word
    p_undef   defines a register with any value
    p_bundle  holds instructions that stay together, such as a compare and the reader of its `scc`
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from wavec.amdgpu.isa.model import EXEC, Register, Symbol
from wavec.amdgpu.isa.printer import format_register
from wavec.amdgpu.isa.targets import Target
from wavec.amdgpu.local_memory import LocalMemory

# `Temp.bank`.
SCALAR: Final = "s"
VECTOR: Final = "v"
WHOLE_WAVE: Final = "w"  # vector registers whose inactive lanes are written too

COPY: Final = "p_copy"
START: Final = "p_start"
UNDEF: Final = "p_undef"
BUNDLE: Final = "p_bundle"
ONES: Final = 0xFFFFFFFF


class Scope:
    """A region of the source. What it defines is there for all later code inside it."""

    def __init__(self, parent: Scope | None, preheader: Block | None = None) -> None:
        self.parent = parent
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.loop_depth: int = (parent.loop_depth if parent else 0) + (preheader is not None)
        self.preheader = preheader  # of a loop's body
        self.first: Block | None = None  # from whose start its lanes are the active ones

    def holds(self, other: Scope) -> bool:
        while other.depth > self.depth and other.parent is not None:
            other = other.parent
        return other is self


class Temp:
    """A virtual register of `size` words. One instruction defines it, unless `is_merged`."""

    def __init__(self, number: int, bank: str, size: int, scope: Scope) -> None:
        self.number = number
        self.bank = bank
        self.size = size
        self.scope = scope
        self.is_merged = False
        self.is_mask = False  # and so best placed in vcc
        self.can_spill = True
        self.fixed = -1  # the register that it must have
        self.register = -1  # the one that it was given
        self.first_word = 0  # in the numbering of `liveness.py`


class Ref(NamedTuple):
    """Consecutive words of a virtual register."""

    temp: Temp
    offset: int
    size: int

    def part(self, offset: int, size: int = 1) -> Ref:
        return Ref(self.temp, self.offset + offset, size)

    def words(self) -> list[Word]:
        return [Ref(self.temp, self.offset + index, 1) for index in range(self.size)]


Word = Ref | int
Operand = Ref | Register | Symbol | int | None


def is_vector(operand: Operand) -> bool:
    return isinstance(operand, Ref) and operand.temp.bank != SCALAR


class Instr:
    """Operands past those of the opcode are implicit. A pinned one is never moved or removed."""

    def __init__(
        self,
        name: str,
        defs: list[Operand],
        uses: list[Operand],
        modifiers: dict[str, int] | None = None,
        is_pinned: bool = False,
    ) -> None:
        self.name = name
        self.defs = defs
        self.uses = uses
        self.modifiers = modifiers or {}
        self.is_pinned = is_pinned
        self.parts: list[Instr] = []
        self.target: Block | None = None  # of a branch

    def rename(self, names: dict[Temp, Temp]) -> None:
        for operands in (self.defs, self.uses):
            for index, operand in enumerate(operands):
                if isinstance(operand, Ref) and operand.temp in names:
                    operands[index] = Ref(names[operand.temp], operand.offset, operand.size)
        for part in self.parts:
            part.rename(names)


def refs(operands: Iterable[Operand]) -> list[Ref]:
    return [operand for operand in operands if isinstance(operand, Ref)]


def has_exec(operands: list[Operand]) -> bool:
    return any(isinstance(operand, Register) and operand.number == EXEC for operand in operands)


def bundle(parts: list[Instr]) -> Instr:
    """One instruction that reads what its parts take from outside, and defines all they do."""
    whole = Instr(BUNDLE, [], [], is_pinned=any(part.is_pinned for part in parts))
    inside: set[Temp] = set()
    for part in parts:
        whole.uses += [
            use for use in part.uses if not (isinstance(use, Ref) and use.temp in inside)
        ]
        whole.defs += [result for result in part.defs if result not in whole.defs]
        inside.update(result.temp for result in refs(part.defs))
    whole.parts = parts
    whole.target = parts[-1].target
    return whole


class Block:
    """Only its last instruction may branch. Unless that always does, the next block follows."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.number = -1
        self.instrs: list[Instr] = []
        self.lanes_to: list[Block] = []

    def falls_through(self) -> bool:
        return not self.instrs or self.instrs[-1].name not in ("s_branch", "s_endpgm")


class MachineFunction:
    def __init__(self, name: str, target: Target, memory: LocalMemory) -> None:
        self.name = name
        self.target = target
        self.mask_size = target.wave_size // 32
        self.exec = Register(EXEC, self.mask_size)
        self.blocks: list[Block] = []
        self.temps: list[Temp] = []
        self.inputs: dict[str, Temp] = {}  # what `p_start` defines, by the descriptor's directive
        self.memory = memory
        self.constants_label = f".L{name}.constants"
        self.private_size = memory.private_size  # in bytes for each lane, with the spills
        self.spills = {SCALAR: 0, VECTOR: 0}  # in words
        self.register_counts = {SCALAR: 0, VECTOR: 0}

    def new(self, bank: str, size: int, scope: Scope) -> Ref:
        temp = Temp(len(self.temps), bank, size, scope)
        self.temps.append(temp)
        return Ref(temp, 0, size)

    def successors(self, block: Block) -> list[Block]:
        """Where the wave can go next."""
        target = block.instrs[-1].target if block.instrs else None
        found = [] if target is None else [target]
        return [*found, self.blocks[block.number + 1]] if block.falls_through() else found

    def instrs(self) -> Iterator[Instr]:
        for block in self.blocks:
            yield from block.instrs


def format_function(function: MachineFunction) -> str:
    """Text for people. Nothing reads it back."""
    lines = [f"{function.name}:"]
    for block in function.blocks:
        lanes = ", ".join(f"bb{other.number}" for other in block.lanes_to)
        lines.append(f"bb{block.number}:" + (f"  ; lanes go to {lanes}" if lanes else ""))
        for instr in block.instrs:
            lines.append("  " + format_instr(instr, function.target))
            lines += ["    " + format_instr(part, function.target) for part in instr.parts]
    return "\n".join(lines) + "\n"


def format_instr(instr: Instr, target: Target) -> str:
    defs, uses = ([_operand(o, target) for o in each] for each in (instr.defs, instr.uses))
    uses += [] if instr.target is None else [f"bb{instr.target.number}"]
    words = [", ".join(defs) + " =" * bool(defs), instr.name, ", ".join(uses)]
    words += [f"{name}:{value}" for name, value in instr.modifiers.items()]
    return " ".join(filter(None, words))


def _operand(operand: Operand, target: Target) -> str:
    if isinstance(operand, Ref):
        temp, offset, size = operand
        part = "" if size == temp.size else f"[{offset}:{offset + size - 1}]"
        return f"%{temp.bank}{temp.number}{part}"
    if isinstance(operand, Register):
        return format_register(operand, target)
    if isinstance(operand, Symbol):
        return operand.name
    return "off" if operand is None else str(operand) if operand <= 64 else hex(operand)
