"""Making the waves of a group or a draw, with their memory and inputs."""

from __future__ import annotations

from typing import Final

from wavec.ir.layout import RawType
from wavec.ir.module import COMPUTE, CONSTANT, GROUP, INPUT, OUTPUT, PIXEL, PRIVATE, Variable
from wavec.ir.types import Number
from wavec.run.dispatch import QUAD
from wavec.run.interpreter.program import Program
from wavec.run.interpreter.sampling import shader_value
from wavec.run.interpreter.state import Run, Wave
from wavec.run.resources import Buffer
from wavec.run.values import Lane, float_of

# What a builtin is where the draw does not give it. Any other input is zero.
_DRAW_DEFAULTS: Final[dict[str, list[Number]]] = {
    "front_facing": [1],
    "fully_covered": [1],
    "sample_position": [0.5, 0.5],
    "point_coord": [0.5, 0.5],
    "barycentrics": [1.0, 0.0, 0.0],
}


def group_waves(run: Run, group: tuple[int, int, int]) -> list[Wave]:
    threads, size = threads_by_lane(run.program), run.dispatch.wave_size
    waves = [
        Wave(run, group, start // size, threads[start : start + size])
        for start in range(0, len(threads), size)
    ]
    _give_memory(run, waves)
    return waves


def draw_wave(run: Run, index: int) -> Wave:
    """Helpers complete the last quad of pixels."""
    dispatch, count = run.dispatch, run.dispatch.invocations
    if run.program.module.stage == PIXEL:
        count += -count % QUAD
    start = index * dispatch.wave_size
    wave = Wave(run, (0, 0, 0), index, list(range(start, min(start + dispatch.wave_size, count))))
    for lane, thread in enumerate(wave.threads):
        if thread in dispatch.helpers or thread >= dispatch.invocations:
            wave.helpers.add(lane)
    _give_memory(run, [wave])
    return wave


def collect_outputs(wave: Wave) -> None:
    outcome = wave.run.outcome
    for lane, thread in enumerate(wave.threads):
        if thread >= wave.run.dispatch.invocations:
            break
        if lane in wave.helpers:
            outcome.discarded.add(thread)
        for variable, cells in wave.cells.items():
            if variable.space == OUTPUT:
                if variable not in outcome.outputs:
                    outcome.outputs[variable] = [[] for _ in range(wave.run.dispatch.invocations)]
                count = len(cells) // wave.width
                outcome.outputs[variable][thread] = cells[lane * count : (lane + 1) * count]


def pixel_position(wave: Wave, lane: int) -> tuple[int, int]:
    for variable, cells in wave.cells.items():
        if variable.varying is not None and variable.varying.builtin == "frag_coord":
            x, y = [min(abs(float_of(value)), 1e9) for value in cells[lane * 4 : lane * 4 + 2]]
            return (int(x), int(y)) if x == x and y == y else (0, 0)
    return _default_position(wave.threads[lane])


def _default_position(pixel: int) -> tuple[int, int]:
    """Quads lie side by side along the top of the target."""
    return pixel // QUAD * 2 + (pixel & 1), pixel >> 1 & 1


def threads_by_lane(program: Program) -> list[int]:
    width, height = program.group_size[0], program.group_size[1]
    if not program.module.quad_grid or width % 2 or height % 2:
        return list(range(program.group_threads))
    return [
        row * width + column + corner
        for row in range(0, program.group_threads // width, 2)
        for column in range(0, width, 2)
        for corner in (0, 1, width, width + 1)
    ]


def _give_memory(run: Run, waves: list[Wave]) -> None:
    program = run.program
    for variable, first in program.first_cells.items():
        space = variable.space
        if space != OUTPUT and space != INPUT and variable not in program.used:
            continue
        shared = list(first) if space == GROUP else first
        for wave in waves:
            if space == INPUT:
                wave.cells[variable] = _input_cells(wave, variable)
            else:
                wave.cells[variable] = shared if space in (GROUP, CONSTANT) else first * wave.width
    for variable in program.used:
        if isinstance(variable.content, RawType) and variable.space in (PRIVATE, GROUP, CONSTANT):
            common: list[Buffer] = [program.first_bytes(variable)]
            for wave in waves:
                if variable.space == PRIVATE:
                    wave.raw[variable] = [program.first_bytes(variable) for _ in wave.threads]
                else:
                    wave.raw[variable] = common * wave.width


def _input_cells(wave: Wave, variable: Variable) -> list[Lane]:
    run = wave.run
    scalars = run.program.scalars(variable.content)
    builtin = "" if variable.varying is None else variable.varying.builtin
    given = run.dispatch.inputs.get(variable)
    cells: list[Lane] = []
    for lane, thread in enumerate(wave.threads):
        if run.program.module.stage == COMPUTE:
            cells += [*_compute_builtin(wave, lane, builtin), 0, 0][: len(scalars)]
            continue
        numbers = (
            given[min(thread, len(given) - 1)] if given else _draw_builtin(wave, lane, builtin)
        )
        for position, scalar in enumerate(scalars):
            number = numbers[position] if position < len(numbers) else 0
            is_exact = scalar.type.is_float and number != number  # keep a NaN's payload
            cells.append(number if is_exact else shader_value(scalar.type, number))
    return cells


def _compute_builtin(wave: Wave, lane: int, builtin: str) -> list[int]:
    program, dispatch = wave.run.program, wave.run.dispatch
    if builtin == "local_index":
        return [wave.threads[lane]]
    if builtin == "local_id":
        return wave.local_id(lane)
    if builtin == "thread_id":
        local, group = wave.local_id(lane), list(wave.group)
        return [group[axis] * program.group_size[axis] + local[axis] for axis in range(3)]
    if builtin == "group_id":
        return list(wave.group)
    if builtin == "group_count":
        return list(dispatch.groups)
    if builtin == "wave_count":
        return [-(-program.group_threads // dispatch.wave_size)]
    return [wave.index if builtin == "wave_index" else 0]


def _draw_builtin(wave: Wave, lane: int, builtin: str) -> list[Number]:
    if builtin == "vertex_index":
        return [wave.threads[lane]]
    if builtin in ("sample_mask", "post_depth_coverage"):
        return [int(lane not in wave.helpers)]
    if builtin == "frag_coord":
        x, y = _default_position(wave.threads[lane])
        return [x + 0.5, y + 0.5, 0.5, 1.0]
    return _DRAW_DEFAULTS.get(builtin, [])
