"""Writing each op that is not control flow, or handing it to the host."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.module import INPUT
from wavec.ir.nodes import Op
from wavec.ir.types import F32
from wavec.run.interpreter.arithmetic import is_flushed
from wavec.run.interpreter.memory import RESIDENT
from wavec.run.interpreter.program import ACROSS_LANES, ARITHMETIC, TEXTURE, Step
from wavec.run.jit.arithmetic import compute, flushed
from wavec.run.jit.builtins import load_builtin
from wavec.run.jit.code import Operand, element_of, literal
from wavec.run.jit.crosslane import across_lanes
from wavec.run.jit.memory import access_memory, add_to_counter
from wavec.run.jit.wave import WORKSPACE, Lanes, Ramp, WaveCode

_FOR_THE_HOST: Final = (ops.PRINT, ops.LOAD_STATUS, ops.INTERPOLATE_OFFSET)


def is_for_the_host(step: Step) -> bool:
    return step.kind == TEXTURE or step.op.info in _FOR_THE_HOST


def write_operation(wave: WaveCode, step: Step) -> None:
    for value, lanes in zip(step.op.values(), _results(wave, step), strict=False):
        wave.define(value, lanes)
    wave.code.free_rows()


def _results(wave: WaveCode, step: Step) -> list[Lanes]:
    code, op = wave.code, step.op
    info = op.info
    if is_for_the_host(step):
        return [*_ask_host(wave, step)]
    if step.kind == ARITHMETIC:
        return [_arithmetic(wave, op)]
    if step.kind == ACROSS_LANES:
        return [*across_lanes(wave, op)]
    if step.path is not None:
        if step.path.variable.space == INPUT and wave.layout.is_compute:
            return load_builtin(wave, op, step.path)
        return [*access_memory(wave, op, step.path)]
    if info is ops.COUNTER_ADD:
        return [add_to_counter(wave, op)]
    if info is ops.HANDLE:
        return [wave.lanes(op.args[1])]
    if info is ops.LANE_INDEX:
        return [wave.counting_ramp(literal("i32", 0))]
    if info is ops.WAVE_SIZE:
        return [literal("i32", wave.size)]
    if info is ops.IS_HELPER:
        return [wave.flags(wave.helpers())]
    if info is ops.IS_RESIDENT:
        return [code.compare("eq", wave.operand(op.args[0]), RESIDENT)]
    assert info is ops.FENCE or info is ops.WAVE_BARRIER, f"{info.name} has no native code"
    if op.imm & ops.DEVICE_MEMORY:
        code.emit("fence acq_rel")
    return []


def _ask_host(wave: WaveCode, step: Step) -> list[Operand]:
    """The exchange rows take the mask and then the operands, and give back the results."""
    code, layout, op = wave.code, wave.layout, step.op
    given = [wave.mask, *[wave.vector(arg) for arg in op.args]]
    layout.exchange_rows = max(layout.exchange_rows, len(given), len(op.values()))
    for row, operand in enumerate(given):
        code.store(operand, code.offset(WORKSPACE, layout.exchange_row(row)))
    wave.call_host(wave.site(step))
    return [
        code.load(element_of(v.type), code.offset(WORKSPACE, layout.exchange_row(row)), wave.size)
        for row, v in enumerate(op.values())
    ]


def _arithmetic(wave: WaveCode, op: Op) -> Lanes:
    args = [wave.lanes(arg) for arg in op.args]
    ramps = [ramp for arg in args if (ramp := wave.as_ramp(arg)) is not None]
    if len(ramps) == len(args) and any(isinstance(arg, Ramp) for arg in args):
        stride = _stride(op, ramps, wave.run_length)
        if stride is not None:
            runs = zip(*[ramp.starts for ramp in ramps], strict=True)
            return Ramp(
                tuple(_evaluate(wave, op, list(run)) for run in runs), stride & op.type.mask
            )
    return _evaluate(wave, op, [wave.operand_of(arg) for arg in args])


def _stride(op: Op, args: list[Ramp], run_length: int) -> int | None:
    """That of the result, if it is a ramp too."""
    if not any(arg.stride for arg in args):
        return 0
    a, b = args[0], args[-1]
    if op.info is ops.ADD or op.info is ops.SUB:
        return a.stride + b.stride if op.info is ops.ADD else a.stride - b.stride
    if op.info is ops.MUL and not a.stride:
        a, b = b, a
    factor = b.starts[0].bits
    if factor is None or b.stride or len(set(b.starts)) > 1:
        return None
    if op.info is ops.SHL:
        return a.stride << factor % op.type.bits
    if op.info is ops.MUL:
        return a.stride * factor
    return _aligned_stride(op, factor, run_length) if a.is_aligned else None


def _aligned_stride(op: Op, constant: int, run_length: int) -> int | None:
    """The lanes of an aligned run differ only in their low bits, which some ops keep or drop."""
    if op.info is ops.LSHR:
        return 0 if 1 << constant % op.type.bits >= run_length else None
    if op.info is ops.AND:
        return {0: 0, run_length - 1: 1}.get(constant % run_length)
    if constant and constant % run_length == 0:
        return {ops.UDIV: 0, ops.ULT: 0, ops.UREM: 1}.get(op.info)
    return None


def _evaluate(wave: WaveCode, op: Op, args: list[Operand]) -> Operand:
    code, flushes = wave.code, wave.flushes_denormals and is_flushed(op)
    if flushes:
        args = [flushed(code, arg) for arg in args]
    result = compute(code, op.info, args, element_of(op.type))
    return flushed(code, result) if flushes and op.type is F32 else result
