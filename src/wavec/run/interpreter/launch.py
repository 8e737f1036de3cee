"""Running a dispatch: groups one after another, and the waves of each in turns."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.module import COMPUTE, Module
from wavec.ir.nodes import Op
from wavec.run.dispatch import (
    DIVERGENT_BARRIER,
    FORWARD,
    OVER_BUDGET,
    Dispatch,
    Finding,
    Outcome,
    RunError,
)
from wavec.run.interpreter.control import advance
from wavec.run.interpreter.program import Program
from wavec.run.interpreter.stages import collect_outputs, draw_wave, group_waves
from wavec.run.interpreter.state import Run, Wave
from wavec.run.observer import Observer

_TURN: Final = 10_000  # steps; turns let a wave spin until another one of its group acts
_SHUFFLED_TURN: Final = 40


def execute(module: Module, dispatch: Dispatch, observer: Observer | None = None) -> Outcome:
    """Run a module, changing the dispatch's resources in place. Raises RunError."""
    return execute_program(Program(module, dispatch.spec_constants), dispatch, observer)


def execute_program(
    program: Program, dispatch: Dispatch, observer: Observer | None = None
) -> Outcome:
    """As `execute`, for a caller with many runs of one module and specialization."""
    run = Run(program, dispatch, observer)
    try:
        _run_dispatch(run)
    except RunError as error:
        error.steps = run.outcome.steps
        raise
    return run.outcome


def _run_dispatch(run: Run) -> None:
    program, dispatch = run.program, run.dispatch
    if program.module.stage != COMPUTE:
        for index in run.in_order(list(range(-(-dispatch.invocations // dispatch.wave_size)))):
            wave = draw_wave(run, index)
            _run_group(run, [wave])
            collect_outputs(wave)
        return
    x, y, z = dispatch.groups
    count = x * y * z
    shuffled = [] if dispatch.schedule == FORWARD else run.in_order(list(range(count)))
    for turn in range(count):
        number = shuffled[turn] if shuffled else turn
        _run_group(run, group_waves(run, (number % x, number // x % y, number // (x * y))))


def _run_group(run: Run, waves: list[Wave]) -> None:
    if run.observer is not None:
        run.observer.group(waves)
    left = run.dispatch.budget
    while True:
        ready = [i for i, wave in enumerate(waves) if not wave.finished and wave.waits_at is None]
        if not ready and not _pass_barrier(run, waves):
            return
        for index in run.in_order(ready):
            if left <= 0:
                raise _over_budget(waves[index])
            turn = _TURN if run.shuffler is None else run.shuffler.randint(1, _SHUFFLED_TURN)
            taken = advance(waves[index], min(turn, left))
            left -= taken
            run.outcome.steps += taken


def _pass_barrier(run: Run, waves: list[Wave]) -> bool:
    """No wave can move. Release them all from their barrier, or say that they have ended."""
    barriers = [wave.waits_at for wave in waves if wave.waits_at is not None]
    if not barriers:
        return False
    barrier = barriers[0]
    for wave in waves:
        arrived = wave.active if wave.waits_at is barrier else []
        if len(arrived) < wave.width and run.program.module.stage == COMPUTE:
            count = sum([len(other.active) for other in waves if other.waits_at is barrier])
            absent = min(set(range(wave.width)) - set(arrived))
            message = (
                f"only {count} of the group's {run.program.group_threads} threads reach this "
                f"barrier; {wave.describe(absent)} does not"
            )
            raise RunError(Finding(DIVERGENT_BARRIER, barrier, message))
    if run.observer is not None:
        run.observer.barrier(waves, barrier)
    for wave in waves:
        wave.waits_at = None
    return True


def _over_budget(wave: Wave) -> RunError:
    """Blames the open loop that has gone round most often."""
    where: Op = wave.steps[wave.position].op
    iterations = 0
    for frame in wave.frames:
        if frame.step.op.info is ops.LOOP and frame.iteration > iterations:
            where, iterations = frame.step.op, frame.iteration
    place = f"in iteration {iterations} of this loop" if iterations else "here"
    message = (
        f"the shader did not finish in {wave.run.dispatch.budget} steps; "
        f"{wave.describe(wave.active[0])} was {place}"
    )
    return RunError(Finding(OVER_BUDGET, where, message))
