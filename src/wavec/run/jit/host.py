"""Ops that native code leaves to the interpreter: those on images, `printf` and a few rare ones."""

from __future__ import annotations

from wavec.ir.types import I32, REF, Type
from wavec.run.interpreter.control import advance
from wavec.run.interpreter.program import Step
from wavec.run.interpreter.state import Wave
from wavec.run.jit.workspace import HELPERS, WORD, Layout
from wavec.run.values import byte_size, decode, encode


def lanes_in(memory: memoryview, offset: int, width: int) -> list[int]:
    """Those of a mask."""
    words = memory[offset : offset + 4 * width].cast("I")
    return [lane for lane in range(width) if words[lane]]


def interpret(step: Step, wave: Wave, layout: Layout, memory: memoryview) -> None:
    """Run one step on the operands in the exchange rows, and put its results there."""
    lanes = range(wave.width)
    wave.active = lanes_in(memory, layout.exchange_row(0), wave.width)
    wave.helpers = set(lanes_in(memory, HELPERS * WORD, wave.width))
    for row, (slot, arg) in enumerate(zip(step.args, step.op.args, strict=True), 1):
        type, start = _held_as(arg.type), layout.exchange_row(row)
        size = byte_size(type)
        wave.registers[slot] = [decode(type, memory, start + lane * size) for lane in lanes]
    wave.steps, wave.position = [step], 0
    advance(wave, 1)
    for row, (slot, value) in enumerate(zip(step.results, step.op.values(), strict=True)):
        start, size = layout.exchange_row(row), byte_size(value.type)
        for lane in wave.active:
            encode(value.type, memory, start + lane * size, wave.registers[slot][lane])


def _held_as(type: Type) -> Type:
    return I32 if type is REF else type
