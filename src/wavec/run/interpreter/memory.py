"""Loads, stores and atomics on variables and buffers."""

from __future__ import annotations

from typing import Final

from wavec.ir import ops
from wavec.ir.access import variable_of
from wavec.ir.layout import ArrayType, RawType
from wavec.ir.module import CONSTANT, GROUP, PUSH, STORAGE, UNIFORM, Variable
from wavec.ir.nodes import NON_UNIFORM, Op
from wavec.ir.numerics import rounded
from wavec.ir.types import I32, Type
from wavec.run.dispatch import (
    DIVERGENT_INDEX,
    MISALIGNED,
    OUT_OF_BOUNDS,
    UNDEFINED_ADDRESS,
    UNDEFINED_OUTPUT,
    Finding,
)
from wavec.run.interpreter.arithmetic import combine, first_undefined, select, tainted
from wavec.run.interpreter.program import UNSET, Path, Step
from wavec.run.interpreter.state import Wave
from wavec.run.observer import Access
from wavec.run.resources import Buffer, Resource
from wavec.run.values import Lane, Undefined, bits_of, byte_size, float_of, integer_of, zero

# A load's status.
RESIDENT: Final = 1
NOT_RESIDENT: Final = 0

_NOWHERE: Final = -1


def run_memory(wave: Wave, step: Step) -> None:
    path, info = step.path, step.op.info
    assert path is not None
    if info is ops.STORE:
        _store(wave, step, path)
    elif info.flags & ops.WRITES:
        _atomic(wave, step, path)
    elif info is ops.ARRAY_LENGTH or info is ops.LOAD_STATUS:
        _query(wave, step, path)
    else:
        _load(wave, step, path)
        if info is ops.INTERPOLATE_OFFSET:
            _move_by_offset(wave, step, path)


def run_handle(wave: Wave, step: Step) -> None:
    op, indices = step.op, wave.registers[step.args[1]]
    wave.registers[step.results[0]] = indices
    lanes = wave.real_lanes()
    for lane in [] if op.flags & NON_UNIFORM else lanes:
        if integer_of(indices[lane]) != integer_of(indices[lanes[0]]):
            variable = variable_of(op)
            message = f"indexes '{variable.name}' unlike its wave, without NonUniformResourceIndex"
            finding = Finding(DIVERGENT_INDEX, op, message)
            finding.variable = variable
            wave.report(lane, finding)
            return


def run_counter(wave: Wave, step: Step) -> None:
    op, operands = step.op, wave.operands(step)
    results = wave.define(step)
    variable = variable_of(op.args[0])
    for lane in wave.run.in_order(wave.active):
        buffer = resource_at(wave, op, variable, operands[0][lane], lane)
        if lane in wave.helpers:
            results[0][lane] = helper_result(op)
        elif isinstance(buffer, Buffer):
            results[0][lane] = buffer.counter
            buffer.counter = buffer.counter + integer_of(operands[1][lane]) & I32.mask
        else:
            results[0][lane] = missing_value(wave, op, op.type, False)
    observer = wave.run.observer
    if observer is not None and wave.real_lanes():
        observer.wave_operation(wave, op, wave.real_lanes(), operands, results)


def resource_at(wave: Wave, op: Op, variable: Variable, ref: Lane, lane: int) -> Resource | None:
    """The resource that a lane's ref names; if there is none, that is reported."""
    index = wave.rely_on(ref, lane, op, UNDEFINED_ADDRESS, "picks a resource with")
    bound = wave.run.dispatch.resources.get(variable)
    resource = None if bound is None else bound.get(index)
    if resource is None:
        name = f"{variable.name}[{index}]" if variable.shape else variable.name
        finding = Finding(OUT_OF_BOUNDS, op, f"uses '{name}', to which nothing is bound")
        finding.variable = variable
        finding.descriptor = index
        finding.is_past_declared_end = 0 < variable.resource_count() <= index
        wave.report(lane, finding)
    return resource


def missing_value(wave: Wave, op: Op, type: Type, past_the_end: bool) -> Lane:
    """What a read gives that found nothing. Only the end of a resource can be robust."""
    if past_the_end and wave.run.program.module.robust:
        return zero(type)
    return Undefined("an access out of bounds", op, zero(type))


def helper_result(op: Op) -> Undefined:
    return Undefined("an atomic in a helper lane", op, zero(op.type))


def report_past_the_end(
    wave: Wave, step: Step, lane: int, variable: Variable, detail: str, size_needed: int
) -> None:
    verb = "writes" if step.op.info.flags & ops.WRITES else "reads"
    finding = Finding(OUT_OF_BOUNDS, step.op, f"{verb} '{variable.name}' out of bounds: {detail}")
    finding.variable = variable
    finding.is_past_declared_end = not variable.is_resource()
    if variable.is_resource():
        finding.descriptor = integer_of(wave.registers[step.args[0]][lane])
        finding.size_needed = size_needed
        finding.is_defined = wave.run.program.module.robust
    wave.report(lane, finding)


