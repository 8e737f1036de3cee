"""Runs the groups of a dispatch, one after another, and the waves of a group in turns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from wavec.amdgpu.isa.model import Instruction, Label, Program
from wavec.run.emulator.decoding import Decoded, decode, with_indexing
from wavec.run.emulator.faults import BudgetExceeded, Fault, KernelFault, Unsupported
from wavec.run.emulator.hazards import Gfx9Hazards, Gfx10Hazards
from wavec.run.emulator.launch import Argument, Launch, Triple
from wavec.run.emulator.waits import Counters
from wavec.run.emulator.wave import Wave
from wavec.support.diagnostics import ERROR, NOTE, CompileError, Diagnostic, UsageError

DEFAULT_BUDGET = 200_000
_TURN = 1000  # instructions, so that a wave that spins on another's store lets it run


def run_kernel(
    program: Program,
    arguments: Sequence[Argument],
    groups: Triple = (1, 1, 1),
    group_size: Triple | None = None,
    budget: int = DEFAULT_BUDGET,
    kernel: str | None = None,
) -> int:
    """Run a kernel, and return how many instructions its waves ran.

    A `bytearray` argument is a buffer, which is changed in place, and a list of them a table of
    pointers. An `int` or `bytes` is passed by value. `group_size` defaults to what the metadata
    says, and `kernel` to the only one. A wave that runs more than `budget` instructions raises
    `BudgetExceeded`.
    """
    if kernel is None and len(program.kernels) == 1:
        (kernel,) = program.kernels
    if kernel is None or kernel not in program.kernels:
        raise UsageError(
            f"choose one of the program's kernels: {', '.join(program.kernels) or 'none'}"
        )
    launch = Launch(program, kernel, arguments, groups, group_size)
    machine = _Machine(program, launch, budget)
    entry = launch.layout.symbols[kernel]
    with np.errstate(all="ignore"):
        for z, y, x in product(*map(range, reversed(groups))):
            _run_group([machine.run(wave, entry) for wave in launch.start_group((x, y, z))])
    return machine.steps


def _run_group(running: list[Iterator[bool]]) -> None:
    """Each wave yields whether it is at a barrier. One that has ended holds up no barrier."""
    while running:
        waiting: list[Iterator[bool]] = []
        while running:
            wave = running.pop(0)
            at_barrier = next(wave, None)
            if at_barrier is not None:
                (waiting if at_barrier else running).append(wave)
        running = waiting


class _Machine:
    def __init__(self, program: Program, launch: Launch, budget: int) -> None:
        self.target = program.target
        self.budget = budget
        self.steps = 0
        self.sgpr_count = launch.settings["next_free_sgpr"]
        # gfx10 gives every wave all the scalar registers.
        last = self.target.sgpr_count if self.target.is_gfx9 else 0
        self.missing_sgprs = frozenset(range(self.sgpr_count, last))
        self.code: list[Decoded] = []
        self.index_at: dict[int, int] = {}
        for item in program.code:
            if isinstance(item, Label):
                self.index_at[launch.layout.symbols[item.name]] = len(self.code)
            elif isinstance(item, Instruction):
                self.index_at[launch.layout.addresses[item]] = len(self.code)
                self.code.append(decode(item, self.target))

    def run(self, wave: Wave, entry: int) -> Iterator[bool]:
        counters = Counters(self.target)
        hazards = Gfx9Hazards() if self.target.is_gfx9 else Gfx10Hazards(self.target)
        index, current = self.index_at[entry], None
        try:
            for count in range(1, self.budget + 1):
                if index == len(self.code):
                    raise Fault("the kernel runs past the end of its code")
                current = self.code[index]
                current = with_indexing(current, wave)
                if current.vgpr_count > wave.vgpr_count:
                    raise Fault(f"the kernel's descriptor gives it only {wave.vgpr_count} VGPRs")
                if not current.writes.isdisjoint(self.missing_sgprs):
                    raise Fault(f"the kernel's descriptor gives it only {self.sgpr_count} SGPRs")
                counters.issue(current)
                hazards.issue(current)
                current.run(wave)
                index = index + 1 if wave.jump is None else self._follow_jump(wave, wave.jump)
                if current.name == "s_endpgm":
                    self.steps += count
                    return
                if current.name == "s_barrier" or count % _TURN == 0:
                    yield current.name == "s_barrier"
        except Fault as fault:
            kind = CompileError if isinstance(fault, Unsupported) else KernelFault
            raise kind([_diagnostic(str(fault), current, fault.cause)]) from None
        message = f"a wave has not ended after {self.budget} instructions"
        raise BudgetExceeded([_diagnostic(message, current)])

    def _follow_jump(self, wave: Wave, address: int) -> int:
        wave.jump = None
        if address not in self.index_at:
            raise Fault(f"there is no instruction at address {address:#x}")
        return self.index_at[address]


def _diagnostic(
    message: str, current: Decoded | None, cause: Instruction | None = None
) -> Diagnostic:
    if current is None:
        return Diagnostic(ERROR, message)
    diagnostic = Diagnostic(ERROR, f"{current.name}: {message}", current.instruction.location)
    if cause is not None and cause.location is not None:
        diagnostic.notes.append(Diagnostic(NOTE, "the earlier instruction", cause.location))
    return diagnostic
