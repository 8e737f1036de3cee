"""The engines that can run a dispatch."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from wavec.ir import ops
from wavec.ir.folding import specialized
from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Construct
from wavec.run.dispatch import (
    FORWARD,
    WAVE_SIZES,
    Dispatch,
    Outcome,
    allowed_wave_sizes,
    default_wave_size,
)
from wavec.run.interpreter.launch import execute
from wavec.run.interpreter.program import Program
from wavec.support.diagnostics import UsageError

if TYPE_CHECKING:
    from wavec.run.jit.kernel import Kernel

REFERENCE: Final = "reference"
JIT: Final = "jit"
ENGINES: Final = (REFERENCE, JIT)

MAX_GROUPS: Final = 0xFFFFFFFF  # along one axis

# What the JIT costs before it runs, in the time that the interpreter takes for one op in one lane.
_COST_TO_START: Final = 250_000
_COST_OF_AN_OP: Final = 1000
_GUESSED_ITERATIONS: Final = 16
_MOST_KERNELS: Final = 16


def choose_wave_size(module: Module, wanted: int | None) -> int:
    """`wanted`, which the shader must allow, or the shader's default for None."""
    if wanted is None:
        return default_wave_size(module)
    check_wave_size(wanted)
    allowed = allowed_wave_sizes(module)
    if wanted not in allowed:
        sizes = ", ".join(map(str, allowed))
        raise UsageError(f"the shader's [WaveSize] allows {sizes}, and not {wanted}")
    return int(wanted)


def check_wave_size(size: int) -> None:
    if size not in WAVE_SIZES:
        raise UsageError(f"the wave size is one of {', '.join(map(str, WAVE_SIZES))}; not {size!r}")


def group_counts(counts: list[int]) -> tuple[int, int, int]:
    """One to three counts as x, y and z."""
    if not 1 <= len(counts) <= 3 or not all(0 <= count <= MAX_GROUPS for count in counts):
        raise UsageError(f"the groups are one to three counts from 0 to {MAX_GROUPS}; not {counts}")
    x, y, z = [*counts, 1, 1][:3]
    return x, y, z


def run_dispatch(module: Module, dispatch: Dispatch) -> Outcome:
    """Run on the reference engine, which for machine code is the emulator."""
    if module.machine_code is not None:
        from wavec.run.emulator.kernels import emulate

        return emulate(module, dispatch)
    return execute(module, dispatch)


class Runner:
    """Runs one module on any engine, and keeps what the JIT compiles for later dispatches.

    `prepare` gives the JIT its module for a wave size: one without calls, and at best optimized.
    """

    def __init__(
        self,
        module: Module,
        prepare: Callable[[Module, int], Module] = lambda module, wave_size: module,
        threads: int = 1,
    ) -> None:
        self.module = module
        self._prepare = prepare
        self._threads = threads
        self._size = sum(_weight(function.body, 1) for function in module.functions)
        self._work = sum(_weight(f.body, _GUESSED_ITERATIONS) for f in module.functions)
        self._kernels: dict[object, Kernel] = {}

    def run(self, dispatch: Dispatch, engine: str | None = None) -> Outcome:
        """Run on the named engine, or on the one that suits the job."""
        if engine is not None and engine not in ENGINES:
            raise UsageError(f"unknown engine {engine!r}; the engines are {', '.join(ENGINES)}")
        if (engine or self.engine_for(dispatch)) == REFERENCE:
            return run_dispatch(self.module, dispatch)
        if self.module.machine_code is not None:
            raise UsageError(f"machine code runs only on the {REFERENCE} engine")
        if dispatch.schedule != FORWARD:
            raise UsageError(f"a schedule needs the {REFERENCE} engine")
        from wavec.run.jit.launch import launch

        return launch(self._kernel(dispatch), dispatch, self._threads)

    def engine_for(self, dispatch: Dispatch) -> str:
        """It goes by the job alone, so that a run does not depend on those before it."""
        module, lanes = self.module, dispatch.invocations
        if module.stage == COMPUTE:
            sizes = [specialized(size, dispatch.spec_constants).bits for size in module.group_size]
            lanes = math.prod([*sizes, *dispatch.groups])
        pays = lanes * self._work > _COST_TO_START + _COST_OF_AN_OP * self._size
        is_possible = module.machine_code is None and dispatch.schedule == FORWARD
        return JIT if pays and is_possible else REFERENCE

    def _kernel(self, dispatch: Dispatch) -> Kernel:
        from wavec.run.jit.kernel import Kernel

        settings = (dispatch.wave_size, dispatch.flushes_denormals)
        key = (settings, frozenset(dispatch.spec_constants.items()))
        kernel = self._kernels.get(key)
        if kernel is None:
            if len(self._kernels) >= _MOST_KERNELS:
                self._kernels.clear()
            prepared = self._prepare(self.module, dispatch.wave_size)
            program = Program(prepared, dispatch.spec_constants)
            kernel = self._kernels[key] = Kernel(program, *settings)
        return kernel


def _weight(construct: Construct, iterations: int) -> int:
    """Its ops, if each outermost loop runs so many times."""
    is_loop = construct.info is ops.LOOP
    return (iterations if is_loop else 1) * sum(
        _weight(op, 1 if is_loop else iterations) if isinstance(op, Construct) else 1
        for region in construct.regions
        for op in region.ops
    )