def report_undefined_write(wave: Wave, op: Op, lane: int, value: Undefined) -> None:
    variable = variable_of(op.args[0])
    finding = Finding(UNDEFINED_OUTPUT, op, f"writes an undefined value to '{variable.name}'")
    finding.variable = variable
    finding.cause = value
    wave.report(lane, finding)


def atomic_result(op: Op, old: Lane, operands: list[Lane]) -> Lane:
    """What an atomic leaves in memory."""
    combiner = op.info.combiner
    if combiner is not None:
        return combine(op, combiner, old, operands[0])
    if op.info is ops.ATOMIC_EXCHANGE:
        return operands[0]
    equal = int(bits_of(op.type, old) == bits_of(op.type, operands[0]))
    return select(tainted(equal, first_undefined([old, operands[0]])), operands[1], old)


def _offset(wave: Wave, step: Step, path: Path, lane: int) -> int:
    """Where a lane's path leads in its copy of the variable, or _NOWHERE."""
    offset = path.offset
    for index in path.indices:
        value = wave.registers[index.slot][lane]
        number = wave.rely_on(value, lane, step.op, UNDEFINED_ADDRESS, "indexes with")
        if index.bound and number >= index.bound:
            name = path.variable.name
            message = f"indexes '{name}' out of bounds: element {number} of {index.bound}"
            finding = Finding(OUT_OF_BOUNDS, step.op, message)
            finding.variable = path.variable
            finding.is_past_declared_end = True
            wave.report(lane, finding)
            return _NOWHERE
        offset += number * index.scale
    if isinstance(path.type, RawType):
        excess = offset % min(path.spacing, 4)
        if excess:
            message = f"accesses '{path.variable.name}' at the misaligned offset {offset}"
            wave.report(lane, Finding(MISALIGNED, step.op, message))
        return offset - excess
    return offset


def _lane_stride(wave: Wave, variable: Variable) -> int:
    """How far apart the lanes' copies of a variable are in its cells."""
    if variable.space == GROUP or variable.space == CONSTANT:
        return 0
    return len(wave.cells[variable]) // wave.width


def _buffer(wave: Wave, step: Step, variable: Variable, lane: int) -> Buffer | None:
    if wave.raw and variable in wave.raw:
        return wave.raw[variable][lane]
    resource = resource_at(wave, step.op, variable, wave.registers[step.args[0]][lane], lane)
    return resource if isinstance(resource, Buffer) else None


def _is_inside(wave: Wave, step: Step, lane: int, buffer: Buffer, offset: int, size: int) -> bool:
    if offset + size <= buffer.size:
        return True
    detail = f"byte {offset} of {buffer.size}"
    report_past_the_end(wave, step, lane, variable_of(step.op.args[0]), detail, offset + size)
    return False


def _is_watched(wave: Wave, variable: Variable) -> bool:
    return wave.run.observer is not None and (variable.space == GROUP or variable.space == STORAGE)


def tell_access(
    wave: Wave,
    op: Op,
    lane: int,
    buffer: Buffer | None,
    offset: int,
    size: int,
    read: Lane | None,
    written: Lane | None,
) -> None:
    observer = wave.run.observer
    if observer is not None and lane not in wave.helpers:
        variable = variable_of(op.args[0])
        observer.access(wave, Access(op, lane, variable, buffer, offset, size, read, written))


def tell_load(
    wave: Wave, op: Op, lane: int, buffer: Buffer | None, offset: int, size: int, value: Lane
) -> Lane:
    """Gives `value`, unless the observer has another."""
    observer = wave.run.observer
    if observer is None or lane in wave.helpers:
        return value
    access = Access(op, lane, variable_of(op.args[0]), buffer, offset, size, value, None)
    observer.access(wave, access)
    return value if access.read is None else access.read


def _load(wave: Wave, step: Step, path: Path) -> None:
    op, variable = step.op, path.variable
    type = op.results[0].type
    size = byte_size(type)
    results = wave.define(step)
    watched = _is_watched(wave, variable)
    stride = _lane_stride(wave, variable) if path.in_cells else 0
    lanes = wave.real_lanes()[:1] if _is_uniform_constant(step, path) else []
    for lane in lanes or wave.active:
        offset = _offset(wave, step, path, lane)
        buffer = None if path.in_cells else _buffer(wave, step, variable, lane)
        for out in results:
            value: Lane
            if offset == _NOWHERE or (buffer is None and not path.in_cells):
                out[lane] = missing_value(wave, op, type, False)
                continue
            if buffer is None:
                value = wave.cells[variable][lane * stride + offset]
                if watched:
                    value = tell_load(wave, op, lane, None, offset, 1, value)
            elif offset + size <= buffer.mapped:
                value = buffer.read(type, offset)
                if watched:
                    value = tell_load(wave, op, lane, buffer, offset, size, value)
            elif _is_inside(wave, step, lane, buffer, offset, size):
                value = zero(type)
            else:
                value = missing_value(wave, op, type, variable.is_resource())
            if isinstance(value, Undefined) and value.op is None and value.reason == UNSET:
                reason = f"a part of '{variable.name}' that was never set"
                value = Undefined(reason, op, value.guess, value.unknown)
            out[lane] = value
            offset += path.spacing
    if lanes:
        for position, slot in enumerate(step.results):
            wave.registers[slot] = [results[position][lanes[0]]] * wave.width


