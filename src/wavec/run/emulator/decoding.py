"""Prepares an instruction: how to run it, and which registers it reads and writes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from wavec.amdgpu.isa.model import EXEC, M0, NULL, V0, VCC, Instruction, Operand, Register
from wavec.amdgpu.isa.targets import Target
from wavec.run.emulator import scalar
from wavec.run.emulator.access import AccessStep, scalar_load
from wavec.run.emulator.crosslane import MOVES
from wavec.run.emulator.faults import Fault
from wavec.run.emulator.vector import VectorStep, accumulates
from wavec.run.emulator.wave import Wave


@dataclass(eq=False)
class Decoded:
    instruction: Instruction
    run: scalar.Step
    reads: frozenset[int]
    writes: frozenset[int]

    def __post_init__(self) -> None:
        self.opcode = self.instruction.opcode
        self.name = self.opcode.name
        self.is_vmem = self.opcode.format in ("FLAT", "MUBUF") and bool(self.opcode.sources)
        self.vgpr_count = max(self.reads | self.writes | {0}) + 1 - V0


def registers(operands: Iterable[Operand]) -> frozenset[int]:
    numbers = (n for operand in operands if isinstance(operand, Register) for n in operand.numbers)
    return frozenset(numbers) - {NULL}


def _step(instruction: Instruction, target: Target) -> scalar.Step:
    opcode = instruction.opcode
    if opcode.is_salu:
        return scalar.prepare(instruction)
    if not instruction.operands:  # `v_nop` and cache controls
        return lambda _: None
    if opcode.name in MOVES:
        return lambda wave: MOVES[opcode.name](wave, instruction)
    if opcode.format == "SMEM":
        return lambda wave: scalar_load(wave, instruction)
    return VectorStep(instruction, target) if opcode.is_valu else AccessStep(instruction)


def decode(instruction: Instruction, target: Target) -> Decoded:
    name, step = instruction.opcode.name, _step(instruction, target)
    reads, writes = list(instruction.sources), list(instruction.results)
    if isinstance(step, AccessStep):
        writes.append(step.result)
    if accumulates(name) or scalar.reads_its_result(name):
        reads += writes
    if name == "v_swap_b32":
        reads = writes = list(instruction.operands)
    if name.startswith(("v_div_fmas", "s_cbranch_vcc")):
        reads.append(Register(VCC, target.words("mask")))
    if "_movrel" in name:
        reads.append(Register(M0))
    mask = Register(EXEC, target.words("mask"))
    if not name.startswith("s_") or "exec" in name:
        reads.append(mask)
    if name.startswith("v_cmpx") or "saveexec" in name:
        writes.append(mask)
    return Decoded(instruction, step, registers(reads), registers(writes))


def with_indexing(decoded: Decoded, wave: Wave) -> Decoded:
    """The instruction with its registers offset by m0, where it or the indexing mode asks."""
    instruction, offset = decoded.instruction, wave.scalars[M0]
    if "_movrel" in decoded.name:
        chosen = [0 if "movreld" in decoded.name else 1]
    elif wave.indexed and decoded.opcode.is_valu:
        offset &= 255
        first = len(instruction.results)
        chosen = [
            n for bit, n in enumerate((first, first + 1, first + 2, 0)) if wave.indexed >> bit & 1
        ]
    else:
        return decoded
    operands = list(instruction.operands)
    for index, operand in enumerate(operands):
        is_indexable = isinstance(operand, Register) and operand.is_vector == decoded.opcode.is_valu
        if index in chosen and is_indexable:
            assert isinstance(operand, Register)
            operands[index] = Register(operand.number + offset, operand.count)
            if not operand.is_vector and operand.numbers.stop + offset > wave.target.sgpr_count:
                raise Fault(f"index {offset} is past the last scalar register")
    return decode(replace(instruction, operands=tuple(operands)), wave.target)
