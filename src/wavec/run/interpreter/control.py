"""Running one wave: which lanes are together, and what each step is.

A wave has a stack of frames, one for each construct that it is inside. A jump parks the active
lanes at a join of its target's frame. The innermost frame that still has work then goes on.
"""

from __future__ import annotations

from wavec.ir import ops
from wavec.ir.nodes import Op, Print
from wavec.run.dispatch import QUAD, REACHED_UNREACHABLE, UNDEFINED_BRANCH, Finding, RunError
from wavec.run.interpreter.arithmetic import first_undefined, run_arithmetic, tainted
from wavec.run.interpreter.lanes import run_across_lanes
from wavec.run.interpreter.memory import RESIDENT, run_counter, run_handle, run_memory
from wavec.run.interpreter.program import (
    ACROSS_LANES,
    ARITHMETIC,
    CONSTRUCT,
    JUMP,
    MEMORY,
    TEXTURE,
    Step,
)
from wavec.run.interpreter.state import Frame, Wave
from wavec.run.interpreter.textures import run_texture
from wavec.run.printf import format_print
from wavec.run.values import integer_of, number_of


def advance(wave: Wave, most: int) -> int:
    """Run until the wave ends, reaches a barrier or has taken `most` steps; give the count."""
    for count in range(most):
        if wave.finished or wave.waits_at is not None:
            return count
        step = wave.steps[wave.position]
        wave.position += 1
        kind = step.kind
        if kind == ARITHMETIC:
            run_arithmetic(wave, step)
        elif kind == MEMORY:
            run_memory(wave, step)
        elif kind == JUMP:
            _jump(wave, step)
        elif kind == CONSTRUCT:
            _enter(wave, step)
        elif kind == ACROSS_LANES:
            run_across_lanes(wave, step)
        elif kind == TEXTURE:
            run_texture(wave, step)
        else:
            _other(wave, step)
    return most


def _enter(wave: Wave, step: Step) -> None:
    frame = Frame(step, wave.steps, wave.position)
    frame.results = [wave.new_register() for _ in step.results]
    wave.frames.append(frame)
    wave.frames_by_label[step.label] = frame
    info = step.op.info
    if info is ops.IF or info is ops.SWITCH:
        frame.arms = _split(wave, step)
        taken = [arm for arm, lanes in enumerate(frame.arms) if lanes]
        frame.pending = wave.run.in_order(taken)[::-1]
        if wave.run.observer is not None:
            wave.run.observer.branch(wave, step.op, frame.arms)
        _resume(wave)
    else:
        frame.next_params = wave.operands(step)
        _start_body(wave, frame, wave.active)


def _split(wave: Wave, step: Step) -> list[list[int]]:
    """A helper whose selector is undefined goes nowhere, or a waterfall loop would never end."""
    selectors, op = wave.registers[step.args[0]], step.op
    arms: list[list[int]] = [[] for _ in step.regions]
    is_if, default = op.info is ops.IF, len(arms) - 1
    for lane in wave.active:
        value = selectors[lane]
        if isinstance(value, int):
            selector = value
        elif lane in wave.helpers:
            continue
        else:
            selector = wave.rely_on(value, lane, op, UNDEFINED_BRANCH, "branches on")
        arms[1 - selector if is_if else step.arms.get(selector, default)].append(lane)
    return arms


def _start_body(wave: Wave, frame: Frame, lanes: list[int]) -> None:
    step = frame.step
    for position, slot in enumerate(step.params):
        wave.registers[slot] = frame.next_params[position]
    wave.active, wave.steps, wave.position = lanes, step.regions[0], 0
    if step.op.info is ops.LOOP:
        frame.continued = []
        frame.next_params = [wave.new_register() for _ in step.params]
        if wave.run.observer is not None:
            wave.run.observer.iteration(wave, step.op, frame.iteration, lanes)
        frame.iteration += 1


def _jump(wave: Wave, step: Step) -> None:
    frame, lanes = wave.frames_by_label[step.label], wave.active
    exits = step.op.info is ops.EXIT
    targets = frame.results if exits else frame.next_params
    waiting = frame.exited if exits else frame.continued
    for position, slot in enumerate(step.args):
        source = wave.registers[slot]
        if waiting:
            target = targets[position]
            for lane in lanes:
                target[lane] = source[lane]
        else:
            targets[position] = source[: wave.width]
    joined = sorted(waiting + lanes) if waiting else lanes
    if exits:
        frame.exited = joined
    else:
        frame.continued = joined
    _resume(wave)


def _resume(wave: Wave) -> None:
    """The active lanes have gone: find the lanes to run next."""
    while wave.frames:
        frame = wave.frames[-1]
        if frame.pending:
            arm = frame.pending.pop()
            wave.active, wave.steps, wave.position = frame.arms[arm], frame.step.regions[arm], 0
            return
        if frame.continued:
            _start_body(wave, frame, frame.continued)
            return
        wave.frames.pop()
        if frame.exited and wave.frames:
            for position, slot in enumerate(frame.step.results):
                wave.registers[slot] = frame.results[position]
            wave.active, wave.steps, wave.position = frame.exited, frame.steps, frame.position
            return
    wave.finished = True


def _other(wave: Wave, step: Step) -> None:
    op = step.op
    info = op.info
    if info is ops.HANDLE:
        run_handle(wave, step)
    elif info is ops.COUNTER_ADD:
        run_counter(wave, step)
    elif info is ops.BARRIER:
        wave.waits_at = op
    elif info is ops.FENCE or info is ops.WAVE_BARRIER:
        if wave.run.observer is not None:
            wave.run.observer.fence(wave, op, wave.active)
    elif info is ops.DEMOTE:
        _demote(wave)
    elif info is ops.TERMINATE:
        wave.helpers.update(wave.active)
        _resume(wave)
    elif info is ops.UNREACHABLE:
        _unreachable(wave, op)
    elif isinstance(op, Print):
        _print(wave, step, op)
    else:
        _lane_fact(wave, step)


def _demote(wave: Wave) -> None:
    """A quad of nothing but helpers has nobody to help, and ends."""
    wave.helpers.update(wave.active)
    needed = {lane // QUAD for lane in range(wave.width) if lane not in wave.helpers}
    wave.active = [lane for lane in wave.active if lane // QUAD in needed]
    if not wave.active:
        _resume(wave)


def _unreachable(wave: Wave, op: Op) -> None:
    lanes = wave.real_lanes()
    if lanes:
        message = f"{wave.describe(lanes[0])} reaches code that is marked as unreachable"
        raise RunError(Finding(REACHED_UNREACHABLE, op, message))
    _resume(wave)


def _print(wave: Wave, step: Step, op: Print) -> None:
    on_print = wave.run.dispatch.on_print
    if on_print is not None:
        operands, types = wave.operands(step), [arg.type for arg in op.args]
        for lane in wave.real_lanes():
            on_print(format_print(op.format, types, [number_of(lanes[lane]) for lanes in operands]))


def _lane_fact(wave: Wave, step: Step) -> None:
    info, out = step.op.info, wave.define(step)[0]
    for lane in wave.active:
        if info is ops.LANE_INDEX:
            out[lane] = lane
        elif info is ops.WAVE_SIZE:
            out[lane] = wave.run.dispatch.wave_size
        elif info is ops.IS_HELPER:
            out[lane] = int(lane in wave.helpers)
        else:
            assert info is ops.IS_RESIDENT, f"{info.name} has no meaning"
            status = wave.registers[step.args[0]][lane]
            out[lane] = tainted(int(integer_of(status) == RESIDENT), first_undefined([status]))
