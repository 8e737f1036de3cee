"""The inputs of a compute shader, which are worked out where they are read."""

from __future__ import annotations

from wavec.ir.nodes import Op
from wavec.run.interpreter.program import Path
from wavec.run.interpreter.stages import threads_by_lane
from wavec.run.jit import workspace as fields
from wavec.run.jit.code import Operand, integers, literal
from wavec.run.jit.wave import LAUNCH, WAVE_INDEX, Lanes, Ramp, WaveCode


def load_builtin(wave: WaveCode, op: Op, path: Path) -> list[Lanes]:
    varying = path.variable.varying
    builtin = "" if varying is None else varying.builtin
    if not path.indices:
        return [_component(wave, builtin, path.offset + i) for i in range(len(op.results))]
    axis, picked = wave.operand(op.args[-1]), literal("i32", 0)
    for candidate in range(path.indices[0].bound):
        component = wave.operand_of(_component(wave, builtin, candidate))
        picked = wave.code.select(wave.code.compare("eq", axis, candidate), component, picked)
    return [picked]


def _component(wave: WaveCode, builtin: str, axis: int) -> Lanes:
    code = wave.code
    if builtin == "local_index":
        return _thread(wave)
    if builtin == "local_id":
        return _local_id(wave, axis)
    if builtin == "group_id":
        return code.load("i32", wave.field(fields.GROUP_ID + axis))
    if builtin == "group_count":
        return code.load("i32", wave.field(fields.GROUP_COUNT + axis, LAUNCH))
    if builtin == "thread_id":
        group = code.load("i32", wave.field(fields.GROUP_ID + axis))
        first, local = (
            code.binary("mul", group, wave.program.group_size[axis]),
            _local_id(wave, axis),
        )
        if isinstance(local, Operand):
            return code.binary("add", first, local)
        starts = tuple(code.binary("add", first, start) for start in local.starts)
        is_aligned = local.is_aligned and wave.program.group_size[0] % wave.run_length == 0
        return Ramp(starts, local.stride, is_aligned)
    if builtin == "wave_count":
        return literal("i32", wave.layout.waves)
    return WAVE_INDEX if builtin == "wave_index" else literal("i32", 0)


def _thread(wave: WaveCode) -> Lanes:
    code, threads = wave.code, threads_by_lane(wave.program)
    if threads == sorted(threads):
        return wave.counting_ramp(wave.first_thread())
    table = integers(threads + [0] * (-len(threads) % wave.size))
    code.globals["threads"] = f"@threads = private constant {table}, align 16"
    row = code.offset(Operand("ptr", "@threads"), code.binary("mul", wave.first_thread(), 4))
    return code.load("i32", row, wave.size)


def _local_id(wave: WaveCode, axis: int) -> Lanes:
    code, thread = wave.code, _thread(wave)
    width, height, _ = sizes = wave.program.group_size
    if sizes[axis] == 1:
        return literal("i32", 0)
    if width == wave.program.group_threads:
        return thread

    def along_axis(index: Operand) -> Operand:
        below = (1, width, width * height)[axis]
        return code.binary("urem", code.binary("udiv", index, below), sizes[axis])

    if isinstance(thread, Ramp) and width % wave.run_length == 0:
        return Ramp(tuple(map(along_axis, thread.starts)), int(axis == 0), axis == 0)
    return along_axis(wave.operand_of(thread))