def _is_uniform_constant(step: Step, path: Path) -> bool:
    """Whether one lane can load for all, which also lets arithmetic on the value be shared."""
    is_constant = path.variable.space in (UNIFORM, PUSH)
    return is_constant and not path.indices and step.op.args[0] is path.variable


def _store(wave: Wave, step: Step, path: Path) -> None:
    op, variable = step.op, path.variable
    type = op.args[-1].type
    size = byte_size(type)
    sources = wave.operands(step)[1 + op.imm :]
    watched = _is_watched(wave, variable)
    stride = _lane_stride(wave, variable) if path.in_cells else 0
    for lane in wave.run.in_order(wave.real_lanes() if variable.is_resource() else wave.active):
        offset = _offset(wave, step, path, lane)
        buffer = None if path.in_cells else _buffer(wave, step, variable, lane)
        if offset == _NOWHERE or (buffer is None and not path.in_cells):
            continue
        for source in sources:
            value = source[lane]
            if buffer is None:
                wave.cells[variable][lane * stride + offset] = value
                if watched:
                    tell_access(wave, op, lane, None, offset, 1, None, value)
            elif offset + size <= buffer.mapped:
                buffer.write(type, offset, value)
                if isinstance(value, Undefined) and variable.is_resource():
                    report_undefined_write(wave, op, lane, value)
                if watched:
                    tell_access(wave, op, lane, buffer, offset, size, None, value)
            else:
                _is_inside(wave, step, lane, buffer, offset, size)
            offset += path.spacing


def update_buffer(
    wave: Wave, op: Op, lane: int, buffer: Buffer, offset: int, operands: list[Lane]
) -> Lane:
    """Do one lane's atomic, which is in bounds, and give the old value."""
    size = byte_size(op.type)
    if offset + size > buffer.mapped:
        return zero(op.type)
    old = buffer.read(op.type, offset)
    new = atomic_result(op, old, operands)
    buffer.write(op.type, offset, new)
    if isinstance(new, Undefined) and variable_of(op.args[0]).is_resource():
        report_undefined_write(wave, op, lane, new)
    tell_access(wave, op, lane, buffer, offset, size, old, new)
    return old


def _atomic(wave: Wave, step: Step, path: Path) -> None:
    op, variable = step.op, path.variable
    sources = wave.operands(step)[1 + op.imm :]
    out = wave.define(step)[0]
    for lane in wave.run.in_order(wave.active):
        if lane in wave.helpers and variable.is_resource():
            out[lane] = helper_result(op)
            continue
        offset = _offset(wave, step, path, lane)
        operands = [source[lane] for source in sources]
        buffer = None if path.in_cells else _buffer(wave, step, variable, lane)
        if offset == _NOWHERE or (buffer is None and not path.in_cells):
            out[lane] = missing_value(wave, op, op.type, False)
        elif buffer is None:
            cells, cell = wave.cells[variable], lane * _lane_stride(wave, variable) + offset
            old = out[lane] = cells[cell]
            new = cells[cell] = atomic_result(op, old, operands)
            if _is_watched(wave, variable):
                tell_access(wave, op, lane, None, offset, 1, old, new)
        elif _is_inside(wave, step, lane, buffer, offset, byte_size(op.type)):
            out[lane] = update_buffer(wave, op, lane, buffer, offset, operands)
        else:
            out[lane] = missing_value(wave, op, op.type, variable.is_resource())


def _query(wave: Wave, step: Step, path: Path) -> None:
    out, type = wave.define(step)[0], path.type
    for lane in wave.active:
        offset = _offset(wave, step, path, lane)
        buffer = None if path.in_cells else _buffer(wave, step, path.variable, lane)
        room = 0 if buffer is None else max(buffer.size - offset, 0)
        if step.op.info is ops.LOAD_STATUS:
            unmapped = buffer is not None and buffer.mapped <= offset < buffer.size
            out[lane] = NOT_RESIDENT if unmapped else RESIDENT
        elif isinstance(type, ArrayType):
            out[lane] = wave.run.program.length(type) or room // max(type.stride, 1)
        else:
            out[lane] = room


def _move_by_offset(wave: Wave, step: Step, path: Path) -> None:
    """Extrapolate an input along its slopes in the quad, whose inactive lanes have it too."""
    cells, stride = wave.cells[path.variable], _lane_stride(wave, path.variable)
    right, down = wave.registers[step.args[-2]], wave.registers[step.args[-1]]
    for lane in wave.active:
        offset = _offset(wave, step, path, lane)
        for position, slot in enumerate([] if offset == _NOWHERE else step.results):
            first = (lane & ~3) * stride + offset + position
            corner = float_of(cells[first])
            out = wave.registers[slot]
            moved = float_of(out[lane])
            moved += (float_of(cells[first + stride]) - corner) * float_of(right[lane])
            moved += (float_of(cells[first + 2 * stride]) - corner) * float_of(down[lane])
            doubt = first_undefined([right[lane], down[lane]])
            out[lane] = tainted(rounded(step.op.results[0].type, moved), doubt)
